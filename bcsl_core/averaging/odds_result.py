"""The settings and the result of MBG-based odds ratios, for one outcome or for all pairs."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.averaging.odds_distribution import Contrast, Distribution
from bcsl_core.averaging.result import Posterior
from bcsl_core.data.dataset import HasVariables, Variable
from bcsl_core.errors import require, require_choice, require_seed, require_whole
from bcsl_core.parallel import DEFAULT_SEED

EMPTY_SHARE_TO_FLAG = 0.1
_Z_95 = 1.959963984540054
_LOG_SUMMARIES = ("odds_ratio", "median", "low", "high")
_RATIOS = (*_LOG_SUMMARIES, *(f"{name}_if_member" for name in _LOG_SUMMARIES))
_ALSO_ADJUSTED = {
    "adjusted": "odds_ratio",
    "adjusted_low": "low",
    "adjusted_high": "high",
    "adjusted_empty_cells": "empty_cells",
}


@dataclass(frozen=True)
class OddsSettings:
    references: dict[str, str] = field(default_factory=dict)  # by variable; else the Dataset's
    outcome_levels: dict[str, str] = field(default_factory=dict)  # else the last other level
    negligible: tuple[float, float] = (0.9, 1.1)  # odds ratios too near 1 to matter
    draws: int = 2000  # of a DAG with its tables
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        require(
            len(self.negligible) == 2 and 0 < self.negligible[0] <= 1 <= self.negligible[1],
            "The negligible range needs a lower end above 0 and at most 1, and an upper end of at "
            f"least 1, such as 0.9 to 1.1, not {self.negligible}.",
        )
        require_whole("The number of odds-ratio draws", self.draws, 10, 200_000)
        require_seed(self.seed)


class Mixtures(NamedTuple):
    """One variant's distributions, for the contrasts in which any draw differs from 1."""

    contrasts: Ints  # ascending: the outcome's place in `targets` × all levels + the factor's level
    weight: Floats  # the probability that the ratio is not exactly 1
    summaries: Floats  # (contrasts, 8) logs: mean, median, 2.5% and 97.5%; again given membership
    empty_share: Floats  # how much of the estimate comes from cells with no rows
    sizes: Ints  # how many of `points` each contrast has
    points: Floats  # log odds ratios, evenly spaced by rank within each contrast
    draws: Ints  # the posterior's DAG draw behind each point


