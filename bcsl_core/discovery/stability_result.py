"""How often each edge returns when the whole learner is rerun on resamples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bcsl_core.arrays import Floats, Ints
from bcsl_core.discovery.settings import METHODS, StabilitySettings
from bcsl_core.errors import require_between
from bcsl_core.graph.graph import Graph

CUSTOMARY_STRENGTH = 0.85
CUSTOMARY_DIRECTION = 0.5


@dataclass(frozen=True, eq=False)
class StabilityResult:
    settings: StabilitySettings
    names: tuple[str, ...]
    resamples: int  # fewer than asked for if the run was finished early
    half_votes: Ints  # [i, j]: 2 per resample with i → j, and 1 per resample with i - j
    resamples_lacking_levels: int
    warnings: tuple[str, ...]
    seconds: float

    @cached_property
    def strength(self) -> Floats:
        """The share of resamples that join each pair."""
        return (self.half_votes + self.half_votes.T) / (2 * self.resamples)

    @cached_property
    def direction(self) -> Floats:
        """[i, j]: the share of those with i → j. An undirected edge counts half for each way."""
        return self.half_votes / np.maximum(self.half_votes + self.half_votes.T, 1)

    @property
    def estimated_threshold(self) -> float:
        """The weakest strength that Scutari and Nagarajan's (2013) estimate keeps.

        They fit the strengths' distribution, in the L1 norm, by one with mass at 0 and 1 only.
        The best mass at 0 is the median of the distribution function over [0, 1], which is its
        value at one half.
        """
        strength = self.strength
        return float(strength[strength > 0.5].min(initial=1.0))

    def graph(
        self, strength: float | None = CUSTOMARY_STRENGTH, direction: float = CUSTOMARY_DIRECTION
    ) -> Graph:
        """The averaged network, which may have cycles. A strength of None means the estimate."""
        threshold = self.estimated_threshold if strength is None else strength
        require_between("The strength threshold", threshold, 0, 1)
        require_between("The direction threshold", direction, 0.5, 1)
        joined = (self.strength >= threshold) & (self.strength > 0)
        return Graph(self.names, joined & ~(direction < self.direction.T))

    def table(self) -> pd.DataFrame:
        """Each pair that was ever joined, in its commoner direction, strongest first."""
        votes = self.half_votes
        a, b = np.nonzero((votes > votes.T) | np.triu((votes == votes.T) & (votes > 0)))
        names = np.array(self.names, dtype=object)
        columns = {"strength": self.strength[a, b], "direction": self.direction[a, b]}
        table = pd.DataFrame({"from": names[a], "to": names[b], **columns})
        return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)

    def _repr_html_(self) -> str:
        heading = f"{METHODS[self.settings.learner.method]} on {self.resamples} resamples"
        return f"<p><b>{heading}</b></p>{self.table().to_html(index=False, max_rows=40)}"
