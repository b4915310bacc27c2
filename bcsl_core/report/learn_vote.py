"""Figures of the vote on asymmetric edges: all verdicts, the two neighbour sets, the arithmetic."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from bcsl_core.arrays import Floats
from bcsl_core.discovery.result import LearnResult
from bcsl_core.discovery.vote import Votes
from bcsl_core.graph.graph import Graph
from bcsl_core.report.figure_parts import thinned
from bcsl_core.report.layout import node_width
from bcsl_core.report.style import (
    BLUE,
    GREY,
    ORANGE,
    PURPLE,
    faded,
    new_figure,
    plot_text,
    shortened,
)

_FOR_AND_AGAINST = ((0, faded(ORANGE, 0.55)), (0.5, faded(GREY, 0.08)), (1, faded(BLUE, 0.55)))
_WEIGHTS = ((0, faded(GREY, 0.04)), (1, faded(GREY, 0.45)))
_FIXED = {"automargin": False, "fixedrange": True}  # automatic margins draw a figure twice
_ZERO_LINE = {"zeroline": True, "zerolinecolor": GREY}
_MOST_CELLS_WRITTEN = 25
_MOST_NEIGHBOURS = 6
_MOST_STEMS = 300
_MOST_STEMS_NAMED = 12


def vote_table(result: LearnResult, truth: Graph | None = None) -> pd.DataFrame:
    """The asymmetric edges by falling AEE. The index is each one's position in `result.votes`."""
    table = result.asymmetric_table()
    if truth:
        first, second = _votes(result).pairs.T
        table["true_edge"] = truth.restricted_to(result.names).skeleton[first, second]
    return table.assign(kept=_votes(result).kept).sort_values("aee", ascending=False, kind="stable")


def verdicts_figure(table: pd.DataFrame, chosen: int | None = None) -> go.Figure:
    """One stem per row of `vote_table`. Each point's custom data is its position in the votes."""
    figure = new_figure(
        250,
        xaxis={"visible": False, "range": [-0.7, len(table) - 0.3], "automargin": False},
        yaxis={"title": "Vote total (AEE)", **_ZERO_LINE, **_FIXED},
        margin={"l": 60, "t": 36, "b": 40},
        hovermode="x",
        showlegend=True,
    )
    table = table.assign(x=np.arange(len(table)))
    size = float(np.clip(420 / max(len(table), 1), 5, 13))
    groups = ["kept", "true_edge"] if "true_edge" in table else ["kept"]
    drawn = thinned(figure, table.x, table.aee, table.groupby(groups).ngroup(), _MOST_STEMS)
    for key, rows in reversed(list(table.iloc[drawn].groupby(groups))):
        kept, right = key[0], key[0] == key[-1]
        colour = BLUE if kept else ORANGE
        name = "Kept" if kept else "Dropped"
        name += "" if len(key) == 1 else ", rightly" if right else ", wrongly"
        figure.add_scatter(  # one broken line, as hundreds of bars are slow to draw
            x=[x for place in rows.x for x in (place, place, None)],
            y=[y for aee in rows.aee for y in (0, aee, None)],
            mode="lines",
            line={"color": faded(colour, 0.5), "width": size / 3},
            showlegend=False,
            hoverinfo="skip",
        )
        figure.add_scatter(
            x=rows.x,
            y=rows.aee,
            name=name,
            mode="markers",
            marker={"color": colour, "size": size, "symbol": "circle" if right else "x"},
            unselected={"marker": {"opacity": 1}},
            customdata=[[place] for place in rows.index],
            text=(rows.proposer + " — " + rows.other).map(plot_text),
            hovertemplate="%{text}: %{y:+.2f}<extra></extra>",
        )
    if len(table) <= _MOST_STEMS_NAMED:
        length = 130 // max(len(table), 5)
        ends = [
            table[end].map(lambda n: plot_text(shortened(n, length)))
            for end in ("proposer", "other")
        ]
        named = {"visible": True, "showgrid": False, "tickangle": 0, "tickfont": {"size": 11}}
        figure.update_xaxes(tickvals=table.x, ticktext=ends[0] + "<br>" + ends[1], **named)
    if chosen is not None:
        x = table.x[chosen]
        band = {"type": "rect", "x0": x - 0.5, "x1": x + 0.5, "y0": 0, "y1": 1, "yref": "paper"}
        figure.add_shape(**band, fillcolor=faded(GREY, 0.14), line_width=0, layer="below")
    return figure


