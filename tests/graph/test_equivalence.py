from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from bcsl_core.graph.equivalence import cpdag, dag_extension, is_dag, reversible
from bcsl_core.graph.knowledge import Constraints
from tests.support import all_dags, is_acyclic


def pattern(dag):
    """Skeleton and unshielded colliders, which identify an equivalence class."""
    skeleton = dag | dag.T
    colliders = {
        (a, b, child)
        for child in range(len(dag))
        for a, b in combinations(np.flatnonzero(dag[:, child]).tolist(), 2)
        if not skeleton[a, b]
    }
    return skeleton.tobytes(), frozenset(colliders)


@pytest.fixture(scope="module")
def classes():
    grouped = defaultdict(list)
    for dag in all_dags(5):
        grouped[pattern(dag)].append(dag)
    assert len(grouped) == 8782
    return list(grouped.values())


def test_cpdag_is_the_union_of_its_equivalence_class(classes):
    for members in classes:
        union = np.any(members, axis=0)
        assert all(np.array_equal(cpdag(dag), union) for dag in members)


def test_an_extension_lies_in_the_class(classes):
    for members in classes[::7]:
        dag = dag_extension(cpdag(members[0]))
        assert any(np.array_equal(dag, member) for member in members)


def test_cpdag_under_knowledge_is_the_union_of_the_members_that_obey_it(classes):
    rng = np.random.default_rng(0)
    for members in (members for members in classes if len(members) > 4):
        for _ in range(3):
            dag = members[rng.integers(len(members))]
            allowed = dag | (rng.random((5, 5)) < 0.75)
            obeying = [member for member in members if not (member & ~allowed).any()]
            completed = cpdag(dag, Constraints(allowed, np.zeros_like(dag)))
            assert np.array_equal(completed, np.any(obeying, axis=0))


def test_a_graph_with_no_extension_gets_a_dag_on_its_skeleton():
    ring = np.roll(np.eye(4, dtype=bool), 1, axis=0)
    dag = dag_extension(ring | ring.T)
    assert is_acyclic(dag)
    assert np.array_equal(dag | dag.T, ring | ring.T)


def test_is_dag_agrees_with_networkx():
    graphs = np.random.default_rng(0).random((200, 6, 6)) < 0.15
    verdicts = [is_dag(arcs) for arcs in graphs]
    assert verdicts == [is_acyclic(arcs) for arcs in graphs]
    assert verdicts == [reversible(*map(np.copy, np.nonzero(a)), 6) is not None for a in graphs]
    assert 0 < sum(verdicts) < len(graphs)
