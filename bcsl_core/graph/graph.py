"""A graph over named variables whose edges may be directed or undirected."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from bcsl_core.arrays import Bools, Ints

if TYPE_CHECKING:
    import networkx as nx


class Edge(NamedTuple):
    source: int
    target: int
    directed: bool


@dataclass(frozen=True, eq=False)
class Graph:
    """`arcs[i, j]` alone is i → j. With `arcs[j, i]` as well, the edge is undirected."""

    names: tuple[str, ...]
    arcs: Bools

    @classmethod
    def from_arcs(cls, names: Sequence[str], arcs: Iterable[tuple[str, str]]) -> "Graph":
        index = {name: position for position, name in enumerate(names)}
        matrix = np.zeros((len(names), len(names)), dtype=bool)
        for source, target in arcs:
            matrix[index[source], index[target]] = True
        return cls(tuple(names), matrix)

    @property
    def skeleton(self) -> Bools:
        return self.arcs | self.arcs.T

    @property
    def directed(self) -> Bools:
        return self.arcs & ~self.arcs.T

    def edges(self) -> list[Edge]:
        """Each joined pair once."""
        sources, targets = self.arc_ends()
        directed = ~self.arcs[targets, sources]
        once = directed | (sources <= targets)
        return list(map(Edge, *(part[once].tolist() for part in (sources, targets, directed))))

    def arc_ends(self) -> tuple[Ints, Ints]:
        """The source and the target of every arc. NumPy finds them far sooner in a flat array."""
        sources, targets = np.divmod(np.flatnonzero(self.arcs), len(self.arcs))
        return sources, targets

    def restricted_to(self, names: Sequence[str]) -> "Graph":
        """The edges among these variables, in this order. Unknown names get no edges."""
        if tuple(names) == self.names:
            return self
        wanted = set(names)
        named = ((self.names[i], self.names[j]) for i, j in zip(*self.arc_ends(), strict=True))
        return Graph.from_arcs(names, (arc for arc in named if wanted.issuperset(arc)))

    def to_frame(self) -> pd.DataFrame:
        rows = [
            (self.names[source], self.names[target], "directed" if directed else "undirected")
            for source, target, directed in self.edges()
        ]
        return pd.DataFrame(rows, columns=["from", "to", "type"])

    def to_networkx(self) -> "nx.DiGraph":
        """An undirected edge becomes two arcs, both with `type="undirected"`."""
        import networkx as nx  # slow to import, and most commands never need it

        graph = nx.DiGraph()
        graph.add_nodes_from(self.names)
        for i, j in zip(*self.arc_ends(), strict=True):
            kind = "undirected" if self.arcs[j, i] else "directed"
            graph.add_edge(self.names[i], self.names[j], type=kind)
        return graph
