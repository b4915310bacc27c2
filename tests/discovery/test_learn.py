import math
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from bcsl_core.data.dataset import Dataset
from bcsl_core.discovery.hill_climbing import climb
from bcsl_core.discovery.learn import learn
from bcsl_core.discovery.settings import METHODS, LearnSettings, StabilitySettings
from bcsl_core.discovery.stability import edge_stability
from bcsl_core.errors import Cancelled, InputError
from bcsl_core.graph.equivalence import cpdag
from bcsl_core.graph.graph import Graph
from bcsl_core.graph.knowledge import NO_KNOWLEDGE, Knowledge
from bcsl_core.parallel import use_workers
from bcsl_core.progress import Progress
from bcsl_core.simulation.random_networks import random_network
from bcsl_core.simulation.samples import load_network
from bcsl_core.stats.canonical import canonical_form
from bcsl_core.stats.scores import bdeu
from tests.support import coded_table, is_acyclic, network_score


@pytest.fixture(scope="module")
def alarm():
    return load_network("alarm").sample(600, 1)


def test_total_errors_on_the_papers_tables(shared):
    total = 0
    for path in shared.glob("data/paper/*_*.csv"):
        dataset = coded_table(path)
        arcs = pd.read_csv(path.with_name(f"{path.stem.split('_')[0]}.truth.csv")).to_numpy()
        truth = Graph.from_arcs(dataset.names, arcs)
        for seed in (1, 2, 3):
            total += learn(dataset, LearnSettings("bcsl", seed=seed)).accuracy(truth).shd / 3
    assert 0 < total <= 820


@pytest.mark.parametrize("method", METHODS)
def test_a_large_sample_gives_the_true_skeleton_nearly(method):
    network = random_network(12, 1.0, seed=4)
    found = learn(network.sample(20_000, 1), LearnSettings(method)).accuracy(network.graph)
    assert found.skeleton.f1 > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_the_graph_ignores_column_order_level_names_and_workers(alarm, method):
    rng = np.random.default_rng(0)
    order, levels = rng.permutation(37), alarm.level_counts
    rows = np.column_stack([rng.permutation(levels[v])[alarm.codes[v]] for v in order])
    with use_workers(1):
        one = learn(alarm, LearnSettings(method))
    with use_workers(3):
        other = learn(Dataset.from_codes(rows, levels=levels[order]), LearnSettings(method))
    assert np.array_equal(one.graph.arcs[np.ix_(order, order)], other.graph.arcs)


def test_another_process_gives_the_same_graph(alarm):
    program = (
        "from bcsl_core.discovery.learn import learn;"
        "from bcsl_core.simulation.samples import load_network;"
        "print(learn(load_network('alarm').sample(600, 1)).graph.edges())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, env=environment)
    assert printed.strip() == str(learn(alarm).graph.edges())


def test_the_vote_lies_between_the_and_and_or_rules(alarm):
    both, voted, either = (learn(alarm, LearnSettings(m)).skeleton for m in ("and", "bcsl", "or"))
    assert (both <= voted).all() and (voted <= either).all()
    assert both.sum() < voted.sum() < either.sum()


@pytest.mark.parametrize("seed", range(4))
def test_no_single_move_improves_the_climbed_graph(seed):
    dataset = random_network(7, 1.5, (2, 3), seed=seed).sample(400, seed)
    table = canonical_form(dataset).table
    skeleton = np.triu(np.random.default_rng(seed).random((7, 7)) < 0.7, 1)
    skeleton |= skeleton.T
    dag = climb(
        table, skeleton, NO_KNOWLEDGE.constraints(dataset.names), LearnSettings(), Progress()
    )

    def value(arcs):
        return network_score(table, bdeu(table, 10), arcs) - arcs.sum() * math.log(11)

    assert dag.any() and is_acyclic(dag) and not (dag & ~skeleton).any()
    for a, b in np.argwhere(skeleton):
        moved = dag.copy()
        moved[a, b], moved[b, a] = not dag[a, b], False
        assert not is_acyclic(moved) or value(moved) <= value(dag) + 1e-6


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(4))
def test_knowledge_is_never_violated(method, seed):
    dataset = random_network(10, 1.6, seed=seed).sample(1500, seed)
    names = np.random.default_rng(seed).permutation(dataset.names).tolist()
    knowledge = Knowledge(
        tiers=(tuple(names[:3]), tuple(names[3:7])),
        forbidden=(*((names[k], names[9]) for k in range(6)), (names[9], names[0])),
        required=((names[0], names[4]), (names[8], names[7])),
    )
    result = learn(dataset, LearnSettings(method), knowledge)
    allowed, required = knowledge.constraints(dataset.names)
    for arcs in (result.graph.arcs, result.structure.dag):
        assert not (arcs & ~allowed).any() and arcs[required].all()
    assert is_acyclic(result.structure.dag) and result.imposed()[required].all()


