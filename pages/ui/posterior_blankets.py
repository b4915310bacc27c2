"""The Posterior page's view of one target's Markov blanket, or of several targets' joint one."""

import re

import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.averaging.blankets import Blankets, blankets
from bcsl_core.averaging.result import Posterior
from bcsl_core.report.glossary import explain
from bcsl_core.report.odds_text import CASE_CONTROL
from bcsl_core.report.posterior_figures import BLANKET_ROWS, blanket_figure
from bcsl_core.report.posterior_network import blanket_drawing
from bcsl_core.report.style import counted, markdown_text, shortened
from bcsl_core.simulation.samples import SAMPLES
from pages.ui.data_state import attempt, keep_level
from pages.ui.menu import data_button, go_to_data
from pages.ui.network import show_network
from pages.ui.widgets import show_figure, show_table
from pages.ui.workspace import Workspace

PROBABILITY = st.column_config.ProgressColumn(
    "Probability", min_value=0, max_value=1, format="%.3f", width=130, color="blue"
)
_OUTCOME = re.compile("cases?|controls?|case.?control|outcome", re.IGNORECASE)
_ERROR = st.column_config.NumberColumn("Error", format="± %.3f", width=70)


def likely_targets(analysis: Analysis, posterior: Posterior) -> tuple[str, ...]:
    """Those chosen before, or else what most looks like an outcome, or else the hub."""
    if chosen := analysis.blankets or analysis.odds_ratios:
        return chosen.targets
    natural = [sample.target for sample in SAMPLES.values() if sample.title == analysis.title]
    natural += [tier[0] for tier in analysis.knowledge.tiers[1:][-1:] if len(tier) == 1]
    natural += [
        variable.name
        for variable in analysis.summary.variables
        if _OUTCOME.fullmatch(variable.name) or any(map(_OUTCOME.fullmatch, variable.levels))
    ]
    hub = posterior.names[int(posterior.presence.sum(axis=0).argmax())]
    return (next((name for name in natural if name in posterior.names), hub),)


def case_control_caution(
    workspace: Workspace, outcome: str | None, level: str | None = None
) -> None:
    """The controls are the rows at `level`, by default the outcome's reference."""
    analysis = workspace.analysis
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(f":material/info: {CASE_CONTROL}", width="stretch")
        if analysis.dataset is None or analysis.binary or outcome not in analysis.names:
            data_button("Filter the rows", "Rows")  # the table's levels are not the file's
            return
        variable = analysis.summary.variables[analysis.names.index(outcome)]
        level = level or variable.levels[variable.reference]
        label = f"Keep controls only ({markdown_text(shortened(f'{outcome} = {level}', 36))})"
        tip = "Adds a filter on the Data page. Remove it to get these results back."
        if st.button(label, icon=":material/filter_alt:", help=tip):
            attempt(workspace, keep_level, workspace, outcome, level)
            go_to_data("Rows")


def show_blankets(workspace: Workspace, analysis: Analysis, posterior: Posterior) -> None:
    targets = st.multiselect(
        "Target",
        posterior.names,
        default=likely_targets(analysis, posterior),
        key=f"blanket_targets_{posterior.data_digest}",
        placeholder="Choose one variable, or several for their joint blanket",
        help=explain("target", "markov_blanket"),
        select_all=False,
    )
    case_control_caution(workspace, targets[0] if len(targets) == 1 else None)
    if not targets:
        st.caption("Choose a target to see which variables bear on it directly.")
        return
    result = analysis.blankets
    if result is None or result.targets != tuple(targets):
        result = blankets(posterior, targets)
        workspace.store(analysis, blankets=result)

    st.subheader("Members", anchor=False, help=explain("markov_blanket", "spouse"))
    cut = f" The {BLANKET_ROWS} likeliest are drawn." * (len(result.table()) > BLANKET_ROWS)
    show_figure(
        blanket_figure(result),
        "A bar's length is the probability that the variable says something about the target that "
        f"no other can; whiskers are two sampling errors.{cut}",
        result.table,
        key="blanket",
    )
    _show_likeliest(result)


def _show_likeliest(result: Blankets) -> None:
    st.subheader("Likeliest sets of members", anchor=False)
    show_table(
        result.set_table(),
        "Each row is the probability that exactly these variables are the blanket. The "
        f"{result.draws:,} graphs drawn gave {counted(result.distinct_sets, 'different set')}.",
        key="blanket_sets",
        column_order=("probability", "error", "members"),
        column_config={
            "probability": PROBABILITY,
            "error": _ERROR,
            "members": st.column_config.TextColumn("Members", width=700),
        },
    )
    st.subheader("Likeliest blanket graphs", anchor=False, help=explain("blanket_graph"))
    row = show_table(
        result.graph_table(),
        "Graphs that no data could tell apart share their probability; there were "
        f"{counted(result.distinct_graphs, 'different graph')}. Click a row to draw it below.",
        key="blanket_graphs",
        selectable=True,
        column_order=("probability", "error", "graph"),
        column_config={
            "probability": PROBABILITY,
            "error": _ERROR,
            "graph": st.column_config.TextColumn("Arrows", width=700),
        },
    )
    graph = result.graphs[row or 0]
    show_network(
        blanket_drawing(graph.arcs, result.targets),
        f"The graph in row {(row or 0) + 1}, with probability {graph.probability:.3f}: every arrow "
        "into a target or into one of its children.",
        key="blanket_graph",
        height=340,
        shared_layout=False,
    )
