"""The refined graph: accuracy on known networks, validity, and its consensus step."""

import numpy as np
import pytest

from bcsl_core.averaging.result import NO_PARENT, DagDraws
from bcsl_core.data.dataset import Dataset
from bcsl_core.discovery.learn import learn
from bcsl_core.discovery.refine_consensus import consensus_dag, mark_shares
from bcsl_core.discovery.settings import LearnSettings
from bcsl_core.graph.equivalence import cpdag
from bcsl_core.graph.knowledge import NO_KNOWLEDGE, Knowledge
from bcsl_core.graph.metrics import accuracy
from bcsl_core.parallel import use_workers
from bcsl_core.progress import Progress
from bcsl_core.simulation.random_networks import random_network
from bcsl_core.simulation.samples import load_network
from tests.support import all_dags, is_acyclic

REFINED = LearnSettings(method="refined")


def test_it_at_least_halves_bcsls_errors_on_alarm():
    network, errors = load_network("alarm"), []
    for seed in range(3):
        result = learn(network.sample(1000, seed), REFINED)
        graphs = result.oriented.graph, result.graph
        errors.append([accuracy(network.graph, graph).shd for graph in graphs])
    published, refined = np.sum(errors, axis=0)
    assert refined <= min(published / 2, 24)


def test_it_finds_a_parent_that_no_pairwise_test_sees():
    rng = np.random.default_rng(1)
    codes = rng.integers(0, 2, (1000, 30))
    codes[:, 0] = rng.random(1000) < 0.3  # so column 1 is associated with 2, but not with 0
    codes[:, 1] = codes[:, 0] ^ codes[:, 2] ^ (rng.random(1000) < 0.1)
    graph = learn(Dataset.from_codes(codes), REFINED).graph
    assert graph.skeleton[:3, :3].any(axis=0).all()


@pytest.mark.parametrize("prevalence", [0.02, 0.05, 0.2, 0.5])
def test_independent_items_get_under_one_edge(prevalence):
    network = random_network(20, 0, prevalence=prevalence)
    edges = [len(learn(network.sample(500, seed), REFINED).graph.edges()) for seed in range(8)]
    assert np.mean(edges) < 1


def test_constant_columns_stay_unjoined():
    codes = np.zeros((20, 3), dtype=int)
    codes[::2, 2] = 1
    result = learn(Dataset.from_codes(codes, levels=[2, 2, 2]), REFINED)
    assert not (result.marks.arrows + result.marks.lines).any()


@pytest.mark.parametrize("seed", range(5))
def test_it_obeys_knowledge_that_contradicts_the_data(seed):
    network = random_network(12, 1.8, (2, 3), seed=seed)
    table, true_arcs = network.sample(400, seed), np.argwhere(network.graph.arcs)
    names = np.array(table.names)
    knowledge = Knowledge(
        forbidden=tuple(map(tuple, names[true_arcs[1:6]].tolist())),
        required=(tuple(names[true_arcs[0, ::-1]].tolist()),),
    )
    constraints, result = knowledge.constraints(table.names), learn(table, REFINED, knowledge)
    dag, marks = result.refined.dag, result.marks
    assert is_acyclic(dag) and (constraints.required <= dag).all()
    np.testing.assert_array_equal(result.graph.arcs, cpdag(dag, constraints))
    assert not (result.graph.arcs + marks.arrows + marks.lines)[~constraints.allowed].any()
    assert (marks.arrows[constraints.required] == 1).all()
    assert (marks.arrows + marks.arrows.T + marks.lines).max() <= 1 + 1e-9


def test_column_order_and_workers_change_nothing():
    table = random_network(40, 1.5, (2, 4), seed=1).sample(300, 1)
    order = np.random.default_rng(1).permutation(40)
    with use_workers(1):
        first = learn(table, REFINED)
    with use_workers(3):
        second = learn(Dataset.from_codes(table.codes[order].T), REFINED)
    np.testing.assert_array_equal(second.graph.arcs, first.graph.arcs[np.ix_(order, order)])
    np.testing.assert_array_equal(second.marks.arrows, first.marks.arrows[np.ix_(order, order)])


@pytest.mark.parametrize("knowledge", [NO_KNOWLEDGE, Knowledge(tiers=(("a", "b"), ("c",)))])
def test_the_consensus_is_close_to_the_best_of_all_cpdags(knowledge):
    constraints, rng = knowledge.constraints("abcd"), np.random.default_rng(1)
    dags = np.array([dag for dag in all_dags(4) if (dag <= constraints.allowed).all()])
    classes = np.array([cpdag(dag, constraints) for dag in dags])

    def expected_errors(arcs, drawn):
        differs = arcs != classes[drawn]
        return (differs | differs.swapaxes(1, 2)).sum() / 2 / len(drawn)

    excess = []
    for _ in range(20):  # unrelated DAGs, whose commonest marks seldom make a CPDAG
        drawn = rng.choice(rng.choice(len(dags), 3), 15)
        parents = np.where(dags[drawn].swapaxes(1, 2), np.arange(4), NO_PARENT)
        draws = DagDraws.from_parents(parents, np.zeros(15))
        shares = mark_shares(draws, constraints, Progress())
        dag = consensus_dag(draws, *shares, constraints, Progress())
        assert is_acyclic(dag) and (dag <= constraints.allowed).all()
        sure = (dags[drawn] | dags[drawn].swapaxes(1, 2)).mean(axis=0) >= 0.75
        best = min(expected_errors(arcs, drawn) for arcs in classes if (arcs | arcs.T)[sure].all())
        excess.append(expected_errors(cpdag(dag, constraints), drawn) - best)
    assert np.mean(excess) < 0.1


def test_the_consensus_keeps_an_edge_that_every_draw_has():
    constraints, rng = NO_KNOWLEDGE.constraints("abcdef"), np.random.default_rng(2)
    for _ in range(40):  # one skeleton, directed at random, so that no mark is sure
        skeleton = np.triu(rng.random((6, 6)) < 0.5, 1)
        places = np.array([rng.permutation(6) for _ in range(4)]).repeat(3, axis=0)
        dags = (skeleton | skeleton.T) & (places[:, :, None] < places[:, None, :])
        parents = np.where(dags.swapaxes(1, 2), np.arange(6), NO_PARENT)
        draws = DagDraws.from_parents(parents, np.zeros(len(dags)))
        shares = mark_shares(draws, constraints, Progress())
        dag = consensus_dag(draws, *shares, constraints, Progress())
        np.testing.assert_array_equal(dag | dag.T, skeleton | skeleton.T)
