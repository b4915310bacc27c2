"""Sampling, fitting, tiling and noise, against joint distributions worked out by enumeration."""

import itertools

import numpy as np
import pytest
from scipy.stats import chisquare

from bcsl_core.data.dataset import Dataset
from bcsl_core.errors import InputError
from bcsl_core.graph.graph import Graph
from bcsl_core.simulation.fitting import fit_tables
from bcsl_core.simulation.ising_model import IsingModel
from bcsl_core.simulation.logistic import Arrow, binary_variables, logistic_network
from bcsl_core.simulation.network import BayesNet
from bcsl_core.simulation.noise import add_noise
from bcsl_core.simulation.random_networks import random_network
from bcsl_core.simulation.samples import load_network
from bcsl_core.simulation.tiling import tile
from tests.support import is_acyclic


def joint(network):
    operands = []
    for child, parents in enumerate(network.parents):
        family = [*parents, child]
        operands += [network.tables[child].reshape(network.level_counts[family]), family]
    return np.einsum(*operands, list(range(len(network.names))))


@pytest.mark.parametrize("seed", range(5))
def test_rows_follow_the_joint_distribution(seed):
    network = random_network(5, 1.4, (2, 3), strength=1, seed=seed)
    cells = np.ravel_multi_index(network.sample(200_000, seed).codes, network.level_counts)
    expected = joint(network).ravel() * 200_000
    assert chisquare(np.bincount(cells, minlength=len(expected)), expected).pvalue > 1e-4


def test_impossible_levels_are_never_drawn():
    rows = load_network("asia").sample(50_000).to_frame() == "yes"
    assert (rows["either"] == (rows["lung"] | rows["tub"])).all()


def test_a_larger_sample_begins_with_the_smaller_one():
    network = load_network("alarm")
    small, large = (add_noise(network.sample(rows, 3), 0.1, 3) for rows in (100, 1000))
    assert np.array_equal(small.codes, large.codes[:, :100])
    assert not np.array_equal(network.sample(100, 3).codes, network.sample(100, 4).codes)


@pytest.mark.parametrize("mechanism", ["additive", "dirichlet"])
@pytest.mark.parametrize(("density", "edges"), [(0, 0), (1.5, 30), (99, 54)])
def test_random_networks_have_the_asked_shape(density, edges, mechanism):
    network = random_network(20, density, (2, 4), max_parents=3, mechanism=mechanism)
    arcs = network.graph.arcs
    assert arcs.sum() == edges and arcs.sum(axis=0).max() <= 3 and is_acyclic(arcs)
    assert set(network.level_counts) == {2, 3, 4}
    assert not edges or (np.triu(arcs).any() and np.tril(arcs).any())


@pytest.mark.parametrize("prevalence", [0.02, 0.1, 0.5])
def test_random_networks_have_the_asked_prevalence(prevalence):
    dataset = random_network(15, 1.5, prevalence=prevalence).sample(100_000)
    assert dataset.codes.mean(axis=1) == pytest.approx(prevalence, rel=0.25)


def test_fitting_recovers_the_tables():
    network = random_network(6, 1.5, (2, 3), strength=1)
    fitted = fit_tables(network.graph, network.sample(300_000))
    assert np.abs(joint(fitted) - joint(network)).sum() < 0.03


def test_fitting_matches_a_hand_calculation():
    dataset = Dataset.from_codes(np.array([[0, 0], [0, 1], [0, 1], [1, 0]]), ["a", "b"], [3, 2])
    dag = Graph.from_arcs(["b", "a"], [("a", "b")])
    shares = [[1 / 3, 2 / 3], [1, 0], [0.5, 0.5]]
    assert fit_tables(dag, dataset, ess=0).tables[1] == pytest.approx(np.array(shares))
    smoothed = [[2 / 5, 3 / 5], [2 / 3, 1 / 3], [0.5, 0.5]]
    assert fit_tables(dag, dataset, ess=6).tables[1] == pytest.approx(np.array(smoothed))


