"""A prepared table, with the record of how it came from the file."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bcsl_core.arrays import Ints
from bcsl_core.data.dataset import Dataset
from bcsl_core.data.guess import FEW_LEVELS
from bcsl_core.data.plan import GAP, ColumnPlan, Notice, plan_column
from bcsl_core.data.raw import RawTable
from bcsl_core.data.recipe import ColumnRule, Recipe
from bcsl_core.data.rows import FlowStep, weigh_rows


@dataclass(frozen=True, eq=False)
class Preparation:
    raw: RawTable
    choices: Recipe  # as given, with the rest left to the defaults
    plans: tuple[ColumnPlan, ...]  # one for each column of the file
    dataset: Dataset
    flow: tuple[FlowStep, ...]
    file_rows: Ints | None  # the file's row behind each analysed row; None if they are the same
    problem: str = ""  # why nothing can be analysed; only a draft has one
    notices: tuple[Notice, ...] = ()

    @cached_property
    def recipe(self) -> Recipe:
        """The choices with every default written out, so that a new file gets the same levels."""
        analysed = {variable.name: variable.levels for variable in self.dataset.variables}
        rules = {p.column.name: self._settled(p, analysed.get(p.name, ())) for p in self.plans}
        return replace(self.choices, columns=rules)

    def _settled(self, plan: ColumnPlan, analysed: tuple[str, ...]) -> ColumnRule:
        reason = self.dataset.excluded.get(plan.name)
        if reason:
            # These depend on the rows, so another filter or file must decide afresh.
            by_rows = reason.startswith(("constant", "empty", "the count"))
            return replace(plan.rule, use=plan.rule.use if by_rows else False, reason=reason)
        rule = replace(plan.rule, use=True, reason="", kind=plan.kind)
        if plan.kind == "binned":
            return replace(rule, binning="cuts", cuts=plan.cuts) if plan.cuts else rule
        # A recipe is shared, so it names no category that only left-out rows have.
        order = tuple(level for level in plan.levels if plan.kind == "ordered" or level in analysed)
        is_own = plan.reference != plan.levels[0] and plan.reference in order
        return replace(rule, order=order, reference=plan.reference if is_own else rule.reference)

    @property
    def used(self) -> list[ColumnPlan]:
        """The plan behind each variable of the dataset."""
        return [plan for plan in self.plans if plan.name not in self.dataset.excluded]

    def set_aside(self) -> list[ColumnPlan]:
        """The columns with few levels that the user left out, as they would be if used."""
        plans = (
            plan_column(plan.column, replace(plan.rule, use=None), plan.column.counts, False)
            for plan in self.plans
            if plan.rule.use is False and plan.column.size <= FEW_LEVELS
        )
        return [plan for plan in plans if len(plan.levels) > 1]

    def codes_of(self, plan: ColumnPlan) -> Ints:
        """A column's level in each analysed row."""
        return plan.codes() if self.file_rows is None else plan.codes()[self.file_rows]

    def flow_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.flow, columns=["step", "rows"])

    def variables_frame(self) -> pd.DataFrame:
        """One row for each column of the file: how it is used, or why it is not."""
        variables = {variable.name: variable for variable in self.dataset.variables}
        rows = []
        for plan in self.plans:
            variable = variables.get(plan.name)
            levels = " | ".join(variable.levels) if variable else ""
            reference = variable.levels[variable.reference] if variable else ""
            reason = self.dataset.excluded.get(plan.name, "")
            about = (plan.column.name, plan.name, plan.column.label, not reason, reason)
            rows.append((*about, plan.kind, levels, reference, plan.gaps))
        names = ["column", "name", "label", "used", "reason", "kind", "levels", "reference"]
        return pd.DataFrame(rows, columns=[*names, "missing"])

    def costs_frame(self) -> pd.DataFrame:
        """The columns with gaps, and the rows that leaving out a used one would bring back."""
        gappy = [plan for plan in self.plans if plan.gaps and not plan.reason]
        used = {plan for plan in gappy if plan.name not in self.dataset.excluded}
        gaps_in_row = np.zeros(self.raw.rows, dtype=np.int32)
        for plan in used if self.choices.missing != "level" else ():
            gaps_in_row += plan.codes() == GAP
        weights = weigh_rows(self.raw, self.choices)[0]
        only_gap = (gaps_in_row == 1) * (1 if weights is None else weights)
        regained = {plan: int(only_gap[plan.codes() == GAP].sum()) for plan in used}
        rows = [(plan.name, plan in used, plan.gaps, regained.get(plan)) for plan in gappy]
        frame = pd.DataFrame(rows, columns=["variable", "used", "missing", "regained"])
        frame = frame.astype({"regained": "Int64"})
        return frame.sort_values("missing", ascending=False, kind="stable", ignore_index=True)
