"""Drawings of a learned graph: each step, its errors, what refinement changed, its stability."""

from dataclasses import replace

import numpy as np

from bcsl_core.arrays import Bools
from bcsl_core.discovery.result import LearnResult, Structure
from bcsl_core.discovery.stability_result import (
    CUSTOMARY_DIRECTION,
    CUSTOMARY_STRENGTH,
    StabilityResult,
)
from bcsl_core.graph.graph import Edge, Graph
from bcsl_core.graph.metrics import comparable_truth, edge_verdicts
from bcsl_core.report.network import DASH_DOT, DASHED, DOTTED, Drawing, DrawnEdge, EdgeStyle
from bcsl_core.report.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED

STATED_SIGN, FOLLOWS_SIGN = "*", "(*)"
ARROWS = (
    "An edge is a direct dependency. An arrow is the direction that fits best: it can be wrong, "
    "and is not proof of a cause."
)
_ORIGINS = {
    "agreed": EdgeStyle("Both variables agreed", BLUE),
    "voted": EdgeStyle("Kept by the vote", ORANGE, DASHED, 2.4),
    "one-sided": EdgeStyle("Named by one variable only", ORANGE, DASHED, 2.4),
    "refinement": EdgeStyle("Added by refinement", GREEN, DASH_DOT, 2.4),
    "required": EdgeStyle("Required by prior knowledge", PURPLE, (), 3.6),
}
_DROPPED = EdgeStyle("Dropped", GREY, DOTTED)
_VERDICTS = {
    "correct": EdgeStyle("Correct", GREY),
    "extra": EdgeStyle("Extra", RED, DASHED, 2.6),
    "missing": EdgeStyle("Missing", PURPLE, DOTTED, 2.6),
    "reversed": EdgeStyle("Reversed", ORANGE, (), 4),
    "undirected": EdgeStyle("Arrow in only one of the two", BLUE, DASH_DOT, 2.6),
}
_CHANGES = {
    "correct": EdgeStyle("Unchanged", GREY),
    "extra": _ORIGINS["refinement"],
    "missing": EdgeStyle("Removed", RED, DOTTED, 2.6),
    "reversed": EdgeStyle("Reoriented", ORANGE, (), 4),
    "undirected": EdgeStyle("Reoriented", ORANGE, (), 4),
}
_CLEAR_DIRECTION = 0.75
_STRENGTHS = (
    (
        CUSTOMARY_STRENGTH,
        EdgeStyle(f"In {CUSTOMARY_STRENGTH:.0%} of resamples or more", BLUE, (), 3),
    ),
    (0.5, EdgeStyle(f"In 50% to {CUSTOMARY_STRENGTH:.0%}", ORANGE, DASHED, 2.2)),
    (0.0, EdgeStyle("In under 50%", RED, DOTTED)),
)


def learn_drawing(
    result: LearnResult, truth: Graph | None = None, structure: Structure | None = None
) -> Drawing:
    """The result's graph, or another of its structures, by origin of edge or against a truth."""
    graph = (structure or result.structure).graph
    if truth:
        drawing = error_drawing(comparable_truth(truth, graph, knowledge=result.knowledge), graph)
    else:
        edges = [DrawnEdge(*edge, _ORIGINS[result.origin(*edge[:2])]) for edge in graph.edges()]
        drawing = _in_legend_order(graph.names, edges, *_ORIGINS.values())
    imposed = result.imposed(structure)

    def marked(edge: DrawnEdge) -> DrawnEdge:
        if not imposed[edge[:2]]:
            return edge
        return edge._replace(text=STATED_SIGN if result.stated[edge[:2]] else FOLLOWS_SIGN)

    return replace(drawing, edges=tuple(map(marked, drawing.edges)))


def imposed_key(result: LearnResult, structure: Structure | None = None) -> str:
    """What to add to the caption of a `learn_drawing`, if it has marked arrows."""
    imposed = result.imposed(structure)
    if not imposed.any():
        return ""
    key = " An asterisk marks an arrow that your prior knowledge imposes."
    if (imposed & ~result.stated).any():
        key += " One in brackets you did not state: it follows from those, if the graph is right."
    return key


