"""Each kind of move, on its own, leaves the distribution over DAGs as it should be."""

import itertools
import pickle
from functools import cache

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import chisquare

from bcsl_core.averaging.result import NO_PARENT
from bcsl_core.averaging.sampler.block_moves import MOST_MEMBERS, Blocks
from bcsl_core.averaging.sampler.dag import arcs_of
from bcsl_core.averaging.sampler.edge_moves import KINDS, REROOT
from bcsl_core.averaging.sampler.ensemble import new_ensemble
from bcsl_core.averaging.sampler.ladder import (
    Chain,
    Moves,
    Schedule,
    Target,
    advance,
    scored_replicas,
)
from bcsl_core.averaging.sampler.model import ScoreCache, new_model
from bcsl_core.averaging.sampler.tuning import tickets
from bcsl_core.data.dataset import Dataset
from bcsl_core.graph.knowledge import NO_KNOWLEDGE, Knowledge
from bcsl_core.parallel import spawn_seeds
from bcsl_core.progress import Progress
from bcsl_core.simulation.random_networks import random_network
from bcsl_core.stats.canonical import canonical_form
from bcsl_core.stats.counting import new_work
from bcsl_core.stats.scores import k2
from tests.support import all_dags, is_acyclic, network_score, score_family

SIZE = 4
DAGS = np.array(list(all_dags(SIZE)))
PLACES = {dag.tobytes(): place for place, dag in enumerate(DAGS)}
KNOWN = Knowledge(forbidden=(("a", "c"), ("d", "b")), required=(("a", "b"),))
BETAS = np.array([1.0, 0.3])
STARTS = 2500


def small_table(rows):
    return canonical_form(random_network(SIZE, 1.2, (2, 3), seed=3).sample(rows, 1)).table


@cache
def problem(has_data, knowledge):
    """A target, and the probability of every DAG at each beta."""
    table, constraints = small_table(25), knowledge.constraints("abcd")
    if not has_data:  # a variable with one level tells nothing
        table = canonical_form(Dataset.from_codes(np.zeros((1, SIZE), dtype=int))).table
    limit, edge_prior = (2, -0.4) if has_data else (3, 0.0)
    model = new_model(table, k2(table), edge_prior * np.arange(limit + 1), constraints)
    legal = (constraints.allowed >= DAGS) & (constraints.required <= DAGS)
    legal = legal.all(axis=(1, 2)) & (DAGS.sum(axis=1).max(axis=1) <= limit)
    edges = DAGS.sum(axis=(1, 2))
    scores = np.array([network_score(table, model.score, dag) for dag in DAGS])
    assert has_data or not scores.any()
    cold = scores + edge_prior * edges
    weights = [beta * cold - (1 - beta) * np.log(SIZE) * edges for beta in BETAS]
    return Target(model, ScoreCache(16)), softmax(np.where(legal, weights, -np.inf), axis=1)


def some_blocks(model, size, knowledge):
    """Lists that leave out one legal set in five."""
    allowed, required = knowledge.constraints("abcd")
    sets = [
        (child, parents)
        for child in range(SIZE)
        for count in range(model.slots + 1)
        for parents in itertools.combinations(np.flatnonzero(allowed[:, child]), count)
        if set(np.flatnonzero(required[:, child])) <= set(parents)
    ]
    del sets[2::5]
    table, work = model.table, new_work(model.table)
    sizes = np.array([len(parents) for _, parents in sets])
    scores = [score_family(table, model.score, c, np.array(p, dtype=int), work) for c, p in sets]
    return Blocks(
        2.0 * (np.arange(MOST_MEMBERS + 1) == size),
        tickets(np.arange(SIZE**2).reshape(SIZE, SIZE)),
        np.searchsorted([child for child, _ in sets], np.arange(SIZE + 1)),
        np.array([(*p, SIZE, SIZE, SIZE)[:3] for _, p in sets], dtype=np.uint16),
        sizes,
        scores + model.edge_bonus * sizes,
    )


@pytest.mark.parametrize(("has_data", "knowledge"), [(False, NO_KNOWLEDGE), (True, KNOWN)])
@pytest.mark.parametrize(
    ("kind", "block", "rungs"),
    [
        *((kind, 0, 1) for kind in range(KINDS)),
        *((None, block, 1) for block in (2, 3, 4)),
        (None, 0, 2),
    ],
)
def test_a_move_keeps_the_distribution(kind, block, rungs, has_data, knowledge):
    """Start from exact draws, so that a move need not reach every DAG to be tested."""
    target, probabilities = problem(has_data, knowledge)
    rng = np.random.default_rng(1)
    starts = np.array([rng.choice(len(DAGS), STARTS, p=row) for row in probabilities[:rungs]]).T
    scored = scored_replicas(target.model, DAGS)
    lopsided = tickets(np.arange(SIZE**2).reshape(SIZE, SIZE) % 5 + 0.2)
    blocks = some_blocks(target.model, block, knowledge) if block else None
    moves = Moves(1, (40 if kind == REROOT else 6) * (np.arange(KINDS) == kind), lopsided, blocks)
    plan = Schedule(moves, BETAS[None, :rungs], 2)

    ends = np.empty_like(starts)
    for run, seed in enumerate(spawn_seeds(1, STARTS)):
        chain = Chain(scored.picked(starts[run]), seed)
        children = advance(target, (chain, plan), Progress())[0].replicas.children
        ends[run] = [PLACES[dag.tobytes()] for dag in arcs_of(children)]

    assert (ends != starts).mean() > (0.03 if has_data else 0.2)
    for rung in range(rungs):
        assert probabilities[rung, ends[:, rung]].all()
        for groups in (np.arange(len(DAGS)), DAGS.sum(axis=(1, 2)), DAGS[:, :, 2].sum(axis=1)):
            expected = np.bincount(groups, STARTS * probabilities[rung])
            seen = np.bincount(groups[ends[:, rung]], minlength=len(expected))
            pooled = np.where(expected < 3, expected.argmax(), np.arange(len(expected)))
            seen, expected = np.bincount(pooled, seen), np.bincount(pooled, expected)
            assert chisquare(seen[expected > 0], expected[expected > 0]).pvalue > 1e-4


def test_replicas_stay_acyclic_and_rightly_scored_beyond_one_word_of_variables():
    table = canonical_form(random_network(70, 1.5, (2, 3)).sample(200, 1)).table
    constraints = NO_KNOWLEDGE.constraints(range(70))
    model = new_model(table, k2(table), -2.0 * np.arange(4), constraints)
    target = Target(model, ScoreCache(64))  # so small that most entries are pushed out
    ensemble = new_ensemble(target, constraints.required, 1, 1).with_betas(np.array([1, 0.8, 0.6]))
    ensemble, (record,) = ensemble.run(target, 150, Progress(), points=1)

    replicas = ensemble.chains[0].replicas
    dags = arcs_of(replicas.children)
    assert all(is_acyclic(dag) and dag.sum() > 30 for dag in dags)
    assert record.trades[:, 1].all()
    for kept, fresh in zip(replicas, scored_replicas(model, dags), strict=True):
        np.testing.assert_array_equal(kept, fresh)
    for child, parents in enumerate(record.parents[0, 0]):
        assert parents[parents != NO_PARENT].tolist() == np.flatnonzero(dags[0, :, child]).tolist()


def test_the_cache_travels_empty():
    assert len(pickle.dumps(ScoreCache(100_000))) < 200
