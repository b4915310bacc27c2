"""The redrawn figure must put every mark where plotly would."""

import numpy as np
import pytest

from bcsl_core.report.figure_svg import draw, figure_svg
from bcsl_core.report.style import SEQUENTIAL, new_figure


def axes_of(figure):
    traces = [trace.to_plotly_json() for trace in figure.data]
    return draw(traces, figure.layout.to_plotly_json()).axes


def test_stacked_bars_start_where_the_last_ended():
    figure = new_figure(barmode="stack", yaxis={"autorange": "reversed"})
    figure.add_bar(y=["b", "a"], x=[1, 2], orientation="h")
    figure.add_bar(y=["a", "b"], x=[4, 3], orientation="h")
    [axes] = axes_of(figure)
    bars = [(bar.get_x(), bar.get_width(), round(bar.get_center()[1])) for bar in axes.patches]
    assert bars == [(0, 1, 0), (0, 2, 1), (2, 4, 1), (1, 3, 0)]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["b", "a"]
    assert axes.yaxis_inverted()


def test_a_log_axis_keeps_its_range_points_and_intervals():
    figure = new_figure(xaxis={"type": "log", "range": [-1, 2]})
    errors = {"array": [1.0]}
    figure.add_scatter(x=np.array([3.0]), y=[7], mode="markers", error_x=errors)
    [axes] = axes_of(figure)
    interval, points = axes.collections
    assert (axes.get_xscale(), axes.get_xlim()) == ("log", (0.1, 100))
    assert interval.get_segments()[0].tolist() == [[2, 7], [4, 7]]
    assert points.get_offsets().tolist() == [[3, 7]]


def test_heatmap_cells_keep_their_places_and_numbers():
    cells = [[0.25, np.nan, 1], [0, 0.5, 0.75]]
    [mesh] = axes_of(new_figure().add_heatmap(z=cells, colorscale=SEQUENTIAL))[0].collections
    np.testing.assert_array_equal(mesh.get_array().filled(np.nan), cells)
    assert mesh.get_coordinates()[-1, -1].tolist() == [2.5, 1.5]


def test_an_unknown_kind_of_trace_is_refused_and_not_left_out():
    with pytest.raises(NotImplementedError):
        figure_svg(new_figure().add_pie(values=[1, 2]))


def test_whole_number_and_percent_ticks_read_as_in_plotly():
    figure = new_figure(xaxis={"tickformat": "d", "dtick": 2}, yaxis={"tickformat": ".1~%"})
    svg = figure_svg(figure.add_scatter(x=[0.0, 4.0], y=[0, 0.2]))
    assert all(f">{tick}</text>" in svg for tick in ("2", "4", "2.5%", "10%"))
