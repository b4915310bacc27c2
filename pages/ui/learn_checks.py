"""Two checks on a learned graph: rerunning on resampled rows, and trying the rival methods."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.analysis.plan import Plan
from bcsl_core.analysis.run import run_plan
from bcsl_core.discovery.learn import learn
from bcsl_core.discovery.result import LearnResult
from bcsl_core.discovery.settings import METHODS, LearnSettings, StabilitySettings
from bcsl_core.discovery.stability import edge_stability
from bcsl_core.discovery.stability_result import (
    CUSTOMARY_DIRECTION,
    CUSTOMARY_STRENGTH,
    StabilityResult,
)
from bcsl_core.graph.equivalence import is_dag
from bcsl_core.progress import Progress
from bcsl_core.report.glossary import explain
from bcsl_core.report.learn_figures import rivals_table, stability_figure
from bcsl_core.report.learn_network import stability_drawing
from bcsl_core.report.style import vanished_levels
from pages.ui.frame import analysis_with, mark_stale, run_button
from pages.ui.jobs import rough_duration, start_job
from pages.ui.network import show_network
from pages.ui.settings_form import SettingsForm
from pages.ui.widgets import show_figure, show_table, show_warnings
from pages.ui.workspace import Workspace

_RIVAL_COLUMNS = {
    "method": "Method",
    "edges": "Edges",
    "shd": st.column_config.NumberColumn("Errors (SHD)", help=explain("shd")),
    "differences": "Pairs that differ from the first",
    "skeleton_f1": st.column_config.NumberColumn("Edge F1", format="%.2f", help=explain("f1")),
    "arrowhead_f1": st.column_config.NumberColumn(
        "Arrow F1", format="%.2f", help="Edges with no arrow lower it, even when they are right."
    ),
    "bic": st.column_config.NumberColumn("BIC", format="%,.0f", help=explain("bic")),
    "seconds": st.column_config.NumberColumn("Seconds", format="%.3f"),
}


def show_stability(workspace: Workspace, learner: LearnSettings) -> None:
    st.markdown(
        "Would the same edges appear with another sample? This reruns the method chosen above on "
        "many resamples of the rows, and counts how often each edge returns."
    )
    current = workspace.analysis
    form = SettingsForm("stability", workspace.settings_of("stability", StabilitySettings()))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        form.ask(st.number_input, "resamples", "Reruns", "edge_stability", step=50, width=160)
        settings = replace(form.settings, learner=learner, seed=learner.seed)
        if run_button(workspace, "Measure stability"):
            work = partial(_with_stability, current, settings)
            start_job("Measuring edge stability", work, can_finish_early=True)
    if not current.stability:
        st.caption(f"{_outlook(current, settings)} **Finish now** keeps the reruns done so far.")
    analysis = analysis_with(workspace, "stability", settings)
    if analysis and analysis.stability:
        show_warnings(analysis.stability.warnings)
        _show_averaged(analysis.stability)
        for note in vanished_levels(analysis.stability.resamples_lacking_levels):
            st.caption(note)


def _outlook(analysis: Analysis, settings: StabilitySettings) -> str:
    learned = analysis.learned
    if not learned or learned.settings != settings.learner:
        return "Learn the graph first to see how long this will take."
    return f"This will take roughly **{rough_duration(learned.seconds * settings.resamples)}**."


def _with_stability(start: Analysis, settings: StabilitySettings, progress: Progress) -> Analysis:
    """New stability outdates a comparison, so that is made again."""
    stability = edge_stability(start.require_rows(), settings, start.knowledge, progress)
    analysis = start.with_results(stability=stability)
    if start.comparison is None:
        return analysis
    progress.finish_requested = False  # it was meant for the reruns
    return run_plan(analysis, Plan(comparison=start.comparison.settings), progress)


def _show_averaged(stability: StabilityResult) -> None:
    st.subheader("The averaged network", anchor=False)
    first, second, third = st.columns(3, gap="large", vertical_alignment="center")
    estimate = third.toggle(
        f"Use the estimated threshold ({stability.estimated_threshold:.2f})",
        help="The threshold that best splits the pairs into always and never (Scutari and "
        "Nagarajan, 2013).",
    )
    strength = first.slider(
        "Strength needed for an edge", 0.05, 1.0, CUSTOMARY_STRENGTH, disabled=estimate
    )
    direction = second.slider(
        "Share needed for an arrow", 0.5, 1.0, CUSTOMARY_DIRECTION, help=explain("direction")
    )
    threshold = stability.estimated_threshold if estimate else strength
    graph = stability.graph(threshold, direction)
    if not is_dag(graph.directed):
        st.info("These arrows form a cycle, so this is a summary of many graphs and no DAG itself.")
    show_network(
        stability_drawing(stability, graph),
        f"The edges that returned in at least {threshold:.0%} of {stability.resamples:,} reruns; "
        "an arrow that is little better than a toss-up carries its share.",
        key="averaged_network",
        height=460,
    )
    left, right = st.columns(2, gap="medium")
    with left:
        show_figure(
            stability_figure(stability, threshold),
            "A steep drop separates the dependable edges from the rest.",
            stability.table,
            key="edge_stability",
        )
    with right:
        share: dict[str, Any] = {"format": "%.2f", "min_value": 0, "max_value": 1}
        show_table(
            stability.table(),
            "Strength is how often the pair was joined; direction, how often in this way.",
            key="edge_stability_table",
            height=260,
            column_config={
                "from": "From",
                "to": "To",
                "strength": st.column_config.ProgressColumn("Strength", **share),
                "direction": st.column_config.NumberColumn("Direction", format="%.2f"),
            },
        )


def show_rivals(workspace: Workspace, settings: LearnSettings) -> None:
    st.markdown(
        "Runs every method on this table with the settings above. Your graph stays as it is."
    )
    current, common = workspace.analysis, replace(settings, method=LearnSettings.method)

    def work(progress: Progress) -> dict[str, LearnResult]:
        results = {}
        progress.stage("", len(METHODS))
        for method, progress.label in METHODS.items():
            chosen = replace(settings, method=method)
            results[method] = learn(
                current.require_rows(), chosen, current.knowledge, progress.silent()
            )
            progress.advance()
        return results

    if run_button(workspace, "Run every method"):
        start_job(
            "Running every method",
            work,
            into=lambda results: workspace.extras.update(rivals=(current, common, results)),
        )
    basis, used, results = workspace.extras.get("rivals", (None, None, None))
    if not results or basis.title != current.title:
        return
    if not workspace.is_current(basis):
        mark_stale("data or prior knowledge have")
    elif used != common:
        mark_stale("settings have")
    # After a renaming, only the old truth has the names of the old graphs.
    truth = (current if workspace.is_current(basis) else basis).truth
    show_table(
        workspace.remember(
            "rivals", (*results.values(), truth), lambda: rivals_table(results, truth)
        ),
        "A BIC nearer zero means a better balance of fit and simplicity"
        + (", and fewer errors a graph nearer the truth." if truth else "."),
        key="rival_methods",
        column_config=_RIVAL_COLUMNS,
    )
