"""Two analyses drawn on one layout, and the shift in each pair's support."""

import plotly.graph_objects as go

from bcsl_core.analysis.side_by_side import SideBySide
from bcsl_core.report.figure_parts import diagonal_line, thinned
from bcsl_core.report.layout import Layout, arrange
from bcsl_core.report.learn_network import edge_between, edge_text
from bcsl_core.report.network import DASHED, DOTTED, Drawing, DrawnEdge, EdgeStyle
from bcsl_core.report.style import BLUE, GREEN, GREY, ORANGE, RED, new_figure, plot_text

MEASURES = {"posterior": "Posterior", "stability": "Edge stability", "ising_weight": "Ising weight"}
_STYLES = {
    "unchanged": EdgeStyle("The same in both", GREY),
    "arrow in one": EdgeStyle("In both, with an arrow in one", BLUE, (), 1.2),
    "gained": EdgeStyle("Only in the second", GREEN, DASHED, 2.8),
    "lost": EdgeStyle("Only in the first", RED, DOTTED, 2.8),
    "reversed": EdgeStyle("Opposite arrows", ORANGE, (), 3.6),
}
_SYMBOLS = {
    "unchanged": "circle",
    "arrow in one": "square",
    "gained": "triangle-up",
    "lost": "triangle-down",
    "reversed": "diamond",
}
_IN_NEITHER = EdgeStyle("In neither graph", GREY)


def drawings(pair: SideBySide, layout: Layout) -> tuple[Drawing, Drawing, Drawing]:
    """The first graph, the second, and both in one."""
    first, second = pair.graphs
    if not all(name in layout for name in pair.names):
        layout = arrange(pair.names, first.skeleton | second.skeleton)
    order = list(_STYLES)
    edges: tuple[list[DrawnEdge], ...] = ([], [], [])
    for (a, b), change in sorted(pair.changes().items(), key=lambda item: order.index(item[1])):
        old, new = edge_between(first, a, b), edge_between(second, a, b)
        note = f"First: {edge_text(first, a, b)}\nSecond: {edge_text(second, a, b)}"
        for drawn, edge in zip(edges, (old, new, new or old), strict=True):
            if edge:
                drawn.append(DrawnEdge(*edge, _STYLES[change], note=note))
    one, other, both = (Drawing(pair.names, tuple(own), layout=layout) for own in edges)
    return one, other, both


def shift_figure(pair: SideBySide, measure: str = "posterior") -> go.Figure:
    """Each pair's value in the second analysis against that in the first."""
    table = pair.table()
    x, y = table[f"{measure}_first"], table[f"{measure}_second"]
    low, high = (min(0, *x, *y, 0), max(0.1, *x, *y, 0)) if measure == "ising_weight" else (0, 1)
    margin = 0.04 * (high - low)
    axis = {"range": [low - margin, high + margin]}
    figure = new_figure(
        420,
        xaxis=axis | {"title": f"{MEASURES[measure]} in the first"},
        yaxis=axis | {"title": f"{MEASURES[measure]} in the second"},
        shapes=[diagonal_line(low, high)],
        showlegend=True,
    )
    for change, rows in table.iloc[thinned(figure, x, y, table["change"])].groupby("change"):
        style = _STYLES.get(change, _IN_NEITHER)
        symbol = _SYMBOLS.get(change, "circle-open")
        figure.add_scatter(
            x=x[rows.index],
            y=y[rows.index],
            name=style.label,
            mode="markers",
            marker={"color": style.colour, "symbol": symbol, "size": 10},
            hovertext=(rows["from"] + " — " + rows["to"]).map(plot_text),
            hovertemplate="%{hovertext}: %{x:.2f} to %{y:.2f}<extra></extra>",
        )
    return figure
