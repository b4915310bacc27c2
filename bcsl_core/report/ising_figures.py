"""The Ising network as a drawing, and bootnet's figures: intervals, centrality and stability."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from bcsl_core.ising.resample_results import (
    CENTRALITIES,
    CS_CORRELATION,
    STABILITY_MEASURES,
    interval,
)
from bcsl_core.ising.result import IsingResult
from bcsl_core.report.figure_parts import (
    add_ranges,
    level_line,
    pair_label,
    rows_figure,
    upright_line,
)
from bcsl_core.report.network import (
    DASH_DOT,
    DASHED,
    DOTTED,
    Drawing,
    DrawnEdge,
    EdgeStyle,
    NodeStyle,
)
from bcsl_core.report.style import (
    BLUE,
    GREY,
    GRID,
    ORANGE,
    PALETTE,
    faded,
    new_figure,
    plot_text,
    shortened,
)
from bcsl_core.wording import listed

ROWS_SHOWN = 40
HOW_TO_READ = {
    "network": "A thicker edge is a stronger association with all other variables held fixed; "
    "the edges have no direction.",
    "intervals": "Each dot is an edge's weight, with the range of 95% of the resamples, and the "
    "percentage is its bootstrap proportion. The lasso pulls weights towards zero, so a range "
    "shows how stable a weight is and is no confidence interval.",
    "centrality": "Further right is more central. Interpret a measure only if its CS coefficient "
    "is at least 0.25, and preferably 0.5.",
    "stability": "A measure is stable while its line, and the band holding 95% of the subsamples, "
    "stay above the dashed line as rows are dropped.",
    "differences": "A filled cell says that its row and its column differ at the 5% level, with "
    "no correction for the number of tests.",
}
# By whether the weight is positive, and whether its interval excludes zero.
_STYLES = {
    (True, True): EdgeStyle("Positive", BLUE, (), 2.4),
    (False, True): EdgeStyle("Negative", ORANGE, DASHED, 2.4),
    (True, False): EdgeStyle("Positive, interval includes 0", BLUE, DOTTED),
    (False, False): EdgeStyle("Negative, interval includes 0", ORANGE, DASH_DOT),
}
_SPLIT = NodeStyle("Split in two", GREY, "½")
_LEFT_OUT = NodeStyle("Left out as too rare", ORANGE, "∅")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x")


def effect_width(log_odds_ratio: float) -> float:
    """In pixels. It levels off, so that one huge weight does not flatten the rest."""
    return float(0.8 + 7 * np.tanh(abs(log_odds_ratio) / 2.5))


def ising_drawing(result: IsingResult, least_proportion: float = 0.0) -> Drawing:
    """The fitted edges, or those of them whose bootstrap proportion reaches the given share."""
    supported = result.supported_graph.arcs if result.bootstrap else result.graph.arcs
    edges = []
    for a, b, _ in result.graph.edges():
        weight = result.weights[a, b]
        note = f"Weight {weight:.2f} (odds ratio {np.exp(weight):.2f})"
        if result.bootstrap:
            if result.proportions[a, b] < least_proportion:
                continue
            low, high = result.intervals[:, a, b]
            note += f"\n95% interval {low:.2f} to {high:.2f}"
            note += f"\nBootstrap proportion {result.proportions[a, b]:.2f}"
        style = _STYLES[weight > 0, supported[a, b]]
        edges.append(DrawnEdge(a, b, False, style, effect_width(weight), note))
    edges.sort(key=lambda edge: list(_STYLES.values()).index(edge.style))
    notes = {
        node.variable: f"1 = {node.coded_1} ({node.prevalence:.0%} of rows), 0 = {node.coded_0}"
        for node in result.node_table().itertuples()
    }
    marked = dict.fromkeys(result.split, _SPLIT) | dict.fromkeys(result.left_out, _LEFT_OUT)
    return Drawing(result.names, tuple(edges), marked, notes)


def notable_edges(result: IsingResult) -> pd.DataFrame:
    """The edges of the fit, and the pairs that a tenth of the resamples join."""
    return result.edge_table().query("weight != 0 or proportion >= 0.1")


def interval_figure(result: IsingResult, most: int = ROWS_SHOWN) -> go.Figure:
    """The strongest edges in order of weight. It needs a bootstrap."""
    table = notable_edges(result).head(most).sort_values("weight", ascending=False, kind="stable")
    rows = np.arange(len(table))
    labels = [
        f"{pair_label(one, other)}  <b>{share:.0%}</b>"
        for one, other, share in table[["from", "to", "proportion"]].to_numpy()
    ]
    figure = rows_figure(
        labels, xaxis={"title": "Weight (log odds ratio)"}, shapes=[upright_line(0)]
    )
    wide = {"name": "Over all resamples", "width": 9}
    add_ranges(figure, rows, table["low"], table["high"], faded(BLUE, 0.3), **wide)
    narrow = {"name": "Over those where it is not zero", "width": 1.5}
    add_ranges(figure, rows, table["nonzero_low"], table["nonzero_high"], BLUE, **narrow)
    hover = [
        f"{label}<br>Weight {edge.weight:.2f} ({edge.low:.2f} to {edge.high:.2f})"
        for label, edge in zip(labels, table.itertuples(), strict=True)
    ]
    for name, symbol, excludes in (
        ("Interval excludes 0", "circle", True),
        ("Interval includes 0", "circle-open", False),
    ):
        own = table["interval_excludes_zero"].to_numpy() == excludes
        figure.add_scatter(
            x=table["weight"][own],
            y=rows[own],
            mode="markers",
            name=name,
            marker={"color": BLUE if excludes else ORANGE, "symbol": symbol, "size": 9},
            hovertext=np.array(hover)[own],
            hoverinfo="text",
        )
    return figure


def centrality_figure(result: IsingResult, most: int = ROWS_SHOWN) -> go.Figure:
    """One panel per measure for the variables of greatest strength, with any bootstrap ranges."""
    shown = result.most_central("strength", most)
    labels = [plot_text(shortened(result.names[variable])) for variable in shown]
    figure, rows = rows_figure(labels, 22, showlegend=False), np.arange(len(shown))
    for place, measure in enumerate(CENTRALITIES):
        suffix = str(place + 1) * (place > 0)
        stability = result.cs_coefficients.get(measure)
        title = measure.capitalize() + ("" if stability is None else f"<br>CS {stability:.2f}")
        figure.layout[f"xaxis{suffix}"] = {
            "domain": [place / 4 + 0.015, (place + 1) / 4 - 0.015],
            "title": title,
            "anchor": "y",
            "gridcolor": GRID,
            "zeroline": False,
            "automargin": True,
            "nticks": 4,
        }
        if result.bootstrap:
            low, high = interval(result.bootstrap.centralities[:, place, shown])
            add_ranges(figure, rows, low, high, faded(BLUE, 0.3), width=7, xaxis=f"x{suffix}")
        figure.add_scatter(
            x=result.centralities[place, shown],
            y=rows,
            xaxis=f"x{suffix}",
            mode="markers",
            marker={"color": BLUE, "size": 8},
            hovertext=labels,
            hovertemplate=f"%{{hovertext}}: {measure} %{{x:.3g}}<extra></extra>",
        )
    return figure


def stability_figure(result: IsingResult, banded: str = "strength") -> go.Figure:
    """Every measure's mean correlation as rows are dropped, and one measure's band."""
    table = result.stability_table()
    figure = new_figure(
        420,
        xaxis={"title": "Share of rows dropped", "tickformat": ".0%"},
        yaxis={
            "title": "Correlation with the result on all rows",
            "range": [min([0.0, *table["low"]]) - 0.03, 1.03],
        },
        shapes=[level_line(CS_CORRELATION, GREY, 1)],
    )
    for measure, colour, symbol in zip(STABILITY_MEASURES, PALETTE, _SYMBOLS, strict=False):
        steps = table[table["measure"] == measure]
        if measure == banded:
            figure.add_scatter(
                x=[*steps["dropped"], *steps["dropped"][::-1]],
                y=[*steps["low"], *steps["high"][::-1]],
                mode="lines",
                line={"width": 0},
                fill="toself",
                fillcolor=faded(colour, 0.18),
                showlegend=False,
                hoverinfo="skip",
            )
        figure.add_scatter(
            x=steps["dropped"],
            y=steps["mean_correlation"],
            mode="lines+markers",
            name=measure.capitalize(),
            line={"color": colour, "width": 3 if measure == banded else 1.3},
            marker={"symbol": symbol, "size": 7},
            hovertemplate="%{y:.2f} with %{x:.0%} dropped",
        )
    return figure


def difference_figure(differ: pd.DataFrame) -> go.Figure:
    """The result of `edge_differences` or `centrality_differences` as a grid."""
    labels = [plot_text(shortened(label, 40)) for label in differ.index]
    places = list(range(len(labels)))
    numbered = [f"{label}  <b>{place + 1}</b>" for place, label in enumerate(labels)]
    columns = {"tickvals": places, "ticktext": [str(place + 1) for place in places]}
    columns |= {"title": "The same, by number", "showgrid": False, "tickangle": 0}
    figure = rows_figure(numbered, 19 if len(labels) > 15 else 28, xaxis=columns)
    cells = differ.to_numpy(dtype=float, copy=True)
    np.fill_diagonal(cells, np.nan)
    verdicts = np.where(differ, "differs from", "is not shown to differ from")
    figure.add_heatmap(
        z=cells,
        x=places,
        y=places,
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        colorscale=[[0, faded(GREY, 0.12)], [1, BLUE]],
        showscale=False,
        hovertext=[
            [f"{one}<br>{verdicts[i, j]}<br>{other}" for j, other in enumerate(labels)]
            for i, one in enumerate(labels)
        ],
        hoverinfo="text",
        hoverongaps=False,
    )
    return figure.update_yaxes(showgrid=False)


def isolated_note(result: IsingResult) -> str:
    """Empty unless variables with no edge prop up the CS coefficients."""
    isolated = result.node_table().query("neighbours == 0")["variable"]
    if isolated.empty or not result.weights.any():
        return ""
    return (
        f"No edge reaches {listed(isolated)}. Such a variable comes last in every subsample, which "
        "raises the coefficients, as it does in bootnet. To judge the rest, leave it out and refit."
    )
