"""The changes to a recipe that an editor offers, each for one column or for many at once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bcsl_core.data.dataset import Dataset
from bcsl_core.data.plan import GAP, ColumnPlan, Notice
from bcsl_core.data.raw import spell
from bcsl_core.data.recipe import ColumnRule, Recipe, RowFilter
from bcsl_core.data.scales import meaningful_order
from bcsl_core.data.values import as_number, matching, value_names
from bcsl_core.errors import require
from bcsl_core.wording import listed

_MOST_VALUES = 300
_LONGEST_NAME = 60


def values_frame(plan: ColumnPlan) -> pd.DataFrame:
    """Each value of a column with levels: its rows in the file, and the level that it is given."""
    column = plan.column
    codes = np.flatnonzero(column.counts)
    answers, gaps = codes[plan.lookup[codes] != GAP], codes[plan.lookup[codes] == GAP]
    codes = np.append(answers, gaps[:_MOST_VALUES])
    names = value_names(column, answers) + value_names(column, gaps[:_MOST_VALUES])
    frame = pd.DataFrame({"value": names, "at": plan.lookup[codes], "rows": column.counts[codes]})
    frame = frame[frame["value"] != ""].groupby(["at", "value"], sort=False, as_index=False).sum()
    frame = frame.sort_values("at", kind="stable", ignore_index=True)
    places = frame.pop("at").tolist()
    return frame.assign(
        level=[None if at == GAP else plan.levels[at] for at in places],
        position=[None if at == GAP else at + 1 for at in places],
        missing=[at == GAP for at in places],
    )


def alike(plan: ColumnPlan, others: Sequence[ColumnPlan]) -> list[ColumnPlan]:
    """The other measurements, or the other columns whose answers are among this one's."""
    if _is_measured(plan):
        return [other for other in others if other is not plan and _is_measured(other)]
    answers = _answers(plan)
    return [
        other
        for other in others
        if other is not plan
        and not _is_measured(other)
        and (theirs := _answers(other)) <= answers
        and 2 * len(theirs) > len(answers)
    ]


def _is_measured(plan: ColumnPlan) -> bool:
    return plan.kind == "binned" and plan.column.size > 12


def _answers(plan: ColumnPlan) -> set[str]:
    return {value.lower() for value in plan.column.values(np.flatnonzero(plan.lookup != GAP))}


def with_missing(recipe: Recipe, columns: Sequence[str], value: str, missing: bool) -> Recipe:
    """Say that a value means no answer, or that it is an answer whatever it looks like."""
    rules = dict(recipe.columns)
    for column in columns:
        rule = recipe.rule(column)
        gaps, answers = ([v for v in part if v != value] for part in (rule.missing, rule.answers))
        (gaps if missing else answers).append(value)
        rules[column] = replace(rule, missing=tuple(gaps), answers=tuple(answers))
    return replace(recipe, columns=rules)


def with_level(recipe: Recipe, plans: Sequence[ColumnPlan], value: str, level: str) -> Recipe:
    """Give a value its level. Values with the same level are merged."""
    rules = dict(recipe.columns)
    for plan in plans:
        rule = recipe.rule(plan.column.name)
        order = list(rule.order)
        old = plan.lookup[matching(plan.column, [value])] if len(plan.lookup) else plan.lookup
        if len(old) and old[0] != GAP and plan.levels[old[0]] in order and level not in order:
            order.insert(order.index(plan.levels[old[0]]), level)
        changed = replace(rule, merge=rule.merge | {value: level}, order=tuple(order))
        rules[plan.column.name] = replace(changed, reference=None)
    return replace(recipe, columns=rules)


def with_cuts(recipe: Recipe, columns: Sequence[str], cuts: Sequence[float]) -> Recipe:
    rising = tuple(sorted(set(cuts)))
    return recipe.with_rule(columns, kind="binned", binning="cuts", cuts=rising, reference=None)


def only_level(recipe: Recipe, plan: ColumnPlan, level: str) -> Recipe:
    """Keep the rows at one level of a column."""
    column = plan.column
    added = [RowFilter(column.name, "is", (level,))]
    if plan.kind == "binned":  # the file holds numbers, not the groups' names
        inside = column.numbers[plan.lookup[: len(column.numbers)] == plan.levels.index(level)]
        if len(inside):
            ends = {"at least": inside.min(), "at most": inside.max()}
            added = [RowFilter(column.name, test, (spell(end),)) for test, end in ends.items()]
        # Otherwise the rows that remain would be cut into groups anew.
        recipe = recipe.with_rule([column.name], kind="binned", binning="cuts", cuts=plan.cuts)
    return replace(recipe, filters=(*recipe.filters, *added))


