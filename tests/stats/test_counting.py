import math
from collections import Counter

import numpy as np
import pytest

from bcsl_core.data.dataset import Dataset
from bcsl_core.errors import InputError
from bcsl_core.stats import scores
from bcsl_core.stats.canonical import canonical_form
from bcsl_core.stats.counting import new_work, occupied_cells
from bcsl_core.stats.table import resample, weighted_table
from tests.support import score_family

SHAPES = [(1, 2), (63, 3), (512, 4), (513, 2), (3000, 6), (700, 40), (20_000, 2)]


def random_rows(rows, most_levels, seed=0, variables=9):
    rng = np.random.default_rng(seed)
    levels = rng.integers(2, most_levels + 1, variables)
    columns = [rng.choice(r, rows, p=rng.dirichlet(np.ones(r))) for r in levels]
    return np.column_stack(columns), levels


def plain_table(rows, levels):
    codes = np.ascontiguousarray(rows.T, dtype=np.uint8)
    return weighted_table(codes, levels, np.ones(len(rows), dtype=np.int32))


def rows_of(table):
    return table.codes.T.repeat(table.weights, axis=0).astype(int)


def naive_score(rows, levels, child, parents, pseudo_count):
    total = 0.0
    for configuration in {tuple(row) for row in rows[:, parents]}:
        values = rows[(rows[:, parents] == configuration).all(axis=1), child]
        prior = [pseudo_count((level, *configuration)) for level in range(levels[child])]
        total += math.lgamma(sum(prior)) - math.lgamma(sum(prior) + len(values))
        for level, mass in enumerate(prior):
            total += math.lgamma(mass + (values == level).sum()) - math.lgamma(mass)
    return total


@pytest.mark.parametrize(("size", "most_levels"), SHAPES)
def test_counts_equal_a_tally_on_every_route(size, most_levels):
    rows, levels = random_rows(size, most_levels)
    original = canonical_form(Dataset.from_codes(rows, levels=levels)).table
    rng = np.random.default_rng(1)
    for table in (original, resample(original, 5)):
        for count in range(1, 10):
            variables = rng.permutation(9)[:count]
            cells, counts = occupied_cells(table, variables)
            tally = Counter(map(tuple, rows_of(table)[:, variables].tolist()))
            assert dict(zip(map(tuple, cells.tolist()), counts, strict=True)) == tally


@pytest.mark.parametrize(("size", "most_levels"), [(1, 2), (200, 3), (3000, 2), (300, 30)])
@pytest.mark.parametrize("parent_count", [0, 1, 3, 8])
def test_dirichlet_scores_equal_their_formulas(size, most_levels, parent_count):
    rows, levels = random_rows(size, most_levels)
    table, parents = plain_table(rows, levels), np.arange(1, parent_count + 1)
    shares = [(np.bincount(rows[:, v], minlength=r) + 1) / (size + r) for v, r in enumerate(levels)]
    for score, pseudo_count in [
        (scores.k2(table), lambda cell: 1.0),
        (scores.bdeu(table, 10), lambda cell: 10 / levels[: len(cell)].prod(dtype=float)),
        (
            scores.centred_bde(table, 3),
            lambda cell: 3 * math.prod(shares[v][level] for v, level in enumerate(cell)),
        ),
    ]:
        found = score_family(table, score, 0, parents, new_work(table))
        assert found == pytest.approx(naive_score(rows, levels, 0, parents, pseudo_count), abs=1e-8)


def test_canonical_form_holds_the_same_rows():
    rows, levels = random_rows(400, 3, variables=5)
    form = canonical_form(Dataset.from_codes(rows, levels=levels))
    recoded = form.level_rank[np.arange(5), rows][:, form.order]
    assert sorted(recoded.tolist()) == sorted(rows_of(form.table).tolist())
    assert len(form.table.weights) == len(np.unique(rows, axis=0))


@pytest.mark.parametrize("seed", range(5))
def test_canonical_form_ignores_the_order_of_columns_levels_and_rows(seed):
    rows, levels = random_rows(300, 4, seed)
    rng = np.random.default_rng(seed)
    relabelled = np.column_stack([rng.permutation(r)[rows[:, v]] for v, r in enumerate(levels)])
    order = rng.permutation(len(levels))
    one = canonical_form(Dataset.from_codes(rows, levels=levels))
    shuffled = rng.permutation(relabelled)[:, order]
    other = canonical_form(Dataset.from_codes(shuffled, levels=levels[order]))
    assert np.array_equal(rows_of(one.table), rows_of(other.table))
    assert np.array_equal(one.order, order[other.order])


def test_a_symmetric_table_still_gets_one_column_order():
    rows = np.array(list(np.ndindex(2, 2, 2, 2)))
    one = canonical_form(Dataset.from_codes(rows))
    other = canonical_form(Dataset.from_codes(1 - rows[:, ::-1]))
    assert np.array_equal(one.order, 3 - other.order)


def test_a_resample_draws_rows_evenly_and_keeps_the_levels():
    rows = np.repeat(np.arange(4), [1, 9, 90, 900])[:, None]
    table = canonical_form(Dataset.from_codes(rows)).table
    seeds = np.random.default_rng(0).integers(2**62, size=2000).tolist()
    totals = np.array([resample(table, seed).totals for seed in seeds])
    assert (totals.sum(axis=1) == 1000).all()
    assert totals.mean(axis=0) == pytest.approx(table.totals, rel=0.06)
    assert totals.var(axis=0) == pytest.approx(table.totals * (1 - table.totals / 1000), rel=0.12)


@pytest.mark.parametrize(("code", "levels"), [(-1, None), (2, [2, 2]), (300, None)])
def test_a_code_with_no_level_never_reaches_a_kernel(code, levels):
    with pytest.raises(InputError):
        Dataset.from_codes(np.array([[0, 1], [1, code]]), levels=levels)
