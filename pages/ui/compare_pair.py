"""The Compare page's one selected pair, and the panel that tells all about it."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from bcsl_core.analysis.comparison import Comparison
from bcsl_core.averaging.odds_result import OddsRatios
from bcsl_core.report.network import Drawing
from bcsl_core.report.odds_figures import distribution_figure, distribution_table
from bcsl_core.report.odds_text import interval_text
from bcsl_core.report.style import markdown_text
from pages.ui.network import show_network
from pages.ui.widgets import show_figure
from pages.ui.workspace import Workspace

_KEY = "compare_pair"
_NETWORK_KEYS = ("compare_left", "compare_right")


class Selection:
    """Kept by name in the workspace, so that it outlives reruns of the methods and reloads."""

    def __init__(self, workspace: Workspace, comparison: Comparison) -> None:
        self._chosen, self._comparison = workspace.chosen, comparison
        for key in _NETWORK_KEYS:  # an edge clicked since the last run
            clicked = self._chosen.get(key, ())
            if len(clicked) == 2 and clicked != self._chosen.get(f"{key}_given"):
                self._chosen[_KEY] = self._chosen[f"{key}_given"] = clicked

    @property
    def pair(self) -> int:
        """Until the user chooses, the widest disagreement or else the likeliest edge."""
        comparison, names = self._comparison, self._chosen.get(_KEY, ())
        if names and set(names) <= set(comparison.names):
            pair = comparison.find(*names)
            if pair is not None:
                return pair
        explanations = comparison.explanations
        return explanations[0].pair if explanations else int(comparison.posterior.argmax())

    def choose(self, pair: int) -> None:
        self._chosen[_KEY] = self._comparison.ends(pair)

    def choose_point(self, point: dict[str, Any]) -> None:
        if "customdata" in point:
            self.choose(int(np.ravel(point["customdata"])[0]))

    def show_network(self, side: int, drawing: Drawing, how_to_read: str) -> None:
        """A network in which the pair is selected, and can be."""
        key, ends = _NETWORK_KEYS[side], self._comparison.ends(self.pair)
        if ends != self._chosen.get(f"{key}_given"):
            self._chosen[key] = self._chosen[f"{key}_given"] = ends
        show_network(drawing, how_to_read, key=key, height=480)


def show_pair(
    selection: Selection, comparison: Comparison, odds: OddsRatios | None, wide: bool
) -> None:
    pair = selection.pair
    words, picture = st.columns(2, gap="medium") if wide else (st.container(), st.container())
    with words:
        st.session_state[_KEY] = pair
        st.selectbox(
            "Selected pair",
            range(len(comparison.first)),
            format_func=comparison.label,
            key=_KEY,
            on_change=lambda: selection.choose(st.session_state[_KEY]),
        )
        _show_verdict(comparison, pair)
        st.table(_facts(comparison, pair), border="horizontal", hide_header=True)
    if odds and not np.isnan(comparison.mbg.value[pair]):
        distribution = odds.distribution(*comparison.ends(pair))
        of = distribution.contrast
        with picture:
            show_figure(
                distribution_figure(distribution).update_layout(
                    height=280, xaxis_title="MBG-based odds ratio (log scale)"
                ),
                markdown_text(
                    f"Taller is more plausible. The odds are of {of.outcome} = {of.outcome_level} "
                    f"against {of.outcome_reference}, where {of.factor} = {of.level} against "
                    f"{of.reference}."
                ),
                lambda: distribution_table(distribution),
                key="pair_distribution",
            )


def _show_verdict(comparison: Comparison, pair: int) -> None:
    level = comparison.settings.threshold
    found = comparison.posterior[pair] > level, comparison.proportion[pair] > level
    if explanation := comparison.explanation(pair):
        who = "model averaging" if found[0] else "the Ising network"
        st.info(markdown_text(explanation.text), title=f"Only {who} finds this edge")
    elif found[0] != found[1]:
        st.caption("The two methods fall either side of the threshold, but are close.")
    else:
        st.caption(f"{'Both methods find' if found[0] else 'Neither method finds'} this edge.")
    if set(comparison.ends(pair)) & set(comparison.recoded):
        st.caption("The Ising network saw this pair split in two, so it measures another contrast.")


def _facts(comparison: Comparison, pair: int) -> pd.Series:
    facts = {
        "Posterior probability": f"{comparison.posterior[pair]:.2f}",
        "Bootstrap proportion": f"{comparison.proportion[pair]:.2f}",
    }
    if comparison.stability is not None:
        facts["Edge stability"] = f"{comparison.stability[pair]:.2f}"
    if comparison.verdicts:
        facts[comparison.learner] = comparison.verdicts[pair]
    if comparison.truth is not None:
        facts["Truth"] = "edge" if comparison.truth[pair] else "no edge"
    estimates = {"MBG-based": comparison.mbg, "Ising": comparison.ising, "Crude": comparison.crude}
    for name, estimate in estimates.items():
        ratios = np.exp([part[pair] for part in estimate])
        if not np.isnan(ratios).any():
            facts[f"{name} odds ratio"] = markdown_text(interval_text(*ratios))
    p_value = comparison.p_values[pair]
    facts["Chi-square test"] = "p below 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    return pd.Series(facts, name="Value")
