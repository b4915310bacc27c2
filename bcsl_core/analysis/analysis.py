"""One table with all its results: what the dashboard holds and a .bcsl file saves."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from bcsl_core import __version__
from bcsl_core.arrays import Floats
from bcsl_core.data.dataset import Dataset, Variable
from bcsl_core.errors import InputError
from bcsl_core.graph.graph import Graph
from bcsl_core.graph.knowledge import NO_KNOWLEDGE, Knowledge

if TYPE_CHECKING:  # a command that runs one method should not load them all
    from bcsl_core.analysis.comparison import Comparison
    from bcsl_core.averaging.blankets import Blankets
    from bcsl_core.averaging.odds_result import OddsRatios
    from bcsl_core.averaging.result import Posterior
    from bcsl_core.data.recipe import Recipe
    from bcsl_core.data.rows import FlowStep
    from bcsl_core.discovery.result import LearnResult
    from bcsl_core.discovery.stability_result import StabilityResult
    from bcsl_core.ising.association import Association
    from bcsl_core.ising.result import IsingResult
    from bcsl_core.simulation.network import BayesNet

# Each result, with those computed from it.
DEPENDENTS: dict[str, tuple[str, ...]] = {
    "learned": ("network", "comparison"),
    "stability": ("comparison",),
    "posterior": ("blankets", "odds_ratios", "pair_odds", "comparison"),
    "blankets": (),
    "odds_ratios": (),
    "pair_odds": ("comparison",),
    "ising": ("comparison",),
    "association": (),
    "comparison": (),
    "network": (),
}
GRAPHS = {
    "learned": "Learned graph",
    "stability": "Averaged network of the bootstrap",
    "posterior": "Posterior of 0.5 or more",
    "ising": "Ising network",
}


@dataclass(frozen=True)
class DataSummary:
    """What is known of a table when its rows are not kept."""

    variables: tuple[Variable, ...] = ()
    counts: tuple[tuple[int, ...], ...] = ()  # rows at each level of each variable
    rows: int = 0
    digest: str = ""
    excluded: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset) -> DataSummary:
        counts = tuple(
            tuple(np.bincount(codes, minlength=levels).tolist())
            for codes, levels in zip(dataset.codes, dataset.level_counts, strict=True)
        )
        return cls(
            dataset.variables,
            counts,
            dataset.rows,
            dataset.digest,
            dataset.excluded,
            dataset.warnings,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """Every result here was computed on this table, under this knowledge."""

    title: str = ""
    dataset: Dataset | None = None  # None after opening a file that was saved without its rows
    summary: DataSummary = DataSummary()  # follows `dataset` by itself
    source: str = ""  # the data file's name or path
    recipe: Recipe | None = None
    binary: bool = False  # whether every variable was split in two after the recipe
    flow: tuple[FlowStep, ...] = ()
    knowledge: Knowledge = NO_KNOWLEDGE
    truth: Graph | None = None
    learned: LearnResult | None = None
    stability: StabilityResult | None = None
    posterior: Posterior | None = None
    blankets: Blankets | None = None
    odds_ratios: OddsRatios | None = None  # of the chosen outcomes
    pair_odds: OddsRatios | None = None  # of every pair, for the comparison
    ising: IsingResult | None = None
    association: Association | None = None
    comparison: Comparison | None = None
    network: BayesNet | None = None  # the learned graph with fitted tables, for export
    layout: dict[str, tuple[float, float]] = field(default_factory=dict)
    version: str = __version__  # of the release that computed the results

    def __post_init__(self) -> None:
        if self.dataset is not None and self.dataset.digest != self.summary.digest:
            object.__setattr__(self, "summary", DataSummary.of(self.dataset))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.summary.variables)

    @property
    def results(self) -> dict[str, Any]:
        """The results that exist, by field name."""
        found = {slot: getattr(self, slot) for slot in DEPENDENTS}
        return {slot: result for slot, result in found.items() if result is not None}

    @property
    def warnings(self) -> tuple[str, ...]:
        """Those of the table and of every result, each once."""
        parts = (self.summary, *self.results.values())
        return tuple(
            dict.fromkeys(line for part in parts for line in getattr(part, "warnings", ()))
        )

    def graphs(self) -> dict[str, Graph]:
        """The graph of each result that has one, by the keys of GRAPHS."""
        found = {
            "learned": self.learned and self.learned.graph,
            "stability": self.stability and self.stability.graph(),
            "posterior": self.posterior and self.posterior.graph(),
            "ising": self.ising and self.ising.graph,
        }
        return {slot: graph for slot, graph in found.items() if graph}

    def measures(self) -> dict[str, Floats]:
        """What each method says of every pair, as symmetric matrices."""
        found = {
            "posterior": self.posterior.presence if self.posterior else None,
            "stability": self.stability.strength if self.stability else None,
            "ising_weight": self.ising.weights if self.ising else None,
        }
        return {name: matrix for name, matrix in found.items() if matrix is not None}

    def with_results(self, **results: Any) -> Analysis:
        """Store results, and drop any that were computed from the ones they replace."""
        outdated: dict[str, Any] = {name: None for slot in results for name in DEPENDENTS[slot]}
        return replace(self, **(outdated | results))

    def without_results(self) -> Analysis:
        return replace(self.with_results(**dict.fromkeys(DEPENDENTS)), version=__version__)

    def require_rows(self) -> Dataset:
        if self.dataset is None:
            raise InputError(
                "This analysis was saved without its rows. Open the data file to compute again."
            )
        return self.dataset

    def __repr__(self) -> str:
        shape = f"{self.summary.rows:,} rows, {len(self.names)} variables"
        return f"Analysis({self.title!r}: {shape}; {', '.join(self.results) or 'no results'})"

    def _repr_html_(self) -> str:
        shown = (self.learned, self.posterior, self.odds_ratios, self.ising, self.comparison)
        parts = (result._repr_html_() for result in shown if result is not None)
        return f"<p><b>{escape(repr(self))}</b></p>" + "<hr>".join(parts)
