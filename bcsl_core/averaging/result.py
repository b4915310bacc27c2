"""A posterior over DAGs: edge probabilities, DAG draws, and how far to trust them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape

import numpy as np
import pandas as pd

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.averaging.settings import AverageSettings
from bcsl_core.errors import require_between
from bcsl_core.graph.graph import Graph
from bcsl_core.graph.knowledge import NO_KNOWLEDGE, Knowledge

NO_PARENT = -1


@dataclass(frozen=True, eq=False)
class DagDraws:
    """Equally weighted DAGs. A family (a child and its parents) is stored once for all draws.

    The parents of variable `v` in draw `d` are `parents[families[d, v]]`. Draws of one chain are
    adjacent and in order of time. Chains are independent, so their spread gives the sampling error.
    """

    families: Ints  # (draws, variables), int32
    children: Ints  # (distinct families,), int16, ascending
    parents: Ints  # (distinct families, slots), int16, ascending and then padded with NO_PARENT
    chains: Ints  # (draws,), int32
    independent: bool = False  # true of the exact engine's draws, which all have chain 0

    @classmethod
    def from_parents(cls, parents: Ints, chains: Ints, independent: bool = False) -> "DagDraws":
        """Pack a (draws, variables, slots) array, whose slots and padding are in any order."""
        draws, variables, slots = parents.shape
        families = np.empty((draws, variables), dtype=np.int32)
        tables = []
        first = 0
        for child in range(variables):
            table, families[:, child] = _distinct_sets(parents[:, child])
            families[:, child] += first
            first += len(table)
            tables.append(table)
        children = np.repeat(np.arange(variables, dtype=np.int16), list(map(len, tables)))
        table = np.concatenate(tables)
        slots = max(int((table != NO_PARENT).sum(axis=1).max()), 1)
        return cls(
            families, children, table[:, :slots].copy(), chains.astype(np.int32), independent
        )

    def __len__(self) -> int:
        return len(self.families)

    def arc_ends(self, draw: int) -> tuple[Ints, Ints]:
        """The source and the target of each arc of one draw."""
        parents = self.parents[self.families[draw]]
        child, slot = np.divmod(np.flatnonzero(parents != NO_PARENT), parents.shape[1])
        return parents[child, slot].astype(np.int64), child

    def arcs(self, draw: int) -> Bools:
        """One draw as a matrix of arrows from row to column."""
        arcs = np.zeros((self.families.shape[1],) * 2, dtype=bool)
        arcs[self.arc_ends(draw)] = True
        return arcs

    def edge_frequencies(self) -> Floats:
        """The share of draws in which the row is a parent of the column."""
        uses = np.bincount(self.families.ravel(), minlength=len(self.children))
        family, slot = np.nonzero(self.parents != NO_PARENT)
        counts = np.zeros((self.families.shape[1],) * 2)
        np.add.at(counts, (self.parents[family, slot], self.children[family]), uses[family])
        return counts / len(self)

    def reordered(self, order: Ints) -> "DagDraws":
        """The same draws, with variable `order[i]` renumbered as `i`."""
        rank = np.append(np.argsort(order), NO_PARENT).astype(np.int16)
        parents, children = _padded_last(rank[self.parents]), rank[self.children]
        rows = np.lexsort((*parents.T[::-1], children))
        families = np.argsort(rows).astype(np.int32)[self.families.take(order, 1)]
        return replace(self, families=families, children=children[rows], parents=parents[rows])


def _padded_last(sets: Ints) -> Ints:
    # Read as unsigned, the padding is the largest value.
    return np.sort(sets.astype(np.int16, order="C").view(np.uint16), axis=1).view(np.int16)


def _distinct_sets(sets: Ints) -> tuple[Ints, Ints]:
    """The distinct rows, sorted, and the place of each row among them."""
    sets = _padded_last(sets)
    order = np.lexsort(sets.T[::-1])
    ranked = sets[order]
    is_new = np.append(True, (ranked[1:] != ranked[:-1]).any(axis=1))
    places = np.empty(len(sets), dtype=np.int32)
    places[order] = np.cumsum(is_new) - 1
    return ranked[is_new], places


@dataclass(frozen=True, eq=False)
class Convergence:
    """A sampler's evidence on itself. Both matrices are symmetric."""

    converged: bool
    verdict: str  # in plain words
    gaps: Floats  # (variables, variables): chains' widest range on presence or an arrow
    errors: Floats  # (variables, variables): Monte Carlo standard errors of presence
    traces: Floats  # (chains, draws of a chain): log posterior weight over time
    swap_rates: Floats  # (chains, temperatures - 1)
    steps: int
    state: dict[str, np.ndarray] = field(default_factory=dict)  # what continuing needs

    @property
    def largest_gap(self) -> float:
        return float(self.gaps.max())