def as_prepared(dataset: Dataset) -> Recipe:
    """The recipe under which an already prepared table stays as it is."""
    rules = {
        variable.name: ColumnRule(
            use=True,
            kind="ordered" if variable.ordered else "unordered",
            order=variable.levels,
            answers=variable.levels,
            reference=variable.levels[variable.reference] if variable.reference in codes else None,
        )
        for variable, codes in zip(dataset.variables, dataset.codes, strict=True)
    }
    return Recipe(columns=rules)


def split_at(recipe: Recipe, plans: Sequence[ColumnPlan], level: str) -> Recipe:
    """Make two levels of each column: below this level of the first column, and from it up."""
    columns = [plan.column.name for plan in plans]
    first = plans[0]
    if all(map(_is_rising_numbers, plans)) and not split_level(first):
        codes = np.flatnonzero(first.lookup == first.levels.index(level))
        return with_cuts(recipe, columns, [float(first.column.numbers[codes[0]])])
    every = list(dict.fromkeys(name for plan in plans for name in unsplit_levels(plan)))
    order = every if len(every) == len(unsplit_levels(first)) else meaningful_order(every)
    require(order, f"These columns do not share their levels ({listed(every)}). Split each alone.")
    low, high = _halves(level)
    upper = (order or [])[(order or []).index(level) :]
    for plan in plans:
        merge = {value: high if at in upper else low for value, at in _level_of_value(plan).items()}
        changes = {"kind": "ordered", "merge": merge, "order": (low, high), "reference": None}
        recipe = recipe.with_rule([plan.column.name], **changes)
    return recipe


def split_level(plan: ColumnPlan) -> str | None:
    """The level at which `split_at` merged the column's answers, if it did."""
    return next((value for value in plan.rule.merge if plan.rule.order == _halves(value)), None)


def unsplit_levels(plan: ColumnPlan) -> tuple[str, ...]:
    """Low to high. A split's merge lists the answers in that order."""
    return tuple(plan.rule.merge) if split_level(plan) else plan.levels


def _level_of_value(plan: ColumnPlan) -> dict[str, str]:
    if split_level(plan):
        return {value: value for value in plan.rule.merge}
    return dict(values_frame(plan).dropna()[["value", "level"]].to_numpy())


def _halves(level: str) -> tuple[str, str]:
    return f"below {level}", f"{level} or more"


def with_label_names(recipe: Recipe, plans: Sequence[ColumnPlan]) -> Recipe:
    """Name columns by their labels, less the question that a block of items shares."""
    labelled = [plan.column for plan in plans if plan.column.label and not plan.rule.name]
    names = [column.label.rpartition(" - ")[2].strip()[:_LONGEST_NAME] for column in labelled]
    uses = Counter([*names, *(plan.name for plan in plans)])
    for column, name in zip(labelled, names, strict=True):
        if uses[name] == 1:
            recipe = recipe.with_rule([column.name], name=name)
    return recipe


def _is_rising_numbers(plan: ColumnPlan) -> bool:
    """Whether a cut-point can split it. It would lose "3+" and ignore a reversed order."""
    at_numbers, at_texts = np.split(plan.lookup, [len(plan.column.numbers)])
    levels = at_numbers[at_numbers != GAP]
    rising = (levels[:-1] <= levels[1:]).all()
    return bool(len(plan.column.numbers) and rising and (at_texts == GAP).all())


def parse_cuts(text: str) -> list[float]:
    """Cut-points as typed: between semicolons if there are any, or else commas or spaces."""
    words = (
        text.replace(",", ".").replace(";", " ") if ";" in text else text.replace(", ", " ")
    ).split()
    cuts = [as_number(word) for word in words]
    require(
        cuts and np.isfinite(cuts).all(),
        f"Cannot read the cut-points {listed([text])}. Type numbers like this: 18, 40, 62.5",
    )
    return cuts


def settle(recipe: Recipe, notice: Notice) -> Recipe:
    """Apply the remedy that a notice offers."""
    if notice.remedy == "missing":
        return with_missing(recipe, notice.columns, notice.values[0], True)
    if notice.remedy == "merge":
        merge = recipe.rule(notice.columns[0]).merge | {notice.values[0]: notice.values[1]}
        return recipe.with_rule(notice.columns, merge=merge)
    if notice.remedy == "counts":
        return replace(recipe, count_column=notice.columns[0])
    return recipe.excluding(notice.columns)
