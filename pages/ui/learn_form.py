"""The learner's settings on a page, and the job that runs it."""

import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.discovery.learn import learn
from bcsl_core.discovery.result import LearnResult
from bcsl_core.discovery.settings import BY_TESTS_ALONE, METHODS, UNRELIABLE_RULES, LearnSettings
from bcsl_core.progress import Progress
from bcsl_core.report.layout import arrange
from pages.ui.frame import need_result
from pages.ui.jobs import start_job
from pages.ui.settings_form import SettingsForm
from pages.ui.warm_up import wait_for_kernels
from pages.ui.workspace import Workspace

LEARNING = "Learning the graph"
_ABOUT = {
    "refined": "BCSL, then a wider search that repairs its mistakes. One run gives both graphs.",
    "bcsl": "Neighbour sets, a vote on the edges where they disagree, then directions by score.",
    "and": "As BCSL, but with no vote: an edge needs both variables to name each other.",
    "or": "As BCSL, but with no vote: one variable naming the other is enough.",
    "pc": "Removes edges by independence tests, and directs them by rule.",
    "pc-stable": "PC, changed so that the order of the tests does not affect the skeleton.",
    "gsbn": "Grows and shrinks each variable's Markov blanket, then directs edges by rule.",
    "mmhc": "Max-min neighbour sets under the AND rule, then directions by score.",
}
_VOTING = ("refined", "bcsl")


def learn_form(workspace: Workspace) -> LearnSettings:
    form = SettingsForm("learn", workspace.settings_of("learned", LearnSettings()))
    first, second, third = st.columns([2, 1, 1])
    form.ask(
        first.selectbox, "method", "Method", "method", options=METHODS, format_func=METHODS.get
    )
    method = form.values["method"]
    form.ask(second.number_input, "alpha", "Alpha", "alpha", step=0.005, format="%g")
    voting = {"step": 5, "disabled": method not in _VOTING}
    form.ask(third.number_input, "resamples", "Resamples in the vote", "resamples", **voting)
    st.caption(_ABOUT[method])
    with st.expander("More settings"), st.grid(3, min_column_width=220):
        _ask_details(form, method)
    return form.settings


def _ask_details(form: SettingsForm[LearnSettings], method: str) -> None:
    ask, number = form.ask, st.number_input
    real, unlimited = {"step": 0.5, "format": "%g"}, {"value": None, "placeholder": "No limit"}
    voting, scoring = {"disabled": method not in _VOTING}, {"disabled": method in BY_TESTS_ALONE}
    label = "Most variables held fixed in a test"
    ask(number, "max_conditioning", label, "conditioning_set", step=1, **unlimited)
    ask(number, "seed", "Seed", "seed", step=1)
    ask(number, "weight_factor", "Weight factor on ties", "weight_factor", **real, **voting)
    ask(number, "rows_per_cell", "Rows per cell that a test needs", "unreliable_test", **real)
    label, rule = "A test with fewer counts as", "unreliable_test"
    ask(st.selectbox, "unreliable_on_original", label, rule, options=UNRELIABLE_RULES)
    label = "On a resample, it counts as"
    ask(st.selectbox, "unreliable_on_resample", label, rule, options=UNRELIABLE_RULES, **voting)
    ask(number, "ess", "Equivalent sample size", "ess", **real, **scoring)
    ask(number, "tabu_length", "Tabu list length", "hill_climbing", step=10, **scoring)
    ask(number, "patience", "Steps without gain", "hill_climbing", step=1, **scoring)


def start_learning(workspace: Workspace, settings: LearnSettings) -> None:
    analysis = workspace.analysis
    dataset = analysis.require_rows()

    def work(progress: Progress) -> LearnResult:
        wait_for_kernels("learn", progress)
        result = learn(dataset, settings, analysis.knowledge, progress)
        # Laid out here, since on a wide table it would hold up the first page that draws it.
        if not set(result.names) <= set(workspace.analysis.layout):
            progress.stage("Laying out the graph")
            layout = arrange(result.names, result.graph.skeleton)
            if workspace.is_current(analysis):
                workspace.place(layout)
        return result

    start_job(LEARNING, work, into="learned")


def need_learned(workspace: Workspace) -> tuple[Analysis, LearnResult]:
    action = "Learn the graph", lambda: start_learning(workspace, LearnSettings())
    return need_result(workspace, "learned", "graph", "Learn", action)


def explain_empty_graph(result: LearnResult) -> None:
    if not result.graph.arcs.any():
        st.info(
            "No pair of variables is related more strongly than chance would explain. That is a "
            "valid result: either there are no dependencies, or too few rows to show them.",
            title="The graph has no edges",
        )