@pytest.mark.parametrize("method", ["refined", "bcsl", "mmhc"])
def test_score_based_methods_return_a_valid_cpdag(alarm, method):
    structure = learn(alarm, LearnSettings(method)).structure
    assert is_acyclic(structure.dag)
    assert np.array_equal(cpdag(structure.dag), structure.graph.arcs)


def test_noise_gives_an_empty_graph_and_says_so():
    result = learn(Dataset.from_codes(np.array(list(np.ndindex(2, 2, 2)) * 50)))
    assert result.edge_table().empty and result.asymmetric_table().empty
    assert "valid result" in result.warnings[0]


def test_resamples_that_lose_a_rare_level_are_counted(alarm):
    rows = np.column_stack([alarm.codes.T, np.arange(600) == 0])
    votes = learn(Dataset.from_codes(rows), LearnSettings("bcsl", resamples=100)).votes
    assert 25 <= votes.resamples_lacking_levels < 100


@pytest.mark.parametrize("method", METHODS)
def test_cancel_stops_the_learner(alarm, method):
    with pytest.raises(Cancelled):
        learn(alarm, LearnSettings(method), progress=Progress(lambda p: p.done and p.cancel()))


@pytest.mark.parametrize(
    "change",
    [{"alpha": 0}, {"alpha": math.nan}, {"method": "x"}, {"seed": -1}, {"resamples": 15.0}],
)
def test_bad_settings_are_refused(change):
    with pytest.raises(InputError):
        LearnSettings(**change)


def test_stability_tells_true_edges_from_absent_ones():
    network = random_network(8, 1.0, seed=4)
    result = edge_stability(network.sample(5000, 1), StabilitySettings(LearnSettings("bcsl"), 40))
    true = network.graph.skeleton
    assert result.strength[true].mean() > 0.9 > 0.15 > result.strength[~true].mean()
    assert (result.direction + result.direction.T)[result.strength > 0] == pytest.approx(1)
    assert np.array_equal(result.graph().skeleton, result.strength >= 0.85)
    assert len(result.table()) == np.count_nonzero(result.strength) / 2


def test_stability_finished_early_equals_a_shorter_run(alarm):
    progress = Progress(lambda p: p.done >= 5 and p.finish_early())
    early = edge_stability(alarm, StabilitySettings(LearnSettings("and"), 200), progress=progress)
    assert 5 <= early.resamples < 200
    with use_workers(1):
        short = edge_stability(alarm, StabilitySettings(LearnSettings("and"), early.resamples))
    assert np.array_equal(early.half_votes, short.half_votes)


def test_the_estimated_threshold_minimises_the_l1_distance(alarm):
    result = edge_stability(alarm, StabilitySettings(LearnSettings("and"), 31))
    strengths = result.strength[np.triu_indices(37, 1)]
    cdf = (strengths <= np.linspace(0, 1, 2001)[:, None]).mean(axis=1)
    absent = min(np.unique(cdf), key=lambda mass: np.abs(cdf - mass).sum())
    assert len(result.graph(None).edges()) == round((1 - absent) * len(strengths))
