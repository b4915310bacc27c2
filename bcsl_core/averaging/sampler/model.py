"""The distribution over DAGs that a chain samples, and the cache of family scores behind it.

At inverse temperature beta, a DAG's log weight is the sum over its families of
beta × the score + the log prior.
"""

from typing import Any, NamedTuple

import numpy as np

from bcsl_core.arrays import Floats, Ints
from bcsl_core.averaging.sampler.dag import (
    Dag,
    Scratch,
    has,
    list_members,
    pack,
    parent_key,
)
from bcsl_core.graph.knowledge import Constraints
from bcsl_core.jit import inlined, kernel
from bcsl_core.stats.bits import BLOCK_WORDS
from bcsl_core.stats.counting import Work
from bcsl_core.stats.scores import Score, family_score
from bcsl_core.stats.table import Table, aligned_bits

_MOST_BUCKETS = 2**21  # 128 MB, for 8 million families


class Model(NamedTuple):
    table: Table
    score: Score
    priors: Floats  # (variables + 2,) the log prior of a family by its number of parents
    edge_bonus: float  # the part of the prior that is counted in the score, and so is tempered
    free: Ints  # (variables, words): the parents that each child may gain or lose

    @property
    def slots(self) -> int:
        """Room for the parents of any family."""
        return max(int(np.isfinite(self.priors).sum()) - 1, 1)


def new_model(table: Table, score: Score, priors: Floats, constraints: Constraints) -> Model:
    """No family may have more parents than `priors` has entries for."""
    padded = np.full(len(table.levels) + 2, -np.inf)
    padded[: len(priors)] = priors[: len(padded)]
    # Hot replicas see a sparse prior whatever the true one. Large families are slow to score.
    bonus = max(float(padded[1] - padded[0]) + np.log(len(table.levels)), 0.0)
    padded -= bonus * np.arange(len(padded))
    free = constraints.allowed & ~constraints.required
    return Model(table, score, padded, bonus, pack(free.T))


class ScoreCache:
    """The latest scores, four to a cache line, shared by all threads without a lock.

    An entry is (key XOR score, score), so one that is half written matches no key. A miss only
    costs time, and the cache travels empty to another process.
    """

    def __init__(self, families: int) -> None:
        buckets = min(1 << (families // 4).bit_length(), _MOST_BUCKETS)
        self.buckets = aligned_bits(buckets, BLOCK_WORDS)
        self.buckets.fill(0)
        self._families = families

    def __reduce__(self) -> tuple[Any, ...]:
        return ScoreCache, (self._families,)


@inlined
def _tempered_part(model: Model, child: int, parents: Ints, size: int, work: Work) -> float:
    score = family_score(model.table, model.score, child, parents, size, work)
    return score + model.edge_bonus * size


@inlined
def recall(cache: Ints, key: np.uint64) -> float:
    """The score stored under the key, or NaN."""
    bucket = key & np.uint64(len(cache) - 1)
    for way in range(0, BLOCK_WORDS, 2):
        value = cache[bucket, way + 1]
        if cache[bucket, way] ^ value == key:
            return np.uint64(value).view(np.float64)
    return np.nan


@inlined
def current_score(
    model: Model, cache: Ints, dag: Dag, child: int, scratch: Scratch, work: Work
) -> float:
    """The score of a child under the parents that it has now."""
    key = dag.keys[child]
    score = recall(cache, key)
    if np.isnan(score):
        size = list_members(dag.parents, child, scratch.stack)
        score = _tempered_part(model, child, scratch.stack, size, work)
        bucket, value = key & np.uint64(len(cache) - 1), np.float64(score).view(np.uint64)
        for word in range(BLOCK_WORDS - 1, 1, -1):
            cache[bucket, word] = cache[bucket, word - 2]
        cache[bucket, 0], cache[bucket, 1] = key ^ value, value
    return score


@kernel
def family_gains(
    model: Model, dag: Dag, child: int, scratch: Scratch, work: Work, gains: Floats
) -> None:
    """Set the child's size, key and score, and `gains[v]` to what v would add as one more parent.

    An entry is left as it was where v cannot be added. `gains` may be empty.
    """
    parents, size = scratch.stack, list_members(dag.parents, child, scratch.stack)
    dag.sizes[child], dag.keys[child] = size, parent_key(-2 - child)
    for place in range(size):
        dag.keys[child] ^= parent_key(parents[place])
    for other in range(-1, len(gains)):
        if other < 0 or (has(model.free, child, other) and not has(dag.parents, child, other)):
            parents[size] = other
            score = _tempered_part(model, child, parents, size + (other >= 0), work)
            if other < 0:
                dag.scores[child] = score
            else:
                gains[other] = score - dag.scores[child]
