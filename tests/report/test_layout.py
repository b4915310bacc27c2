import re

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform

from bcsl_core.graph.graph import Graph
from bcsl_core.report.bends import control_points
from bcsl_core.report.figure_parts import thinned
from bcsl_core.report.layout import NODE_HEIGHT, arrange, node_width
from bcsl_core.report.network import Drawing
from bcsl_core.report.style import new_figure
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
    paths = re.findall("<path [^>]*>", network_svg(drawing))
    assert paths and all('fill="none"' in path for path in paths)  # SVG fills a curve by default


def test_thinning_leaves_a_point_of_the_same_kind_beside_each_one_that_it_drops():
    rng = np.random.default_rng(0)
    points, kinds = rng.beta(0.2, 0.2, (6000, 2)), rng.choice(["a", "b"], 6000, p=[0.999, 0.001])
    figure = new_figure()
    drawn = thinned(figure, *points.T, kinds)
    assert len(drawn) <= 800 and "of 6,000 points" in figure.data[0].name
    for kind in "ab":
        near = KDTree(points[drawn[kinds[drawn] == kind]]).query(points[kinds == kind])[0]
        assert near.max() < 0.05
    assert len(thinned(new_figure(), *points[:800].T)) == 800
