"""Independent chains that advance together, in parallel."""

from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Bools, Floats
from bcsl_core.averaging.sampler.dag import arcs_of
from bcsl_core.averaging.sampler.edge_moves import REROOT
from bcsl_core.averaging.sampler.ladder import (
    Chain,
    Moves,
    Record,
    Schedule,
    Target,
    advance,
    scored_replicas,
    sweep_turns,
)
from bcsl_core.averaging.sampler.tuning import tickets
from bcsl_core.parallel import parallel_map, spawn_seeds
from bcsl_core.progress import Progress

EDGE_MIX = np.array([0.1, 1.75, 0.5, 0.6, 4.0])  # a sweep's edge moves of each kind, per variable
# Most of the last kind are never tried, as few variables can start a walk.
VARIABLES_PER_TURN = 32
HOT_ROWS = 400  # the hottest replica weighs the table as if it had this many rows
HOTTEST = 0.3


class Ensemble(NamedTuple):
    """Independent chains with a common ladder and moves."""

    chains: tuple[Chain, ...]
    betas: Floats
    moves: Moves
    steps: int = 0  # the moves tried so far

    @property
    def sweep_steps(self) -> int:
        """The moves that all chains try in one sweep, not counting walks."""
        blocks = self.moves.blocks.rates.sum() if self.moves.blocks else 0
        turns = len(self.chains) * sweep_turns(len(self.betas), self.moves.turns)
        return int(turns * (self.moves.mix[:REROOT].sum() + blocks))

    def run(
        self,
        target: Target,
        sweeps: int,
        progress: Progress,
        points: int = 0,
        all_rungs: bool = False,
        cool_from: float | None = None,
    ) -> tuple["Ensemble", tuple[Record, ...]]:
        """Advance every chain. With `cool_from`, each rung cools from there to its own beta."""
        stages = self.betas[None]
        if cool_from is not None:
            stages = np.ascontiguousarray(np.geomspace(cool_from, self.betas, sweeps))
        schedule = Schedule(self.moves, stages, sweeps, min(points, sweeps), all_rungs)
        tasks = [(chain, schedule) for chain in self.chains]
        chains, records = zip(*parallel_map(advance, target, tasks, progress.silent()), strict=True)
        return self._replace(chains=chains, steps=self.steps + sweeps * self.sweep_steps), records

    def coldest_dags(self) -> Bools:
        return arcs_of(np.stack([chain.replicas.children[0] for chain in self.chains]))

    def among(self, weights: Floats) -> "Ensemble":
        """Propose the pairs of each variable in proportion to its row of weights."""
        return self._replace(moves=self.moves._replace(partners=tickets(weights)))

    def with_betas(self, betas: Floats) -> "Ensemble":
        """Each new rung takes over the replica that was nearest to it."""
        nearest = np.abs(betas[:, None] - self.betas).argmin(axis=1)
        chains = tuple(Chain(replicas.picked(nearest), stream) for replicas, stream in self.chains)
        return self._replace(chains=chains, betas=betas)


def hottest_beta(rows: int) -> float:
    return min(HOTTEST, HOT_ROWS / max(rows, 1))


def new_ensemble(target: Target, start: Bools, chains: int, seed: int) -> Ensemble:
    """Untempered chains at one DAG, with edge moves only and no preference among pairs."""
    replicas = scored_replicas(target.model, start[None])
    turns = -(-len(start) // VARIABLES_PER_TURN)
    mix = np.ceil(EDGE_MIX * len(start) / turns).astype(np.int64)
    moves = Moves(turns, mix, tickets(np.ones(start.shape)))
    streams = spawn_seeds(seed, chains)
    return Ensemble(tuple(Chain(replicas, stream) for stream in streams), np.ones(1), moves)
