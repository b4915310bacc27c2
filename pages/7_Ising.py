"""The Ising network with its intervals, centralities, stability and difference tests."""

from dataclasses import replace

import streamlit as st

from bcsl_core.data.dataset import Dataset
from bcsl_core.data.split import split_in_two, splits_frame
from bcsl_core.ising.effort import estimated_seconds
from bcsl_core.ising.fit import fit_ising, split_warning
from bcsl_core.ising.resample_results import CENTRALITIES, STABILITY_MEASURES
from bcsl_core.ising.result import IsingResult
from bcsl_core.ising.settings import FEWEST_SUBSAMPLES, RULES, IsingSettings
from bcsl_core.report.glossary import explain
from bcsl_core.report.ising_figures import (
    HOW_TO_READ,
    ROWS_SHOWN,
    centrality_figure,
    difference_figure,
    interval_figure,
    ising_drawing,
    isolated_note,
    notable_edges,
    stability_figure,
)
from bcsl_core.report.style import counted, markdown_text
from pages.ui.frame import analysis_with, mark_stale, need_table, page, run_button
from pages.ui.jobs import rough_duration, start_job
from pages.ui.network import narrow_edges, show_network
from pages.ui.settings_form import SettingsForm
from pages.ui.widgets import open_tab, show_figure, show_metrics, show_table, show_warnings
from pages.ui.workspace import Workspace

_QUICK_SECONDS = 15
_COLUMNS = {
    "from": "Variable",
    "to": "With",
    "weight": st.column_config.NumberColumn("Weight", format="%.2f", help=explain("ising_weight")),
    "low": st.column_config.NumberColumn("Weight, 95% from", format="%.2f"),
    "high": st.column_config.NumberColumn("to", format="%.2f"),
    "interval_excludes_zero": st.column_config.CheckboxColumn("Interval excludes 0"),
    "proportion": st.column_config.ProgressColumn(
        "Bootstrap proportion", format="%.2f", min_value=0, max_value=1
    ),
    "odds_ratio": st.column_config.NumberColumn("Weight as an odds ratio", format="%.3g"),
}


def form_start(result: IsingResult) -> IsingSettings:
    """An early stop records how many subsamples were done, which should not cap the next run."""
    return replace(result.settings, subsamples=None) if result.stopped_early else result.settings


def ising_form(workspace: Workspace) -> IsingSettings:
    held = workspace.holding("ising")
    form = SettingsForm("ising", form_start(held.ising) if held and held.ising else IsingSettings())
    ask, number = form.ask, st.number_input
    with st.grid(3, min_column_width=200):
        ask(number, "resamples", "Resamples", "bootstrap_proportion", min_value=0, step=100)
        ask(number, "gamma", "Caution (EBIC gamma)", "gamma", min_value=0.0, step=0.25)
        keeps = {"and": "Both variables select it (AND)", "or": "Either selects it (OR)"}
        ask(st.selectbox, "rule", "Keep an edge if", "lasso", options=RULES, format_func=keeps.get)
    with st.expander("More settings"), st.grid(3, min_column_width=200):
        following = f"As many as the resamples, from {FEWEST_SUBSAMPLES}"
        options = {"value": None, "min_value": 0, "step": 100, "placeholder": following}
        ask(number, "subsamples", "Case-dropping subsamples", "cs_coefficient", **options)
        ask(number, "seed", "Seed", "seed", min_value=0, step=1)
    return form.settings


def show_plan(workspace: Workspace, dataset: Dataset, settings: IsingSettings) -> None:
    """What a run will do to the table, and how long it will take."""
    splits = workspace.remember("splits", (dataset,), lambda: split_in_two(dataset)[1])
    if splits:
        with st.expander(f"{counted(len(splits), 'variable')} will be split in two"):
            show_table(
                splits_frame(splits),
                "The model needs two levels. Set your own cut-offs on the Data page.",
                key="ising_splits",
            )
    seconds = estimated_seconds(dataset, settings)
    if seconds > _QUICK_SECONDS:
        st.caption(
            f":material/schedule: This will take roughly **{rough_duration(seconds)}**. Press "
            "**Finish now** while it runs to stop and keep the resamples that are done."
        )


def show_headlines(result: IsingResult) -> None:
    values: dict[str, object] = {"Edges": len(result.graph.edges())}
    if result.bootstrap:
        values["Interval excludes 0"] = len(result.supported_graph.edges())
        values["Resamples"] = len(result.bootstrap)
    if result.cs_coefficients:
        values["CS of strength"] = f"{result.cs_coefficients['strength']:.2f}"
    helps = {
        "Edges": "Pairs whose weight on the full table is not zero.",
        "Interval excludes 0": explain("bootstrap_interval"),
        "CS of strength": explain("cs_coefficient"),
    }
    show_metrics(values | {"Time": f"{result.seconds:.2f} s"}, helps)


def show_graph(workspace: Workspace, result: IsingResult) -> None:
    least = 0.0
    if not result.weights.any():
        st.info(
            "That is a valid result: either the variables are independent, or there are too few "
            "rows to show otherwise. A lower gamma or the OR rule is less cautious.",
            title="The network is empty",
        )
    elif result.bootstrap:
        label = "Draw the edges with a bootstrap proportion of at least"
        least = st.slider(label, 0.0, 1.0, 0.0, 0.01, key="ising_least", persist_state="session")
    chosen = show_network(
        ising_drawing(result, least),
        f"{HOW_TO_READ['network']} Click a variable or an edge to narrow the table below.",
        key="ising_network",
        numbers=result.weight_table,
    )
    edges = workspace.remember("ising edges", (result,), result.edge_table)
    edges = narrow_edges(edges, chosen)
    show_table(
        edges,
        "Every pair with a weight in the table or in any resample. The bootstrap proportion is "
        "the share of resamples in which the weight is not zero. The download adds each interval "
        "over those resamples alone.",
        key="ising_edges",
        column_order=[name for name in _COLUMNS if name in edges],
        column_config=_COLUMNS,
    )


