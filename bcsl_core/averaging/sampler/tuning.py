"""What burn-in learns: the pairs and parent sets worth proposing, and the temperatures."""

import numpy as np

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.averaging.result import NO_PARENT, DagDraws
from bcsl_core.averaging.sampler.block_moves import Blocks
from bcsl_core.averaging.sampler.dag import new_dag, new_scratch
from bcsl_core.averaging.sampler.edge_moves import TICKETS
from bcsl_core.averaging.sampler.model import Model, family_gains
from bcsl_core.parallel import thread_map
from bcsl_core.progress import Progress
from bcsl_core.stats.counting import new_work

_CHILDREN_PER_TASK = 32


def tickets(weights: Floats) -> Ints:
    """For each row, the other variables repeated in proportion to their weights."""
    size = len(weights)
    ends = np.cumsum((weights + 1e-9) * (1 - np.eye(size)) + 1e-18, axis=1)
    repeats = np.diff(np.rint(ends / ends[:, -1:] * TICKETS), axis=1, prepend=0).astype(np.int64)
    return np.tile(np.arange(size, dtype=np.int16), size).repeat(repeats.ravel()).reshape(size, -1)


def promising_pairs(model: Model, arcs: Bools, each: int, progress: Progress) -> Bools:
    """For each variable, the pairs in which one more arc would do a DAG the most good."""
    dag, size = new_dag(arcs), len(arcs)
    if size <= each + 1:
        return ~np.eye(size, dtype=bool)
    model = model._replace(score=model.score._replace(stronger=1.0))  # enough to rank pairs
    gains = np.full((size, size), -np.inf)

    def fill(start: int) -> None:
        scratch, work = new_scratch(size, 0), new_work(model.table)
        for child in range(start, min(start + _CHILDREN_PER_TASK, size)):
            family_gains(model, dag, child, scratch, work, gains[child])
            progress.check()

    thread_map(fill, range(0, size, _CHILDREN_PER_TASK), progress.silent())
    gains = np.maximum(gains, gains.T)
    return (gains >= np.partition(gains, -each, axis=1)[:, [-each]]) & np.isfinite(gains)


def list_blocks(
    visits: DagDraws, scores: Floats, presence: Floats, rates: Floats, most_sets: int
) -> Blocks:
    """Offer each variable the parent sets it had most often. `scores` is (draws, variables)."""
    variables = scores.shape[1]
    uses = np.bincount(visits.families.ravel())
    set_scores = np.empty(len(uses))
    set_scores[visits.families] = scores
    order = np.lexsort((-set_scores, -uses, visits.children))
    place = np.arange(len(order)) - np.searchsorted(visits.children, visits.children)
    kept = order[place < most_sets]
    parents = visits.parents[kept]
    sizes = (parents != NO_PARENT).sum(axis=1)
    padded = np.where(parents == NO_PARENT, variables, parents)[:, : sizes.max()]
    return Blocks(
        rates,
        tickets(presence),
        np.searchsorted(visits.children[kept], np.arange(variables + 1)),
        np.ascontiguousarray(padded, dtype=np.uint16),
        sizes,
        set_scores[kept],
    )


def spaced_betas(betas: Floats, mean_scores: Floats, step: float, most: int) -> Floats:
    """A ladder between the same ends, whose rungs are about `step` standard deviations apart.

    Between two rungs, the fall in beta times the fall in mean score is that distance squared.
    """
    distances = np.sqrt(np.maximum(np.diff(betas) * np.diff(mean_scores), 1e-4))
    along = np.append(0, np.cumsum(distances))
    rungs = int(np.clip(np.ceil(along[-1] / step) + 1, 2, most))
    return np.exp(np.interp(np.linspace(0, along[-1], rungs), along, np.log(betas)))
