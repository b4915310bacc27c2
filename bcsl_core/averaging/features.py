"""Probabilities of relations between two variables, from a posterior's DAG draws.

The part of a relation that is an edge is taken from `Posterior.edges`, which is exact or rests on
more than the kept draws. The draws only say how often the relation holds without that edge.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.averaging.result import NO_PARENT, DagDraws, Posterior
from bcsl_core.jit import kernel
from bcsl_core.progress import Progress

_BATCHES_PER_CHAIN = 5
_PAIRS_PER_CALL = 50_000_000


class Membership(NamedTuple):
    """Entry [i, j] is the probability that i has this role in the Markov blanket of j."""

    parent: Floats
    child: Floats
    spouse: Floats  # shares a child with j, and is not joined to it

    @property
    def member(self) -> Floats:
        return np.minimum(self.parent + self.child + self.spouse, 1.0)


def membership(posterior: Posterior) -> Membership:
    draws = posterior.draws
    spouses = np.zeros(posterior.edges.shape)
    _count_spouses(np.ascontiguousarray(draws.families), draws.parents, spouses)
    drawn = draws.edge_frequencies()
    spouse = _without_edge(spouses / len(draws), drawn + drawn.T, posterior.presence)
    return Membership(posterior.edges, posterior.edges.T, spouse)


def ancestors(posterior: Posterior, progress: Progress | None = None) -> Floats:
    """P(a directed path leads from the row to the column)."""
    progress = progress or Progress()
    draws = posterior.draws
    families = np.ascontiguousarray(draws.families)
    counts = np.zeros(posterior.edges.shape, dtype=np.int32)
    step = max(_PAIRS_PER_CALL // counts.size, 1)
    progress.stage("Following directed paths", len(draws))
    for start in range(0, len(draws), step):
        _count_ancestors(families[start : start + step], draws.parents, counts)
        progress.advance(step)
    drawn = draws.edge_frequencies()
    indirect = _without_edge(counts.T / len(draws) - drawn, drawn, posterior.edges)
    return np.minimum(posterior.edges + indirect, 1.0)


def common_children(posterior: Posterior, first: int, second: int) -> Floats:
    """For each variable, the share of draws in which both of these are among its parents."""
    draws = posterior.draws
    both = (draws.parents == first).any(axis=1) & (draws.parents == second).any(axis=1)
    candidates = np.unique(draws.children[both])
    shares = np.zeros(len(posterior.names))
    shares[candidates] = both[draws.families[:, candidates]].mean(axis=0)
    return shares


def blanket_families(draws: DagDraws, targets: Sequence[int]) -> tuple[Ints, Ints]:
    """The families that make up each draw's blanket graph: the targets' and their children's.

    Returns the draw and the family of each, sorted by draw and then by child.
    """
    is_target = np.zeros(draws.families.shape[1] + 1, dtype=bool)  # the last is NO_PARENT
    is_target[list(targets)] = True
    involved = is_target[draws.children]
    for slot in draws.parents.T:
        involved |= is_target[slot]
    families = draws.families[:, np.unique(draws.children[involved])]
    draw, column = np.nonzero(involved[families])
    return draw, families[draw, column]


def family_arcs(draws: DagDraws, families: Ints) -> tuple[Ints, Ints, Ints]:
    """Each arc of these families: its family's place in the list, its source and its target."""
    parents = draws.parents[families]
    place, slot = np.nonzero(parents != NO_PARENT)
    return place, parents[place, slot], draws.children[families[place]]


def sampling_error(holds: Bools, draws: DagDraws) -> Floats:
    """The standard error of each column's mean, where `holds` has one row per draw.

    A chain's draws are correlated, so the error is the largest of three: as if independent, from
    the means of stretches of each chain, and from the means of whole chains.
    """
    share = holds.mean(axis=0)
    variance = share * (1 - share) / len(holds)
    if not draws.independent:
        chains = np.split(holds, np.flatnonzero(np.diff(draws.chains)) + 1)
        stretches = [part for chain in chains for part in np.array_split(chain, _BATCHES_PER_CHAIN)]
        for groups in (chains, stretches):
            means = np.array([group.mean(axis=0) for group in groups if len(group)])
            if len(means) > 1:
                variance = np.maximum(variance, means.var(axis=0, ddof=1) / len(means))
    return np.sqrt(variance)


def _without_edge(drawn: Floats, drawn_edge: Floats, edge: Floats) -> Floats:
    """P(relation and no edge), as P(no edge) × the relation's share of the draws with no edge."""
    given_none = np.clip(drawn / np.maximum(1 - drawn_edge, 1e-9), 0, 1)
    return np.maximum(1 - edge, 0) * given_none


@kernel
def _count_spouses(families: Ints, parents: Ints, spouses: Floats) -> None:
    """Add to (variables, variables) the draws with a common child and no edge."""
    variables, slots = families.shape[1], parents.shape[1]
    counted = np.zeros((variables, variables), dtype=np.int32)
    for draw in range(len(families)):
        for family in families[draw]:
            for first_slot in range(1, slots):
                first = parents[family, first_slot]
                if first == NO_PARENT:
                    break
                for second_slot in range(first_slot):
                    second = parents[family, second_slot]
                    if counted[first, second] <= draw:
                        counted[first, second] = draw + 1
                        apart = True
                        for slot in range(slots):
                            apart &= parents[families[draw, first], slot] != second
                            apart &= parents[families[draw, second], slot] != first
                        spouses[first, second] += apart
                        spouses[second, first] += apart


@kernel
def _count_ancestors(families: Ints, parents: Ints, counts: Ints) -> None:
    """Add one to counts[v, a] for each draw in which a is an ancestor of v."""
    variables = families.shape[1]
    reached = np.zeros(variables, dtype=np.int64)
    waiting = np.zeros(variables + 1, dtype=np.int64)
    search = 0
    for draw in range(len(families)):
        for variable in range(variables):
            search += 1
            waiting[0], size = variable, 1
            while size:
                size -= 1
                family = families[draw, waiting[size]]
                for slot in range(parents.shape[1]):
                    parent = parents[family, slot]
                    if parent == NO_PARENT:
                        break
                    if reached[parent] != search:
                        reached[parent], waiting[size] = search, parent
                        counts[variable, parent] += 1
                        size += 1