@dataclass(frozen=True, eq=False)
class OddsRatios(HasVariables):
    """Each level of each factor against its reference, for one pair of levels of each target."""

    settings: OddsSettings
    variables: tuple[Variable, ...]  # with the references that were used
    outcome_levels: Ints  # (variables,): the level set against the reference
    targets: tuple[str, ...]
    counts: Ints  # (targets, 2, all levels): rows at the target's reference and at its level
    member: Floats  # (targets, variables)
    unsettled: Bools  # (targets, variables)
    marginal: Mixtures
    adjusted: Mixtures
    draws_used: Ints  # (targets,)
    posterior_digest: str
    converged: bool = True
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0
    logistic: Floats | None = None  # (targets, 2, all levels): coefficients and errors, or 0

    def matches(self, posterior: Posterior) -> bool:
        """Whether these odds ratios were computed from that posterior."""
        return self.posterior_digest == posterior_digest(posterior)

    def with_negligible(self, low: float, high: float) -> "OddsRatios":
        """The same result with another negligible range. Nothing is drawn again."""
        return replace(self, settings=replace(self.settings, negligible=(low, high)))

    def table(
        self, outcome: str | None = None, adjusted: bool = False, least_member: float = 0.0
    ) -> pd.DataFrame:
        """One row per contrast, for one outcome or all: likely members by strength, then the rest.

        With `adjusted`, the adjusted variant takes the place of the MBG-based ratio throughout.
        Factors less likely than `least_member` to be in the outcome's blanket are left out.
        """
        places = range(len(self.targets)) if outcome is None else [self._place(outcome)]
        wanted = self._owners != self._target_numbers[places, None]
        wanted &= (self.member[places] >= least_member)[:, self._owners]
        wanted[:, self._references] = False
        row, level = np.nonzero(wanted)
        place = np.array(places)[row]
        columns = self._labels(place, level) | self._numbers(place, level, adjusted)
        if not adjusted:
            variant = self._numbers(place, level, adjusted=True)
            columns |= {name: variant[source] for name, source in _ALSO_ADJUSTED.items()}
        member, factor = columns["p_member"], self._owners[level]
        strength = np.zeros((len(places), len(self.names)))  # a factor's levels stay together
        np.maximum.at(strength, (row, factor), abs(np.log(columns["odds_ratio"])) * (member >= 0.5))
        order = np.lexsort((-member, -strength[row, factor], row))
        return pd.DataFrame({name: values[order] for name, values in columns.items()})

    def logistic_table(self) -> pd.DataFrame:
        """Each contrast that logistic regression on all other variables can estimate."""
        require(self.logistic is not None, "Only named outcomes get a logistic regression.")
        assert self.logistic is not None
        place, level = np.nonzero(self.logistic[:, 1])
        estimates = _wald("logistic", *self.logistic[place, :, level].T)
        return pd.DataFrame(self._labels(place, level) | estimates)

    def table_with_logistic(self, outcome: str) -> pd.DataFrame:
        """`table`, with the regression's columns if there is one. NaN marks no estimate."""
        table = self.table(outcome)
        return table if self.logistic is None else table.merge(self.logistic_table(), how="left")

    def matrix(self, column: str = "odds_ratio", adjusted: bool = False) -> Floats:
        """A column of `table` as [factor, outcome], with each factor at its `outcome_levels`.

        The diagonal, and the columns of variables that are no target, are NaN.
        """
        size = len(self.variables)
        factor, outcome = np.indices((size, size)).reshape(2, -1)
        return self.at(factor, outcome, column, adjusted).reshape(size, size)

    def at(self, factor: Ints, outcome: Ints, column: str, adjusted: bool = False) -> Floats:
        """These entries of `matrix`, without the cost of the rest."""
        place = pd.Index(self._target_numbers).get_indexer(outcome)
        known = (place >= 0) & (factor != outcome)
        level = (self._first + self.outcome_levels)[factor[known]]
        numbers = self._numbers(place[known], level, adjusted)
        require_choice("The column", column, tuple(numbers))
        values = np.full(len(factor), np.nan)
        values[known] = numbers[column]
        return values

    def distribution(
        self, outcome: str, factor: str, level: str | None = None, adjusted: bool = False
    ) -> Distribution:
        place = self._place(outcome)
        require(factor in self.names, f"There is no variable named {factor!r}. Check the spelling.")
        require(factor != outcome, "Choose a factor other than the outcome itself.")
        number = self.names.index(factor)
        variable, code = self.variables[number], self.outcome_levels[number]
        if level is not None:
            code = level_code(variable, level)
            require(
                code != variable.reference, f"{level!r} is the reference. Choose another level."
            )
        cell = np.array([place]), np.array([self._first[number] + code])
        summary = {name: values.item() for name, values in self._numbers(*cell, adjusted).items()}
        mixtures = self.adjusted if adjusted else self.marginal
        row = self._rows(mixtures, *cell).item()
        start = mixtures.sizes[:row].sum()
        span = slice(start, start + mixtures.sizes[row]) if row >= 0 else slice(0)
        return Distribution(
            Contrast(*(values.item() for values in self._labels(*cell).values())),
            adjusted,
            summary["p_exactly_1"],
            summary["p_member"],
            mixtures.points[span].astype(np.float64),
            mixtures.draws[span].astype(np.int64),
            summary,
            self.settings.negligible,
            self.converged,
        )

    def _place(self, outcome: str) -> int:
        require(
            outcome in self.targets,
            f"This result has no odds ratios for the outcome {outcome!r}. Compute them with it as "
            "a target.",
        )
        return self.targets.index(outcome)

    @cached_property
    def _target_numbers(self) -> Ints:
        return pd.Index(self.names).get_indexer(list(self.targets))

    @cached_property
    def _owners(self) -> Ints:
        """The variable of each level, with all variables' levels in one list."""
        return np.repeat(np.arange(len(self.names)), self.level_counts)

    @cached_property
    def _first(self) -> Ints:
        return np.searchsorted(self._owners, np.arange(len(self.names)))

    @cached_property
    def _references(self) -> Ints:
        return self._first + np.array([variable.reference for variable in self.variables])

    def _rows(self, mixtures: Mixtures, place: Ints, level: Ints) -> Ints:
        """Each contrast's row in the mixtures, or -1 if its ratio is 1 in every draw."""
        return pd.Index(mixtures.contrasts).get_indexer(place * len(self._owners) + level)

    def _labels(self, place: Ints, level: Ints) -> dict[str, Any]:
        names = np.array(self.names, dtype=object)
        levels = np.array([name for v in self.variables for name in v.levels], dtype=object)
        outcome, factor = self._target_numbers[place], self._owners[level]
        columns = (
            names[outcome],
            levels[(self._first + self.outcome_levels)[outcome]],
            levels[self._references[outcome]],
            names[factor],
            levels[level],
            levels[self._references[factor]],
        )
        return dict(zip(Contrast._fields, columns, strict=True))

    def _numbers(self, place: Ints, level: Ints, adjusted: bool) -> dict[str, Any]:
        mixtures = self.adjusted if adjusted else self.marginal
        rows, factor = self._rows(mixtures, place, level), self._owners[level]

        def column(values: Floats) -> Floats:
            return np.append(values, 0.0)[rows]  # row -1 finds the appended zero

        ratios = [np.exp(column(logs)) for logs in mixtures.summaries.T]
        weight, empty_share = column(mixtures.weight), column(mixtures.empty_share)
        low, high = np.log(self.settings.negligible)
        owner = np.repeat(np.arange(len(mixtures.sizes)), mixtures.sizes)
        below, above = (
            weight * column(np.bincount(owner, beyond, len(mixtures.sizes)) / mixtures.sizes)
            for beyond in (mixtures.points < low, mixtures.points > high)
        )
        at_level, at_reference = (
            self.counts[place, :, level],
            self.counts[place, :, self._references[factor]],
        )
        return (
            dict(zip(_RATIOS[:4], ratios[:4], strict=True))
            | {
                "p_member": self.member[place, factor],
                "p_exactly_1": 1 - weight,
                "p_beyond_negligible": below + above,
                "p_below_negligible": below,
                "p_above_negligible": above,
            }
            | dict(zip(_RATIOS[4:], ratios[4:], strict=True))
            | {
                "empty_cells": empty_share >= EMPTY_SHARE_TO_FLAG,
                "empty_share": empty_share,
                "unsettled": self.unsettled[place, factor],
            }
            | _crude(np.hstack([at_level, at_reference]))
        )

    def _repr_html_(self) -> str:
        shown = [*Contrast._fields, *_LOG_SUMMARIES, "p_member", "crude", "adjusted", "empty_cells"]
        lines = (
            "MBG-based odds ratios. They are associations, not causal effects.",
            *self.warnings,
        )
        table = self.table()[shown].to_html(index=False, max_rows=40, float_format="{:.3g}".format)
        return "".join(f"<p>{escape(line)}</p>" for line in lines) + table


def posterior_digest(posterior: Posterior) -> str:
    digest = hashlib.sha256(posterior.data_digest.encode())
    for array in (posterior.edges, posterior.draws.families):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def level_code(variable: Variable, level: str) -> int:
    require(
        level in variable.levels,
        f"{variable.name!r} has no level {level!r}. Its levels are "
        f"{', '.join(map(repr, variable.levels))}.",
    )
    return variable.levels.index(level)


def _crude(cells: Ints) -> dict[str, Any]:
    """Woolf's interval for tables (contrasts, 4), with 0.5 added to those with an empty cell."""
    empty = (cells == 0).any(axis=1)
    filled = cells + 0.5 * empty[:, None]
    log_ratio = np.log(filled) @ np.array([-1, 1, 1, -1])
    error = np.sqrt((1 / filled).sum(axis=1))
    return _wald("crude", log_ratio, error) | {"crude_empty_cells": empty}


def _wald(name: str, log_ratio: Floats, error: Floats) -> dict[str, Any]:
    ends = {name: 0.0, f"{name}_low": -_Z_95, f"{name}_high": _Z_95}
    return {column: np.exp(log_ratio + z * error) for column, z in ends.items()}
