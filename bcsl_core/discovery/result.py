"""What a structure learner returns: its graph, and all the evidence for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bcsl_core.arrays import Bools, Floats
from bcsl_core.discovery.evidence import LocalSets
from bcsl_core.discovery.settings import METHODS, LearnSettings
from bcsl_core.discovery.vote import Votes
from bcsl_core.graph.equivalence import cpdag
from bcsl_core.graph.graph import Graph
from bcsl_core.graph.knowledge import Knowledge
from bcsl_core.graph.metrics import Accuracy, accuracy

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False)
class Structure:
    """One learned graph."""

    graph: Graph  # the CPDAG, completed under the prior knowledge
    dag: Bools  # one DAG that it stands for
    bic: float


@dataclass(frozen=True, eq=False)
class Marks:
    """The share of the refinement's draws whose CPDAG has each mark."""

    arrows: Floats  # [i, j]: i → j
    lines: Floats  # [i, j]: i - j, symmetric


@dataclass(frozen=True, eq=False)
class LearnResult:
    settings: LearnSettings
    names: tuple[str, ...]
    knowledge: Knowledge
    local_sets: LocalSets
    votes: Votes | None  # methods bcsl and refined
    skeleton: Bools  # the pairs passed on to be oriented
    oriented: Structure  # the skeleton oriented; for method refined, BCSL as published
    refined: Structure | None  # method refined
    marks: Marks | None  # method refined
    warnings: tuple[str, ...]
    seconds: float

    @property
    def structure(self) -> Structure:
        """The answer of the chosen method."""
        return self.refined or self.oriented

    @property
    def graph(self) -> Graph:
        return self.structure.graph

    @property
    def left_out(self) -> Bools:
        """Skeleton edges that did not improve the score, so the orientation step omitted them."""
        return self.skeleton & ~self.oriented.graph.skeleton

    def imposed(self, structure: Structure | None = None) -> Bools:
        """The arrows that prior knowledge requires, or whose direction only it settles."""
        structure = structure or self.structure
        if not self.knowledge:
            return np.zeros_like(structure.dag)
        from_data = Graph(self.names, cpdag(structure.dag)).directed
        return structure.graph.directed & (self.stated | ~from_data)

    @cached_property
    def stated(self) -> Bools:
        """The arrows whose opposite the knowledge itself rules out."""
        return ~self.knowledge.constraints(self.names).allowed.T

    def accuracy(self, truth: Graph, against: str = "cpdag") -> Accuracy:
        return accuracy(truth, self.graph, against, self.knowledge)

    def origin(self, a: int, b: int) -> str:
        """How a joined pair got into the graph."""
        if self._required[a, b] or self._required[b, a]:
            return "required"
        if not self.oriented.graph.arcs[a, b] and not self.oriented.graph.arcs[b, a]:
            return "refinement"
        if self.local_sets.members[a, b] and self.local_sets.members[b, a]:
            return "agreed"
        return "voted" if self.votes else "one-sided"

    @cached_property
    def _required(self) -> Bools:
        return self.knowledge.constraints(self.names).required

    def edge_table(self) -> pd.DataFrame:
        edges, imposed = self.graph.edges(), self.imposed()
        return self.graph.to_frame().assign(
            origin=[self.origin(a, b) for a, b, _ in edges],
            imposed=[bool(imposed[a, b]) for a, b, _ in edges],
        )

    def asymmetric_table(self) -> pd.DataFrame:
        """One row per asymmetric edge, in the order of `votes` if there was a vote."""
        members = self.local_sets.members
        a, b = (self.votes.pairs if self.votes else np.argwhere(members & ~members.T)).T
        names = np.array(self.names, dtype=object)
        table = pd.DataFrame({"proposer": names[a], "other": names[b]})
        if self.votes:
            table["proposer_votes"], table["other_votes"] = (self.votes.scores > 0).sum(axis=2).T
            table["aee"], table["tied"] = self.votes.aee, self.votes.tied
        return table.assign(kept=self.skeleton[a, b], in_graph=self.graph.skeleton[a, b])

    def changes_table(self) -> pd.DataFrame:
        """The pairs on which the refined graph differs from BCSL's, with the draws' support."""
        rows = []
        if self.refined and self.marks:
            before, after = self.oriented.graph.arcs, self.refined.graph.arcs
            arrows, lines = self.marks.arrows, self.marks.lines
            differs = before != after
            for a, b in np.argwhere(np.triu(differs | differs.T)).tolist():
                old, new = (_MARKS[arcs[a, b], arcs[b, a]] for arcs in (before, after))
                change = "added" if old == "none" else "removed" if new == "none" else "reoriented"
                shares = {"→": arrows[a, b], "←": arrows[b, a], "—": lines[a, b]}
                shares["none"] = max(0.0, 1 - sum(shares.values()))
                names = self.names[a], self.names[b]
                rows.append((*names, change, old, new, float(shares[old]), float(shares[new])))
        columns = ["first", "second", "change", "bcsl", "refined", "bcsl_share", "refined_share"]
        return pd.DataFrame(rows, columns=columns)

    def step_counts(self) -> dict[str, int]:
        """How many pairs stood at each step, in order."""
        sets, size = self.local_sets, len(self.names)
        counts = {
            "Pairs of variables": size * (size - 1) // 2,
            "Proposed by either variable": _pairs(sets.proposed),
            "Agreed by both": _pairs(sets.agreed),
            "Asymmetric": _pairs(sets.proposed & ~sets.agreed),
        }
        if self.votes:
            counts["Kept by the vote"] = int(self.votes.kept.sum())
        counts["In the skeleton"] = _pairs(self.skeleton)
        counts["Left out when orienting"] = _pairs(self.left_out)
        if self.refined:
            before, after = self.oriented.graph.skeleton, self.graph.skeleton
            counts["Added by refinement"] = _pairs(after & ~before)
            counts["Removed by refinement"] = _pairs(before & ~after)
        counts["Edges"] = _pairs(self.graph.skeleton)
        counts["Directed edges"] = int(self.graph.directed.sum())
        return counts

    def to_networkx(self) -> "nx.DiGraph":
        return self.graph.to_networkx()

    def _repr_html_(self) -> str:
        edges = self.edge_table()
        heading = (
            f"{METHODS[self.settings.method]}: {len(edges)} edges, {len(self.names)} variables"
        )
        return f"<p><b>{heading}</b></p>{edges.to_html(index=False, max_rows=40)}"


_MARKS = {(False, False): "none", (True, False): "→", (False, True): "←", (True, True): "—"}


def _pairs(symmetric: Bools) -> int:
    return int(np.count_nonzero(symmetric)) // 2
