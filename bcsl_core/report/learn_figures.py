"""Figures and tables of a whole run: the counts at each step, accuracy, and edge stability."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from bcsl_core.discovery.result import LearnResult
from bcsl_core.discovery.settings import METHODS
from bcsl_core.discovery.stability_result import CUSTOMARY_STRENGTH, StabilityResult
from bcsl_core.graph.graph import Graph
from bcsl_core.graph.metrics import accuracy
from bcsl_core.report.figure_parts import level_line, thinned
from bcsl_core.report.style import BLUE, GREY, ORANGE, faded, new_figure, plot_text


def steps_table(result: LearnResult) -> pd.DataFrame:
    return pd.DataFrame(result.step_counts().items(), columns=["step", "pairs"])


def steps_figure(result: LearnResult) -> go.Figure:
    """A waterfall from the proposed pairs to the final edges."""
    sets, before, after = result.local_sets, result.oriented.graph.skeleton, result.graph.skeleton
    by = "the vote" if result.votes else "the rule"
    steps = [
        ("Both variables agree", sets.agreed, 1),
        ("Asymmetric: only one does", sets.proposed & ~sets.agreed, 1),
        (f"Dropped by {by}", sets.proposed & ~result.skeleton, -1),
        ("Required by prior knowledge", result.skeleton & ~sets.proposed, 1),
        ("Skeleton", result.skeleton, 0),
        ("Left out when orienting", result.left_out, -1),
        *[("Added by refinement", after & ~before, 1)] * bool(result.refined),
        *[("Removed by refinement", before & ~after, -1)] * bool(result.refined),
        ("Edges in the graph", after, 0),
    ]
    bars, level = [], 0
    for label, pairs, sign in steps:
        count = int(np.count_nonzero(pairs)) // 2
        if count or not label.startswith("Required"):
            base = min(level, level + sign * count) if sign else 0
            level += sign * count
            text = f"{'+' if sign > 0 else '−'}{count:,}" if sign and count else f"{count:,}"
            colour = (BLUE, faded(BLUE, 0.5), faded(ORANGE, 0.7))[sign]
            bars.append((label if sign else f"<b>{label}</b>", base, count, text, colour))
    labels, bases, counts, texts, colours = zip(*bars, strict=True)
    widest = max(np.add(bases, counts).max(), 1)
    figure = new_figure(
        60 + 34 * len(bars),
        xaxis={"title": "Pairs of variables", "range": [0, widest * 1.13]},
        yaxis={"autorange": "reversed", "showgrid": False},
        margin={"t": 10},
    )
    return figure.add_bar(
        y=labels,
        x=counts,
        base=bases,
        text=texts,
        marker_color=colours,
        orientation="h",
        textposition="outside",
        hoverinfo="skip",
    )


def rivals_table(results: Mapping[str, LearnResult], truth: Graph | None) -> pd.DataFrame:
    """One row per method, with its distance from the truth, or else from the first method."""
    first = next(iter(results.values())).graph
    rows = []
    for method, result in results.items():
        row = {"method": METHODS[method], "edges": len(result.graph.edges())}
        if truth:
            figures = result.accuracy(truth).figures()
            row |= {name: figures[name] for name in ("shd", "skeleton_f1", "arrowhead_f1")}
        else:
            row["differences"] = accuracy(first, result.graph, "dag").shd
        rows.append(row | {"bic": result.structure.bic, "seconds": result.seconds})
    return pd.DataFrame(rows)


def stability_figure(
    stability: StabilityResult, threshold: float = CUSTOMARY_STRENGTH
) -> go.Figure:
    """Pairs by falling strength, with the threshold of the averaged network."""
    table = stability.table()
    table = table[table.strength >= min(threshold, 0.05)]
    figure = new_figure(
        260,
        xaxis={"title": "Pairs, most stable first"},
        yaxis={"title": "Strength", "range": [0, 1.05]},
        showlegend=True,
    )
    table = table.iloc[thinned(figure, table.index, table.strength)]
    kept = table.strength >= threshold
    for name, rows, colour, symbol in (
        ("In the averaged network", table[kept], BLUE, "circle"),
        ("Below the threshold", table[~kept], GREY, "circle-open"),
    ):
        figure.add_scatter(
            x=rows.index + 1,
            y=rows.strength,
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 7},
            text=[plot_text(f"{a} — {b}") for a, b in zip(rows["from"], rows["to"], strict=True)],
            hovertemplate="%{text}: %{y:.2f}<extra></extra>",
        )
    return figure.add_shape(level_line(threshold, ORANGE, 1.5))
