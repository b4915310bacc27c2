"""The three methods against each other, with every figure of Hullam et al. and a reason for each
disagreement."""

from collections.abc import Callable

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.analysis.comparison import Comparison
from bcsl_core.report import compare_figures, compare_intervals, compare_network
from bcsl_core.report.compare_figures import AXES
from bcsl_core.report.compare_network import NETWORKS
from bcsl_core.report.glossary import explain
from pages.ui.compare_pair import Selection, show_pair
from pages.ui.compare_run import show_controls, start_comparison
from pages.ui.frame import analysis_with, need_table, page, run_button
from pages.ui.menu import link
from pages.ui.widgets import Numbers, open_tab, show_figure, show_metrics, show_table, show_warnings
from pages.ui.workspace import Workspace

_HOW_TO_READ = compare_figures.HOW_TO_READ | compare_intervals.HOW_TO_READ
_TITLES = {
    "from": "Variable",
    "to": "With",
    "bcsl_verdict": "BCSL verdict",
    "bootstrap_proportion": "Proportion",
    "disagreement": "Reason",
    "mbg_odds_ratio": "MBG-based odds ratio",
    "mbg_rank": "MBG-based rank",
    "chi_square_p": "Chi-square p",
}


class Views:
    """One method per tab. They share the selection."""

    def __init__(self, workspace: Workspace, analysis: Analysis, comparison: Comparison) -> None:
        self._workspace, self._analysis, self._comparison = workspace, analysis, comparison
        self.selection = Selection(workspace, comparison)

    def edges(self) -> None:
        comparison = self._comparison
        with st.container(horizontal=True):
            form = _choose("View", {"agreement": "Scatter", "pairs": "Pair by pair"})
            short = {"proportion": "Ising proportion", "stability": "Edge stability"}
            axis = _choose(
                "Posterior against", short, explain("bootstrap_proportion", "edge_stability")
            )
        if axis == "stability" and comparison.stability is None:
            st.info(f"{AXES[axis]} comes from rerunning it on resamples, which has not been done.")
            if run_button(self._workspace, "Compute edge stability"):
                start_comparison(self._workspace, comparison.settings, with_stability=True)
            return
        draw = compare_figures.pairs_figure if form == "pairs" else compare_figures.agreement_figure
        self._figure(form, draw(comparison, self.selection.pair, axis))

    def effects(self) -> None:
        comparison, odds, pair = self._comparison, self._analysis.pair_odds, self.selection.pair
        if odds is None:
            st.info("This needs the odds ratios of all pairs. Press **Run what is missing**.")
            return
        forms = {"effects": "Scatter", "intervals": "Intervals", "distributions": "Distributions"}
        form = _choose("Show as", forms, explain("mbg_odds_ratio", "ising_weight"))
        if form == "effects":
            self._figure(form, compare_figures.effect_figure(comparison, pair))
        elif form == "intervals":
            self._figure(form, compare_intervals.intervals_figure(comparison, pair))
        else:
            self._figure(
                form,
                compare_intervals.distributions_figure(comparison, odds, pair),
                lambda: compare_intervals.distributions_table(comparison, odds, pair),
            )

    def disagreements(self) -> None:
        if not self._comparison.explanations:
            st.success("The posterior and the Ising bootstrap agree on every pair.")
            return
        table = self._comparison.disagreements()
        how = "The probability is the posterior probability that the two share the child named."
        self._table("disagreements", table, how)

    def networks(self) -> None:
        options = {name: NETWORKS[name] for name in compare_network.networks(self._comparison)}
        if "learned" in options:
            options["learned"] = self._comparison.learner
        columns = st.container(key="stacks").columns(2, gap="medium")
        shown = []
        for side, (column, label) in enumerate(zip(columns, ("First", "Second"), strict=True)):
            with column:
                shown.append(_choose(label, options, default=side))
        for side, column in enumerate(columns):
            with column:
                drawing = compare_network.method_drawing(
                    self._comparison, shown[side], shown[1 - side]
                )
                self.selection.show_network(side, drawing, compare_network.HOW_TO_READ)

    def ranking(self) -> None:
        how = "The 20 largest effects by each method, protective or not; rank 1 is the largest."
        self._table("ranking", self._comparison.ranked_table(), how)

    def all_pairs(self) -> None:
        table = self._workspace.remember("all pairs", (self._comparison,), self._comparison.table)
        how = "Everything about each pair. On a wide table, only pairs that some method supports."
        self._table("comparison", table, how)

    def accuracy(self) -> None:
        if not self._comparison.recoveries:
            st.info("Sensitivity and specificity need a known truth.")
            link("Data", "Add a reference graph on the Data page")
            link("Lab", "Simulate data in the Lab")
            return
        table = self._comparison.accuracy_table()
        figure = compare_figures.accuracy_figure(self._comparison)
        show_figure(figure, _HOW_TO_READ["accuracy"], table, key="accuracy_figure")
        show_table(table, key="sensitivity", column_config=_columns(table))

    def _figure(self, name: str, figure: go.Figure, numbers: Numbers | None = None) -> None:
        show_figure(
            figure,
            f"{_HOW_TO_READ[name]} Click a point to select its pair.",
            numbers or self._comparison.table,
            key=f"compare_{name}",
            on_click=self.selection.choose_point,
        )

    def _table(self, name: str, table: pd.DataFrame, how_to_read: str) -> None:
        """The table's index holds the pairs."""
        marks = pd.Series("▶", [self.selection.pair]).reindex(table.index, fill_value="")
        show_table(
            pd.concat([marks.rename("selected"), table], axis=1),
            f"{how_to_read} Click a row to select its pair.",
            key=name,
            numbers=table,
            on_click=lambda row: self.selection.choose(int(table.index[row])),
            column_config=_columns(table) | {"selected": st.column_config.Column("", width=30)},
        )


