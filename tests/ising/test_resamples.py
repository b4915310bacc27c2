"""Bootstrap summaries, centralities and stability against their definitions."""

import networkx as nx
import numpy as np
import pytest

from bcsl_core.data.dataset import Dataset
from bcsl_core.errors import InputError
from bcsl_core.ising.centrality import centralities
from bcsl_core.ising.fit import fit_ising
from bcsl_core.ising.resample_results import CaseDropping, interval
from bcsl_core.ising.settings import IsingSettings
from bcsl_core.simulation.ising_model import IsingModel


def star(rows):
    """A hub with one strong and two equal edges, and a bystander."""
    weights = np.zeros((5, 5))
    weights[0, 1:4] = 2.0, 0.7, 0.7
    model = IsingModel(tuple("habcz"), weights + weights.T, np.array([-1.7, -1, -0.3, -0.3, 0]))
    return model.sample(rows, 2)


@pytest.fixture(scope="module")
def result():
    return fit_ising(star(3000), IsingSettings(resamples=300))


@pytest.mark.parametrize("seed", range(12))
def test_centralities_match_networkx(seed):
    random = np.random.default_rng(seed)
    values = random.choice([-1.0, 0.5, 1.0], (12, 12)) if seed % 2 else random.normal(size=(12, 12))
    weights = np.triu(values * (random.random((12, 12)) < 0.1 + seed / 25), 1)
    weights += weights.T
    graph = nx.from_numpy_array(np.divide(1, abs(weights), where=weights != 0, out=0 * weights))
    closeness = nx.closeness_centrality(graph, distance="weight")
    betweenness = nx.betweenness_centrality(graph, weight="weight", normalized=False)
    expected = [
        abs(weights).sum(axis=0),
        weights.sum(axis=0),
        [closeness[v] / 11 for v in range(12)],
        [betweenness[v] for v in range(12)],
    ]
    np.testing.assert_allclose(centralities(weights), expected, atol=1e-12)


def test_intervals_are_quantiles_of_type_six():
    np.testing.assert_allclose(interval(np.arange(1.0, 100)), [2.5, 97.5])


def test_the_edge_table_summarises_the_draws():
    result = fit_ising(star(200), IsingSettings(resamples=150))
    table = result.edge_table()
    assert table["proportion"].between(0.05, 0.95).any()
    for edge in table.itertuples():
        pair = result.names.index(edge[1]) * 5 + result.names.index(edge[2])
        draws = result.bootstrap.draws(np.array([pair]))[:, 0]
        assert edge.proportion == np.mean(draws != 0)
        assert [edge.low, edge.high] == pytest.approx(interval(draws))
        assert [edge.nonzero_low, edge.nonzero_high] == pytest.approx(interval(draws[draws != 0]))
        assert edge.interval_excludes_zero == (edge.low > 0 or edge.high < 0)


def test_an_interval_is_as_wide_as_theory_says():
    cells = np.array([900, 600, 400, 1100])
    rows = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], cells, axis=0)
    edge = fit_ising(Dataset.from_codes(rows), IsingSettings(500, 0)).edge_table().iloc[0]
    assert edge.weight == pytest.approx(np.log(900 * 1100 / 600 / 400), abs=0.05)
    assert edge.high - edge.low == pytest.approx(3.92 * np.sqrt((1 / cells).sum()), rel=0.15)


def test_true_edges_are_supported(result):
    assert result.supported_graph.to_frame()["to"].tolist() == ["a", "b", "c"]


def test_difference_tests(result):
    edges = result.edge_differences()
    assert edges.loc["h – a", "h – b"] and edges.loc["h – b", "h – a"]
    assert not edges.loc["h – b", "h – c"] and not edges.loc["h – a", "h – a"]
    nodes = result.centrality_differences("strength")
    assert nodes.index[0] == "h" and nodes.loc["h"].iloc[1:].all()
    assert not nodes.loc["b", "c"]


def test_stability_grows_with_the_rows(result):
    small = fit_ising(star(60), IsingSettings(resamples=0, subsamples=200))
    assert result.cs_coefficients["strength"] == 0.75 > small.cs_coefficients["strength"]
    means = small.stability_table().query("measure == 'strength'")["mean_correlation"]
    assert means.iloc[0] > means.iloc[-1]


def test_the_cs_coefficient_needs_over_95_percent_above_the_bar():
    correlations = np.full((20, 10, 5), 0.9)  # repeat, step, measure
    correlations[0, 4:, 1] = 0.7  # leaves exactly 95%
    correlations[:, :, 2] = 0.5
    found = CaseDropping(correlations.reshape(200, 5)).cs_coefficients
    assert list(found.values())[:3] == [0.75, 0.283, 0.0]
    assert CaseDropping(correlations.reshape(200, 5)[:50]).cs_coefficients == {}


def test_without_resamples_the_bootstrap_is_asked_for():
    result = fit_ising(star(300), IsingSettings(0))
    assert "proportion" not in result.edge_table() and result.stability_table().empty
    with pytest.raises(InputError, match="needs a bootstrap"):
        result.edge_differences()
