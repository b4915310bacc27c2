"""How far independent chains agree, and the verdict in plain words."""

from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Floats, Ints

SLACK = 2.5  # converged chains also have standard errors below the tolerance divided by this


class _Seen(NamedTuple):
    """The pairs that any chain has joined. On a wide table they are few among all."""

    variables: int
    first: Ints
    second: Ints
    forward: Ints  # (chains, pairs)
    backward: Ints

    @classmethod
    def of(cls, arcs: Ints) -> "_Seen":
        variables, ever = arcs.shape[1], arcs.any(axis=0)
        first, second = np.divmod(np.flatnonzero(np.triu(ever | ever.T)), variables)
        return cls(variables, first, second, arcs[:, first, second], arcs[:, second, first])

    def matrix(self, values: Floats) -> Floats:
        matrix = np.zeros((self.variables, self.variables))
        matrix[self.first, self.second] = matrix[self.second, self.first] = values
        return matrix


class Tally(NamedTuple):
    """Arc counts after burn-in, with enough about each batch of sweeps to estimate their error."""

    arcs: Ints  # (chains, variables, variables)
    squares: Floats  # over all chains' batches, a pair's count squared over the batch's length
    lengths: Ints  # (batches,) in sweeps

    @classmethod
    def empty(cls, chains: int, variables: int) -> "Tally":
        pairs = (variables, variables)
        return cls(np.zeros((chains, *pairs), np.int64), np.zeros(pairs), np.zeros(0, np.int64))

    @property
    def sweeps(self) -> int:
        """Of one chain."""
        return int(self.lengths.sum())

    def with_batch(self, arcs: Ints, sweeps: int) -> "Tally":
        seen = _Seen.of(arcs)
        joined = (seen.forward + seen.backward).astype(float)
        squares = self.squares + seen.matrix((joined**2).sum(axis=0) / sweeps)
        return Tally(self.arcs + arcs, squares, np.append(self.lengths, sweeps))

    def edges(self) -> Floats:
        return self.arcs.mean(axis=0) / self.sweeps

    def presence(self) -> Floats:
        edges = self.edges()
        return edges + edges.T

    def presence_gap(self) -> float:
        seen = _Seen.of(self.arcs)
        return float(np.ptp(seen.forward + seen.backward, axis=0).max(initial=0) / self.sweeps)

    def gaps(self) -> Floats:
        """For each pair, the widest disagreement on its presence or on either of its arrows."""
        seen = _Seen.of(self.arcs)
        return seen.matrix(self._gaps(seen))

    def errors(self) -> Floats:
        """Standard errors of presence: the larger of what the chains and their batches suggest.

        A few chains can agree by luck, and batches of a stuck chain agree with each other.
        """
        seen = _Seen.of(self.arcs)
        return seen.matrix(self._errors(seen))

    def shortfall(self, tolerance: float) -> float:
        """At most 1 once the chains have converged. It falls as the square root of the work."""
        seen = _Seen.of(self.arcs)
        return float(
            np.maximum(self._gaps(seen), SLACK * self._errors(seen)).max(initial=0) / tolerance
        )

    def _gaps(self, seen: _Seen) -> Floats:
        counts = np.array([seen.forward, seen.backward, seen.forward + seen.backward])
        return np.ptp(counts, axis=1).max(axis=0) / self.sweeps

    def _errors(self, seen: _Seen) -> Floats:
        chains, presence = len(self.arcs), (seen.forward + seen.backward) / self.sweeps
        between_chains = presence.var(axis=0, ddof=1) / chains
        squares = self.squares[seen.first, seen.second]
        spread = squares / (chains * self.sweeps) - presence.mean(axis=0) ** 2
        return np.sqrt(np.maximum(between_chains, spread / (chains * len(self.lengths) - 1)))


def verdict(tally: Tally, tolerance: float) -> str:
    runs, gaps = f"{len(tally.arcs)} independent runs", tally.gaps()
    if tally.shortfall(tolerance) <= 1:
        return f"The sampler has converged: {runs} agree on every edge to within {gaps.max():.3f}."
    pairs = int((gaps > tolerance).sum()) // 2
    presence_gap = tally.presence_gap()
    finding = (
        f"{runs} differ by more than {tolerance:g} on {pairs:,} pair{'s' * (pairs != 1)}, by up to "
        f"{gaps.max():.2f}. On whether a pair is joined at all, they differ by up to "
        f"{presence_gap:.2f}"
        if pairs
        else f"{runs} agree so far, but are too short to rule out luck"
    )
    return f"The sampler has not converged: {finding}. Continue it before relying on the result."
