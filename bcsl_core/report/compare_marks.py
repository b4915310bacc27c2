"""How a pair looks in every comparison figure: its shape is BCSL's verdict."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from bcsl_core.analysis.comparison import Comparison
from bcsl_core.arrays import Floats, Ints
from bcsl_core.report.figure_parts import pair_label, thinned
from bcsl_core.report.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, faded

# Plotly fades the other points after a click; here the ring marks the selected pair.
STEADY: dict[str, Any] = {"unselected": {"marker": {"opacity": 1}}}

# Filled shapes are edges of the learned graph.
_SHAPES = {
    "circle": "edge",
    "diamond": "edge, by vote or refinement",
    "diamond-open": "dropped by vote or refinement",
    "circle-open": "no edge",
}
_PLAIN_VERDICTS = {"edge": "circle", "edge, required": "circle", "no edge": "circle-open"}
_AGREE, _OTHER = "Methods agree", "Other, named under Disagreements"
_COLOURS = {
    _AGREE: faded(GREY, 0.75),
    "Shared child": ORANGE,
    "Explained away": GREEN,
    "Too little data": BLUE,
    _OTHER: PURPLE,
    "Unexplained": RED,
}


def label(comparison: Comparison, pair: int) -> str:
    names = comparison.names
    return pair_label(names[comparison.first[pair]], names[comparison.second[pair]])


def verdict_symbols(comparison: Comparison, pairs: Ints) -> list[str]:
    if not comparison.verdicts:
        return ["circle"] * len(pairs)
    return [
        _PLAIN_VERDICTS.get(verdict, "diamond-open" if verdict.startswith("no") else "diamond")
        for verdict in (comparison.verdicts[pair] for pair in pairs)
    ]


def verdict_key(figure: go.Figure, comparison: Comparison, pairs: Ints) -> None:
    used = set(verdict_symbols(comparison, pairs)) if comparison.verdicts else set()
    for symbol, name in _SHAPES.items():
        if symbol in used:
            _key(figure, f"{comparison.learner}: {name}", {"color": GREY, "symbol": symbol})


def hover_texts(comparison: Comparison, pairs: Ints) -> list[str]:
    def text(pair: int) -> str:
        lines = [
            f"<b>{label(comparison, pair)}</b>",
            f"Posterior {comparison.posterior[pair]:.2f}, "
            f"bootstrap proportion {comparison.proportion[pair]:.2f}",
            f"Ising odds ratio {np.exp(comparison.ising.value[pair]):.2f}",
        ]
        if not np.isnan(mbg := comparison.mbg.value[pair]):
            lines[-1] += f", MBG-based {np.exp(mbg):.2f}"
        if comparison.stability is not None:
            lines.append(f"Edge stability {comparison.stability[pair]:.2f}")
        if comparison.verdicts:
            lines.append(f"{comparison.learner}: {comparison.verdicts[pair]}")
        if comparison.truth is not None:
            lines.append("A true edge" if comparison.truth[pair] else "Not a true edge")
        if explanation := comparison.explanation(pair):
            lines.append(f"Disagreement: {explanation.kind}")
        return "<br>".join(lines)

    return [text(pair) for pair in pairs.tolist()]


def add_pairs(
    figure: go.Figure,
    comparison: Comparison,
    pairs: Ints,
    x: Floats,
    y: Floats,
    explained: bool = True,
) -> None:
    """Draw these pairs at their places in `x` and `y`, coloured by why the methods disagree."""
    groups = np.array([_group(comparison, pair) if explained else _AGREE for pair in pairs])
    drawn = thinned(figure, x[pairs], y[pairs], groups)
    pairs, groups = pairs[drawn], groups[drawn]
    if comparison.truth is not None:
        true = pairs[comparison.truth[pairs]]
        halo = {"color": faded(GREY, 0.6), "symbol": "square-open", "size": 15}
        figure.add_scatter(
            x=x[true],
            y=y[true],
            mode="markers",
            name="True edge",
            marker=halo,
            hoverinfo="skip",
            legendrank=2000,
            **STEADY,
        )
    for group, colour in _COLOURS.items():
        own = pairs[groups == group] if len(pairs) else pairs
        letter = "" if group == _AGREE else group[0]  # so that colour never stands alone
        if len(own):
            figure.add_scatter(
                x=x[own],
                y=y[own],
                mode="markers+text",
                text=letter,
                textposition="top right",
                textfont={"color": colour, "size": 10},
                marker={
                    "color": colour if explained else BLUE,
                    "symbol": verdict_symbols(comparison, own),
                    "size": 7 if group == _AGREE else 10,
                    "line": {"width": 0 if group == _AGREE else 2, "color": colour},
                },
                customdata=own.tolist(),
                hovertext=hover_texts(comparison, own),
                hoverinfo="text",
                legendgroup=group,
                showlegend=False,
                **STEADY,
            )
            if letter:
                _key(
                    figure,
                    f"{letter}: {group}",
                    {"color": colour, "symbol": "square"},
                    legendgroup=group,
                )
    verdict_key(figure, comparison, pairs)


def add_ring(figure: go.Figure, place: int | None, x: Floats | Ints, y: Floats) -> None:
    """Mark the selected pair, which is at this place in `x` and `y`."""
    if place is not None:
        figure.add_scatter(
            x=[x[place]],
            y=[y[place]],
            mode="markers",
            name="Selected",
            marker={"color": RED, "symbol": "circle-open", "size": 22, "line": {"width": 2}},
            hoverinfo="skip",
            legendrank=3000,
            **STEADY,
        )


def _group(comparison: Comparison, pair: int) -> str:
    explanation = comparison.explanation(pair)
    group = explanation.kind.capitalize() if explanation else _AGREE
    return group if group in _COLOURS else _OTHER


def _key(figure: go.Figure, name: str, marker: dict[str, Any], **trace: Any) -> None:
    """An entry of the legend with no points of its own."""
    marker = marker | {"size": 9}
    figure.add_scatter(x=[None], y=[None], mode="markers", name=name, marker=marker, **trace)
