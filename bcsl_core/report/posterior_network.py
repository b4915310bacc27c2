"""The posterior's likely edges as a drawing, and a blanket graph as one."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from bcsl_core.averaging.blankets import Arcs
from bcsl_core.averaging.result import Posterior
from bcsl_core.graph.graph import Graph
from bcsl_core.report.network import DASHED, DOTTED, Drawing, DrawnEdge, EdgeStyle, NodeStyle
from bcsl_core.report.style import BLUE, GREY, ORANGE, RED

TARGET = NodeStyle("Target", ORANGE, "◎")
UNSETTLED = EdgeStyle("Unsettled: the sampler's runs disagree", RED, DOTTED, 2.6)
_BANDS = (
    (0.95, EdgeStyle("Probability 0.95 or more", BLUE, (), 3.4)),
    (0.75, EdgeStyle("0.75 to 0.95", BLUE, (), 1.8)),
    (0.5, EdgeStyle("0.5 to 0.75", BLUE, DASHED, 1.8)),
    (0.0, EdgeStyle("Below 0.5", GREY, DASHED, 1.0)),
)
_LABELLED_EDGES = 40


def posterior_drawing(posterior: Posterior, threshold: float = 0.5) -> Drawing:
    """The pairs that reach the threshold, the likeliest first so that the legend is in order."""
    presence, unsettled, names = posterior.presence, posterior.unsettled, posterior.names
    edges = sorted(
        posterior.graph(threshold).edges(),
        key=lambda edge: (unsettled[edge[:2]], -presence[edge[:2]]),
    )
    drawn = []
    for source, target, directed in edges:
        probability, disputed = presence[source, target], unsettled[source, target]
        band = next(style for least, style in _BANDS if probability >= least)
        note = (
            f"Probability {probability:.2f}\n"
            f"{names[source]} → {names[target]}: {posterior.edges[source, target]:.2f}\n"
            f"{names[target]} → {names[source]}: {posterior.edges[target, source]:.2f}"
        ) + "\nThe sampler's runs disagree on this pair." * bool(disputed)
        labelled = len(edges) <= _LABELLED_EDGES and probability < 0.95
        text = f"{probability:.2f}" * bool(labelled) + "?" * bool(disputed)
        style = UNSETTLED if disputed else band
        drawn.append(DrawnEdge(source, target, directed, style, note=note, text=text))
    return Drawing(names, tuple(drawn))


def cycle_notice(posterior: Posterior, threshold: float = 0.5) -> str:
    """Says that the thresholded graph is no DAG, if its arrows form a cycle. Otherwise empty."""
    arrows = posterior.graph(threshold).directed
    parents = {child: np.flatnonzero(column).tolist() for child, column in enumerate(arrows.T)}
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        cycle = " → ".join(posterior.names[variable] for variable in error.args[1])
        return (
            f"At this threshold the graph is no DAG: it has the cycle {cycle}. Each arrow is "
            "judged on its own over many graphs, and no single one of them has all these arrows."
        )
    return ""


def blanket_drawing(arcs: Arcs, targets: Sequence[str]) -> Drawing:
    """One blanket graph, over the targets and their members only."""
    names = tuple(dict.fromkeys([*targets, *(name for arc in arcs for name in arc)]))
    edges = Drawing.of(Graph.from_arcs(names, arcs), EdgeStyle("From parent to child")).edges
    return Drawing(names, edges, dict.fromkeys(targets, TARGET))
