"""Which rows are analysed: filters, counts, and the rows that missing values cost."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Bools, Ints
from bcsl_core.data.guess import is_measurement, reason_to_leave_out
from bcsl_core.data.limits import require_shape
from bcsl_core.data.plan import GAP, ColumnPlan
from bcsl_core.data.raw import RawColumn, RawTable
from bcsl_core.data.recipe import ColumnRule, Recipe, RowFilter
from bcsl_core.data.values import as_number, matching, missing_values
from bcsl_core.errors import require
from bcsl_core.wording import listed

_GOOD_SHARE = 2 / 3
_LEAST_SHARE = 1 / 2


class FlowStep(NamedTuple):
    step: str
    rows: int  # that remain after it


def weigh_rows(raw: RawTable, recipe: Recipe) -> tuple[Ints | None, list[FlowStep]]:
    """The cases that each row stands for, 0 if filtered out. None if every row counts once."""
    flow = [FlowStep("Rows in the file", raw.rows)]
    if recipe.count_column is None and not recipe.filters:
        return None, flow
    weights: Ints = np.ones(raw.rows, dtype=np.int64)
    if recipe.count_column is not None:
        weights = _counts(raw.by_name[recipe.count_column], recipe.rule(recipe.count_column))
        require_shape(int(weights.sum()), len(raw.columns))
        flow.append(FlowStep(f"Cases, counted by {recipe.count_column}", int(weights.sum())))
    for row_filter in recipe.filters:
        column = raw.by_name[row_filter.column]
        rule = recipe.rule(column.name)
        weights *= _passing(column, rule, row_filter).take(column.codes)
        require(weights.any(), f"No rows are left after the filter '{row_filter}'. Change it.")
        flow.append(FlowStep(f"Where {_reportable(column, rule, row_filter)}", int(weights.sum())))
    return weights, flow


def _reportable(column: RawColumn, rule: ColumnRule, row_filter: RowFilter) -> str:
    """The values of an identifier, an address or free text would name participants."""
    answered = ~missing_values(column, rule) & (column.counts > 0)
    if row_filter.test.startswith("is") and reason_to_leave_out(
        replace(column, aside=""), answered, is_measurement(column, answered)
    ):
        return f"{column.name} {row_filter.test} among {len(row_filter.values)} chosen value(s)"
    return str(row_filter)


def _counts(column: RawColumn, rule: ColumnRule) -> Ints:
    numbers = column.numbers
    usable = ~missing_values(column, rule)
    usable[len(numbers) :] = False
    usable[: len(numbers)] &= (numbers >= 0) & (numbers == np.floor(numbers)) & (numbers < 1e11)
    others = np.flatnonzero(~usable & (column.counts > 0))
    require(
        not len(others),
        f"The count column {column.name!r} holds {listed(column.values(others[:3]))}. Counts must "
        "be whole numbers from 0 up. Survey weights are not supported.",
    )
    require(numbers.any(), f"Every count in {column.name!r} is 0. Choose another column.")
    return numbers.astype(np.int64).take(column.codes)


def _passing(column: RawColumn, rule: ColumnRule, row_filter: RowFilter) -> Bools:
    """Which of the column's distinct values pass."""
    answered = ~missing_values(column, rule)
    if row_filter.test.startswith("is"):
        merged = [value for value, level in rule.merge.items() if level in row_filter.values]
        found = matching(column, [*row_filter.values, *merged])
        require(
            found.any(),
            f"{column.name!r} never holds {listed(row_filter.values)}. Check the filter's "
            f"spelling against {listed(column.values(np.flatnonzero(answered)[:8]), 8)}.",
        )
        return answered & (found == (row_filter.test == "is"))
    bound = as_number(row_filter.values[0])
    require(
        np.isfinite(bound) and len(column.numbers),
        f"The filter '{row_filter}' needs a number and a column of numbers. "
        "To keep certain answers, use 'is'.",
    )
    values = np.append(column.numbers, np.full(len(column.texts), np.nan))
    return answered & (values >= bound if row_filter.test == "at least" else values <= bound)


def costly_columns(plans: Sequence[ColumnPlan], weights: Ints) -> list[ColumnPlan] | None:
    """The columns to leave out so that most rows are complete. None if too many would go.

    Columns join in order of their gaps, equal ones together so that neither their names nor
    their positions matter, for as long as two thirds of the rows stay, or failing that a half.
    """
    chosen = [plan for plan in plans if plan.gaps and plan.rule.use]
    optional = [plan for plan in plans if plan.gaps and not plan.rule.use]
    optional.sort(key=lambda plan: plan.gaps)
    start = weights * complete_rows(chosen, len(weights))
    for share in (_GOOD_SHARE, _LEAST_SHARE):
        kept, costly = start, []
        for _, tied in groupby(optional, key=lambda plan: plan.gaps):
            group = list(tied)
            remaining = kept * complete_rows(group, len(weights))
            if remaining.sum() >= share * start.sum():
                kept = remaining
            else:
                costly += group
        costly = [plan for plan in costly if kept[plan.codes() == GAP].any()]
        # Columns that are mostly empty, such as follow-up questions, are no loss to count.
        lost = sum(2 * plan.gaps <= weights.sum() for plan in costly)
        if len(plans) - len(costly) >= max(lost, 2) or not costly:
            return costly
    return None


def complete_rows(plans: Sequence[ColumnPlan], rows: int) -> Bools:
    complete = np.ones(rows, dtype=bool)
    for plan in plans:
        if plan.gaps:
            complete &= plan.codes() != GAP
    return complete
