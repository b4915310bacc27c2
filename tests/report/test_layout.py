import re

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from bcsl_core.graph.graph import Graph
from bcsl_core.report.bends import control_points
from bcsl_core.report.layout import NODE_HEIGHT, arrange, node_width
from bcsl_core.report.network import Drawing
from bcsl_core.report.svg import network_svg


def skeleton(kind, size):
    joined = np.zeros((size, size), dtype=bool)
    if kind == "star":
        joined[0, 1:] = True
    elif kind == "complete":
        joined = np.triu(~joined, 1)
    elif kind == "sparse":
        ends = np.random.default_rng(size).integers(size, size=(2, size))
        joined[*ends] = ends[0] != ends[1]
    return joined | joined.T


@pytest.mark.parametrize("kind", ["empty", "star", "complete", "sparse"])
@pytest.mark.parametrize("size", [2, 3, 12, 120])
def test_no_label_covers_another(kind, size):
    names = [f"{number}{'x' * (number * 7 % 40)}" for number in range(size)]
    layout = arrange(names, skeleton(kind, size))
    x, y = np.array([layout[name] for name in names]).T
    widths = np.array([node_width(name) for name in names])
    beside = np.abs(x[:, None] - x) >= (widths[:, None] + widths) / 2
    above = np.abs(y[:, None] - y) >= NODE_HEIGHT
    assert (beside | above | np.eye(size, dtype=bool)).all()


def test_joined_variables_lie_close_together():
    joined, names = skeleton("sparse", 200), [f"X{number}" for number in range(200)]
    layout = arrange(names, joined)
    distances = squareform(pdist([layout[name] for name in names]))
    assert distances[joined].mean() < distances.mean() / 4
    assert layout == arrange(names, joined)


def test_an_edge_curves_round_a_box_in_its_way_and_no_other_does():
    layout = {"a": (0.0, 0.0), "b": (150.0, 4.0), "c": (300.0, 0.0)}
    graph = Graph.from_arcs("abc", [("a", "b"), ("a", "c")])
    drawing = Drawing.of(graph).placed(layout)
    assert drawing.bends[0] == 0 != drawing.bends[1]
    start, _, end = drawing.positions
    middle = (start + end) / 4 + control_points(start, end, drawing.bends[1]) / 2
    assert abs(middle[1] - 4) > NODE_HEIGHT / 2
    assert len(re.findall(r"\dQ", network_svg(drawing))) == 1
