"""Choose the outcome and reference levels; read a forest plot and each full distribution."""

import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.averaging.odds_distribution import Distribution
from bcsl_core.averaging.odds_modes import trace_modes
from bcsl_core.averaging.odds_ratios import default_level, odds_ratios
from bcsl_core.averaging.odds_regression import MOST_COEFFICIENTS
from bcsl_core.averaging.odds_result import OddsRatios
from bcsl_core.averaging.result import Posterior
from bcsl_core.report import odds_text as text
from bcsl_core.report.glossary import explain
from bcsl_core.report.odds_figures import (
    FOREST_ROWS,
    distribution_figure,
    distribution_table,
    forest_figure,
)
from bcsl_core.report.posterior_network import blanket_drawing
from bcsl_core.report.style import markdown_text
from pages.ui.frame import page
from pages.ui.jobs import start_job
from pages.ui.network import show_network
from pages.ui.odds_form import change_reference, chosen_odds
from pages.ui.posterior_blankets import PROBABILITY
from pages.ui.posterior_form import need_posterior, show_other_warnings, warn_if_unconverged
from pages.ui.widgets import download_numbers, open_tab, show_figure, show_metrics, show_table
from pages.ui.workspace import Workspace

_VIEWS = ("Forest plot", "Table", "One factor in full")
_FEWEST_ROWS = 8
_PLAUSIBLE_MEMBER = 0.05
_SHARE = st.column_config.NumberColumn(format="%.2f")


def open_factor(odds: OddsRatios, outcome: str, row: int) -> None:
    """A callback: show that row of the outcome's table in full."""
    contrast = odds.table(outcome).iloc[row]
    st.session_state[f"factor_{outcome}"] = contrast["factor"]
    st.session_state[f"level_{contrast['factor']}_{contrast['reference']}"] = contrast["level"]
    st.session_state.odds_tab = _VIEWS[2]


def show_forest(odds: OddsRatios, outcome: str) -> None:
    table = odds.table(outcome)
    plausible = int((table["p_member"] >= _PLAUSIBLE_MEMBER).sum())
    shown = min(max(plausible, _FEWEST_ROWS), 2 * FOREST_ROWS)
    if len(table) <= FOREST_ROWS // 2 + 2:
        shown = len(table)
    if not (table["p_member"] >= 0.5).any():
        st.info("No variable is likely to be in this outcome's blanket, so all ratios are near 1.")
    cut = f" The Table tab has the other {len(table) - shown:,} rows." * (len(table) > shown)
    show_figure(
        forest_figure(odds, outcome, shown),
        "Right of 1 means higher odds, lines are 95% intervals, and the grey band is negligible. "
        f"Click a marker for its full distribution.{cut}",
        table,
        key="forest_plot",
        on_click=lambda point: open_factor(odds, outcome, round(point["y"])),
    )
    explain_flags(odds, outcome, shown)
    with st.grid(3, min_column_width=220):
        for term in ("mbg_odds_ratio", "adjusted_odds_ratio", "crude_odds_ratio"):
            st.caption(explain(term))


def explain_flags(odds: OddsRatios, outcome: str, rows: int | None = None) -> None:
    if odds.table(outcome)[:rows].filter(like="empty_cells").to_numpy().any():
        st.caption(f"An estimate marked **{text.EMPTY_SIGN}** {text.EMPTY_CELLS}")


def show_numbers(workspace: Workspace, analysis: Analysis, odds: OddsRatios, outcome: str) -> None:
    table = odds.table_with_logistic(outcome)
    levels = markdown_text(
        f"{outcome} = {table.outcome_level[0]} against {table.outcome_reference[0]}"
    )
    show_table(
        text.reading_table(odds, outcome),
        f"Odds ratios for {levels}, with 95% intervals, then the probabilities of being in the "
        "blanket and of an MBG-based ratio outside the negligible range. Click a row for more.",
        key="odds_ratios",
        numbers=table,
        on_click=lambda row: open_factor(odds, outcome, row),
        height="content" if len(table) <= 25 else 700,
        column_config={"In blanket": _SHARE, "Not negligible": _SHARE},
    )
    st.caption(
        explain("logistic_regression")
        if odds.logistic is not None
        else f"Logistic regression is left out above {MOST_COEFFICIENTS} coefficients."
        * bool(analysis.dataset)
    )
    explain_flags(odds, outcome)
    dataset, posterior, everything = analysis.dataset, analysis.posterior, analysis.pair_odds
    with st.container(horizontal=True, vertical_alignment="center"):
        if everything:
            st.caption("Every variable as the outcome, with the default levels:", width="content")
            download_numbers(
                everything.with_negligible(*odds.settings.negligible).table, "all_odds"
            )
        elif dataset and posterior and workspace.is_current(analysis):
            tip = "To download all pairs, or to keep them in an analysis saved without its rows."
            if st.button("Compute for every outcome", help=tip):
                start_job(
                    "Odds ratios for all pairs",
                    lambda progress: odds_ratios(dataset, posterior, progress=progress),
                    into="pair_odds",
                )


