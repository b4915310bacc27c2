"""The table of all variables, with the edits that fit in a cell."""

from typing import Any

import pandas as pd
import streamlit as st

from bcsl_core.data.edits import parse_cuts, with_cuts, with_label_names
from bcsl_core.data.plan import ColumnPlan
from bcsl_core.data.raw import spell
from bcsl_core.data.recipe import Recipe
from pages.ui.data_state import attempt, change
from pages.ui.data_variable import KIND_NAMES, show_variable, with_kind
from pages.ui.data_widgets import Editor
from pages.ui.widgets import download_numbers, footer

_SCROLL = """<script>/* click %d */
document.querySelector(".st-key-variable_editor")
  ?.scrollIntoView({behavior: "smooth", block: "end"})
</script>"""
_ROW_HEIGHT = 33
_MOST_ROWS = 11.5  # half a row shows that there are more


def show_variables(editor: Editor) -> None:
    workspace, state, preparation = editor.workspace, editor.state, editor.preparation
    table = workspace.remember("variable_table", (preparation,), lambda: _table(editor))
    key = f"data_table_{state.table_version}"

    def apply_edits() -> None:
        version = state.table_version
        edits = st.session_state[key]["edited_rows"]
        attempt(workspace, lambda: change(workspace, _edited(editor, table, edits)))
        if not state.error and all(set(cells) == {"use"} for cells in edits.values()):
            state.table_version = version  # so that a long table stays scrolled where it is

    def select() -> None:
        state.selected = (preparation.plans[st.session_state.data_pick.row].column.name,)
        state.version, state.reveal = state.version + 1, True

    config = st.column_config
    name_width = min(max(85, 20 + 7 * int(table["name"].str.len().max())), 220)
    st.data_editor(
        table,
        key=key,
        on_change=apply_edits,
        hide_index=True,
        row_height=_ROW_HEIGHT,
        height=int(_ROW_HEIGHT * (min(len(table), _MOST_ROWS) + 1)) + 3,
        disabled=["levels", "shape", "reference", "gaps", "label"],
        placeholder="",
        column_config={
            "use": config.CheckboxColumn("Use", width=62),
            "name": config.TextColumn(
                "Name", width=name_width, help="Double-click to give a short name"
            ),
            "edit": config.ButtonColumn(
                "", width=65, type="tertiary", on_click=select, key="data_pick"
            ),
            "kind": config.SelectboxColumn("Kind", options=list(KIND_NAMES.values()), width=125),
            "levels": config.TextColumn("Levels (rows), or why it is left out", width=330),
            "shape": config.BarChartColumn("Shape", width=80, y_min=0, color="blue"),
            "reference": config.TextColumn("Reference", width=90),
            "cuts": config.TextColumn("Cut-points", width=100, help="Such as 18, 40, 62.5"),
            "gaps": config.NumberColumn("Missing", width=70, format="localized"),
            "codes": config.TextColumn(
                "Missing codes", width=120, help="Values that mean no answer, such as 99, -9"
            ),
            "label": config.TextColumn("In the file") if table["label"].any() else None,
        },
    )
    with footer(
        "One row for each column of the file. Change a cell, or press Edit to see it below."
    ):
        named = workspace.remember(
            "label names",
            (preparation,),
            lambda: with_label_names(editor.recipe, preparation.plans),
        )
        if named != editor.recipe:
            st.button(
                "Use labels as names",
                type="tertiary",
                size="small",
                icon=":material/label:",
                help="Graphs then show what the file calls each variable, in place of its code.",
                **editor.press_to_edit("labels", lambda: named),
            )
        download_numbers(preparation.variables_frame, "variables")
    show_variable(editor)
    if state.reveal:
        state.reveal = False
        st.html(_SCROLL % state.version, unsafe_allow_javascript=True)


def _table(editor: Editor) -> pd.DataFrame:
    preparation, summary = editor.preparation, editor.workspace.analysis.summary
    used = {v.name: (v, n) for v, n in zip(summary.variables, summary.counts, strict=True)}
    rows = []
    for plan in preparation.plans:
        reason = preparation.dataset.excluded.get(plan.name)
        levels, reference, shape = (
            f"Left out: {reason}" if reason else ", ".join(plan.levels),
            "",
            [],
        )
        if plan.name in used:
            variable, counts = used[plan.name]
            shown = zip(variable.levels[:12], counts, strict=False)
            levels = ", ".join(f"{level} ({n:,})" for level, n in shown) + " …" * (len(counts) > 12)
            reference, shape = variable.levels[variable.reference], list(counts)
        source = plan.column.name if plan.name != plan.column.name else ""
        rows.append(
            {
                "use": not reason,
                "name": plan.name,
                "edit": "Edit",
                "kind": KIND_NAMES.get(plan.kind),
                "levels": levels,
                "shape": shape or None,
                "reference": reference,
                "cuts": ", ".join(map(spell, plan.cuts)),
                "gaps": plan.gaps,
                "codes": ", ".join(plan.rule.missing),
                "label": ": ".join(filter(None, (source, plan.column.label))),
            }
        )
    return pd.DataFrame(rows)


def _edited(editor: Editor, table: pd.DataFrame, edits: dict[int, dict[str, Any]]) -> Recipe:
    recipe = editor.recipe
    for row, cells in edits.items():
        for field, value in cells.items():
            if value != table.at[row, field]:
                recipe = _with_cell(recipe, editor.preparation.plans[row], field, value)
    return recipe


def _with_cell(recipe: Recipe, plan: ColumnPlan, field: str, value: Any) -> Recipe:
    columns = [plan.column.name]
    if field == "use":
        return recipe.with_rule(columns, use=bool(value), reason="")
    text = (value or "").strip()
    if field == "name":
        return recipe.with_rule(columns, name=text)
    if field == "kind":
        return with_kind(recipe, [plan], {name: k for k, name in KIND_NAMES.items()}.get(text))
    if field == "codes":
        codes = tuple(filter(None, map(str.strip, text.replace(";", ",").split(","))))
        return recipe.with_rule(columns, missing=codes)
    if text:
        return with_cuts(recipe, columns, parse_cuts(text))
    return recipe.with_rule(columns, binning="quantiles", cuts=(), reference=None)