def show_intervals(result: IsingResult) -> None:
    if has_bootstrap(result):
        how = HOW_TO_READ["intervals"] + cut_off(len(notable_edges(result)), "pairs")
        show_figure(interval_figure(result), how, result.edge_table, key="ising_intervals")


def show_centrality(result: IsingResult) -> None:
    nodes = result.node_table()
    how = HOW_TO_READ["centrality"] + " Bands hold 95% of the resamples." * bool(result.bootstrap)
    how += cut_off(len(nodes), "variables")
    show_figure(centrality_figure(result), how, nodes, key="ising_centrality")
    with st.expander("What the four measures mean"):
        st.markdown(explain("strength", "expected_influence", "closeness", "betweenness"))
    st.subheader("Variables", anchor=False)
    show_table(
        nodes,
        "A threshold is the log odds of level 1 when all other variables are at level 0.",
        key="ising_variables",
        column_config={
            name: st.column_config.NumberColumn(title, format="%.3g")
            if nodes[name].dtype.kind == "f"
            else title
            for name, title in zip(
                nodes, nodes.columns.str.replace("_", " ").str.capitalize(), strict=True
            )
        },
    )


def show_stability(result: IsingResult) -> None:
    if not result.cs_coefficients:
        st.info(
            f"CS coefficients need at least {FEWEST_SUBSAMPLES} resamples. Fit again with more."
        )
    else:
        st.markdown("**CS coefficients**", help=explain("cs_coefficient"))
        values = {name.capitalize(): f"{cs:.2f}" for name, cs in result.cs_coefficients.items()}
        show_metrics(values)
        if unstable := [name for name, cs in result.cs_coefficients.items() if cs < 0.25]:
            st.warning(f"Too unstable to interpret: {', '.join(unstable)}.")
        st.caption(
            "Each is the largest share of rows that can be dropped. Aim for 0.5 or more, and do "
            "not interpret a measure below 0.25. The most that is tried is 0.75."
        )
        if note := isolated_note(result):
            st.info(markdown_text(note), icon=":material/info:")
    if result.case_dropping:
        banded = choose("Show the band of", STABILITY_MEASURES, "ising_band")
        figure = stability_figure(result, banded)
        show_figure(figure, HOW_TO_READ["stability"], result.stability_table, key="ising_stability")


def show_differences(result: IsingResult) -> None:
    if not has_bootstrap(result):
        return
    what = choose("Compare", ("edge weights", *CENTRALITIES), "ising_differ")
    if what in CENTRALITIES:
        differ = result.centrality_differences(what, ROWS_SHOWN)
        more = cut_off(len(result.names) - len(result.left_out), "variables")
    else:
        differ, more = (
            result.edge_differences(ROWS_SHOWN),
            cut_off(len(result.graph.edges()), "edges"),
        )
    if len(differ) < 2:
        st.info("There are fewer than two edges to compare.")
        return
    how = HOW_TO_READ["differences"] + more
    show_figure(difference_figure(differ), how, differ, key="ising_differences")


def choose(label: str, options: tuple[str, ...], key: str) -> str:
    return st.segmented_control(
        label,
        options,
        default=options[0],
        required=True,
        format_func=str.capitalize,
        key=key,
        persist_state="session",
    )


def has_bootstrap(result: IsingResult) -> bool:
    if not result.bootstrap:
        st.info("This needs a bootstrap. Set **Resamples** above zero and fit again.")
    return bool(result.bootstrap)


def cut_off(count: int, things: str) -> str:
    return f" It shows the top {ROWS_SHOWN} of {count:,} {things}." * (count > ROWS_SHOWN)


with page(
    "Ising", "Which variables go together when all the others are held fixed, and how stably?"
) as workspace:
    dataset = need_table(workspace)
    with st.container(border=True):
        settings = ising_form(workspace)
        if dataset:
            show_plan(workspace, dataset, settings)
        yours = ", so what you stated on the Data page is ignored here"
        st.caption(
            ":material/lock_open: The Ising network does not use prior knowledge"
            f"{yours * bool(workspace.analysis.knowledge)}."
        )
        if run_button(workspace, "Fit the Ising network"):
            rows = workspace.analysis.require_rows()
            start_job(
                "Ising network",
                lambda progress: fit_ising(rows, settings, progress),
                into="ising",
                can_finish_early=True,
            )
    analysis = analysis_with(workspace, "ising")
    if analysis and analysis.ising:
        result = analysis.ising
        if workspace.is_current(analysis) and settings != form_start(result):
            mark_stale("settings have")
        told_above = split_warning(result.split) if dataset else ""
        show_warnings(line for line in result.warnings if line != told_above)
        show_headlines(result)
        views = {
            "Network": lambda: show_graph(workspace, result),
            "Intervals": lambda: show_intervals(result),
            "Centrality": lambda: show_centrality(result),
            "Stability": lambda: show_stability(result),
            "Difference tests": lambda: show_differences(result),
        }
        with open_tab(views, "ising_tab") as name:
            views[name]()
    else:
        st.caption("Nothing has been fitted yet. The defaults are those of R's IsingFit.")