@pytest.mark.parametrize("seed", range(5))
def test_each_tile_keeps_the_distribution(seed):
    network = random_network(4, 0.75, (2, 3), seed=seed)
    tiled = tile(network, 3, links=2, seed=seed)
    assert tiled.graph.arcs.sum() == 3 * 3 + 2
    whole = joint(tiled)
    for copy in range(3):
        others = tuple(axis for axis in range(12) if axis // 4 != copy)
        assert whole.sum(axis=others) == pytest.approx(joint(network))
    unlinked = joint(tile(network, 3))
    assert np.abs(whole - unlinked).sum() > 0.1


def test_noise_changes_the_asked_share_evenly():
    clean = Dataset.from_codes(np.zeros((100_000, 2), dtype=int), levels=[2, 4])
    noisy = add_noise(clean, 0.3)
    assert np.bincount(noisy.codes[0]) / 100_000 == pytest.approx([0.7, 0.3], abs=0.005)
    assert np.bincount(noisy.codes[1]) / 100_000 == pytest.approx([0.7, 0.1, 0.1, 0.1], abs=0.005)
    assert not clean.codes.any()


@pytest.mark.parametrize("seed", range(5))
def test_an_ising_model_equals_its_definition(seed):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.normal(0, 2, (8, 8)) * (rng.random((8, 8)) < 0.4), 1)
    model = IsingModel(tuple("abcdefgh"), upper + upper.T, rng.normal(size=8))
    states = np.array(list(itertools.product((0, 1), repeat=8)))
    weight = np.exp(states @ model.thresholds + ((states @ upper) * states).sum(axis=1))
    assert joint(model.as_network).ravel() == pytest.approx(weight / weight.sum())


def test_a_long_balanced_ring_is_sampled():
    ring = np.roll(np.eye(100), 1, axis=1) * 2
    model = IsingModel.balanced(tuple(map(str, range(100))), ring + ring.T)
    assert model.sample(20_000).codes.mean(axis=1) == pytest.approx(0.5, abs=0.02)
    assert len(model.graph.edges()) == 100


def test_arrows_multiply_the_odds():
    arrows = [Arrow("b", "c", 3), Arrow("a", "c", 0.5)]
    cells = joint(logistic_network({"a": 0.5, "b": 0.1, "c": 0.2}, arrows))
    assert cells[..., 1] / cells[..., 0] == pytest.approx(np.array([[1, 3], [0.5, 1.5]]) / 4)


RATES = {"a": 0.5, "b": 0.5}
PAIR = Dataset.from_codes(np.eye(2, dtype=int), ["a", "b"])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: logistic_network(RATES, [Arrow("a", "b", 2), Arrow("b", "a", 2)]), "loop"),
        (lambda: logistic_network(RATES, [Arrow("a", "a", 2)]), "loop: a → a"),
        (lambda: logistic_network(RATES, [Arrow("a", "b", 2)] * 2), "same parent twice"),
        (lambda: logistic_network(RATES, [Arrow("a", "z", 2)]), "'z', which is no variable"),
        (lambda: logistic_network(RATES, [Arrow("a", "b", 1)]), "no effect"),
        (lambda: logistic_network({"a": float("nan")}, []), "base rate"),
        (lambda: BayesNet(binary_variables("a"), ((),), (np.array([[0.5, 0.6]]),)), "add up"),
        (lambda: load_network("asia").sample(0), "number of rows"),
        (lambda: load_network("pigs").sample(10_000_000), "number of rows"),
        (lambda: load_network("asia").sample(5, -1), "seed"),
        (lambda: load_network("atlantis"), "one of wellbeing"),
        (lambda: random_network(40, 99, max_parents=39), "fewer parents"),
        (lambda: fit_tables(Graph(("a", "b"), ~np.eye(2, dtype=bool)), PAIR), "needs a DAG"),
        (lambda: add_noise(PAIR, 0.9), "misrecorded"),
        (lambda: IsingModel(("a", "b"), np.triu(np.ones((2, 2)), 1), np.zeros(2)), "symmetric"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