def choose_distribution(
    workspace: Workspace, analysis: Analysis, odds: OddsRatios, outcome: str
) -> Distribution:
    first, second, third, last = st.columns([1.4, 1, 1, 1.5])
    factors = list(odds.table(outcome)["factor"].unique())
    factor = first.selectbox("Factor", factors, key=f"factor_{outcome}", persist_state="session")
    variable = odds.variables[odds.names.index(factor)]
    reference = variable.levels[variable.reference]
    others = [level for level in variable.levels if level != reference]
    usual = others.index(variable.levels[default_level(variable)])
    level = second.selectbox("At the level", others, usual, key=f"level_{factor}_{reference}")
    key = f"reference_{factor}_{reference}"
    third.selectbox(
        "Against the level",
        variable.levels,
        index=variable.reference,
        key=key,
        disabled=analysis.dataset is None,
        on_change=change_reference,
        args=(workspace, odds, outcome, factor, key),
        help=explain("reference_level"),
    )
    variant = last.segmented_control(
        "Odds ratio",
        ("MBG-based", "Adjusted"),
        default="MBG-based",
        required=True,
        key="odds_variant",
        persist_state="session",
        help=explain("mbg_odds_ratio", "adjusted_odds_ratio"),
    )
    return odds.distribution(outcome, factor, level, adjusted=variant == "Adjusted")


def show_distribution(distribution: Distribution, posterior: Posterior) -> None:
    numbers = distribution.summary
    st.markdown(markdown_text(text.summary_sentence(distribution)))
    if numbers["empty_cells"]:
        st.warning(f"This estimate {text.EMPTY_CELLS}", icon=":material/warning:")
    if numbers["unsettled"]:
        st.warning("The sampler's runs disagree on this pair.", icon=":material/hourglass_top:")
    show_metrics(
        {
            "Odds ratio": text.ratio_text(numbers["odds_ratio"]),
            "Median": text.ratio_text(numbers["median"]),
            "In the blanket": text.percent_text(numbers["p_member"]),
            "Not negligible": text.percent_text(numbers["p_beyond_negligible"]),
            "Crude ratio": text.ratio_text(numbers["crude"]),
        },
        {
            "Odds ratio": "The geometric mean of the distribution, with the spike at 1 included.",
            "In the blanket": explain("markov_blanket"),
            "Not negligible": explain("negligible_range"),
            "Crude ratio": explain("crude_odds_ratio"),
        },
    )
    can_condition = len(distribution.points) > 0 and distribution.p_member < 0.995
    if can_condition and st.toggle("Suppose that the factor is in the blanket", key="if_member"):
        distribution = distribution.given_member()
        ends = (numbers[f"{name}_if_member"] for name in ("odds_ratio", "low", "high"))
        st.markdown(f"The odds ratio is then {markdown_text(text.interval_text(*ends))}.")
    show_figure(
        distribution_figure(distribution),
        "Each bar is the probability of that range of odds ratios, a stem is the probability of "
        "exactly 1, and the grey band is negligible.",
        lambda: distribution_table(distribution),
        key="odds_distribution",
    )
    show_modes(distribution, posterior)


def show_modes(distribution: Distribution, posterior: Posterior) -> None:
    st.subheader("Where each part comes from", anchor=False, help=explain("blanket_graph"))
    parts = text.mode_table(distribution, posterior)
    lines = (
        f"- **{part}** ({markdown_text(text.percent_text(probability))}). "
        + f"Odds ratio {markdown_text(ratio)}. " * (ratio != "1")
        + markdown_text(account)
        for part, probability, ratio, account, _ in parts.itertuples(index=False)
    )
    st.markdown("\n".join(lines))
    traced = trace_modes(distribution, posterior)
    if not traced:
        return
    row = show_table(
        text.mode_graph_table(traced),
        "Different blanket graphs can imply different odds ratios. These are the likeliest in each "
        "mode, with their median; click one to draw it.",
        key="odds_mode_graphs",
        selectable=True,
        column_config={
            "Probability": PROBABILITY,
            "Odds ratio": st.column_config.NumberColumn(format="%.3g", width=85),
            "Part": st.column_config.TextColumn(width=70),
        },
    )
    graph = [graph for part in traced for graph in part.graphs][row or 0]
    show_network(
        blanket_drawing(graph.arcs, [distribution.contrast.outcome]),
        f"The graph in row {(row or 0) + 1}: every arrow into the outcome or one of its children.",
        key="odds_blanket_graph",
        height=320,
        shared_layout=False,
    )


with page(
    "Odds ratios",
    f"How strongly does each variable go with an outcome? {text.NOT_CAUSAL}",
) as workspace:
    analysis, posterior = need_posterior(workspace)
    odds, outcome = chosen_odds(workspace, analysis, posterior)
    warn_if_unconverged(workspace, analysis, posterior)
    show_other_warnings(odds.warnings, posterior)
    with open_tab(_VIEWS, "odds_tab") as view:
        st.markdown(f":material/info: {text.LEFT_OUT}", help=explain("markov_blanket"))
        if view == _VIEWS[0]:
            show_forest(odds, outcome)
        elif view == _VIEWS[1]:
            show_numbers(workspace, analysis, odds, outcome)
        else:
            show_distribution(choose_distribution(workspace, analysis, odds, outcome), posterior)
