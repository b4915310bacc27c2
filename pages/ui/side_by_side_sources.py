"""Where the two analyses come from: two groups of rows, a kept copy, or a saved file."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.analysis.groups import analyse_group
from bcsl_core.analysis.plan import Plan
from bcsl_core.analysis.saved import load
from bcsl_core.averaging.settings import AverageSettings
from bcsl_core.discovery.settings import LearnSettings
from bcsl_core.errors import InputError, require
from bcsl_core.ising.settings import IsingSettings
from bcsl_core.progress import Progress
from bcsl_core.report.style import counted, markdown_text
from pages.ui.data_state import current_preparation
from pages.ui.frame import empty_state, run_button
from pages.ui.jobs import start_job
from pages.ui.session import current_workspace
from pages.ui.workspace import Workspace

CURRENT = "The current analysis"
MOST_KEPT = 8


def choose_two(workspace: Workspace) -> dict[str, Analysis]:
    """The first and the second analysis, by label. Ends the page if there are not two."""
    groups, copy, file = st.columns([5, 3, 4], border=True)
    with groups:
        _offer_groups(workspace)
    with copy:
        _offer_copy(workspace)
    with file:
        _offer_file()
    known = _kept(workspace) | ({CURRENT: workspace.analysis} if workspace.analysis.results else {})
    if len(known) < 2:
        advice = "Compare two groups, keep a copy, or add a saved analysis above."
        if known and CURRENT not in known:
            advice = f"{markdown_text(*known)} is kept. Run a method again, or add another file."
        empty_state(
            "Two analyses are needed", advice, "Learn" if workspace.analysis.names else "Data"
        )
    labels = list(known)
    defaults = [label for label in workspace.extras.get("sides", ()) if label in known]
    defaults = list(dict.fromkeys([*defaults, *labels[::-1]]))[:2]
    chosen = [
        column.selectbox(side, labels, labels.index(default))
        for column, side, default in zip(st.columns(2), ("First", "Second"), defaults, strict=True)
    ]
    require(chosen[0] != chosen[1], "Choose two different analyses.")
    return {label: known[label] for label in chosen}


def _kept(workspace: Workspace) -> dict[str, Analysis]:
    kept: dict[str, Analysis] = workspace.extras.get("kept analyses", {})
    return kept


def _keep(workspace: Workspace, analyses: dict[str, Analysis]) -> None:
    """Without rows, which no comparison needs. The newest two become the sides."""
    older = {label: kept for label, kept in _kept(workspace).items() if label not in analyses}
    kept = older | {label: replace(analysis, dataset=None) for label, analysis in analyses.items()}
    workspace.extras["kept analyses"] = dict(list(kept.items())[-MOST_KEPT:])
    workspace.extras["sides"] = [*analyses, CURRENT]


def _next_number(workspace: Workspace) -> int:
    """Tells apart copies of one table, and files of one name."""
    number: int = workspace.extras.get("analyses added", 0) + 1
    workspace.extras["analyses added"] = number
    return number


def _offer_groups(workspace: Workspace) -> None:
    st.markdown("**Two groups of rows**")
    analysis = workspace.analysis
    if not analysis.names:
        st.caption("Open a table first.")
        return
    preparation = current_preparation(workspace)
    aside = {plan.name: plan for plan in preparation.set_aside()} if preparation else {}
    with st.grid(3, min_column_width=130):
        tip = "A column that you left out will do too."
        name = st.selectbox("Split by", [*aside, *analysis.names], help=tip)
        if preparation and name in aside:
            levels, codes = aside[name].levels, preparation.codes_of(aside[name])
            counts: Any = np.bincount(codes, minlength=len(levels))[: len(levels)]
        else:
            place = analysis.names.index(name)
            levels, counts = (
                analysis.summary.variables[place].levels,
                analysis.summary.counts[place],
            )
        largest = np.sort(np.argsort(counts)[-2:]).tolist()
        chosen = (
            st.selectbox("Group 1", levels, largest[0]),
            st.selectbox("Group 2", levels, largest[-1]),
        )
    if not run_button(workspace, "Analyse both groups"):
        return
    require(chosen[0] != chosen[1], "Choose two different groups.")
    dataset, used = analysis.require_rows(), Plan.of(analysis)
    if name not in aside:
        codes = dataset.codes[dataset.index(name)]
    plan = Plan(
        learned=used.learned or LearnSettings(),
        posterior=used.posterior or AverageSettings(),
        ising=replace(used.ising or IsingSettings(), resamples=0, subsamples=0),
    )

    def work(progress: Progress) -> dict[str, Analysis]:
        groups = (
            analyse_group(
                analysis, codes == levels.index(level), f"{name} = {level}", plan, progress
            )
            for level in chosen
        )
        return {
            f"{group.title} ({counted(group.summary.rows, 'row')} of {analysis.title})": group
            for group in groups
        }

    start_job("Analysing both groups", work, lambda done: _keep(workspace, done))


def _offer_copy(workspace: Workspace) -> None:
    st.markdown("**Before and after a change**")
    st.caption("Keep a copy, change a cut-off or a setting, run again, and come back.")
    analysis = workspace.analysis
    if st.button("Keep a copy", icon=":material/push_pin:", disabled=not analysis.results):
        _keep(workspace, {f"Copy {_next_number(workspace)} of {analysis.title}": analysis})


def _offer_file() -> None:
    def add() -> None:
        workspace = current_workspace()
        try:
            if upload := st.session_state.side_file:
                analysis = load((upload.name, upload.getvalue()))
                label = f"File {_next_number(workspace)}: {upload.name} ({analysis.title})"
                _keep(workspace, {label: analysis})
        except InputError as error:
            st.session_state.side_file_error = str(error)

    st.file_uploader("**A saved analysis**", "bcsl", key="side_file", on_change=add)
    if message := st.session_state.pop("side_file_error", ""):
        st.error(markdown_text(message), icon=":material/error:")
