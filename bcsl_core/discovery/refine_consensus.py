"""One valid CPDAG that stands for many draws: the one with the fewest expected errors.

Giving each pair its commonest mark would be best, but that graph need not belong to any DAG. So one
draw is changed, a pair at a time or by taking over a region from another draw, whenever that brings
its CPDAG closer to those marks.
"""

from typing import cast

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
        assert loose is not None
        lines[source, target] += loose
        lines[target, source] += loose
        arrows[source, target] += ~loose
    return arrows / len(draws), lines / len(draws)


def consensus_dag(
    draws: DagDraws, arrows: Floats, lines: Floats, constraints: Constraints, progress: Progress
) -> Bools:
    presence, dag = arrows + arrows.T + lines, draws.arcs(0)
    first, second = np.nonzero(np.triu((presence >= _WORTH_TRYING) | dag | dag.T))
    likely, sure = (presence[first, second] >= share for share in (_WORTH_TRYING, _SURE))
    # A pair's mark is 1 for first → second, 2 for the reverse, 3 for both and 0 for neither.
    shares = np.array([matrix[first, second] for matrix in (1 - presence, arrows, arrows.T, lines)])
    # A sure edge of doubtful direction must not be given up to settle the arrows around it.
    shares[0, sure] = -len(first)
    regrets, pairs = shares.max(axis=0) - shares, np.arange(len(first))

    def marks_of(arcs: Bools) -> Ints:
        return arcs[first, second] + 2 * arcs[second, first]

    def regrets_of(marks: Ints) -> Floats | None:
        """Each pair's expected errors beyond those of its commonest mark. None for a cycle."""
        joined = np.flatnonzero(marks)
        a, b, forward = first[joined], second[joined], marks[joined] == 1
        loose = reversible(np.where(forward, a, b), np.where(forward, b, a), len(dag), constraints)
        if loose is None:
            return None
        completed = marks.copy()
        completed[joined[loose]] = 3
        return regrets[completed, pairs]

    marks = marks_of(dag)
    best = cast(Floats, regrets_of(marks))

    def attempt(changed: Ints | int, new_marks: Ints | int) -> None:
        """Give these pairs these marks, if that leaves a DAG and a better one."""
        nonlocal best, marks
        progress.check()
        trial = marks.copy()
        trial[changed] = new_marks
        found = regrets_of(trial)
        if found is not None and found.sum() < best.sum() - 1e-9:
            best, marks = found, trial

    required, allowed = constraints.required | constraints.required.T, constraints.allowed
    open_to = np.array([~required[first, second], allowed[first, second], allowed[second, first]])
    open_to &= [~sure, likely, likely]
    for batch in (
        np.linspace(len(draws) - 1, 0, _PASSES * _DONORS, dtype=int).reshape(_DONORS, -1).T
    ):
        troubled = np.zeros(len(dag), dtype=bool)  # at a pair that lacks its commonest mark
        troubled[first[best > 0]] = troubled[second[best > 0]] = True
        for pair in np.flatnonzero(troubled[first] | troubled[second]).tolist():
            for mark in np.flatnonzero(open_to[:, pair]).tolist():
                if mark != marks[pair]:
                    attempt(pair, mark)
        for donor in (marks_of(draws.arcs(draw)) for draw in batch):
            # The donor's own rare edges and rare gaps are of no use.
            for region in _regions(first, second, (donor != marks) & open_to[donor, pairs]):
                if best[region].any():
                    attempt(region, donor[region])
    dag[first, second], dag[second, first] = marks == 1, marks == 2
    return dag


def _regions(first: Ints, second: Ints, chosen: Bools) -> list[Ints]:
    """The chosen pairs, grouped into connected parts."""
    pairs = np.flatnonzero(chosen)
    a, b = first[pairs], second[pairs]
    labels = np.arange(second.max(initial=0) + 1)
    while (labels[a] != labels[b]).any():
        np.minimum.at(labels, a, labels[b])
        np.minimum.at(labels, b, labels[a])
    order = np.argsort(labels[a], kind="stable")
    return np.split(pairs[order], np.flatnonzero(np.diff(labels[a][order])) + 1)
