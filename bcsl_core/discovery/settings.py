"""The settings of the structure learners and of their outer bootstrap."""

from dataclasses import dataclass, field

from bcsl_core.errors import require, require_between, require_choice, require_seed, require_whole
from bcsl_core.parallel import DEFAULT_SEED

METHODS = {
    "refined": "BCSL, refined",
    "bcsl": "BCSL as published",
    "and": "AND rule",
    "or": "OR rule",
    "pc": "PC",
    "pc-stable": "PC-stable",
    "gsbn": "GSBN",
    "mmhc": "MMHC",
}
BY_TESTS_ALONE = ("pc", "pc-stable", "gsbn")  # these orient by colliders, not by a score
UNRELIABLE_RULES = ("dependent", "independent")
MAX_RESAMPLES = 10_000


@dataclass(frozen=True)
class LearnSettings:
    method: str = "refined"
    alpha: float = 0.01
    resamples: int = 15
    max_conditioning: int | None = 3  # None: no limit
    rows_per_cell: float = 5.0  # a test with fewer on average is unreliable and is not run
    unreliable_on_original: str = "dependent"  # what such a conditional test counts as
    unreliable_on_resample: str = "independent"
    weight_factor: float = 1.5  # w, used only when a vote ties
    ess: float = 10.0  # of the BDeu score that orients the skeleton
    tabu_length: int = 100
    patience: int = 15  # steps without gain before hill climbing stops
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        require_choice("The method", self.method, tuple(METHODS))
        require(0 < self.alpha < 1, f"Alpha must lie between 0 and 1, not {self.alpha}.")
        require_whole("The number of resamples", self.resamples, 1, MAX_RESAMPLES)
        require_whole("The size of conditioning sets", self.max_conditioning or 0, 0, 100)
        require_between("Rows per cell", self.rows_per_cell, 1, 1000)
        for rule in (self.unreliable_on_original, self.unreliable_on_resample):
            require_choice("The rule for unreliable tests", rule, UNRELIABLE_RULES)
        require_between("The weight factor", self.weight_factor, 1, 100)
        require_between("The equivalent sample size", self.ess, 0.001, 1_000_000)
        require_whole("The length of the tabu list", self.tabu_length, 1, 10_000)
        require_whole("The number of steps without gain", self.patience, 1, 10_000)
        require_seed(self.seed)


@dataclass(frozen=True)
class StabilitySettings:
    learner: LearnSettings = field(default_factory=LearnSettings)
    resamples: int = 200
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        require_whole("The number of resamples", self.resamples, 1, MAX_RESAMPLES)
        require_seed(self.seed)
