"""The editor of one variable, whose changes can go to many variables at once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from bcsl_core.data import edits
from bcsl_core.data.plan import ColumnPlan
from bcsl_core.data.raw import spell
from bcsl_core.data.recipe import Recipe
from bcsl_core.report.data_figures import histogram_figure, histogram_table
from bcsl_core.report.glossary import explain
from bcsl_core.report.style import counted, markdown_text
from pages.ui.data_widgets import Editor
from pages.ui.widgets import show_figure

KIND_NAMES = {
    "ordered": "Ordered levels",
    "unordered": "Unordered levels",
    "binned": "Cut into groups",
}
_BINNINGS = {"quantiles": "Equal numbers of rows", "width": "Equal width", "cuts": "My cut-points"}
_MOST_SHOWN = 40  # more chips than this would bury the page


def show_variable(editor: Editor) -> None:
    state, preparation = editor.state, editor.preparation
    by_column = {plan.column.name: plan for plan in preparation.plans}
    plans = [by_column[name] for name in state.selected if name in by_column]
    plans = plans or [(preparation.used or list(preparation.plans))[0]]
    with st.container(border=True, key="variable_editor"):
        _choose(editor, plans, by_column)
        plan = plans[0]
        if plan.column.label:
            st.caption(markdown_text(plan.column.label))
        settings, values = st.columns([2, 3], gap="medium")
        with settings:
            _settings(editor, plans)
        with values:
            if plan.kind == "binned":
                _show_groups(editor, plan)
            elif plan.levels:
                _show_values(editor, plans)


def with_kind(recipe: Recipe, plans: Sequence[ColumnPlan], kind: str | None) -> Recipe:
    for plan in plans:
        changes: dict[str, Any] = {"kind": kind, "reference": None}
        if kind != "binned":
            changes |= {"binning": "quantiles", "cuts": ()}
        if kind == "ordered" and plan.kind == "unordered":
            changes["order"] = plan.levels  # a start, for the user to rearrange
        recipe = recipe.with_rule([plan.column.name], **changes)
    return recipe


def _choose(editor: Editor, plans: list[ColumnPlan], by_column: dict[str, ColumnPlan]) -> None:
    first, *others = (plan.column.name for plan in plans)

    def select(*columns: str) -> None:
        editor.state.selected = tuple(dict.fromkeys(columns))

    def name(column: str) -> str:
        return by_column[column].name

    one, many, similar = st.columns([3, 4, 3], vertical_alignment="bottom")
    index = list(by_column).index(first)
    one.selectbox("Variable to edit", by_column, index, name, **editor.on("variable", select))
    if len(others) > _MOST_SHOWN:
        many.markdown(f"Changes also go to **{counted(len(others), 'other variable')}**.")
    else:
        many.multiselect(
            "Make each change also in",
            [column for column in by_column if column != first],
            others,
            name,
            placeholder="No other variable",
            **editor.on("others", lambda chosen: select(first, *chosen)),
        )
    if others:
        similar.button(
            "Only this one", width="stretch", **editor.press("one", lambda: select(first))
        )
    elif plans[0].levels:
        like = editor.workspace.remember(
            "alike",
            (editor.preparation, first),
            lambda: [plan.column.name for plan in edits.alike(plans[0], editor.preparation.used)],
        )
        similar.button(
            f"Add similar ones ({len(like):,})" if like else "No similar ones",
            help="The other measurements, or the other items with the same answers.",
            disabled=not like,
            width="stretch",
            **editor.press("alike", lambda: select(first, *like)),
        )


def _settings(editor: Editor, plans: list[ColumnPlan]) -> None:
    plan, recipe = plans[0], editor.recipe
    columns = [each.column.name for each in plans]
    reason = editor.preparation.dataset.excluded.get(plan.name)
    st.toggle(
        "Use in the analysis",
        not reason,
        **editor.edit("use", lambda use: recipe.with_rule(columns, use=use, reason="")),
    )
    if reason:
        st.caption(f"Left out: {markdown_text(reason)}.")
    if not plan.levels:
        return
    with st.grid(2, min_column_width=150):
        st.selectbox(
            "Kind",
            KIND_NAMES,
            list(KIND_NAMES).index(plan.kind),
            KIND_NAMES.__getitem__,
            help=explain("level", "binning"),
            **editor.edit("kind", lambda kind: with_kind(recipe, plans, kind)),
        )
        st.selectbox(
            "Reference level",
            plan.levels,
            plan.levels.index(plan.reference),
            help=explain("reference_level"),
            **editor.edit("reference", lambda level: _with_reference(recipe, plans, level)),
        )
        if plan.kind == "binned":
            _binning(editor, plan, columns)
        elif plan.kind == "ordered" and len(levels := edits.unsplit_levels(plan)) > 2:
            split = edits.split_level(plan)
            st.selectbox(
                "Split in two, from",
                levels[1:],
                levels.index(split) - 1 if split else None,
                placeholder="Not split",
                help="This level and those above it become one level, and those below it another.",
                **editor.edit("split", lambda level: edits.split_at(recipe, plans, level)),
            )
    kept = {name: rule for name, rule in recipe.columns.items() if name not in set(columns)}
    st.button(
        "Undo my changes here",
        type="tertiary",
        icon=":material/restart_alt:",
        disabled=len(kept) == len(recipe.columns),
        **editor.press_to_edit("undo", lambda: replace(recipe, columns=kept)),
    )


def _with_reference(recipe: Recipe, plans: list[ColumnPlan], level: str) -> Recipe:
    plans = [plan for plan in plans if level in plan.levels]
    for plan in plans:
        if plan.cuts:  # fixed, since a later filter would move them and so rename the level
            recipe = edits.with_cuts(recipe, [plan.column.name], plan.cuts)
    return recipe.with_rule([plan.column.name for plan in plans], reference=level)


def _binning(editor: Editor, plan: ColumnPlan, columns: list[str]) -> None:
    recipe, rule = editor.recipe, plan.rule

    def with_binning(binning: str, bins: int) -> Recipe:
        if binning == "cuts":
            return edits.with_cuts(recipe, columns, plan.cuts)
        changes = {
            "kind": "binned",
            "binning": binning,
            "bins": bins,
            "cuts": (),
            "reference": None,
        }
        return recipe.with_rule(columns, **changes)

    st.selectbox(
        "Groups by",
        _BINNINGS,
        list(_BINNINGS).index(rule.binning),
        _BINNINGS.__getitem__,
        **editor.edit("binning", lambda binning: with_binning(binning, rule.bins)),
    )
    if rule.binning == "cuts":
        st.text_input(
            "Cut-points",
            ", ".join(map(spell, rule.cuts)),
            help="Such as 18, 40, 62.5. A value equal to a cut-point goes in the upper group.",
            **editor.edit(
                "cuts", lambda text: edits.with_cuts(recipe, columns, edits.parse_cuts(text))
            ),
        )
    else:
        bins = editor.edit("bins", lambda count: with_binning(rule.binning, count))
        st.number_input("Number of groups", 2, max(20, rule.bins), rule.bins, **bins)


def _show_groups(editor: Editor, plan: ColumnPlan) -> None:
    figure = editor.workspace.remember("histogram", (plan,), lambda: histogram_figure(plan))
    how = "The values in the file, with a dashed line at each cut-point."
    show_figure(figure, how, lambda: histogram_table(plan), key="histogram")
    summary = editor.workspace.analysis.summary
    for variable, counts in zip(summary.variables, summary.counts, strict=True):
        if variable.name == plan.name:
            groups = (
                f"**{markdown_text(level)}**: {counted(count, 'row')} ({count / summary.rows:.0%})"
                for level, count in zip(variable.levels[:20], counts, strict=False)
            )
            st.markdown(" · ".join(groups))


def _show_values(editor: Editor, plans: list[ColumnPlan]) -> None:
    values = edits.values_frame(plans[0])
    config = st.column_config
    st.data_editor(
        values,
        hide_index=True,
        disabled=["value", "rows"],
        placeholder="",
        column_config={
            "value": config.TextColumn("Value in the file", width=140),
            "rows": config.ProgressColumn(
                "Rows", format="%d", max_value=int(values["rows"].max()), color="blue", width=90
            ),
            "level": config.TextColumn("Level", width=150),
            "position": config.NumberColumn("Position", min_value=1, step=1, width=70),
            "missing": config.CheckboxColumn("Missing", width=70),
        },
        **editor.edit(
            "values", lambda got: _edited(editor.recipe, plans, values, got["edited_rows"])
        ),
    )
    st.caption(
        "Double-click a cell to change it. Give two values the same level to merge them, type a "
        "position to reorder from low to high, or tick a value that means no answer."
    )


def _edited(
    recipe: Recipe, plans: list[ColumnPlan], values: pd.DataFrame, rows: dict[int, dict[str, Any]]
) -> Recipe:
    columns = [plan.column.name for plan in plans]
    for row, cells in rows.items():
        value, level = values.at[row, "value"], values.at[row, "level"]
        if "missing" in cells:
            recipe = edits.with_missing(recipe, columns, value, cells["missing"])
        if "level" in cells:
            recipe = edits.with_level(recipe, plans, value, (cells["level"] or "").strip() or value)
        if cells.get("position") and level in plans[0].levels:
            order = [other for other in plans[0].levels if other != level]
            order.insert(int(cells["position"]) - 1, level)
            recipe = recipe.with_rule(columns, kind="ordered", order=tuple(order))
    return recipe
