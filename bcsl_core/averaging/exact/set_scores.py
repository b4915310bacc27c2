"""The score of every family, as the difference of two sums that each depend on one set."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.jit import as_int, inner, kernel
from bcsl_core.parallel import thread_map
from bcsl_core.progress import Progress
from bcsl_core.stats.scores import Score, log_rising_sum
from bcsl_core.stats.table import Table

_SPLIT = 4  # the first variables, whose subsets divide the work into tasks
_MOST_CELLS = 2**24  # in a full contingency table
_TASKS_AT_ONCE = 4  # assumed when estimating memory

# Seconds on one core.
_ADD_CELL = 0.25e-9
_SPLIT_ROW = 2.5e-9
_LOOK_UP_CELL = 1e-9
_SCORE_CELL = 8e-9


class SetScores(NamedTuple):
    """Child v with parents P scores `sums[0, P | 1 << v] - sums[parent_row[v], P]`."""

    sums: Floats  # (rows, 2 ** variables), filled for sets of up to `largest` variables
    parent_row: Ints  # K2 needs a row for each number of child levels; the others just one
    largest: int
    masses: Ints  # K2's pseudo-count in each row
    log_gammas: Floats  # of the whole numbers, for K2


class ScoringCost(NamedTuple):
    seconds: float
    memory: float  # bytes
    from_full_table: bool


def scoring_cost(table: Table, score: Score, max_parents: int) -> ScoringCost:
    """The cheaper of marginalising the full contingency table and splitting the rows."""
    variables, distinct = table.codes.shape
    largest = min(max_parents + 1, variables)
    cells = np.zeros(largest + 1)  # in all the sets of each size, among the variables so far
    cells[0] = 1
    full = rest = table.levels.prod(dtype=float)
    additions = 2**_SPLIT * 4 * full
    for levels in table.levels:
        additions += cells.sum() * rest
        rest /= levels
        cells[1:] += cells[:-1] * levels
    sets = np.array([math.comb(variables, size) for size in range(largest + 1)], dtype=float)
    rows = 1 + len(set(table.levels)) * score.k2
    per_cell = _LOOK_UP_CELL * (1 + rows) / 2 if score.k2 else _SCORE_CELL
    by_cells = additions * _ADD_CELL + cells.sum() * per_cell
    occupied = np.minimum(cells, sets * distinct).sum()
    by_rows = sets.sum() * distinct * _SPLIT_ROW + occupied * per_cell
    memory = 8.0 * rows * 2**variables
    if full <= _MOST_CELLS and by_cells < by_rows:
        return ScoringCost(by_cells, memory + _TASKS_AT_ONCE * 24 * full, True)
    scratch = distinct * (12 * variables + _TASKS_AT_ONCE * 16 * (largest + 2))
    return ScoringCost(by_rows, memory + scratch, False)


def score_sets(table: Table, score: Score, max_parents: int, progress: Progress) -> SetScores:
    variables = len(table.levels)
    masses, parent_row = np.ones(1, dtype=np.int64), np.zeros(variables, dtype=np.int64)
    if score.k2:
        masses = np.union1d(masses, table.levels)
        parent_row = masses.searchsorted(table.levels)
    log_gammas = gammaln(np.arange(table.rows + masses[-1] + 1 if score.k2 else 0))
    sums = np.empty((len(masses), 2**variables))
    scores = SetScores(sums, parent_row, min(max_parents + 1, variables), masses, log_gammas)

    split = min(_SPLIT, variables)
    heads = [head for head in range(2**split) if head.bit_count() <= scores.largest]
    progress.stage("Scoring all parent sets", len(heads))
    if scoring_cost(table, score, max_parents).from_full_table:
        cells = np.ravel_multi_index(tuple(table.codes), tuple(table.levels), order="F")
        source = np.zeros(table.levels.prod(), dtype=np.int32)
        source[cells] = table.weights
        visit: Callable[..., object] = _marginalise
    else:
        source = table.codes.argsort(axis=1, kind="stable").astype(np.int32)
        visit = _split_rows
    stop = progress.stop_flag
    thread_map(lambda head: visit(table, score, source, head, split, scores, stop), heads, progress)
    return scores


@inner
def _record(
    scores: SetScores, members: int, size: int, counts: Ints, prior: Floats, cells: int
) -> None:
    if not len(scores.log_gammas):
        scores.sums[0, members] = log_rising_sum(counts, prior, cells, 1.0)
        return
    for row in range(len(scores.masses) if size < scores.largest else 1):
        log_gammas = scores.log_gammas[scores.masses[row] :]
        total = 0.0
        for cell in range(cells):
            total += log_gammas[np.uint32(counts[cell])]
        scores.sums[row, members] = total - cells * log_gammas[0]


@kernel
def _marginalise(
    table: Table, score: Score, full: Ints, head: int, split: int, scores: SetScores, stop: Bools
) -> None:
    """Score the sets whose first `split` bits are `head`, keeping or summing out each variable.

    The table at depth d has the kept variables fastest, then the variables from d on.
    """
    variables = len(table.levels)
    counts = np.empty(2 * len(full), dtype=np.int32)  # a stack of tables, halving or better
    prior = np.empty(2 * len(full), dtype=np.float64)  # a stack, over kept variables
    path = np.zeros((variables + 1, 5), dtype=np.int64)
    for cell in range(len(full)):
        counts[cell] = full[cell]
    prior[0] = score.ess
    start, length, prior_start, cells, size = 0, len(full), 0, 1, 0
    members = depth = 0
    returning = False
    while not stop[0]:
        while depth < variables:
            levels = table.levels[depth]
            path[depth, 0], path[depth, 1], path[depth, 2] = start, length, prior_start
            path[depth, 3], path[depth, 4] = cells, size
            if head >> depth & 1 if depth < split else size < scores.largest and not returning:
                if levels > 1 and not score.k2:
                    centre = score.centre[table.first[depth] : table.first[depth + 1]]
                    _spread(prior[prior_start:], centre, prior[prior_start + cells :], cells)
                    prior_start += cells
                members, size, cells = members | 1 << depth, size + 1, cells * levels
            elif levels > 1:
                _sum_out(counts[start : start + length], levels, cells, counts[start + length :])
                start, length = start + length, length // levels
            depth, returning = depth + 1, False
        _record(scores, members, size, counts[start:], prior[prior_start:], cells)
        if not members >> split:
            return
        depth = _last_member(members)
        members, returning = members ^ 1 << depth, True
        start, length, prior_start = path[depth, 0], path[depth, 1], path[depth, 2]
        cells, size = path[depth, 3], path[depth, 4]


@inner
def _last_member(members: int) -> int:
    last = 0
    while members >> last + 1:
        last += 1
    return last


@inner
def _spread(prior: Floats, centre: Floats, out: Floats, cells: int) -> None:
    for level in range(len(centre)):
        share, part = centre[level], out[level * cells :]
        for cell in range(cells):
            part[cell] = prior[cell] * share


@inner
def _sum_out(counts: Ints, levels: int, cells: int, out: Ints) -> None:
    """Sum (rest, levels, cells) counts over the middle axis."""
    width = np.uint64(cells)
    for rest in range(len(counts) // (levels * cells)):
        source, target = np.uint64(rest * levels * cells), np.uint64(rest * cells)
        second = source + width
        for cell in range(width):
            out[target + cell] = counts[source + cell] + counts[second + cell]
        for _ in range(levels - 2):
            second += width
            for cell in range(width):
                out[target + cell] += counts[second + cell]


@kernel
def _split_rows(
    table: Table,
    score: Score,
    by_level: Ints,
    head: int,
    split: int,
    scores: SetScores,
    stop: Bools,
) -> None:
    """Score the sets whose first `split` bits are `head`, over only the cells that have rows.

    `by_level[v]` lists the rows in order of v's level. Row k of the scratch serves k variables.
    """
    variables, distinct = table.codes.shape
    cell_of = np.zeros((scores.largest + 1, distinct), dtype=np.int32)
    prior = np.empty((scores.largest + 1, distinct), dtype=np.float64)
    counts = np.empty(distinct, dtype=np.int32)
    successor = np.empty(distinct, dtype=np.int32)
    counts[0], prior[0, 0] = table.rows, score.ess
    members = size = variable = 0
    if not head:
        _record(scores, members, size, counts, prior[0], as_int(1))
    while not stop[0]:
        if variable < split and not head >> variable & 1:
            variable += 1
            continue
        if variable < variables and size < scores.largest:
            for cell in range(distinct):
                counts[cell], successor[cell] = 0, -1
            codes, first = table.codes[variable], table.first[variable]
            old_cells, new_cells, cells = cell_of[size], cell_of[size + 1], 0
            level, level_start, share = -1, 0, 0.0
            for signed_row in by_level[variable]:
                row = np.uint32(signed_row)
                if codes[row] != level:
                    level, level_start = as_int(codes[row]), cells
                    share = score.centre[first + level]
                old = np.uint32(old_cells[row])
                unseen = successor[old] < level_start
                new = np.uint32(cells if unseen else successor[old])
                cells += unseen
                successor[old] = new_cells[row] = new
                counts[new] += table.weights[row]
                prior[size + 1, new] = prior[size, old] * share
            members, size = members | 1 << variable, size + 1
            if members & (1 << split) - 1 == head:
                _record(scores, members, size, counts, prior[size], cells)
        elif members >> split:
            variable = _last_member(members)
            members, size = members ^ 1 << variable, size - 1
        else:
            return
        variable += 1