def local_sets_drawing(result: LearnResult) -> Drawing:
    """Every pair that either variable's neighbour set proposes."""
    sets, names = result.local_sets, result.names
    asymmetric = _ORIGINS["one-sided"]._replace(label="Asymmetric: named by one variable only")
    edges = [DrawnEdge(a, b, False, _ORIGINS["agreed"]) for a, b in _pairs(sets.agreed)]
    edges += [
        DrawnEdge(a, b, False, asymmetric, note=f"Only {names[a]} names the other")
        for a, b in np.argwhere(sets.members & ~sets.members.T).tolist()
    ]
    return Drawing(names, tuple(edges))


def skeleton_drawing(result: LearnResult) -> Drawing:
    """The skeleton, with the proposed pairs that it leaves out."""
    sets = result.local_sets
    kept = _ORIGINS["voted" if result.votes else "one-sided"]
    dropped = _DROPPED._replace(label="Dropped by the vote") if result.votes else _DROPPED
    required = result.knowledge.constraints(result.names).required
    required = required | required.T
    layers = (
        (result.skeleton & sets.agreed & ~required, _ORIGINS["agreed"]),
        (result.skeleton & ~sets.agreed & ~required, kept),
        (required, _ORIGINS["required"]),
        (sets.proposed & ~result.skeleton & ~required, dropped),
    )
    edges = (DrawnEdge(a, b, False, style) for joined, style in layers for a, b in _pairs(joined))
    return Drawing(result.names, tuple(edges))


def error_drawing(truth: Graph, guess: Graph) -> Drawing:
    """`truth` comes from `comparable_truth`. A missing edge is drawn as the truth has it."""
    return _differences(truth, guess, _VERDICTS, "In the truth")


def changes_drawing(result: LearnResult) -> Drawing:
    return _differences(result.oriented.graph, result.graph, _CHANGES, "BCSL as published")


def stability_drawing(stability: StabilityResult, graph: Graph | None = None) -> Drawing:
    """A graph, by default the averaged network, with each edge styled by how often it returns."""
    graph = graph or stability.graph(CUSTOMARY_STRENGTH, CUSTOMARY_DIRECTION)
    strength, direction = stability.strength, stability.direction
    edges = []
    for a, b, directed in graph.edges():
        style = next(style for least, style in _STRENGTHS if strength[a, b] >= least)
        note = f"Strength {strength[a, b]:.2f}, direction {direction[a, b]:.2f}"
        doubtful = directed and strength[a, b] > 0 and direction[a, b] < _CLEAR_DIRECTION
        text = f"{direction[a, b]:.0%}" if doubtful else ""
        edges.append(DrawnEdge(a, b, directed, style, note=note, text=text))
    return _in_legend_order(graph.names, edges, *(style for _, style in _STRENGTHS))


def edge_between(graph: Graph, a: int, b: int) -> Edge | None:
    forward, backward = bool(graph.arcs[a, b]), bool(graph.arcs[b, a])
    if not (forward or backward):
        return None
    return Edge(a, b, not backward) if forward else Edge(b, a, True)


def edge_text(graph: Graph, a: int, b: int) -> str:
    """How the graph joins a pair: "A → B", "A — B" or "no edge"."""
    edge = edge_between(graph, a, b)
    if edge is None:
        return "no edge"
    return f"{graph.names[edge.source]} {'→' if edge.directed else '—'} {graph.names[edge.target]}"


def _differences(old: Graph, new: Graph, styles: dict[str, EdgeStyle], old_name: str) -> Drawing:
    edges = []
    for (a, b), verdict in edge_verdicts(old, new).items():
        edge = edge_between(new, a, b) or edge_between(old, a, b)
        assert edge
        note = f"{styles[verdict].label}. {old_name}: {edge_text(old, a, b)}"
        edges.append(DrawnEdge(*edge, styles[verdict], note=note))
    return _in_legend_order(new.names, edges, *styles.values())


def _in_legend_order(names: tuple[str, ...], edges: list[DrawnEdge], *order: EdgeStyle) -> Drawing:
    return Drawing(names, tuple(sorted(edges, key=lambda edge: order.index(edge.style))))


def _pairs(symmetric: Bools) -> list[list[int]]:
    pairs = np.argwhere(symmetric)
    return list(pairs[pairs[:, 0] < pairs[:, 1]].tolist())
