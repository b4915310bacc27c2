"""Curve an edge that would pass behind a variable's box, and so would seem to end there."""

from collections.abc import Sequence

import numpy as np

from bcsl_core.arrays import Floats, Ints
from bcsl_core.report.layout import NODE_HEIGHT, node_width

_BENDS = (0.15, -0.15, 0.3, -0.3, 0.45, -0.45)
_ALONG = np.linspace(0.05, 0.95, 30)[:, None]
_MOST_PAIRS = 20_000  # of an edge and a box; a larger graph is read by neighbourhood


def control_points(starts: Floats, ends: Floats, bends: Floats | float) -> Floats:
    """Of each edge's quadratic curve. A bend is vis-network's roundness, clockwise if positive."""
    spans = (ends - starts) @ (1, 1j)
    offsets = spans * (1 + np.abs(bends)) / 2 * np.exp(-0.5j * np.pi * np.asarray(bends))
    return starts + np.stack([offsets.real, offsets.imag], axis=-1)


def curve_points(starts: Floats, controls: Floats, ends: Floats) -> Floats:
    """(edges, points, 2) along each curve."""
    start, control, end = starts[:, None], controls[:, None], ends[:, None]
    return (1 - _ALONG) ** 2 * start + 2 * _ALONG * (1 - _ALONG) * control + _ALONG**2 * end


def edge_bends(names: Sequence[str], centres: Floats, ends: Ints) -> Floats:
    """For each row of `ends`, the slightest bend that crosses the fewest boxes."""
    bends = np.zeros(len(ends))
    if len(ends) * len(names) > _MOST_PAIRS:
        return bends
    halves = np.array([(node_width(name) / 2, NODE_HEIGHT / 2) for name in names]) + 3

    def crossed(edges: Ints, bend: float) -> Ints:
        start, end = centres[ends[edges].T]
        points = curve_points(start, control_points(start, end, bend), end)
        inside = (np.abs(points[:, :, None] - centres) < halves).all(axis=3).any(axis=1)
        inside[np.arange(len(edges))[:, None], ends[edges]] = False
        return inside.sum(axis=1)

    fewest = crossed(np.arange(len(ends)), 0.0)
    for bend in _BENDS:
        blocked = np.flatnonzero(fewest)
        counts = crossed(blocked, bend)
        better = counts < fewest[blocked]
        bends[blocked[better]], fewest[blocked[better]] = bend, counts[better]
    return bends
