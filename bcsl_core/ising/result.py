"""An Ising network, with its bootstrap and its tables."""

from dataclasses import dataclass
from functools import cached_property
from html import escape

import numpy as np
import pandas as pd

from bcsl_core.arrays import Floats, Ints
from bcsl_core.data.dataset import Variable
from bcsl_core.errors import require, require_choice
from bcsl_core.graph.graph import Graph
from bcsl_core.ising.resample_results import (
    CENTRALITIES,
    CS_CORRELATION,
    DROPPED_SHARES,
    STABILITY_MEASURES,
    Bootstrap,
    CaseDropping,
    differences,
    excludes_zero,
    interval,
)
from bcsl_core.ising.settings import IsingSettings

_NO_BOOTSTRAP = "This needs a bootstrap. Fit the Ising network again with some resamples."


@dataclass(frozen=True, eq=False)
class IsingResult:
    """A variable is coded 0 at its reference level and 1 at the other."""

    settings: IsingSettings  # after an early stop, with the numbers of fits that were finished
    names: tuple[str, ...]
    variables: tuple[Variable, ...]  # as the model saw them: two levels each
    split: tuple[str, ...]  # the variables that had more levels
    left_out: dict[str, str]  # name to reason; these keep their place and have no edges
    weights: Floats  # (variables, variables), symmetric: conditional log odds ratios
    thresholds: Floats  # NaN if left out
    penalties: Floats  # NaN if left out
    prevalence: Floats
    centralities: Floats  # (CENTRALITIES, variables)
    data_digest: str  # of the Dataset before any split
    bootstrap: Bootstrap | None = None
    case_dropping: CaseDropping | None = None
    stopped_early: bool = False
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0

    @property
    def graph(self) -> Graph:
        """The pairs whose weight on the full table is not zero."""
        return Graph(self.names, self.weights != 0)

    @property
    def supported_graph(self) -> Graph:
        """The pairs whose 95% interval excludes zero: the rule of Hullam et al.'s Table I."""
        return Graph(self.names, excludes_zero(self.intervals))

    @cached_property
    def proportions(self) -> Floats:
        """(variables, variables): the share of resamples in which the weight is not zero."""
        return self._matrix(np.diff(self._bootstrap.starts) / len(self._bootstrap))

    @cached_property
    def intervals(self) -> Floats:
        """(2, variables, variables): each weight's 95% interval over all resamples."""
        return np.array([self._matrix(bound) for bound in self._bootstrap.intervals.overall])

    @property
    def cs_coefficients(self) -> dict[str, float]:
        return self.case_dropping.cs_coefficients if self.case_dropping else {}

    def weight_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.weights, index=list(self.names), columns=list(self.names))

    def edge_table(self) -> pd.DataFrame:
        """Each pair that has a weight in the table or in a resample, strongest first."""
        shares = self.proportions if self.bootstrap else np.zeros_like(self.weights)
        pairs = np.nonzero(np.triu((self.weights != 0) | (shares > 0)))
        names, weights = np.array(self.names, dtype=object), self.weights[pairs]
        columns = {"from": names[pairs[0]], "to": names[pairs[1]], "weight": weights}
        columns["odds_ratio"] = np.exp(weights)
        if self.bootstrap:
            bounds = self.intervals[:, pairs[0], pairs[1]]
            columns |= {"proportion": shares[pairs], "low": bounds[0], "high": bounds[1]}
            columns["interval_excludes_zero"] = excludes_zero(bounds)
            for end, bound in zip(("low", "high"), self.bootstrap.intervals.nonzero, strict=True):
                ends = self._matrix(bound)[pairs]
                columns[f"nonzero_{end}"] = np.where(shares[pairs] > 0, ends, np.nan)
        order = np.lexsort((-shares[pairs], -np.abs(weights)))
        return pd.DataFrame(columns).iloc[order].reset_index(drop=True)

    def node_table(self) -> pd.DataFrame:
        """Each variable's coding, threshold, penalty and centralities."""
        table = pd.DataFrame(
            {
                "variable": self.names,
                "coded_0": [v.levels[v.reference] for v in self.variables],
                "coded_1": [v.levels[-1 - v.reference] for v in self.variables],
                "prevalence": self.prevalence,
                "threshold": self.thresholds,
                "penalty": self.penalties,
                "neighbours": np.count_nonzero(self.weights, axis=0),
            }
        )
        for measure, values in zip(CENTRALITIES, self.centralities, strict=True):
            table[measure.replace(" ", "_")] = values
        return table[~table["variable"].isin(self.left_out)].reset_index(drop=True)

    def stability_table(self) -> pd.DataFrame:
        """Per measure and share of rows dropped, the correlations with the full result."""
        steps = self.case_dropping.by_step() if self.case_dropping else []
        rows = [
            (measure, share, len(found), found.mean(), *interval(found), close.mean())
            for place, measure in enumerate(STABILITY_MEASURES)
            for share, step in zip(DROPPED_SHARES.round(3), steps, strict=False)
            for found, close in [(step[:, place], step[:, place] > CS_CORRELATION)]
        ]
        columns = ["measure", "dropped", "subsamples", "mean_correlation", "low", "high"]
        return pd.DataFrame(rows, columns=[*columns, "share_above_0.7"])

    def edge_differences(self, strongest: int = 40) -> pd.DataFrame:
        """For the strongest edges, in order of weight: whether each two differ, at 5%."""
        pairs = np.flatnonzero(np.triu(self.weights))
        pairs = pairs[_largest(np.abs(self.weights.flat[pairs]), strongest)]
        pairs = pairs[_largest(self.weights.flat[pairs], strongest)]
        ends = zip(*np.divmod(pairs, len(self.names)), strict=True)
        labels = [f"{self.names[i]} – {self.names[j]}" for i, j in ends]
        return pd.DataFrame(differences(self._bootstrap.draws(pairs)), labels, labels)

    def centrality_differences(self, measure: str = "strength", highest: int = 40) -> pd.DataFrame:
        """For the most central variables, in that order: whether each two differ, at 5%."""
        chosen = self.most_central(measure, highest)
        labels = [self.names[variable] for variable in chosen]
        draws = self._bootstrap.centralities[:, CENTRALITIES.index(measure), chosen]
        return pd.DataFrame(differences(draws), labels, labels)

    def most_central(self, measure: str, count: int) -> Ints:
        require_choice("The centrality", measure, CENTRALITIES)
        fitted = np.flatnonzero(~np.isnan(self.thresholds))
        return fitted[_largest(self.centralities[CENTRALITIES.index(measure), fitted], count)]

    @property
    def _bootstrap(self) -> Bootstrap:
        require(self.bootstrap, _NO_BOOTSTRAP)
        assert self.bootstrap
        return self.bootstrap

    def _matrix(self, values: Floats) -> Floats:
        """One value per pair of the bootstrap, as a symmetric matrix."""
        matrix = np.zeros_like(self.weights)
        matrix.flat[self._bootstrap.pairs] = values
        return matrix + matrix.T

    def _repr_html_(self) -> str:
        edges = np.count_nonzero(self.weights) // 2
        summary = (
            f"Ising network of {len(self.names)} variables: {edges} edges, "
            f"{self.settings.resamples:,} resamples."
        )
        text = "".join(f"<p>{escape(line)}</p>" for line in (summary, *self.warnings))
        table = self.edge_table().head(edges)
        return text + table.to_html(index=False, max_rows=40, float_format="{:.3f}".format)


def _largest(values: Floats, count: int) -> Ints:
    return np.argsort(-values, kind="stable")[:count]