@dataclass(frozen=True, eq=False)
class Posterior:
    settings: AverageSettings
    names: tuple[str, ...]
    edges: Floats  # (variables, variables): P(row is a parent of column)
    draws: DagDraws
    engine: str  # the one that ran: "exact", "mcmc" or "paper"
    data_digest: str  # of the Dataset, which odds ratios and continuing need again
    knowledge: Knowledge = NO_KNOWLEDGE
    convergence: Convergence | None = None  # samplers only
    error_bound: float | None = None  # exact only: the most that pruning can move a probability
    log_total: float | None = None  # exact only: log of the summed weights of all DAGs
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0

    @cached_property
    def presence(self) -> Floats:
        """P(the pair is joined, in either direction)."""
        return np.minimum(self.edges + self.edges.T, 1.0)

    @property
    def converged(self) -> bool:
        return self.convergence is None or self.convergence.converged

    @property
    def unsettled(self) -> Bools:
        """The pairs on which the runs of a sampler that has not converged disagree."""
        if self.convergence is None or self.convergence.converged:
            return np.zeros(self.edges.shape, dtype=bool)
        return self.convergence.gaps > self.settings.tolerance

    @property
    def verdict(self) -> str:
        if self.convergence:
            return self.convergence.verdict
        return "The edge probabilities are exact: they are summed over all graphs, not sampled."

    def edge_matrix(self) -> pd.DataFrame:
        """P(row is a parent of column), labelled."""
        return pd.DataFrame(self.edges, index=list(self.names), columns=list(self.names))

    def edge_table(self, threshold: float = 0.0) -> pd.DataFrame:
        """Each pair whose presence reaches the threshold, likeliest first, in its likelier way."""
        require_between("The threshold", threshold, 0, 1)
        presence = self.presence
        first, second = np.nonzero(np.triu(presence >= threshold, 1))
        turn = self.edges[second, first] > self.edges[first, second] + 1e-9
        source, target = np.where(turn, second, first), np.where(turn, first, second)
        names = np.array(self.names, dtype=object)
        table = pd.DataFrame(
            {
                "from": names[source],
                "to": names[target],
                "probability": presence[source, target],
                "forward": self.edges[source, target],
                "backward": self.edges[target, source],
                "error": self.convergence.errors[source, target] if self.convergence else 0.0,
                "unsettled": self.unsettled[source, target],
            }
        )
        return table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)

    def graph(self, threshold: float = 0.5, direction: float = 0.8) -> Graph:
        """The pairs whose presence reaches the threshold. The graph may have cycles.

        An edge has an arrow if that direction holds at least the share `direction` of its presence.
        """
        require_between("The threshold", threshold, 0, 1)
        presence = self.presence
        arrows = (self.edges >= direction * presence) & (self.edges > self.edges.T)
        return Graph(self.names, (presence >= threshold) & (presence > 0) & ~arrows.T)

    def _repr_html_(self) -> str:
        table = self.edge_table(0.5)
        lines = (
            f"Posterior over {len(self.names)} variables: {len(table)} pairs reach 0.5.",
            *dict.fromkeys((self.verdict, *self.warnings)),
        )
        text = "".join(f"<p>{escape(line)}</p>" for line in lines)
        return text + table.to_html(index=False, max_rows=40, float_format="{:.3f}".format)
