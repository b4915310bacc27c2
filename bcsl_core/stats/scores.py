"""Scores of a variable given its parents: K2, BDeu, a BDe centred on the marginals, and BIC."""

import math
from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.jit import inlined, inner, kernel
from bcsl_core.stats.counting import (
    Work,
    cell_count,
    count_cells,
    count_dense,
    count_sparse,
    fits_dense,
    new_work,
)
from bcsl_core.stats.table import Table

_STIRLING_FROM = 8  # the series below is then exact to 1e-12


class Score(NamedTuple):
    """A Dirichlet prior. A cell's pseudo-count is 1 under K2, else ess × its levels' `centre`."""

    k2: bool
    ess: float
    centre: Floats  # (all levels,), summing to 1 within each variable
    stronger: float = 1.0  # if above 1, the likelihood is its mean under ess and ess × this


def k2(table: Table) -> Score:
    return Score(True, 1.0, np.ones(len(table.totals)))


def bdeu(table: Table, ess: float) -> Score:
    return Score(False, float(ess), (1.0 / table.levels).repeat(table.levels))


def centred_bde(table: Table, ess: float, pull: float = 1.0) -> Score:
    """BDe around independent variables, so that rare levels stay rare.

    Their frequencies are the observed ones raised to `pull`; a pull of 0 gives BDeu.
    """
    weights = (table.totals + 1.0) ** pull
    sums = np.add.reduceat(weights, table.first[:-1])
    return Score(False, float(ess), weights / sums.repeat(table.levels))


@inlined
def _log_gamma_large(x: float) -> float:
    """log Γ(x) less its constant term, by Stirling's series."""
    inverse = 1.0 / x
    s = inverse * inverse
    series = 1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s * (1 / 1188))))
    return (x - 0.5) * math.log(x) - x + inverse * series


@inner
def log_rising_sum(counts: Ints, prior: Floats, cells: int, scale: float) -> float:
    """The sum over the first `cells` of log Γ(scale × prior + count) - log Γ(scale × prior).

    Most counts are small, so their rising factorials are multiplied up and share a logarithm.
    """
    total, product = 0.0, 1.0
    last_start, last_log_gamma = 0.0, 0.0
    for cell in range(cells):
        count, start = counts[cell], scale * prior[cell]
        for step in range(min(count, _STIRLING_FROM)):
            product *= start + step
        if count > _STIRLING_FROM:
            if start != last_start:
                last_start, last_log_gamma = start, _log_gamma_large(start + _STIRLING_FROM)
            total += _log_gamma_large(start + count) - last_log_gamma
        if not 1e-100 < product < 1e100:
            total += math.log(product)
            product = 1.0
    return total + math.log(product)


@inlined
def fill_prior(table: Table, score: Score, work: Work, size: int) -> int:
    """Put the pseudo-count of each cell of `count_dense` in `work.prior`, and return how many."""
    prior = work.prior
    prior[0], filled = score.ess, 1
    for position in range(size):
        variable = work.variables[position]
        level = table.levels[variable]
        while level > 0:
            level -= 1
            share = score.centre[table.first[variable] + level]
            for k in range(filled):
                prior[np.uint64(level * filled + k)] = prior[k] * share
        filled *= table.levels[variable]
    return filled


@inner
def family_score(
    table: Table, score: Score, child: int, parents: Ints, size: int, work: Work
) -> float:
    """The log marginal likelihood of `child` given `parents[:size]` (int64)."""
    work.variables[0] = child
    for position in range(size):
        work.variables[position + 1] = parents[position]
    cells = cell_count(table, work, size + 1)
    dense, plain, strong = fits_dense(table, cells), 0.0, 0.0
    for start in range(2):  # the family, then the parents alone
        if not dense:
            filled = _count_occupied(table, score, work, start, size + 1)
        elif start == 0:
            count_dense(table, work, size + 1, int(cells))
            filled = fill_prior(table, score, work, size + 1)
        else:
            filled = _sum_out_child(work, table.levels[child], int(cells))
        sign = 1 - 2 * start
        plain += sign * log_rising_sum(work.counts, work.prior, filled, 1.0)
        if score.stronger > 1:
            strong += sign * log_rising_sum(work.counts, work.prior, filled, score.stronger)
    if score.stronger > 1:
        return max(plain, strong) + math.log((1 + math.exp(-abs(plain - strong))) / 2)
    return plain


@inlined
def _sum_out_child(work: Work, levels: int, cells: int) -> int:
    counts, prior = work.counts, work.prior
    for configuration in range(cells // levels):
        count, mass = 0, 0.0
        for level in range(levels):
            count += counts[np.uint64(configuration * levels + level)]
            mass += prior[np.uint64(configuration * levels + level)]
        counts[configuration], prior[configuration] = count, mass
    return cells // levels


@inner
def _count_occupied(table: Table, score: Score, work: Work, start: int, stop: int) -> int:
    """`count_sparse`, with each cell's pseudo-count in `work.prior`."""
    cells = count_sparse(table, work, start, stop)
    for cell in range(cells):
        mass = score.ess * (table.levels[work.variables[0]] if score.k2 and start else 1)
        for position in range(start, stop):
            variable = work.variables[position]
            mass *= score.centre[table.first[variable] + table.codes[variable, work.cell[cell]]]
        work.prior[cell] = mass
    return cells


@kernel
def bic(table: Table, dag: Bools) -> float:
    """The log likelihood less half of log(rows) per free parameter. Higher is better."""
    work = new_work(table)
    total = 0.0
    for child in range(len(dag)):
        size = 0
        for parent in range(len(dag)):
            work.variables[size] = parent
            size += dag[parent, child]
        work.variables[size] = child
        parameters = (table.levels[child] - 1) * cell_count(table, work, size)
        total -= parameters * math.log(table.rows) / 2
        for with_child in range(2):
            cells, work.counts[0] = 1, table.rows
            if size + with_child > 0:
                cells = count_cells(table, work, size + with_child)[0]
            for cell in range(cells):
                if work.counts[cell] > 1:
                    total += (2 * with_child - 1) * work.counts[cell] * math.log(work.counts[cell])
    return total