def neighbours_table(result: LearnResult, place: int) -> pd.DataFrame:
    """Both variables' neighbour sets, on the original table (resample 0) and on each resample."""
    votes = _votes(result)
    rows = [
        (resample, result.names[variable], result.names[member])
        for resample in range(votes.scores.shape[2] + 1)
        for variable in votes.pairs[place]
        for member in _neighbours(result, variable, resample)
    ]
    return pd.DataFrame(rows, columns=["resample", "variable", "neighbour"])


def neighbours_figure(result: LearnResult, place: int, resample: int = 0) -> go.Figure:
    """The two local skeletons side by side, on a resample (from 1) or the original table (0)."""
    pair = _votes(result).pairs[place].tolist()
    fans = [_fan(result, target, other, resample) for target, other in (pair, pair[::-1])]
    tallest = max(map(len, fans))
    figure = new_figure(
        40 + 40 * tallest,
        xaxis={"visible": False, "range": [0, 2], **_FIXED},
        yaxis={"visible": False, "range": [tallest / 2, -tallest / 2], **_FIXED},
        showlegend=False,
        margin={"t": 10},
    )
    labels = []
    branches: dict[tuple[str, str, float], list[Any]] = {}
    for left, target, fan in zip((0, 1), pair, fans, strict=True):
        labels.append(_box(f"<b>{_name(result, target)}</b>", left + 0.3, 0, "right", GREY))
        for row, (text, colour, dash) in enumerate(fan):
            y = row - (len(fan) - 1) / 2
            labels.append(_box(text, left + 0.46, y, "left", colour))
            points = branches.setdefault((colour, dash, 3 if row == 0 else 1.5), [])
            points += [(left + 0.3, 0), (left + 0.46, y), (None, None)]
    for (colour, dash, width), points in branches.items():
        xs, ys = zip(*points, strict=True)
        line = {"color": colour, "dash": dash, "width": width}
        figure.add_scatter(x=xs, y=ys, mode="lines", line=line, hoverinfo="skip")
    return figure.update_layout(annotations=labels)


def arithmetic_table(result: LearnResult, place: int) -> pd.DataFrame:
    votes = _votes(result)
    columns: dict[str, Any] = {"resample": np.arange(votes.scores.shape[2]) + 1}
    for name, matrix in _matrices(votes, place).items():
        columns |= {f"proposer_{name}": matrix[0], f"other_{name}": matrix[1]}
    return pd.DataFrame(columns | {"running_aee": votes.running_aee[place]})


def arithmetic_figure(result: LearnResult, place: int) -> go.Figure:
    """The four 2 × N matrices and the running total, with one column per resample."""
    votes = _votes(result)
    count = votes.scores.shape[2]
    resamples = np.arange(1, count + 1)
    voters = [_name(result, variable, 20) for variable in votes.pairs[place]]
    adjusted = (
        f"the vote tied, so each column's larger weight is multiplied by {votes.weight_factor:g}"
        if votes.tied[place]
        else "unchanged, since they differ only when the vote ties"
    )
    titles = (
        "<b>Scores</b>: +1 if the variable names the other in this resample, −1 if not",
        "<b>Weights</b>: how well its neighbours here match its original ones, 0 to 1",
        f"<b>Adjusted weights</b>: {adjusted}",
        "<b>Weighted votes</b>: score × adjusted weight",
    )
    written = count <= _MOST_CELLS_WRITTEN
    running = votes.running_aee[place]
    slack = 0.25 * max(np.ptp(np.append(running, 0)), 1)
    # The matrices share one axis, with an empty row above each for its heading: plotly's time to
    # redraw grows with the number of axes.
    rows = np.arange(3 * len(titles))
    figure = new_figure(
        620,
        xaxis={"title": "Resample", "range": [0.5, count + 0.5], "showgrid": False, **_FIXED},
        yaxis={
            "domain": [0, 0.24],
            "range": [min(running.min(), 0) - slack, max(running.max(), 0) + slack],
            **_ZERO_LINE,
            **_FIXED,
        },
        yaxis2={
            "domain": [0.31, 1],
            "range": [len(rows) - 0.5, -0.5],
            "tickvals": rows[rows % 3 > 0],
            "ticktext": voters * len(titles),
            "showgrid": False,
            "zeroline": False,
            **_FIXED,
        },
        margin={"l": 20 + max(node_width(name) for name in voters) * 0.8, "t": 0, "b": 50},
        showlegend=False,
        bargap=0.06,
        annotations=[
            *(_heading(title, 3 * block + 0.45, "y2") for block, title in enumerate(titles)),
            _heading(
                "<b>Running total (AEE)</b>: the edge is kept if it ends above zero", 0.25, "paper"
            ),
        ],
    )
    cells: np.ndarray = np.full((len(titles), 3, count), np.nan)
    cells[:, 1:] = list(_matrices(votes, place).values())
    cells, signed = cells.reshape(-1, count), np.repeat([True, False, False, True], 3)
    for shown, least, colours in ((signed, -1, _FOR_AND_AGAINST), (~signed, 0, _WEIGHTS)):
        figure.add_heatmap(
            x=resamples,
            y=rows,
            z=np.where(shown[:, None], cells, np.nan),
            zmin=least,
            zmax=1,
            colorscale=colours,
            showscale=False,
            xgap=3 * written,
            ygap=3,
            yaxis="y2",
            hoverongaps=False,
            hovertemplate="Resample %{x}: %{z:.3f}<extra></extra>",
        )
    if written:
        y, x = np.nonzero(~np.isnan(cells))
        styles = np.repeat(["+.0f", ".2f", ".2f", "+.2f"], 3)[y].tolist()
        text = list(map(_number, cells[y, x].tolist(), styles))
        figure.add_scatter(x=x + 1, y=y, text=text, mode="text", yaxis="y2", hoverinfo="skip")
        figure.layout.xaxis.dtick = 1
    return figure.add_bar(
        x=resamples,
        y=running,
        marker_color=[faded(BLUE if total > 0 else ORANGE, 0.55) for total in running.round(9)],
        text=[_number(total, "+.2f") for total in running] if written else None,
        textposition="outside",
        hovertemplate="After %{x}: %{y:+.3f}<extra></extra>",
    )


