"""The learners' own code, run as plain Python with d-separation in place of the G² test."""

import networkx as nx
import numpy as np
import pytest

from bcsl_core.discovery import grow_shrink, hiton, learn, local, mmpc, pc, resampling, separation
from bcsl_core.discovery.settings import LearnSettings
from bcsl_core.graph.equivalence import cpdag
from bcsl_core.graph.knowledge import NO_KNOWLEDGE
from bcsl_core.progress import Progress
from bcsl_core.simulation.random_networks import random_network
from bcsl_core.stats.canonical import canonical_form


@pytest.fixture(params=range(6))
def true_dag(request):
    return random_network(8, 1.0 + 0.2 * request.param, seed=request.param).graph.arcs


@pytest.fixture
def steps_with_oracle(true_dag, monkeypatch):
    graph = nx.from_numpy_array(true_dag, create_using=nx.DiGraph)
    strength = np.random.default_rng(0).uniform(100, 200, true_dag.shape)

    def answer(a, b, *given):
        return (0.0 if nx.is_d_separator(graph, a, b, set(given)) else strength[a, b]), 1

    def test(table, _, work, size, memo=None):
        return answer(*work.variables[:size].tolist())

    def marginal_tests(table, _, work, target, statistics, degrees):
        for other in graph:
            statistics[other], degrees[other] = answer(target, other) if other != target else (0, 0)

    for module, name, replacement in [
        (separation, "screened_g_square", test),
        (separation, "g_square", test),
        (separation, "look_ahead", lambda *_: None),
        (grow_shrink, "g_square", test),
        (local, "marginal_tests", marginal_tests),
        (learn, "hiton_sets", hiton.hiton_sets.py_func),
        (resampling, "hiton_sets", hiton.hiton_sets.py_func),
        (learn, "mmpc_sets", mmpc.mmpc_sets.py_func),
        (pc, "_dependent_sets", pc._dependent_sets.py_func),
        (pc, "_remove_separated", pc._remove_separated.py_func),
        (grow_shrink, "_blankets", grow_shrink._blankets.py_func),
    ]:
        monkeypatch.setattr(module, name, replacement)

    def run(method):
        rows = random_network(8, 0.0).sample(2000, 1)  # only their number and levels matter
        settings = LearnSettings(method, resamples=2, max_conditioning=None)
        constraints = NO_KNOWLEDGE.constraints(rows.names)
        return learn.run_steps(canonical_form(rows).table, constraints, settings, Progress())

    return run


@pytest.mark.parametrize("method", ["and", "bcsl", "mmhc"])
def test_local_learners_find_the_true_skeleton(true_dag, steps_with_oracle, method):
    assert np.array_equal(steps_with_oracle(method).skeleton, true_dag | true_dag.T)


@pytest.mark.parametrize("method", ["pc", "pc-stable", "gsbn"])
def test_test_based_learners_find_the_true_cpdag(true_dag, steps_with_oracle, method):
    assert np.array_equal(steps_with_oracle(method).arcs, cpdag(true_dag))
