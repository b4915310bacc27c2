"""Blanket and ancestor features against brute force over DAGs."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy.special import gammaln, softmax

from bcsl_core.averaging.average import average
from bcsl_core.averaging.blankets import blankets
from bcsl_core.averaging.features import ancestors, common_children, membership, sampling_error
from bcsl_core.averaging.result import DagDraws
from bcsl_core.averaging.settings import AverageSettings
from bcsl_core.data.dataset import Dataset
from bcsl_core.errors import InputError
from bcsl_core.simulation.random_networks import random_network
from tests.averaging.odds_support import (
    blanket_arcs,
    blanket_members,
    dag,
    dirichlet_shapes,
    posterior_of,
    random_dag,
)
from tests.support import all_dags


def noise(size):
    return Dataset.from_codes(np.random.default_rng(0).integers(2, size=(30, size)))


def spouses(arcs):
    sharing = (arcs.astype(int) @ arcs.T > 0) & ~np.eye(len(arcs), dtype=bool)
    return sharing, sharing & ~arcs & ~arcs.T


def paths(arcs):
    closure = nx.transitive_closure_dag(nx.from_numpy_array(arcs, create_using=nx.DiGraph))
    return nx.to_numpy_array(closure)


def tally(keys, weights):
    totals = Counter()
    for key, weight in zip(keys, weights, strict=True):
        totals[key] += weight
    return totals


def sets_and_graphs(dags, weights, targets, names):
    sets = (tuple(names[v] for v in blanket_members(arcs, targets)) for arcs in dags)
    graphs = (
        frozenset((names[i], names[j]) for i, j in np.argwhere(blanket_arcs(arcs, targets)))
        for arcs in dags
    )
    return tally(sets, weights), tally(graphs, weights)


@pytest.mark.parametrize("seed", range(4))
def test_pair_features_count_the_draws(seed):
    rng = np.random.default_rng(seed)
    dags = np.array([random_dag(7, 0.2 + 0.1 * seed, rng) for _ in range(60)])
    posterior = posterior_of(noise(7), dags)
    roles = membership(posterior)
    pure = np.mean([spouses(arcs)[1] for arcs in dags], axis=0)
    np.testing.assert_allclose(roles.spouse, pure, atol=1e-12)
    np.testing.assert_allclose(ancestors(posterior), np.mean([*map(paths, dags)], 0), atol=1e-12)
    expected = (dags[:, 1] & dags[:, 4]).mean(axis=0)
    np.testing.assert_allclose(common_children(posterior, 1, 4), expected)


@pytest.mark.parametrize("targets", [[2], [0, 3], [4, 1, 2]])
def test_blankets_count_the_draws(targets):
    rng = np.random.default_rng(1)
    kinds = [random_dag(6, 0.35, rng) for _ in range(25)]
    dags = np.array([kinds[k] for k in rng.integers(25, size=200)])
    data = noise(6)
    result = blankets(posterior_of(data, dags), [data.names[t] for t in targets], top=100)

    sets, graphs = sets_and_graphs(dags, np.full(200, 1 / 200), targets, data.names)
    assert {s.members: s.probability for s in result.sets} == pytest.approx(sets)
    assert {frozenset(g.arcs): g.probability for g in result.graphs} == pytest.approx(graphs)
    assert (result.distinct_sets, result.distinct_graphs) == (len(sets), len(graphs))
    assert result.sets[0].probability == pytest.approx(max(sets.values()))
    table = result.table().set_index("variable")
    assert len(table) == 6 - len(targets)
    for name, row in table.iterrows():
        v = data.index(name)
        parent, child = dags[:, v, targets].any(axis=1), dags[:, targets, v].any(axis=1)
        member = np.array([v in blanket_members(arcs, targets) for arcs in dags])
        expected = np.mean([member, parent, child, member & ~parent & ~child], axis=1)
        assert list(row[["member", "parent", "child", "spouse"]]) == pytest.approx(expected)


@pytest.mark.parametrize(("score", "prior"), [("k2", "uniform"), ("bdeu", "sparse")])
def test_the_exact_engines_draws_match_enumeration(score, prior):
    data = random_network(4, 1.0, (2, 3), seed=3).sample(25, 1)
    settings = AverageSettings(score=score, prior=prior, draws=20_000)
    empty = Dataset(data.variables, data.codes[:, :0])
    dags = list(all_dags(4))

    def log_weight(arcs):
        total = settings.edge_log_prior(4) * arcs.sum()
        for child, column in enumerate(arcs.T):
            for sign, rows in ((1, data), (-1, empty)):
                shapes = dirichlet_shapes(rows, settings, [*np.flatnonzero(column), child])
                total += sign * (gammaln(shapes).sum() - gammaln(shapes.sum(axis=-1)).sum())
        return total

    weights = softmax([log_weight(arcs) for arcs in dags])
    posterior = average(data, settings)
    expected = np.tensordot(weights, [spouses(arcs)[1] for arcs in dags], 1)
    assert expected.max() > 0.02
    np.testing.assert_allclose(membership(posterior).spouse, expected, atol=0.012)
    expected = np.tensordot(weights, [paths(arcs) for arcs in dags], 1)
    np.testing.assert_allclose(ancestors(posterior), expected, atol=0.012)
    for targets in ([0], [1], [2], [3], [0, 2]):
        result = blankets(posterior, [data.names[t] for t in targets], top=5)
        sets, graphs = sets_and_graphs(dags, weights, targets, data.names)
        for members, probability, error in result.sets:
            assert abs(probability - sets[members]) < 4 * error + 1e-4
        for arcs, probability, error in result.graphs:
            assert abs(probability - graphs[frozenset(arcs)]) < 4 * error + 1e-4


def test_sampling_error_allows_for_correlated_draws():
    rng = np.random.default_rng(0)
    sticky = np.repeat(rng.random((80, 500)) < 0.3, 25, axis=0)  # 80 real draws in 2,000
    chains = np.repeat(np.arange(4), 500)
    draws = DagDraws.from_parents(np.full((2000, 1, 1), -1), chains)
    assert sampling_error(sticky, draws).mean() == pytest.approx(sticky.mean(0).std(), rel=0.2)
    stuck = (chains < 2)[:, None]
    assert sampling_error(stuck, draws)[0] > 0.25


def test_an_unconverged_posterior_marks_its_blankets():
    dags = [dag(3, (0, 1))] * 10 + [dag(3)] * 10
    result = blankets(posterior_of(noise(3), dags, chains=[0] * 10 + [1] * 10), "X2")
    assert result.warnings == ("It has not converged.",)
    assert result.table().set_index("variable")["unsettled"].to_dict() == {"X1": True, "X3": False}


def test_an_empty_blanket_is_a_result():
    result = blankets(posterior_of(noise(3), [dag(3)] * 10), "X1")
    assert result.set_table().iloc[0].tolist() == ["(empty)", 0, 1.0, 0.0]
    assert result.graph().names == ("X1",)


@pytest.mark.parametrize(
    ("targets", "message"), [("X9", "no variable named"), ([], "at least one")]
)
def test_bad_targets_are_named(targets, message):
    with pytest.raises(InputError, match=message):
        blankets(posterior_of(noise(3), [dag(3)] * 10), targets)
