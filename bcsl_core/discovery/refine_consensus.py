"""One valid CPDAG that stands for many draws: the one with the fewest expected errors.

Giving each pair its commonest mark would be best, but that graph need not belong to any DAG. So one
draw is changed, a pair at a time or by taking over a region from another draw, whenever that brings
its CPDAG closer to those marks.
"""

import numpy as np

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.averaging.result import DagDraws
from bcsl_core.graph.equivalence import reversible
from bcsl_core.graph.knowledge import Constraints
from bcsl_core.progress import Progress

_PASSES = 3
_DONORS = 8  # draws to borrow from in each pass
_WORTH_TRYING = 0.25  # the share of draws that must join a pair before it may be added
_SURE = 0.75  # the share from which a pair is joined whatever that costs


def mark_shares(
    draws: DagDraws, constraints: Constraints, progress: Progress
) -> tuple[Floats, Floats]:
    """The share of the draws' CPDAGs with row → column, and the share with row - column."""
    size = len(constraints.allowed)
    arrows, lines = np.zeros((size, size)), np.zeros((size, size))
    for draw in range(len(draws)):
        progress.check()
        source, target = draws.arc_ends(draw)
        loose = reversible(source, target, size, constraints)
        lines[source, target] += loose
        lines[target, source] += loose
        arrows[source, target] += ~loose
    return arrows / len(draws), lines / len(draws)


def consensus_dag(
    draws: DagDraws, arrows: Floats, lines: Floats, constraints: Constraints, progress: Progress
) -> Bools:
    presence = arrows + arrows.T + lines
    first, second = np.nonzero(np.triu(presence))
    # A pair's mark is 1 for first → second, 2 for the reverse, 3 for both and 0 for neither.
    shares = np.array([matrix[first, second] for matrix in (1 - presence, arrows, arrows.T, lines)])
    # A sure edge of doubtful direction must not be given up to settle the arrows around it.
    sure = presence[first, second] >= _SURE
    shares[0, sure] = -len(first)
    regrets, pairs = shares.max(axis=0) - shares, np.arange(len(first))
    dag = draws.arcs(0)

    def present_regrets() -> Floats:
        """For each pair, how many more errors to expect than with its commonest mark."""
        marks = dag[first, second] + 2 * dag[second, first]
        joined = np.flatnonzero(marks)
        a, b, forward = first[joined], second[joined], marks[joined] == 1
        ends = np.where(forward, a, b), np.where(forward, b, a)
        marks[joined[reversible(*ends, len(dag), constraints)]] = 3
        return regrets[marks, pairs]

    best = present_regrets()

    def troubled() -> Bools:
        """The pairs that touch one without its commonest mark."""
        nodes = np.zeros(len(dag), dtype=bool)
        nodes[first[best > 0]] = nodes[second[best > 0]] = True
        return nodes[first] | nodes[second]

    def attempt(changed: Ints, forward: Bools, backward: Bools) -> None:
        """Give these pairs these arrows, if that leaves a DAG and a better one."""
        nonlocal best
        progress.check()
        a, b = first[changed], second[changed]
        before = dag[a, b], dag[b, a]
        dag[a, b], dag[b, a] = forward, backward
        heads = {*b[forward].tolist(), *a[backward].tolist()}
        if not any(_on_cycle(dag, head) for head in heads):
            trial = present_regrets()
            if trial.sum() < best.sum() - 1e-9:
                best = trial
                return
        dag[a, b], dag[b, a] = before

    # The arrows that a single pair may get: none, forward or backward.
    options = np.array([[False, False], [True, False], [False, True]])
    required, allowed = constraints.required | constraints.required.T, constraints.allowed
    likely = presence[first, second] >= _WORTH_TRYING
    open_to = np.array([~required[first, second], allowed[first, second], allowed[second, first]])
    open_to[1:] &= likely
    for batch in (
        np.linspace(len(draws) - 1, 0, _PASSES * _DONORS, dtype=int).reshape(_DONORS, -1).T
    ):
        for pair in np.flatnonzero(troubled()):
            for arcs in options[open_to[:, pair]]:
                if [dag[first[pair], second[pair]], dag[second[pair], first[pair]]] != [*arcs]:
                    attempt(pairs[[pair]], arcs[:1], arcs[1:])
        for donor in map(draws.arcs, batch):
            forward, backward = donor[first, second], donor[second, first]
            differs = (forward != dag[first, second]) | (backward != dag[second, first])
            # The donor's own rare edges and rare gaps are of no use.
            differs &= np.where(forward | backward, likely, ~sure)
            for region in _regions(first, second, differs):
                if best[region].any():
                    attempt(region, forward[region], backward[region])
    return dag


def _regions(first: Ints, second: Ints, chosen: Bools) -> list[Ints]:
    """The chosen pairs, grouped into connected parts."""
    pairs = np.flatnonzero(chosen)
    a, b = first[pairs], second[pairs]
    labels = np.arange(second.max(initial=0) + 1)
    while (labels[a] != labels[b]).any():
        np.minimum.at(labels, a, labels[b])
        np.minimum.at(labels, b, labels[a])
    return [pairs[labels[a] == label] for label in np.unique(labels[a])]


def _on_cycle(dag: Bools, node: int) -> bool:
    seen, frontier = np.zeros(len(dag), dtype=bool), dag[node]
    while frontier.any() and not frontier[node]:
        seen |= frontier
        frontier = dag[frontier].any(axis=0) & ~seen
    return bool(frontier[node])
