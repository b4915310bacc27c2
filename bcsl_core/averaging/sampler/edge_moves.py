"""Metropolis moves that flip a few arcs into at most two variables.

All but REROOT pick their variables without looking at the DAG and undo themselves with the same
probability, so need no Hastings ratio.
"""

import numpy as np

from bcsl_core.arrays import Ints
from bcsl_core.averaging.sampler.dag import (
    NEGLIGIBLE,
    Dag,
    Scratch,
    flip,
    has,
    list_members,
    lowest,
    on_cycle,
    parent_key,
    random_bits,
    uniform,
    widen,
)
from bcsl_core.averaging.sampler.model import Model, current_score, recall
from bcsl_core.jit import inlined
from bcsl_core.stats.counting import Work

ANY_PAIR = 0  # add, delete or reverse an arc between any two variables
# Kind 1 is the same between a variable and one of its partners.
SWAP = 2  # trade one of a variable's neighbours for another
REDEAL = 3  # reverse an arc, and deal the parents of its ends anew between them
REROOT = 4  # reverse a run of covered arcs, which walks through the DAG's equivalence class
KINDS = 5

TICKETS = 128  # each variable's partners, repeated in proportion to their promise
WALK = 32  # the steps of REROOT from one starting variable


@inlined
def _partner(partners: Ints, node: int, bits: int) -> int:
    return widen(partners[np.uint64(node), np.uint64(bits & TICKETS - 1)])


@inlined
def _note(flips: Ints, count: int, parent: int, child: int) -> int:
    flips[count, 0], flips[count, 1] = parent, child
    return count + 1


@inlined
def _propose_swap(dag: Dag, centre: int, old: int, new: int, inward: int, flips: Ints) -> int:
    """The number of flips, which is 0 unless exactly one of `old` and `new` is a neighbour."""
    joined = has(dag.parents, centre, old) | has(dag.children, centre, old)
    if joined == has(dag.parents, centre, new) | has(dag.children, centre, new):
        return 0
    if not joined:
        old, new = new, old
    was_inward = has(dag.parents, centre, old)
    count = _note(flips, 0, old if was_inward else centre, centre if was_inward else old)
    return _note(flips, count, new if inward else centre, centre if inward else new)


@inlined
def _propose_redeal(dag: Dag, a: int, b: int, scratch: Scratch) -> int:
    """Another parent belongs to a, b or both. Half the time it stays, else that changes."""
    if not has(dag.parents, a, b) | has(dag.children, a, b):
        return 0
    flips = scratch.flips
    count = _note(flips, _note(flips, 0, a, b), b, a)
    for word in range(dag.parents.shape[1]):
        bits = dag.parents[a, word] | dag.parents[b, word]
        while bits:
            other = lowest(word, bits)
            bits &= bits - np.uint64(1)
            before = has(dag.parents, a, other) + 2 * has(dag.parents, b, other)
            coins = random_bits(scratch.stream)
            if other != a and other != b and coins & 1:
                changed = before ^ (1 + (before + (coins >> 1 & 1)) % 3)
                if changed & 1:
                    count = _note(flips, count, other, a)
                if changed & 2:
                    count = _note(flips, count, other, b)
    return count


@inlined
def _is_covered(dag: Dag, parent: int, child: int) -> bool:
    """Whether the arc's ends have the same other parents, so turning it changes no collider."""
    others = dag.keys[child] ^ parent_key(-2 - child) ^ parent_key(parent)
    return others == dag.keys[parent] ^ parent_key(-2 - parent)


@inlined
def _propose_step(dag: Dag, walker: int, bits: int, stack: Ints) -> tuple[int, float]:
    """A child of the walker, or -1 if no step can ever succeed, and the step's Hastings ratio."""
    children, can_step = list_members(dag.children, walker, stack), False
    for place in range(children):
        can_step |= _is_covered(dag, walker, stack[place])
    if not can_step:
        return -1, 1.0
    child = stack[(bits & 0xFFFFFF) * children >> 24]
    return child, children / (list_members(dag.children, child, stack) + 1)