def _votes(result: LearnResult) -> Votes:
    assert result.votes, "only BCSL holds a vote"
    return result.votes


def _matrices(votes: Votes, place: int) -> dict[str, Floats]:
    return {
        "score": votes.scores[place].astype(float),
        "weight": votes.weights[place],
        "adjusted_weight": votes.adjusted_weights[place],
        "product": votes.products[place],
    }


def _neighbours(result: LearnResult, variable: int, resample: int) -> list[int]:
    if resample:
        return _votes(result).resampled_set(variable, resample - 1)
    return result.local_sets.neighbours(variable)


def _fan(result: LearnResult, target: int, other: int, resample: int) -> list[tuple[str, str, str]]:
    """The text, colour and dashes of each branch from the target, the disputed one first."""
    members, original = _neighbours(result, target, resample), _neighbours(result, target, 0)
    removal = None if resample else result.local_sets.removal(target, other)
    separators = set(removal.given if removal else ())
    disputed = f"<b>{_name(result, other)}</b>"
    fan = [
        (f"{disputed} · named", BLUE, "solid")
        if other in members
        else (f"{disputed} · not named", ORANGE, "dot")
    ]
    rest = sorted({*members, *original, *separators} - {other}, key=lambda v: v not in separators)
    for variable in rest[:_MOST_NEIGHBOURS]:
        name, dash = _name(result, variable), "solid" if variable in members else "dot"
        if variable in separators:
            later = "" if variable in members else ", left later"
            fan.append((f"{name} · explains it away{later}", PURPLE, dash))
        else:
            change = " · new" if variable not in original else " · lost" * (variable not in members)
            fan.append((name + change, GREY, dash))
    if len(rest) > _MOST_NEIGHBOURS:
        fan.append((f"and {len(rest) - _MOST_NEIGHBOURS} more", GREY, "solid"))
    return fan


def _name(result: LearnResult, variable: int, length: int = 22) -> str:
    return plot_text(shortened(result.names[variable], length))


def _number(value: float, style: str) -> str:
    return format(value if round(value, 2) else 0.0, style).replace("-", "−").replace("+0.00", "0")


def _box(text: str, x: float, y: float, anchor: str, colour: str) -> dict[str, Any]:
    frame = {"bordercolor": colour, "bgcolor": faded(colour, 0.13), "borderpad": 5}
    return {"text": text, "x": x, "y": y, "xanchor": anchor, "showarrow": False, **frame}


def _heading(text: str, bottom: float, axis: str) -> dict[str, Any]:
    place = {"x": 0, "y": bottom, "xref": "paper", "yref": axis}
    return {"text": text, "xanchor": "left", "yanchor": "bottom", "showarrow": False, **place}
