"""Explore the learned graph step by step, and see all the evidence on any pair."""

from typing import Any

import numpy as np
import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.discovery.result import LearnResult
from bcsl_core.graph.graph import Graph
from bcsl_core.report import learn_network
from bcsl_core.report.glossary import explain
from bcsl_core.report.learn_evidence import learner_findings, other_findings
from bcsl_core.report.network import Drawing, EdgeStyle
from bcsl_core.report.style import markdown_text
from pages.ui.evidence import offer_posterior, show_findings
from pages.ui.frame import page
from pages.ui.learn_form import explain_empty_graph, need_learned
from pages.ui.menu import data_button, go_to
from pages.ui.network import show_network
from pages.ui.widgets import open_tab, show_table, show_warnings
from pages.ui.workspace import Workspace

_HEIGHT = 560
_SETS, _SKELETON, _REFINED = "Neighbour sets", "Skeleton", "Refined"
_ORIGIN, _ERRORS = "How each edge got in", "Errors against the truth"
_CHANGES, _STABILITY = "What refinement changed", "Stability"
_HOW_TO_READ = {
    _SETS: "Each variable has named its own direct neighbours; dashed pairs are those in dispute.",
    _SKELETON: "The disputes are settled, and the pairs that remain go on to be given directions.",
    _ORIGIN: learn_network.ARROWS,
    _ERRORS: "Thin solid edges match the true CPDAG, and each other style is one kind of error.",
    _CHANGES: "Thin solid edges are the same in BCSL as published and in the refined graph.",
    _STABILITY: "Solid edges return in most reruns on resampled rows; dotted ones rarely do.",
}
_EDGE_COLUMNS = {
    "from": "From",
    "to": "To",
    "type": "Type",
    "drawn_as": "Drawn as",
    "note": None,
    "imposed": "Prior knowledge",
}
_KNOWLEDGE = {
    learn_network.STATED_SIGN: "Imposes it",
    learn_network.FOLLOWS_SIGN: "Implies it, with this graph",
}
_SHARE: dict[str, Any] = {"format": "percent", "min_value": 0, "max_value": 1}
_CHANGE_COLUMNS = {
    "first": "First",
    "second": "Second",
    "change": "Change",
    "bcsl": "As published",
    "refined": "Refined",
    "bcsl_share": st.column_config.ProgressColumn("Support for as published", **_SHARE),
    "refined_share": st.column_config.ProgressColumn("Support for refined", **_SHARE),
}


def choose_view(analysis: Analysis, result: LearnResult) -> tuple[str, str]:
    """The step to draw, and what the style of an edge shows."""
    steps = [_SETS, _SKELETON, "BCSL as published" if result.votes else "Oriented graph"]
    steps += [_REFINED] * bool(result.refined)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        step = st.segmented_control(
            "Step",
            steps,
            default=steps[-1],
            required=True,
            key=f"graph_step_{result.settings.method}",
            persist_state="session",
            help=explain("local_set", "skeleton", "cpdag", "refined"),
        )
        if step in (_SETS, _SKELETON):
            return step, step
        offered = {
            _ORIGIN: True,
            _ERRORS: analysis.truth,
            _CHANGES: step == _REFINED,
            _STABILITY: analysis.stability,
        }
        options = [name for name, available in offered.items() if available]
        return step, st.selectbox(
            "Edges show", options, key="graph_style", persist_state="session", width=240
        )


def draw(analysis: Analysis, result: LearnResult, step: str, style: str) -> Drawing:
    structure = result.refined if step == _REFINED and result.refined else result.oriented
    if step == _SETS:
        return learn_network.local_sets_drawing(result)
    if step == _SKELETON:
        return learn_network.skeleton_drawing(result)
    if style == _CHANGES:
        return learn_network.changes_drawing(result)
    if style == _STABILITY and analysis.stability:
        return learn_network.stability_drawing(analysis.stability, structure.graph)
    return learn_network.learn_drawing(
        result, analysis.truth if style == _ERRORS else None, structure
    )


def show_evidence(
    workspace: Workspace, analysis: Analysis, graph: Graph, chosen: tuple[str, ...]
) -> None:
    def choose() -> None:
        pair = st.session_state.pair_first, st.session_state.pair_second
        workspace.chosen["graph"] = tuple(dict.fromkeys(filter(None, pair)))

    st.session_state.pair_first, st.session_state.pair_second = (*chosen, None, None)[:2]
    with st.container(gap="xsmall"):
        for key, label in (("pair_first", "Variable"), ("pair_second", "Second variable")):
            st.selectbox(
                label, graph.names, index=None, key=key, on_change=choose, placeholder="Choose"
            )
    places = [graph.names.index(name) for name in chosen]
    if len(places) == 2:
        show_pair(workspace, analysis, graph, *places)
    elif places:
        show_variable(graph, places[0])
    else:
        st.markdown("**Click an edge** to see all the evidence on it.")
        st.markdown("**Choose two variables** above to ask why they have none.")
        st.caption(
            "Drag to pan, or to move a variable. Click the graph, and the mouse wheel zooms. "
            "An arrow suggests a cause only if no cause common to both was left unmeasured."
        )


