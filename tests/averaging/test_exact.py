"""The exact engine against enumeration of all DAGs, with scores written out the slow way."""

import math
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import binom, chisquare

from bcsl_core.averaging.average import average
from bcsl_core.averaging.exact import dag_sums, set_scores
from bcsl_core.averaging.exact.run import build_tables, exact_posterior
from bcsl_core.averaging.settings import AverageSettings
from bcsl_core.data.dataset import Dataset
from bcsl_core.graph.knowledge import NO_KNOWLEDGE, Knowledge
from bcsl_core.progress import Progress
from bcsl_core.stats.canonical import canonical_form
from bcsl_core.stats.counting import new_work
from tests.support import all_dags, coded_table, is_acyclic, score_family


def related_table(levels, rows, seed=0, copying=0.45):
    """Each column often copies the sum of two earlier ones."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, levels, (rows, len(levels)))
    for child in range(1, len(levels)):
        first, second = rng.integers(0, child, 2)
        copied = (codes[:, first] + (codes[:, second] > 0)) % levels[child]
        codes[:, child] = np.where(rng.random(rows) < copying, copied, codes[:, child])
    return Dataset.from_codes(codes, levels=levels)


@cache
def dags(size):
    return np.array(list(all_dags(size)))


def slow_family_score(dataset, settings, child, parents):
    @cache
    def share(variable, level):
        levels = dataset.level_counts[variable]
        if settings.score == "bdeu":
            return 1 / levels
        roots = np.sqrt(np.bincount(dataset.codes[variable], minlength=levels) + 1)
        return roots[level] / roots.sum()

    def log_rising(variables, k2_mass):
        total = 0.0
        for cell, count in Counter(map(tuple, dataset.codes[variables].T.tolist())).items():
            mass = settings.ess * math.prod(map(share, variables, cell))
            mass = k2_mass if settings.score == "k2" else mass
            total += math.lgamma(mass + count) - math.lgamma(mass)
        return total

    return log_rising([child, *parents], 1) - log_rising(parents, dataset.level_counts[child])


def enumerate_posterior(dataset, settings, knowledge=NO_KNOWLEDGE):
    """The permitted DAGs, their probabilities, and the log of their total weight."""
    size = len(dataset.names)
    allowed, required = knowledge.constraints(dataset.names)
    graphs = dags(size)
    graphs = graphs[
        (graphs <= allowed).all(axis=(1, 2))
        & (graphs >= required).all(axis=(1, 2))
        & (graphs.sum(axis=1).max(axis=1) <= settings.max_parents)
    ]
    weights = graphs.sum(axis=(1, 2)) * settings.edge_log_prior(size)
    for child in range(size):
        sets, which = np.unique(2 ** np.arange(size) @ graphs[:, :, child].T, return_inverse=True)
        members = ([v for v in range(size) if mask >> v & 1] for mask in sets)
        weights += np.array([slow_family_score(dataset, settings, child, m) for m in members])[
            which
        ]
    return graphs, np.exp(weights - logsumexp(weights)), logsumexp(weights)


def assert_equals_enumeration(dataset, settings, knowledge=NO_KNOWLEDGE):
    graphs, probabilities, log_total = enumerate_posterior(dataset, settings, knowledge)
    posterior = average(dataset, settings, knowledge)
    assert posterior.engine == "exact"
    assert np.abs(posterior.edges - np.tensordot(probabilities, graphs, 1)).max() < 1e-9
    assert posterior.log_total == pytest.approx(log_total, rel=1e-11, abs=1e-9)
    return posterior


def assert_frequencies_fit(hits, probabilities, draws):
    probabilities = np.clip(probabilities, 1e-12, 1 - 1e-12)
    hits = np.rint(hits)
    tails = np.minimum(
        binom.cdf(hits, draws, probabilities), binom.sf(hits - 1, draws, probabilities)
    )
    assert tails.min() > 1e-3 / tails.size


def drawn_arcs(draws):
    parents = draws.parents[draws.families]
    return (parents[:, None] == np.arange(parents.shape[1])[:, None, None]).any(axis=3)


@pytest.mark.parametrize("prior", ["uniform", "sparse"])
@pytest.mark.parametrize("score", ["k2", "bdeu", "bde"])
@pytest.mark.parametrize(
    ("levels", "rows", "max_parents"),
    [
        ((3, 2), 30, 8),
        ((2, 1, 4, 1, 1), 25, 8),
        ((2, 3, 4, 2, 3), 90, 8),
        ((2, 2, 2, 2, 2), 40, 1),
        ((2, 3, 2, 2, 2), 3000, 2),
        ((40, 2, 200, 9, 3), 60, 3),
    ],
)
def test_edges_equal_enumeration(levels, rows, max_parents, score, prior):
    settings = AverageSettings(score=score, ess=3, prior=prior, max_parents=max_parents, draws=10)
    assert_equals_enumeration(related_table(levels, rows), settings)


def test_weights_beyond_the_range_of_a_float():
    codes = np.random.default_rng(0).integers(0, 2, (20_000, 4))
    codes[:, 3] = codes[:, 0]
    assert_equals_enumeration(Dataset.from_codes(codes), AverageSettings.as_published())


def random_knowledge(names, rng):
    order = [str(name) for name in rng.permutation(names)]
    forward = [(a, b) for place, a in enumerate(order) for b in order[place + 1 :]]
    required = [forward[index] for index in rng.choice(len(forward), 2, replace=False)]
    others = [(a, b) for a in order for b in order if a != b and (a, b) not in required]
    tiers = ((order[0],), tuple(order[2:4])) if rng.random() < 0.6 else ()
    forbidden = [arc for arc in others if rng.random() < 0.2]
    return Knowledge(tiers, tuple(forbidden), tuple(required[: rng.integers(3)]))


@pytest.mark.parametrize("seed", range(12))
def test_constrained_edges_equal_enumeration(seed):
    dataset = related_table((2, 3, 2, 4, 2), (30, 2000)[seed % 2], seed)
    knowledge = random_knowledge(dataset.names, np.random.default_rng(seed))
    settings = AverageSettings(score=("k2", "bde", "bdeu")[seed % 3], max_parents=2 + seed // 6)
    posterior = assert_equals_enumeration(dataset, settings, knowledge)
    assert_frequencies_fit(posterior.draws.edge_frequencies() * 4000, posterior.edges, 4000)


@pytest.mark.parametrize("seed", range(8))
def test_draws_are_dags_that_obey_the_knowledge_and_the_limit(seed):
    dataset = related_table((2,) * 10, (20, 5000)[seed % 2], seed, copying=0.8)
    knowledge = random_knowledge(dataset.names, np.random.default_rng(seed))
    settings = AverageSettings(prior="uniform", max_parents=2, draws=100, seed=seed)
    graphs = drawn_arcs(average(dataset, settings, knowledge).draws)
    allowed, required = knowledge.constraints(dataset.names)
    assert (graphs <= allowed).all() and (graphs >= required).all()
    assert graphs.sum(axis=1).max() <= 2
    assert all(map(is_acyclic, graphs))


@pytest.mark.parametrize("prior", ["uniform", "sparse"])
def test_whole_dags_are_drawn_with_their_probabilities(prior):
    dataset = related_table((2, 3, 2, 2), 12)
    settings = AverageSettings(score="k2", prior=prior, draws=100_000)
    graphs, probabilities, _ = enumerate_posterior(dataset, settings)
    bits = 2 ** np.arange(16).reshape(4, 4)
    drawn = np.bincount((drawn_arcs(average(dataset, settings).draws) * bits).sum(axis=(1, 2)))
    seen = np.pad(drawn, (0, 2**16))[(graphs * bits).sum(axis=(1, 2))]
    assert seen.sum() == settings.draws
    pooled = np.where(probabilities * settings.draws < 5, probabilities.argmin(), range(len(seen)))
    expected, seen = np.bincount(pooled, probabilities * settings.draws), np.bincount(pooled, seen)
    assert chisquare(seen[expected > 0], expected[expected > 0]).pvalue > 1e-3


def test_drawn_blankets_match_enumeration():
    def blanket_features(graphs):
        """For each target: its parents, children and spouses, and which set its blanket is."""
        children = graphs.transpose(0, 2, 1)
        spouses = (graphs @ children) & ~np.eye(5, dtype=bool)
        sets = ((graphs | children | spouses) @ 2 ** np.arange(5))[:, :, None] == np.arange(32)
        return np.concatenate([graphs, children, spouses, sets], axis=2)

    dataset = related_table((2, 3, 2, 2, 3), 70, seed=3)
    settings = AverageSettings(prior="uniform", max_parents=3, draws=30_000)
    graphs, probabilities, _ = enumerate_posterior(dataset, settings)
    hits = blanket_features(drawn_arcs(average(dataset, settings).draws)).sum(axis=0)
    expected = np.tensordot(probabilities, blanket_features(graphs), 1)
    assert_frequencies_fit(hits, expected, settings.draws)


@pytest.mark.parametrize(("rows", "prior"), [(40, "uniform"), (300, "sparse"), (5000, "uniform")])
def test_draws_match_the_edges_on_fifteen_variables(rows, prior):
    posterior = average(related_table((2, 3, 2) * 5, rows), AverageSettings(prior=prior))
    assert_frequencies_fit(posterior.draws.edge_frequencies() * 4000, posterior.edges, 4000)


def test_without_evidence_the_total_is_the_number_of_dags():
    count = [1]  # Robinson's recurrence
    for n in range(1, 17):
        terms = (math.comb(n, k) * 2 ** (k * (n - k)) * count[n - k] for k in range(1, n + 1))
        count.append(sum(term * (-1) ** k for k, term in enumerate(terms)))
    one_row = Dataset.from_codes(np.zeros((1, 16), dtype=int), levels=[2] * 16)
    posterior = average(one_row, AverageSettings.as_published(max_parents=15, draws=10))
    assert posterior.log_total == pytest.approx(math.log(count[16] / 2**16), abs=1e-9)
    assert np.ptp(posterior.edges[~np.eye(16, dtype=bool)]) < 1e-9


@pytest.mark.parametrize(("low_bits", "inner_bits"), [(1, 1), (2, 2), (1, 3)])
@pytest.mark.parametrize("rows", [50, 2000])
def test_every_tiling_equals_enumeration(monkeypatch, low_bits, inner_bits, rows):
    monkeypatch.setattr(dag_sums, "LOW_BITS", low_bits)
    monkeypatch.setattr(dag_sums, "INNER_BITS", inner_bits)
    assert_equals_enumeration(related_table((2, 3, 2, 2, 2), rows), AverageSettings(draws=10))


@pytest.mark.parametrize("from_full_table", [True, False])
@pytest.mark.parametrize("score", ["k2", "bdeu", "bde"])
def test_both_ways_of_scoring_agree_with_single_families(monkeypatch, score, from_full_table):
    cost = set_scores.ScoringCost(0, 0, from_full_table)
    monkeypatch.setattr(set_scores, "scoring_cost", lambda *_: cost)
    table = canonical_form(related_table((2, 3, 1, 4, 1, 5, 1), 400)).table
    dirichlet, work = AverageSettings(score=score).dirichlet(table), new_work(table)
    scores = set_scores.score_sets(table, dirichlet, 3, Progress())
    for child, mask in np.ndindex(7, 2**7):
        parents = np.flatnonzero(mask >> np.arange(7) & 1)
        if len(parents) <= 3 and child not in parents:
            found = scores.sums[0, mask | 1 << child] - scores.sums[scores.parent_row[child], mask]
            assert found == pytest.approx(score_family(table, dirichlet, child, parents, work))


@pytest.mark.parametrize("negligible", [1e-14, 1e-6, 1e-3])
@pytest.mark.parametrize("seed", range(3))
def test_pruning_stays_within_its_stated_bound(seed, negligible):
    dataset, settings = related_table((2, 3) * 6, 1500, seed), AverageSettings(draws=10)

    def run(negligible):
        tables = build_tables(dataset, settings, NO_KNOWLEDGE, Progress(), negligible)
        return tables, exact_posterior(tables, dataset, settings, NO_KNOWLEDGE, Progress())

    (all_tables, unpruned), (tables, pruned) = run(0.0), run(negligible)
    assert unpruned.error_bound == 0
    assert tables.sum_seconds < all_tables.sum_seconds / 2
    assert np.abs(pruned.edges - unpruned.edges).max() <= pruned.error_bound + 1e-12
    assert pruned.error_bound < 1000 * negligible


@pytest.mark.parametrize("name", ["adhd", "cohort20", "cohort20_1000", "confounded20"])
def test_reference_posteriors(shared, name):
    if name == "adhd":
        dataset = coded_table(shared / "data/real/adhd.csv", drop=["group"])
    else:
        dataset = coded_table(shared / f"data/binary/{name}.csv")
    reference = pd.read_csv(shared / f"reference/posterior/{name}.k2.csv", index_col=0)
    posterior = average(dataset, AverageSettings.as_published(draws=10))
    assert (posterior.edge_matrix() - reference).abs().to_numpy().max() < 1e-4
    assert posterior.error_bound < 1e-9
