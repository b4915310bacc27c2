"""Parts that several figures share: labelled rows, intervals and guide lines."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bcsl_core.arrays import Floats, Ints
from bcsl_core.report.style import GREY, new_figure, plot_text, shortened


def pair_label(one: str, other: str) -> str:
    return plot_text(f"{shortened(one, 20)} – {shortened(other, 20)}")


def rows_figure(labels: Sequence[str], row_height: int = 20, **layout: Any) -> go.Figure:
    """Row k, counted from the top, is at y = k. The labels are escaped already."""
    rows = {"tickvals": list(range(len(labels))), "ticktext": list(labels)}
    yaxis = rows | {"range": [len(labels) - 0.4, -0.6]}
    return new_figure(130 + row_height * len(labels), yaxis=yaxis, hovermode="closest", **layout)


def add_ranges(
    figure: go.Figure, rows: Floats | Ints, low: Floats, high: Floats, colour: str, **trace: Any
) -> None:
    """A level line for each interval. Unlike an error bar, it need not contain its estimate."""
    figure.add_scatter(
        x=np.column_stack([low, high, np.full(len(rows), np.nan)]).ravel(),
        y=np.repeat(rows, 3),
        mode="lines",
        line={"color": colour, "width": trace.pop("width", 2)},
        hoverinfo="skip",
        **({"showlegend": "name" in trace} | trace),
    )


def upright_line(x: float) -> dict[str, Any]:
    tall = {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    return {"type": "line", "x0": x, "x1": x, "line": {"color": GREY, "width": 1}} | tall


def level_line(y: float, colour: str, width: float) -> dict[str, Any]:
    """Dashed, to mark a threshold."""
    wide = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
    return wide | {"line": {"color": colour, "width": width, "dash": "dash"}}


def diagonal_line(low: float, high: float) -> dict[str, Any]:
    ends = {"x0": low, "y0": low, "x1": high, "y1": high, "layer": "below"}
    return {"type": "line", "line": {"color": GREY, "width": 1, "dash": "dot"}} | ends


def thinned(figure: go.Figure, x: Any, y: Any, kinds: Any = 0, most: int = 800) -> Ints:
    """The positions of the points worth drawing: of too many, one per kind in each small square.

    A browser takes seconds over thousands of points that only hide each other. The figure says so.
    """
    if len(x) <= most:
        return np.arange(len(x))
    places = np.nan_to_num(np.array([x, y], dtype=float))
    places -= places.min(axis=1, keepdims=True)
    places /= np.maximum(places.max(axis=1, keepdims=True), 1e-12)
    kinds = np.unique(np.broadcast_to(kinds, len(x)), return_inverse=True)[1]
    for squares in np.geomspace(400, 10, 20).astype(int):
        across, up = (places * (squares - 1)).astype(int)
        kept = np.unique((kinds * squares + across) * squares + up, return_index=True)[1]
        if len(kept) <= most:
            break
    note = f"{len(kept):,} of {len(x):,} points drawn; the rest lie under like ones"
    figure.add_scatter(
        x=[None], y=[None], mode="markers", marker={"opacity": 0}, name=note, legendrank=9000
    )
    return np.sort(kept)
