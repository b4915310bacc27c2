"""How the Ising network is estimated, and how often it is resampled."""

from dataclasses import dataclass

from bcsl_core.errors import require_between, require_choice, require_seed, require_whole
from bcsl_core.parallel import DEFAULT_SEED

RULES = ("and", "or")
MAX_RESAMPLES = 100_000
DROP_STEPS = 10
FEWEST_SUBSAMPLES = 20 * DROP_STEPS  # with fewer per step, "over 95% of them" says nothing


@dataclass(frozen=True)
class IsingSettings:
    resamples: int = 1000  # 0 fits the table once
    subsamples: int | None = None  # case-dropping fits; None follows `resamples`
    gamma: float = 0.25  # EBIC's extra cost of each neighbour
    rule: str = "and"
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        require_choice("The rule", self.rule, RULES)
        require_between("Gamma", self.gamma, 0, 10)
        require_whole("The number of resamples", self.resamples, 0, MAX_RESAMPLES)
        subsamples = self.subsamples or 0
        require_whole("The number of case-dropping subsamples", subsamples, 0, MAX_RESAMPLES)
        require_seed(self.seed)

    @property
    def subsample_count(self) -> int:
        """The case-dropping fits to run: as many as the resamples, if that is enough to judge."""
        if self.subsamples is not None:
            return self.subsamples
        return self.resamples if self.resamples >= FEWEST_SUBSAMPLES else 0
