"""A discrete Bayesian network, and drawing rows from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np

from bcsl_core.arrays import Floats, Ints
from bcsl_core.data.dataset import MAX_LEVELS, Dataset, HasVariables, Variable
from bcsl_core.errors import InputError, require, require_between
from bcsl_core.graph.graph import Graph
from bcsl_core.parallel import DEFAULT_SEED

MAX_SAMPLE_CELLS = 1_000_000_000  # rows × variables, a byte each
MAX_SAMPLE_ROWS = 10_000_000
MAX_TABLE_CELLS = 5_000_000  # all of a network's probabilities together


@dataclass(frozen=True, eq=False)
class BayesNet(HasVariables):
    """`tables[v][c, k]` is P(v has level k | its parents are in configuration c).

    Configurations are counted with the last of `parents[v]` changing fastest.
    """

    variables: tuple[Variable, ...]
    parents: tuple[tuple[int, ...], ...]
    tables: tuple[Floats, ...]

    def __post_init__(self) -> None:
        require(self.variables, "A network needs at least one variable.")
        require(len(set(self.names)) == len(self.names), "Give each variable a name of its own.")
        for name, levels, parents, table in zip(
            self.names, self.level_counts, self.parents, self.tables, strict=True
        ):
            require_between(f"The number of levels of {name!r}", levels, 1, MAX_LEVELS)
            require(len(set(parents)) == len(parents), f"{name!r} has the same parent twice.")
            shape = (configuration_count(parents, self.level_counts), int(levels))
            require(table.shape == shape, f"The table of {name!r} must have the shape {shape}.")
            require(
                table.min() >= 0 and np.abs(table.sum(axis=1) - 1).max() < 1e-9,
                f"Each row of the table of {name!r} must hold probabilities that add up to 1.",
            )
        parents_first(self.parents, self.names)

    @cached_property
    def graph(self) -> Graph:
        """The true DAG."""
        arcs = np.zeros((len(self.names), len(self.names)), dtype=bool)
        for child, parents in enumerate(self.parents):
            arcs[list(parents), child] = True
        return Graph(self.names, arcs)

    def sample(self, rows: int, seed: int = DEFAULT_SEED) -> Dataset:
        """Independent rows. With the same seed, a larger sample begins with the smaller one.

        Every variable keeps all its levels, also those that no row happens to have.
        """
        require_sample(rows, len(self.names), seed)
        codes = np.empty((len(self.names), rows), dtype=np.uint8)
        for child in parents_first(self.parents, self.names):
            configuration = configurations(codes, self.parents[child], self.level_counts)
            chance = np.random.default_rng([seed, child]).random(rows)
            codes[child] = draw_levels(self.tables[child], configuration, chance)
        return Dataset(self.variables, codes)


def parents_first(parents: Sequence[Sequence[int]], names: Sequence[str]) -> list[int]:
    """The variables in an order in which each comes after its parents."""
    try:
        return list(TopologicalSorter(dict(enumerate(parents))).static_order())
    except CycleError as error:
        loop = " → ".join(names[variable] for variable in error.args[1])
        raise InputError(f"The arrows form a loop: {loop}. Remove or reverse one.") from None


def configuration_count(parents: Sequence[int], level_counts: Ints) -> int:
    return math.prod(int(level_counts[parent]) for parent in parents)


def configurations(codes: Ints, parents: Sequence[int], level_counts: Ints) -> Ints:
    """For each row of data, the row of the child's table that its parents' levels select."""
    index = np.zeros(codes.shape[1], dtype=np.intp)
    for parent in parents:
        index *= level_counts[parent]
        index += codes[parent]
    return index


def draw_levels(table: Floats, configuration: Ints, chance: Floats) -> Ints:
    """Turn uniform numbers into levels, each by the row of the table that applies to it."""
    levels = np.zeros(len(chance), dtype=np.uint8)
    for bound in np.cumsum(table, axis=1).T[:-1]:
        levels += chance >= bound.take(configuration)
    return levels


def require_sample(rows: int, variables: int, seed: int) -> None:
    most = min(MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS // variables)
    require_between("The number of rows", rows, 1, most)
    require(seed >= 0, f"The seed must be 0 or more, not {seed}.")


def require_small_tables(parents: Sequence[Sequence[int]], variables: Sequence[Variable]) -> None:
    """Refuse a structure whose tables would not fit, before they are made."""
    counts = np.array([len(variable.levels) for variable in variables])
    cells = [configuration_count([child, *own], counts) for child, own in enumerate(parents)]
    largest = variables[cells.index(max(cells))].name
    require(
        sum(cells) <= MAX_TABLE_CELLS,
        f"The network needs more than {MAX_TABLE_CELLS:,} probabilities, most of all for "
        f"{largest!r}. Give it fewer parents or fewer levels.",
    )