def show_pair(workspace: Workspace, analysis: Analysis, graph: Graph, a: int, b: int) -> None:
    assert analysis.learned
    title = learn_network.edge_text(graph, a, b)
    if not learn_network.edge_between(graph, a, b):
        title = f"No edge between {graph.names[a]} and {graph.names[b]}"
    st.markdown(f"#### {markdown_text(title)}", anchors=False)
    show_findings(learner_findings(analysis.learned, a, b))
    votes = analysis.learned.votes
    voted = votes and votes.find(a, b) is not None
    if voted and st.button("See the vote in full", icon=":material/how_to_vote:"):
        workspace.chosen["vote"] = graph.names[a], graph.names[b]
        go_to("Asymmetric edges")
    show_findings(other_findings(analysis, a, b))
    offer_posterior(workspace, analysis)


def show_variable(graph: Graph, variable: int) -> None:
    st.markdown(f"#### {markdown_text(graph.names[variable])}", anchors=False)
    outgoing, incoming = graph.arcs[variable], graph.arcs[:, variable]
    for role, members in (
        ("Arrows from", incoming & ~outgoing),
        ("Arrows to", outgoing & ~incoming),
        ("Joined, with no arrow, to", incoming & outgoing),
    ):
        if members.any():
            names = ", ".join(graph.names[member] for member in np.flatnonzero(members))
            st.markdown(f"**{role}** {markdown_text(names)}")
    if not (incoming | outgoing).any():
        st.markdown("It is joined to no other variable.")
    st.caption("Choose a second variable to see the evidence on that pair.")


def show_lists(
    workspace: Workspace, analysis: Analysis, result: LearnResult, drawing: Drawing
) -> None:
    labels = ["Edges", *["What refinement changed"] * bool(result.refined)]
    labels += ["True or reference graph"] * bool(analysis.truth)
    with open_tab(labels, "graph_tab") as label:
        opened = labels.index(label)
        if analysis.truth and label == labels[-1]:
            truth = analysis.truth.restricted_to(result.names)
            show_network(
                Drawing.of(truth, EdgeStyle("Edge of the true or reference graph")),
                "Every variable is where it is in the learned graph above.",
                key="reference_graph",
                height=_HEIGHT,
            )
            return
        if opened:
            table = workspace.remember("changes", (result,), result.changes_table)
            advice = "Support is the share of well-fitting graphs that join the pair in that way."
        else:
            table, advice = drawing.to_frame(), "The edges drawn above."
            imposed = [_KNOWLEDGE.get(edge.text, "") for edge in drawing.edges]
            if any(imposed):
                table["imposed"] = imposed
        if table.empty:
            st.caption("Refinement changed nothing." if opened else "There are no edges.")
            return
        show_table(
            table,
            f"{advice} Click a row to see its evidence beside the graph.",
            key="changes" if opened else "edges",
            on_click=lambda row: workspace.chosen.update(graph=tuple(table.iloc[row, :2])),
            column_config=_CHANGE_COLUMNS if opened else _EDGE_COLUMNS,
        )


with page(
    "Graph", "Which variables depend directly on which, and the evidence for each edge."
) as workspace:
    analysis, result = need_learned(workspace)
    show_warnings(result.warnings)
    explain_empty_graph(result)
    step, style = choose_view(analysis, result)
    drawing = workspace.remember(
        "graph drawing",
        (result, analysis.truth, analysis.stability, step, style),
        lambda: draw(analysis, result, step, style),
    )
    picture, panel = st.container(key="stacks").columns([7, 3])
    with picture:
        how = _HOW_TO_READ[style]
        if style in (_ORIGIN, _ERRORS):
            how += learn_network.imposed_key(result, None if step == _REFINED else result.oriented)
        chosen = show_network(drawing, how, key="graph", height=_HEIGHT)
        if not analysis.knowledge:
            data_button("Know what came first? Set time tiers", "Prior knowledge")
    graph = result.graph if step == _REFINED else result.oriented.graph
    if step in (_SETS, _SKELETON):
        joined = result.local_sets.proposed if step == _SETS else result.skeleton
        graph = Graph(result.names, joined)
    with panel.container(border=True, height=_HEIGHT + 80, key="evidence"):
        show_evidence(workspace, analysis, graph, chosen)
    show_lists(workspace, analysis, result, drawing)
