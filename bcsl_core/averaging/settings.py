"""The model that is averaged over, and how hard to work on it."""

import math
from dataclasses import dataclass, replace
from typing import Any

from bcsl_core.errors import require_between, require_choice, require_seed, require_whole
from bcsl_core.parallel import DEFAULT_SEED
from bcsl_core.stats.scores import Score, bdeu, centred_bde, k2
from bcsl_core.stats.table import Table

SCORES = ("bde", "bdeu", "k2")
PRIORS = ("sparse", "uniform")
ENGINES = ("auto", "exact", "mcmc", "paper")
MAX_PARENTS = 24

# Both were chosen with benchmarks/calibration.py.
_PULL = 0.5  # pseudo-counts follow the root of the frequencies
_EDGE_WEIGHT = 1.5  # the sparse prior expects a little over one edge per variable


@dataclass(frozen=True)
class AverageSettings:
    score: str = "bde"  # pseudo-counts lean to the common levels; "bdeu" spreads them evenly
    ess: float = 10.0  # the pseudo-counts' total, which K2 ignores
    prior: str = "sparse"
    max_parents: int = 6
    engine: str = "auto"
    draws: int = 4000  # DAGs kept for blankets, ancestors and odds ratios
    chains: int = 4  # independent runs of a sampler
    tolerance: float = 0.05  # the gap between runs at which a sampler has converged
    effort: float = 1.0  # scales the cap on a sampler's work
    paper_burn_in: int = 1_000_000
    paper_steps: int = 2_000_000
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        require_choice("The score", self.score, SCORES)
        require_choice("The structure prior", self.prior, PRIORS)
        require_choice("The engine", self.engine, ENGINES)
        require_between("The equivalent sample size", self.ess, 0.001, 1_000_000)
        require_between("The tolerance", self.tolerance, 0.001, 1)
        require_between("The effort", self.effort, 0.001, 10_000)
        require_whole("The parent limit", self.max_parents, 1, MAX_PARENTS)
        require_whole("The number of draws", self.draws, 10, 1_000_000)
        require_whole("The number of chains", self.chains, 2, 64)
        require_whole("The burn-in", self.paper_burn_in, 0, 10**10)
        require_whole("The number of steps", self.paper_steps, 100, 10**10)
        require_seed(self.seed)

    @classmethod
    def as_published(cls, **changes: Any) -> "AverageSettings":
        """The model of Hullam et al. Add `engine="paper"` for their sampler too."""
        return replace(cls(score="k2", prior="uniform", max_parents=8), **changes)

    @property
    def score_equivalent(self) -> bool:
        """Whether DAGs that no data could tell apart get the same score."""
        return self.score != "k2"

    def dirichlet(self, table: Table) -> Score:
        """The prior on the probability tables."""
        if self.score == "k2":
            return k2(table)
        if self.score == "bdeu":
            return bdeu(table, self.ess)
        return centred_bde(table, self.ess, _PULL)

    def edge_log_prior(self, variables: int) -> float:
        """What each edge adds to the log of a DAG's prior weight."""
        return 0.0 if self.prior == "uniform" else math.log(_EDGE_WEIGHT / variables)
