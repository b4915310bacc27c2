"""The plain baseline of Hullam et al.: a chi-square test of each pair on its own."""

import time
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from bcsl_core.arrays import Floats, Ints
from bcsl_core.data.dataset import Dataset
from bcsl_core.errors import require_between
from bcsl_core.graph.graph import Graph
from bcsl_core.jit import kernel
from bcsl_core.parallel import thread_map
from bcsl_core.progress import Progress
from bcsl_core.stats.canonical import canonical_form
from bcsl_core.stats.counting import Work, count_against, new_work
from bcsl_core.stats.table import Table


@dataclass(frozen=True)
class AssociationSettings:
    alpha: float = 0.05
    correct: bool = False  # Benjamini-Hochberg over all pairs

    def __post_init__(self) -> None:
        require_between("Alpha", self.alpha, 1e-12, 0.5)


@dataclass(frozen=True, eq=False)
class Association:
    """Matrices are (variables, variables) and symmetric."""

    settings: AssociationSettings
    names: tuple[str, ...]
    statistics: Floats
    freedom: Ints
    p_values: Floats  # adjusted, if the settings ask for it
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0

    @property
    def graph(self) -> Graph:
        return Graph(self.names, self.p_values < self.settings.alpha)

    def table(self, only_significant: bool = False) -> pd.DataFrame:
        """The pairs, the most significant first."""
        pairs = np.nonzero(np.triu(self.graph.arcs | (not only_significant), 1))
        names = np.array(self.names, dtype=object)
        table = pd.DataFrame(
            {
                "from": names[pairs[0]],
                "to": names[pairs[1]],
                "chi_square": self.statistics[pairs],
                "df": self.freedom[pairs],
                "p_value": self.p_values[pairs],
                "significant": self.graph.arcs[pairs],
            }
        )
        by = ["p_value", "chi_square"]
        return table.sort_values(by, ascending=[True, False], ignore_index=True)

    def _repr_html_(self) -> str:
        table = self.table(only_significant=True)
        summary = escape(f"{len(table):,} pairs are associated at {self.settings.alpha}.")
        return f"<p>{summary}</p>" + table.to_html(index=False, max_rows=40)


def chi_square(
    dataset: Dataset, settings: AssociationSettings | None = None, progress: Progress | None = None
) -> Association:
    """Pearson's test without continuity correction, on all the levels that have rows."""
    started = time.perf_counter()
    settings, progress = settings or AssociationSettings(), progress or Progress()
    form = canonical_form(dataset)
    table, size = form.table, len(dataset.names)
    progress.stage("Testing each pair", size)
    rows = thread_map(lambda v: _statistics(table, v, new_work(table)), range(size), progress)
    statistics = form.restore(np.array(rows) + np.array(rows).T)

    used_levels = np.add.reduceat(table.totals > 0, table.first[:-1], dtype=np.int64)[form.rank]
    freedom = np.outer(used_levels - 1, used_levels - 1)
    pairs = np.triu_indices(size, 1)
    found = np.where(freedom[pairs] > 0, chdtrc(freedom[pairs], statistics[pairs]), 1.0)
    p_values = np.ones((size, size))
    p_values[pairs] = p_values[pairs[::-1]] = _adjusted(found) if settings.correct else found
    seconds = time.perf_counter() - started
    return Association(settings, dataset.names, statistics, freedom, p_values, (), seconds)


def _adjusted(p_values: Floats) -> Floats:
    from scipy.stats import false_discovery_control  # slow to import

    return false_discovery_control(p_values)


@kernel
def _statistics(table: Table, variable: int, work: Work) -> Floats:
    """Chi-square of one variable with each earlier one."""
    statistics = np.zeros(len(table.levels))
    start, earlier = table.first[0], table.first[variable]
    for level in range(earlier, table.first[variable + 1]):
        count_against(table.bits, level, table.bits, start, earlier, work.counts, start)
        for other in range(variable):
            for other_level in range(table.first[other], table.first[other + 1]):
                expected = table.totals[level] * table.totals[other_level] / table.rows
                if expected > 0:
                    statistics[other] += (work.counts[other_level] - expected) ** 2 / expected
    return statistics
