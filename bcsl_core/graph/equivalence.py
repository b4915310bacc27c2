"""From a DAG to the CPDAG of its equivalence class, and back to one member."""

import numpy as np

from bcsl_core.arrays import Bools, Ints
from bcsl_core.graph.knowledge import Constraints
from bcsl_core.graph.meek import propagate_orientations
from bcsl_core.jit import inner, kernel

_ON_STACK = -1


def cpdag(dag: Bools, constraints: Constraints | None = None) -> Bools:
    """Keep an arrow only if every equivalent DAG that obeys the constraints has it."""
    sources, targets = np.divmod(np.flatnonzero(dag), len(dag))
    loose = reversible(sources, targets, len(dag), constraints)
    assert loose is not None, "only a DAG has a CPDAG"
    arcs = dag.copy()
    arcs[targets[loose], sources[loose]] = True
    return arcs


def reversible(
    sources: Ints, targets: Ints, size: int, constraints: Constraints | None = None
) -> Bools | None:
    """Which arcs are undirected in their CPDAG, or None if they form a cycle.

    The cost follows the arcs, not `size`².
    """
    loose, acyclic = _reversible(sources, targets, size)
    if not acyclic:
        return None
    if constraints is None or constraints.allowed[targets[loose], sources[loose]].all():
        return loose
    # Knowledge spreads only along undirected edges, whatever points at them (Meek 1995).
    a, b = sources[loose], targets[loose]
    nodes, places = np.unique(np.append(a, b), return_inverse=True)
    tails, heads = places.reshape(2, -1)
    lines = np.zeros((len(nodes), len(nodes)), dtype=bool)
    lines[tails, heads], lines[heads, tails] = True, constraints.allowed[b, a]
    loose[loose.copy()] = propagate_orientations(lines)[heads, tails]
    return loose


def dag_extension(arcs: Bools) -> Bools:
    """A DAG with these edges and arrows and no new collider (Dor and Tarsi 1992).

    Test-based learners can return graphs that have none. Those get a DAG on the same skeleton.
    """
    children = [set(np.flatnonzero(row).tolist()) for row in arcs & ~arcs.T]
    lines = [set(np.flatnonzero(row).tolist()) for row in arcs & arcs.T]
    adjacent = [set(np.flatnonzero(row).tolist()) for row in arcs | arcs.T]

    def faults_as_sink(node: int) -> int:
        makes_collider = any(adjacent[node] - adjacent[other] != {other} for other in lines[node])
        return 2 * len(children[node]) + makes_collider

    dag = np.zeros_like(arcs)
    faults = np.array([faults_as_sink(node) for node in range(len(arcs))], dtype=float)
    for _ in range(len(arcs)):
        sink = int(faults.argmin())
        faults[sink] = np.inf
        dag[list(adjacent[sink]), sink] = True
        for other in adjacent[sink]:
            for neighbours in (children, lines, adjacent):
                neighbours[other].discard(sink)
        for other in adjacent[sink]:
            faults[other] = faults_as_sink(other)
    return dag


def is_dag(arcs: Bools) -> bool:
    """Whether every edge is directed and none lies on a cycle."""
    parents_left = arcs.sum(axis=0)
    ready = np.flatnonzero(parents_left == 0).tolist()
    for node in ready:
        parents_left -= arcs[node]
        ready += np.flatnonzero(arcs[node] & (parents_left == 0)).tolist()
    return len(ready) == len(arcs)


@kernel
def _reversible(sources: Ints, targets: Ints, size: int) -> tuple[Bools, bool]:
    """Chickering's (1995) labelling, which visits each node after its parents."""
    # The arcs into a node form a chain from `first[node]` through `following`, ended by -1.
    first, waiting = np.empty(size, dtype=np.int64), np.empty(size, dtype=np.int64)
    finished, stack = np.empty(size, dtype=np.int64), np.empty(size, dtype=np.int64)
    following, loose = (
        np.empty(len(sources), dtype=np.int64),
        np.empty(len(sources), dtype=np.bool_),
    )
    for node in range(size):
        first[node], waiting[node], finished[node] = -1, -1, 0
    for arc in range(len(sources)):
        following[arc], loose[arc] = first[targets[arc]], True
        first[targets[arc]] = waiting[targets[arc]] = arc
    clock = 0
    for start in range(size):
        stack[0], depth = start, 1 - min(finished[start], 1)
        while depth > 0:
            node = stack[depth - 1]
            finished[node] = _ON_STACK
            if waiting[node] >= 0:
                parent, waiting[node] = sources[waiting[node]], following[waiting[node]]
                if finished[parent] == _ON_STACK:
                    return loose, False
                if finished[parent] == 0:
                    stack[depth] = parent
                    depth += 1
            else:
                depth -= 1
                clock += 1
                finished[node] = clock
                if first[node] >= 0:
                    _label_family(node, sources, first, following, finished, loose)
    return loose, True


@inner
def _label_family(
    node: int, sources: Ints, first: Ints, following: Ints, finished: Ints, loose: Bools
) -> None:
    """Label the arcs into a node from those into its latest parent."""
    last, parents, arc = sources[first[node]], 0, first[node]
    while arc >= 0:
        if finished[sources[arc]] > finished[last]:
            last = sources[arc]
        parents, arc = parents + 1, following[arc]
    common, forces_all, above = 0, False, first[last]
    while above >= 0:
        before, arc = common, first[node]
        while arc >= 0:
            if sources[arc] == sources[above]:
                loose[arc] = loose[above]
                common += 1
            arc = following[arc]
        forces_all |= common == before and not loose[above]
        above = following[above]
    arc = first[node] if forces_all or common < parents - 1 else -1  # the second is a collider
    while arc >= 0:
        loose[arc], arc = False, following[arc]