@inlined
def edge_moves(
    model: Model,
    cache: Ints,
    partners: Ints,
    mix: Ints,
    beta: float,
    dag: Dag,
    scratch: Scratch,
    work: Work,
) -> None:
    """Try `mix[kind]` moves of each kind."""
    variables, flips = len(dag.sizes), scratch.flips
    for kind in range(KINDS):
        left, walker = mix[kind], -1
        while left > 0:
            left -= 1
            bits = random_bits(scratch.stream)
            a, coin = (bits & 0xFFFFFF) * variables >> 24, bits >> 62
            b, prior = _partner(partners, a, bits >> 24), 0.0
            if kind == SWAP:
                other = _partner(partners, a, bits >> 40)
                count = _propose_swap(dag, a, b, other, coin, flips)
            elif kind == REDEAL:
                count = _propose_redeal(dag, a, b, scratch)
            elif kind == REROOT:
                walker = a = a if walker < 0 or left % WALK == WALK - 1 else walker
                b, ratio = _propose_step(dag, a, bits >> 24, scratch.stack)
                if b < 0:
                    left -= left % WALK
                if b < 0 or not _is_covered(dag, a, b):
                    continue
                count, prior = _note(flips, _note(flips, 0, a, b), b, a), np.log(ratio)
            else:
                if kind == ANY_PAIR:
                    b = (bits >> 24 & 0xFFFFFF) * variables >> 24
                a, b = a + coin * (b - a), b + coin * (a - b)
                count = _note(flips, _note(flips, 0, a, b), b, a) - 1 + has(dag.parents, a, b)
            if count == 0:
                continue

            # Most moves fail on scores that are already known, so the DAG is not touched yet.
            first, second = flips[0, 1], flips[min(count - 1, 1), 1]
            first_key, second_key = dag.keys[first], dag.keys[second]
            first_growth = second_growth = first_gains = second_gains = 0
            legal = True
            for index in range(count):
                parent, child = flips[index, 0], flips[index, 1]
                legal &= has(model.free, child, parent)
                gained = 1 - has(dag.parents, child, parent)
                if child == first:
                    first_key ^= parent_key(parent)
                    first_growth, first_gains = first_growth + 2 * gained - 1, first_gains | gained
                else:
                    second_key ^= parent_key(parent)
                    second_growth += 2 * gained - 1
                    second_gains |= gained
            first_size, second_size = dag.sizes[first], dag.sizes[second]
            prior += model.priors[first_size + first_growth] - model.priors[first_size]
            prior += model.priors[second_size + second_growth] - model.priors[second_size]
            if not legal or prior == -np.inf:
                continue
            change = recall(cache, first_key) - dag.scores[first]
            if second != first:
                change += recall(cache, second_key) - dag.scores[second]
            chance, log_ratio = uniform(scratch.stream), beta * change + prior
            if log_ratio < NEGLIGIBLE or (log_ratio < 0 and chance >= np.exp(log_ratio)):
                continue

            if kind == REROOT:
                first_gains = second_gains = 0  # turning a covered arc makes no cycle
            # A miss in the cache left NaN, which also leads here.
            for attempt in range(2):
                for index in range(count):
                    flip(dag, flips[index, 0], flips[index, 1])
                if attempt or (first_gains and on_cycle(dag, first, scratch)):
                    continue
                if second_gains and on_cycle(dag, second, scratch):
                    continue
                change = first_score = second_score = 0.0
                for side in range(1 + (second != first)):
                    child = second if side else first
                    second_score = current_score(model, cache, dag, child, scratch, work)
                    first_score = first_score if side else second_score
                    change += second_score - dag.scores[child]
                if chance < np.exp(min(beta * change + prior, 0.0)):
                    dag.scores[first], dag.scores[second] = first_score, second_score
                    walker = b
                    break
