"""Set and run the learner; see the counts at each step, its accuracy, stability and rivals."""

import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.discovery.result import LearnResult
from bcsl_core.graph.graph import Graph
from bcsl_core.report.glossary import explain
from bcsl_core.report.learn_figures import steps_figure, steps_table
from bcsl_core.report.learn_network import ARROWS, imposed_key, learn_drawing
from bcsl_core.report.style import counted
from bcsl_core.report.tables import accuracy_table
from pages.ui.data_state import current_preparation
from pages.ui.frame import analysis_with, need_table, page, run_button
from pages.ui.learn_checks import show_rivals, show_stability
from pages.ui.learn_form import explain_empty_graph, learn_form, start_learning
from pages.ui.menu import link
from pages.ui.network import show_network
from pages.ui.widgets import open_tab, show_figure, show_metrics, show_table, show_warnings

_AGAINST = {"cpdag": "True CPDAG", "dag": "True DAG"}
_MEASURES = {
    "shd": "Errors in all (SHD)",
    "missing": "Missing edges",
    "extra": "Extra edges",
    "reversed": "Reversed arrows",
    "undirected": "Arrow in only one graph",
    **{
        f"{part}_{measure}": f"{noun} {name}"
        for part, noun in (("skeleton", "Edge"), ("arrowhead", "Arrow"))
        for measure, name in (("precision", "precision"), ("recall", "recall"), ("f1", "F1"))
    },
    "arrowhead_precision": "Correct arrows, of all edges",
}


def show_result(result: LearnResult, truth: Graph | None, is_current: bool) -> None:
    show_warnings(result.warnings)
    counts = result.step_counts()
    show_metrics(
        {
            "Edges": counts["Edges"],
            "With an arrow": counts["Directed edges"],
            "Asymmetric edges": counts["Asymmetric"],
            "BIC": f"{result.structure.bic:,.0f}",
            "Time": f"{result.seconds:.2f} s",
        },
        {
            "With an arrow": explain("cpdag"),
            "Asymmetric edges": explain("asymmetric_edge"),
            "BIC": explain("bic"),
        },
    )
    explain_empty_graph(result)
    show_network(
        learn_drawing(result),
        ARROWS + imposed_key(result),
        key="learned_graph",
        height=340,
        shared_layout=is_current,
    )
    with st.container(horizontal=True):
        link("Graph", "Explore the graph")
        if result.votes and counts["Asymmetric"]:
            link("Asymmetric edges", "See the vote on each asymmetric edge")
    steps, scores = st.columns(2, gap="large") if truth else (st.container(), st.container())
    with steps:
        st.subheader("Step by step", anchor=False)
        show_figure(
            steps_figure(result),
            f"Of {counts['Pairs of variables']:,} possible pairs, each bar adds (+) or removes (−) "
            "some on the way to the final graph.",
            lambda: steps_table(result),
            key="steps",
        )
    if truth:
        with scores:
            show_accuracy(result, truth)


def show_accuracy(result: LearnResult, truth: Graph) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Accuracy", anchor=False, help=explain("shd", "precision", "recall", "f1"))
        against = st.segmented_control(
            "Compared with",
            _AGAINST,
            default="cpdag",
            required=True,
            format_func=_AGAINST.__getitem__,
            label_visibility="collapsed",
        )
    table = accuracy_table(
        Analysis(learned=result, knowledge=result.knowledge, truth=truth), against
    )
    shown = table.set_index("graph").map(lambda x: f"{x:.2f}" if isinstance(x, float) else str(x))
    show_table(
        shown.T.rename(index=_MEASURES).rename_axis("Measure").reset_index(),
        "The true CPDAG has only the arrows that data could reveal, so it is the fair test. As in "
        "the BCSL paper, edges with no arrow lower the arrow F1, even when they are right."
        if against == "cpdag"
        else "The true DAG has arrows that no data could reveal, so some errors are unavoidable.",
        key="accuracy",
        numbers=table,
        row_height=28,
        height="content",
    )


with page(
    "Learn", "Find the one graph of direct dependencies that best explains the table."
) as workspace:
    need_table(workspace)
    preparation = current_preparation(workspace)
    if preparation and (notices := len(preparation.notices)):
        link("Data", f"The Data page has {counted(notices, 'thing')} worth checking first")
    with st.container(border=True):
        settings = learn_form(workspace)
        if workspace.analysis.knowledge:
            st.caption(":material/lock: The prior knowledge from the Data page will be obeyed.")
        if run_button(workspace, "Learn the graph"):
            start_learning(workspace, settings)
    with open_tab(["Result", "Edge stability", "Rival methods"], "learn_tab") as label:
        if label == "Edge stability":
            show_stability(workspace, settings)
        elif label == "Rival methods":
            show_rivals(workspace, settings)
        else:
            analysis = analysis_with(workspace, "learned", settings)
            if analysis and analysis.learned:
                show_result(analysis.learned, analysis.truth, workspace.is_current(analysis))
            else:
                st.caption("No graph yet. Press the button above: the defaults suit most tables.")
