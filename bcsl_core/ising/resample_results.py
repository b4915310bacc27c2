"""What the bootstrap and the case-dropping runs keep, and the summaries drawn from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.ising.settings import DROP_STEPS, FEWEST_SUBSAMPLES

CENTRALITIES = ("strength", "expected influence", "closeness", "betweenness")
STABILITY_MEASURES = (*CENTRALITIES, "edge weights")
DROPPED_SHARES = np.linspace(0.05, 0.75, DROP_STEPS)
CS_CORRELATION = 0.7
CS_CERTAINTY = 0.95
_TAILS = np.array([0.025, 0.975])
_CELLS_AT_ONCE = 2_000_000


def interval(draws: Floats) -> Floats:
    """The 95% interval (2, ...) along the first axis, by quantiles of type 6 as in bootnet."""
    return np.quantile(draws, _TAILS, axis=0, method="weibull")


def excludes_zero(bounds: Floats) -> Bools:
    return (bounds[0] > 0) | (bounds[1] < 0)


def differences(draws: Floats) -> Bools:
    """For each two columns of (resamples, items): does their difference's interval exclude 0?"""
    differ = np.zeros((draws.shape[1],) * 2, dtype=bool)
    for item in range(1, len(differ)):
        differ[item, :item] = excludes_zero(interval(draws[:, :item] - draws[:, item, None]))
    return differ | differ.T


class EdgeIntervals(NamedTuple):
    """Each (2, pairs), for the pairs of a Bootstrap."""

    overall: Floats
    nonzero: Floats


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """Only non-zero weights are stored: pair `k` has entries `starts[k]:starts[k + 1]`."""

    pairs: Ints  # ascending; i * variables + j with i < j
    starts: Ints
    resample: Ints  # of each entry
    weight: Floats  # of each entry
    centralities: Floats  # (resamples, CENTRALITIES, variables)
    lost_level: Ints  # (variables,) resamples that left the variable out as too rare

    def __len__(self) -> int:
        return len(self.centralities)

    def draws(self, pairs: Ints) -> Floats:
        """The weights (resamples, pairs) of any pairs, numbered as in `self.pairs`."""
        draws = np.zeros((len(self), len(pairs)))
        places = np.searchsorted(self.pairs, pairs)
        for column in np.flatnonzero(np.isin(pairs, self.pairs)):
            entries = slice(*self.starts[places[column] : places[column] + 2])
            draws[self.resample[entries], column] = self.weight[entries]
        return draws

    @cached_property
    def intervals(self) -> EdgeIntervals:
        counts = np.diff(self.starts)
        overall, nonzero = np.zeros((2, 2, len(counts)))
        # Pairs with equally many entries are summarised together.
        for count in np.unique(counts):
            alike = np.flatnonzero(counts == count)
            for group in np.array_split(alike, len(alike) * len(self) // _CELLS_AT_ONCE + 1):
                draws = np.zeros((len(self), len(group)))
                draws[:count] = self.weight[self.starts[group] + np.arange(count)[:, None]]
                nonzero[:, group], overall[:, group] = interval(draws[:count]), interval(draws)
        return EdgeIntervals(overall, nonzero)


@dataclass(frozen=True, eq=False)
class CaseDropping:
    """Subsample `k` drops the share `DROPPED_SHARES[k % DROP_STEPS]` of the rows."""

    correlations: Floats  # (subsamples, STABILITY_MEASURES), with the result on all rows

    def __len__(self) -> int:
        return len(self.correlations)

    def by_step(self) -> list[Floats]:
        return [self.correlations[step::DROP_STEPS] for step in range(min(DROP_STEPS, len(self)))]

    @property
    def cs_coefficients(self) -> dict[str, float]:
        """The largest share that can be dropped, per measure. Empty with too few subsamples."""
        if len(self) < FEWEST_SUBSAMPLES:
            return {}
        close = np.array([(step > CS_CORRELATION).mean(axis=0) for step in self.by_step()])
        largest = np.where(close > CS_CERTAINTY, DROPPED_SHARES[:, None], 0.0).max(axis=0)
        return dict(zip(STABILITY_MEASURES, largest.round(3).tolist(), strict=True))