def _choose(label: str, options: dict[str, str], help: str | None = None, default: int = 0) -> str:
    return st.segmented_control(
        label,
        list(options),
        default=list(options)[default],
        required=True,
        format_func=options.__getitem__,
        key=f"compare {label}",
        persist_state="session",
        help=help,
    )


def _columns(table: pd.DataFrame) -> dict[str, object]:
    titles = {name: _TITLES.get(name, name.replace("_", " ").capitalize()) for name in table}
    return titles | {
        name: st.column_config.NumberColumn(
            titles[name], format="%.3g" if name.endswith("_p") else "%.2f"
        )
        for name in table.select_dtypes("floating")
    }


def show_headlines(comparison: Comparison) -> None:
    found = compare_network.networks(comparison)
    bayes, ising = found["posterior"], found["ising"]
    disputed = [reason.pair for reason in comparison.explanations]
    explained = sum(reason.kind != "unexplained" for reason in comparison.explanations)
    level, gap = comparison.settings.threshold, comparison.settings.gap
    show_metrics(
        {
            "Averaging and Ising": int((bayes & ising).sum()),
            "Only by averaging": int(bayes[disputed].sum()),
            "Only by Ising": int(ising[disputed].sum()),
            "Too close to call": int((bayes != ising).sum()) - len(disputed),
            "Explained": f"{explained} of {len(disputed)}",
        },
        {
            "Averaging and Ising": f"Pairs with posterior and bootstrap proportion both above "
            f"{level:g}. The Ising page counts non-zero weights instead, so its total can differ.",
            "Too close to call": f"Either side of {level:g}, but less than {gap:g} apart.",
            "Explained": explain("disagreement"),
        },
    )


with page("Compare", "Where do the three methods agree, and why do they differ?") as workspace:
    need_table(workspace)
    with st.container(border=True):
        settings = show_controls(workspace)
    analysis = analysis_with(workspace, "comparison", settings)
    if not (analysis and analysis.comparison):
        st.caption("The comparison appears here once every method has run on this table.")
    elif not len(analysis.comparison.first):
        st.info("No method supports any pair: the variables look independent.", title="All agree")
    else:
        comparison = analysis.comparison
        show_warnings(comparison.warnings)
        show_headlines(comparison)
        views = Views(workspace, analysis, comparison)
        beside: dict[str, Callable[[], None]] = {"Edges": views.edges, "Effects": views.effects}
        shows = beside | {
            "Disagreements": views.disagreements,
            "Networks": views.networks,
            "Ranking": views.ranking,
            "All pairs": views.all_pairs,
            "Accuracy": views.accuracy,
        }
        with open_tab(shows, "compare_tab") as name:
            main, panel = (
                st.container(key="stacks").columns([8, 5])
                if name in beside
                else (st.container(), st.container())
            )
            with main:
                shows[name]()
            if name != "Accuracy":
                with panel, st.container(border=True):
                    show_pair(views.selection, comparison, analysis.pair_odds, name not in beside)
