"""The figures that set the methods against each other. A point's custom data is its pair."""

import numpy as np
import plotly.graph_objects as go

from bcsl_core.analysis.comparison import Comparison
from bcsl_core.arrays import Floats, Ints
from bcsl_core.errors import require, require_choice
from bcsl_core.report.compare_marks import (
    STEADY,
    add_pairs,
    add_ring,
    hover_texts,
    label,
    verdict_key,
    verdict_symbols,
)
from bcsl_core.report.figure_parts import diagonal_line, rows_figure
from bcsl_core.report.style import BLUE, GREY, ORANGE, new_figure

AXES = {"proportion": "Ising bootstrap proportion", "stability": "Edge stability of the learner"}
HOW_TO_READ = {
    "agreement": "Each point is a pair of variables, and the methods agree on those near the "
    "diagonal. Letters give the reason for a disagreement. Coinciding points are fanned out.",
    "pairs": "Each upright line joins one pair's two numbers, so a long line is a disagreement.",
    "effects": "Points on the diagonal get the same effect size from both methods; those on the "
    "level line have an Ising weight but no MBG-based effect.",
    "accuracy": "Sensitivity is the share of true edges found and specificity the share of other "
    "pairs left alone, whatever the direction; further right is better.",
}
_MOST_PAIRS = 200
_LABELLED_PAIRS = 30
_SAME_SPOT = 0.02
_GOLDEN_ANGLE = 2.39996


def agreement_figure(
    comparison: Comparison, selected: int | None = None, axis: str = "proportion"
) -> go.Figure:
    """Posterior against bootstrap proportion: Figures 3 and 7 of Hullam et al."""
    x, y = _fanned(_shares(comparison, axis), comparison.posterior)
    scale = {"range": [-0.09, 1.09], "tickvals": [0, 0.25, 0.5, 0.75, 1]}
    figure = new_figure(
        540,
        xaxis=scale | {"title": AXES[axis]},
        yaxis=scale | {"title": "Posterior probability of the edge"},
        shapes=[diagonal_line(0, 1)],
        hovermode="closest",
    )
    add_pairs(figure, comparison, np.arange(len(x)), x, y, explained=axis == "proportion")
    add_ring(figure, selected, x, y)
    return figure


def pairs_figure(
    comparison: Comparison, selected: int | None = None, axis: str = "proportion"
) -> go.Figure:
    """The same two numbers pair by pair, for pairs that either supports: their Figure 8."""
    shares, posterior = _shares(comparison, axis), comparison.posterior
    interest = np.maximum(shares, posterior) + np.abs(shares - posterior)
    if selected is not None:
        interest[selected] = np.inf
    shown = np.argsort(-interest, kind="stable")[: min(_MOST_PAIRS, int((interest >= 0.1).sum()))]
    shown = shown[np.lexsort((shown, -shares[shown], -posterior[shown].round(2)))]
    places = np.arange(len(shown))
    labelled = len(shown) <= _LABELLED_PAIRS
    ticks = {"tickvals": places, "ticktext": [label(comparison, pair) for pair in shown]}
    figure = new_figure(
        480 + 140 * labelled,
        xaxis={"showgrid": False, "range": [-1, len(shown)]}
        | (ticks | {"tickangle": -60} if labelled else {"title": "Pairs, by falling posterior"}),
        yaxis={"title": "Probability or proportion", "range": [-0.06, 1.06]},
        hovermode="closest",
    )
    figure.add_scatter(
        x=np.repeat(places, 3),
        y=np.column_stack([posterior[shown], shares[shown], places * np.nan]).ravel(),
        mode="lines",
        line={"color": GREY, "width": 1},
        hoverinfo="skip",
        showlegend=False,
    )
    common = {"x": places, "mode": "markers", "customdata": shown.tolist(), **STEADY}
    common |= {"hovertext": hover_texts(comparison, shown), "hoverinfo": "text"}
    tick = {"color": ORANGE, "symbol": "line-ew", "size": 11, "line": {"width": 3, "color": ORANGE}}
    dot = {"color": BLUE, "symbol": verdict_symbols(comparison, shown), "size": 8}
    figure.add_scatter(y=shares[shown], name=AXES[axis], marker=tick, **common)
    figure.add_scatter(y=posterior[shown], name="Posterior", marker=dot, **common)
    verdict_key(figure, comparison, shown)
    if selected is not None:
        add_ring(figure, shown.tolist().index(selected), places, posterior[shown])
    return figure


def effect_figure(comparison: Comparison, selected: int | None = None) -> go.Figure:
    """Ising weight against the log MBG-based odds ratio: their Figures 4 and 9."""
    x, y = comparison.ising.value, comparison.mbg.value
    shown = np.flatnonzero(~np.isnan(y))
    require(len(shown), "This figure needs the odds ratios of all pairs. Compute them first.")
    low, high = min(x.min(), y[shown].min(), 0), max(x.max(), y[shown].max(), 0.1)
    margin = 0.06 * (high - low)
    scale = {"range": [low - margin, high + margin], "zeroline": True, "zerolinecolor": GREY}
    figure = new_figure(
        540,
        xaxis=scale | {"title": "Ising weight (log odds ratio)"},
        yaxis=scale | {"title": "Log of the MBG-based odds ratio"},
        shapes=[diagonal_line(low, high)],
        hovermode="closest",
    )
    add_pairs(figure, comparison, shown, x, y)
    add_ring(figure, selected, x, y)
    return figure


def accuracy_figure(comparison: Comparison) -> go.Figure:
    """Sensitivity and specificity of each method: their Table I."""
    table = comparison.accuracy_table()
    lowest = np.nanmin([*table["sensitivity"], *table["specificity"], 0.9])
    figure = rows_figure(table["method"], 32, xaxis={"range": [lowest - 0.05, 1.02]})
    for column, colour, symbol, shift in (
        ("sensitivity", BLUE, "circle", -0.12),
        ("specificity", ORANGE, "diamond", 0.12),
    ):
        figure.add_scatter(
            x=table[column],
            y=np.arange(len(table)) + shift,
            mode="markers",
            name=column.capitalize(),
            marker={"color": colour, "symbol": symbol, "size": 11},
            hovertemplate="%{x:.3f}",
        )
    return figure


def _shares(comparison: Comparison, axis: str) -> Floats:
    require_choice("The axis", axis, tuple(AXES))
    shares = comparison.proportion if axis == "proportion" else comparison.stability
    require(shares is not None, "This axis needs the learner's edge stability. Compute it first.")
    return np.asarray(shares)


def _fanned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Spread points that share a spot over a small disc, so that each can be seen and clicked."""
    spots: Ints = np.rint(np.column_stack([x, y]) / _SAME_SPOT).astype(int) @ [1000, 1]
    _, spot, crowds = np.unique(spots, return_inverse=True, return_counts=True)
    order = np.argsort(spot, kind="stable")
    turn = np.empty(len(x))
    turn[order] = np.arange(len(x)) - (np.cumsum(crowds) - crowds)[spot[order]]
    radius = np.sqrt(turn) * np.minimum(0.018, 0.065 / np.sqrt(crowds[spot]))
    return x + radius * np.cos(turn * _GOLDEN_ANGLE), y + radius * np.sin(turn * _GOLDEN_ANGLE)
