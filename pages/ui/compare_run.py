"""Run whatever a comparison lacks, on the table as it is or split in two."""

from dataclasses import replace

import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.analysis.comparison import CompareSettings
from bcsl_core.analysis.options import make_plan
from bcsl_core.analysis.plan import Plan
from bcsl_core.analysis.run import run_plan
from bcsl_core.data.split import split_in_two
from bcsl_core.discovery.settings import StabilitySettings
from bcsl_core.ising.effort import estimated_seconds
from bcsl_core.progress import Progress
from bcsl_core.report.glossary import explain
from pages.ui.frame import run_button
from pages.ui.jobs import rough_duration, start_job
from pages.ui.settings_form import SettingsForm
from pages.ui.workspace import Workspace

_STEPS = {
    "learned": "BCSL",
    "stability": "Edge stability",
    "posterior": "Model averaging",
    "pair_odds": "Odds ratios",
    "ising": "Ising bootstrap",
    "comparison": "Comparison",
}


def show_controls(workspace: Workspace) -> CompareSettings:
    """What is there and what is missing, the settings, and the one button."""
    analysis = workspace.analysis
    top = st.container(horizontal=True, vertical_alignment="center")
    with st.expander("Settings"):
        settings = _settings_form(workspace)
    _offer_binary_coding(workspace)
    plan, done = _plan(analysis, settings), Plan.of(analysis)
    wanted = [step for step in _STEPS if getattr(plan, step)]
    missing = [step for step in wanted if getattr(plan, step) != getattr(done, step)]
    with top:
        if missing and run_button(workspace, "Run what is missing"):
            start_comparison(workspace, settings)
        for step in wanted:
            look = ("gray", "radio_button_unchecked") if step in missing else ("green", "check")
            st.markdown(f":{look[0]}-badge[:material/{look[1]}: {_STEPS[step]}]", width="content")
    if "ising" in missing and plan.ising and analysis.dataset:
        st.caption(
            "Missing methods run with their default settings; to choose others, run them on their "
            f"own pages first. The {plan.ising.resamples:,} Ising resamples take roughly "
            f"{rough_duration(estimated_seconds(analysis.dataset, plan.ising))}."
        )
    return settings


def start_comparison(
    workspace: Workspace, settings: CompareSettings, with_stability: bool = False
) -> None:
    start = workspace.analysis
    plan = _plan(start, settings)
    if with_stability and plan.learned:
        plan = replace(plan, stability=StabilitySettings(plan.learned, seed=plan.learned.seed))

    def work(progress: Progress) -> None:
        analysis = start
        for step in _STEPS:  # one at a time, so that Cancel keeps the finished ones
            before = analysis
            analysis = run_plan(before, Plan(**{step: getattr(plan, step)}), progress)
            workspace.store_new(before, analysis)
            progress.finish_requested = False  # it was meant for that step only

    start_job("Comparing the methods", work, into=lambda _: None, can_finish_early=True)


def _plan(analysis: Analysis, settings: CompareSettings) -> Plan:
    """The settings of the results in hand, and the defaults for the rest."""
    done, usual = Plan.of(analysis), make_plan("analyse", {}, dataset=analysis.dataset)
    plan = Plan(**{step: getattr(done, step) or getattr(usual, step) for step in _STEPS})
    if plan.ising and usual.ising and not plan.ising.resamples:
        plan = replace(plan, ising=replace(plan.ising, resamples=usual.ising.resamples))
    return replace(plan, comparison=settings)


def _settings_form(workspace: Workspace) -> CompareSettings:
    start = workspace.settings_of("comparison", CompareSettings())
    form, test = SettingsForm("compare", start), SettingsForm("association", start.association)
    with st.grid(2, min_column_width=260):
        finds = "A method finds a pair above"
        tip = "For posteriors and proportions alike. It decides the disagreements and the accuracy."
        form.ask(st.slider, "threshold", finds, min_value=0.01, max_value=0.99, help=tip)
        gap = "Smallest gap that counts as a disagreement"
        form.ask(st.slider, "gap", gap, "disagreement", min_value=0.0, max_value=1.0)
        alpha = "Alpha of the chi-square baseline"
        test.ask(st.number_input, "alpha", alpha, "chi_square", step=0.01, format="%g")
        test.ask(st.toggle, "correct", "Benjamini-Hochberg correction", "benjamini_hochberg")
    return replace(form.settings, association=test.settings)


def _offer_binary_coding(workspace: Workspace) -> None:
    analysis = workspace.analysis
    dataset = analysis.dataset
    split_digest, unsplit = workspace.extras.get("unsplit", ("", None))
    is_split = split_digest == analysis.summary.digest
    if dataset is None or not (is_split or dataset.level_counts.max() > 2):
        return

    def switch() -> None:
        if is_split:
            workspace.update(dataset=unsplit, binary=False)
        else:
            binary = split_in_two(dataset)[0]
            workspace.extras["unsplit"] = binary.digest, dataset
            workspace.update(dataset=binary, binary=True)

    st.session_state.compare_binary = is_split
    st.toggle(
        "Put all methods on the Ising network's two-level coding",
        key="compare_binary",
        on_change=switch,
        help="This splits the variables on every page, until you switch it back. Results for the "
        f"other coding are kept.\n\n{explain('ising')}",
    )
