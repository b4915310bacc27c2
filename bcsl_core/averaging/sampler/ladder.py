"""One chain: a ladder of replicas at falling inverse temperatures, and what it records."""

import time
from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.averaging.result import NO_PARENT
from bcsl_core.averaging.sampler.block_moves import (
    Blocks,
    BlockScratch,
    block_moves,
    new_block_scratch,
)
from bcsl_core.averaging.sampler.dag import Dag, Scratch, list_members, new_dag, new_scratch
from bcsl_core.averaging.sampler.edge_moves import edge_moves
from bcsl_core.averaging.sampler.exchange import exchange
from bcsl_core.averaging.sampler.model import Model, ScoreCache, family_gains
from bcsl_core.jit import inlined, kernel
from bcsl_core.progress import Progress
from bcsl_core.stats.counting import Work, new_work

_CHUNK_SECONDS = 0.05


class Target(NamedTuple):
    """What all chains share."""

    model: Model
    cache: ScoreCache


class Chain(NamedTuple):
    replicas: Dag  # one for each rung, the coldest first
    stream: int


class Moves(NamedTuple):
    """In a sweep each hot replica has `turns` turns, and then neighbouring replicas trade.

    The coldest, whose DAGs are the result, has as many turns as all the others together.
    """

    turns: int
    mix: Ints  # edge moves of each kind in a turn
    partners: Ints  # (variables, TICKETS) int16
    blocks: Blocks | None = None


class Schedule(NamedTuple):
    moves: Moves
    betas: Floats  # (stages, rungs): the sweeps are shared equally among the stages
    sweeps: int
    points: int = 0  # evenly spaced snapshots, at most one a sweep
    all_rungs: bool = False  # whether snapshots show more than the coldest replica


class Record(NamedTuple):
    arcs: Ints  # (variables, variables) the sweeps after which the coldest replica had each arc
    trades: Ints  # (rungs - 1, 2) offered and made
    parents: Ints  # (points, rungs shown, variables, slots) int16, padded with NO_PARENT
    scores: Floats  # (points, rungs shown, variables)


def scored_replicas(model: Model, arcs: Bools) -> Dag:
    """A ladder from a stack of matrices of arrows."""
    replicas, variables = new_dag(arcs), arcs.shape[-1]
    scratch, work, no_gains = new_scratch(variables, 0), new_work(model.table), np.empty(0)
    for replica in zip(*replicas, strict=True):
        for child in range(variables):
            family_gains(model, Dag(*replica), child, scratch, work, no_gains)
    return replicas


def advance(
    target: Target, task: tuple[Chain, Schedule], progress: Progress
) -> tuple[Chain, Record]:
    """Carry out a schedule on a copy of the chain."""
    model, (chain, schedule) = target.model, task
    rungs, variables = chain.replicas.sizes.shape
    replicas = chain.replicas.picked(np.arange(rungs))
    shown = (schedule.points, rungs if schedule.all_rungs else 1, variables)
    record = Record(
        np.zeros((variables, variables), dtype=np.int32),
        np.zeros((rungs - 1, 2), dtype=np.int64),
        np.full((*shown, model.slots), NO_PARENT, dtype=np.int16),
        np.zeros(shown),
    )
    scratch, work = new_scratch(variables, chain.stream), new_work(model.table)
    turns, mix, partners, blocks = schedule.moves
    own = new_block_scratch(len(blocks.sizes) if blocks else 0)
    moves = (partners, mix, blocks, turns, schedule.betas, schedule.sweeps)

    # The clock only decides where the kernel pauses for Cancel, which changes no result.
    done, total, chunk = 0, schedule.sweeps * sweep_turns(rungs, turns), 2
    while done < total:
        began, stop = time.perf_counter(), min(done + chunk, total)
        _take_turns(
            model, target.cache.buckets, *moves, done, stop, replicas, record, scratch, own, work
        )
        progress.check()
        pace = _CHUNK_SECONDS / max(time.perf_counter() - began, 1e-6)
        done, chunk = stop, int(chunk * min(pace, 8)) + 1
    return Chain(replicas, int(scratch.stream[0])), record


@inlined
def sweep_turns(rungs: int, turns: int) -> int:
    return max(2 * (rungs - 1), 1) * turns


@kernel
def _replica(ladder: Dag, rung: int) -> Dag:
    parents, children, sizes, keys, scores = ladder
    return Dag(parents[rung], children[rung], sizes[rung], keys[rung], scores[rung])


@inlined
def _observe(ladder: Dag, record: Record, sweep: int, sweeps: int, parents: Ints) -> None:
    points, shown, variables = record.scores.shape
    point = sweep * points // sweeps
    due = (sweep + 1) * points // sweeps > point
    for rung in range(shown if due else 1):
        for child in range(variables):
            for slot in range(list_members(ladder.parents[rung], child, parents)):
                record.arcs[parents[slot], child] += rung == 0
                if due:
                    record.parents[point, rung, child, slot] = parents[slot]
            if due:
                record.scores[point, rung, child] = ladder.scores[rung, child]


@kernel
def _take_turns(
    model: Model,
    cache: Ints,
    partners: Ints,
    mix: Ints,
    blocks: Blocks | None,
    turns: int,
    betas: Floats,
    sweeps: int,
    start: int,
    stop: int,
    ladder: Dag,
    record: Record,
    scratch: Scratch,
    own: BlockScratch,
    work: Work,
) -> None:
    """Compiled apart for no blocks, so that the refined graph does not wait for those."""
    stages, rungs = betas.shape
    for turn in range(start, stop):
        sweep, within = divmod(turn, sweep_turns(rungs, turns))
        rung = max(rungs - 1 - within // turns, 0)
        stage, dag = sweep * stages // sweeps, _replica(ladder, rung)
        edge_moves(model, cache, partners, mix, betas[stage, rung], dag, scratch, work)
        if blocks is not None:
            block_moves(blocks, model.priors, betas[stage, rung], dag, scratch, own)
        if within + 1 == sweep_turns(rungs, turns):
            for step in range(rungs - 1):
                # Even pairs, then odd ones, swap whole DAGs, which keeps a DAG going one way.
                cold, hot = _replica(ladder, step), _replica(ladder, step + 1)
                gap, whole = betas[stage, step] - betas[stage, step + 1], (step + sweep) % 2 == 0
                exchange(cold, hot, gap, whole, scratch, record.trades[step])
            _observe(ladder, record, sweep, sweeps, scratch.stack)
