"""Odds ratios in words and in tables for reading. All text is plain, not escaped."""

import string

import pandas as pd

from bcsl_core.averaging.blankets import describe_arcs
from bcsl_core.averaging.odds_distribution import Distribution
from bcsl_core.averaging.odds_modes import TracedMode, trace_modes
from bcsl_core.averaging.odds_result import OddsRatios
from bcsl_core.averaging.result import Posterior

NOT_CAUSAL = "These odds ratios describe association. None of them is a causal effect."
CASE_CONTROL = (
    "If the rows were chosen by this outcome, as in a case-control study, that can create edges "
    "among exposures that are unrelated in the population. Check such an edge in controls only."
)
LEFT_OUT = (
    "A ratio of exactly 1 means that the networks left the factor out, not that it has no effect. "
    "Logistic regression can find modest effects that they miss, so check the table for it."
)
EMPTY_CELLS = (
    "rests in part on combinations of levels that no row has, so its size depends on the prior. "
    "Read it with care, or merge rare levels."
)
EMPTY_SIGN, UNSETTLED_SIGN = "†", "?"
_NOTABLE = 0.005


def ratio_text(ratio: float) -> str:
    """Three digits, and no false precision at the extremes that empty cells produce."""
    if ratio < 0.001:
        return "<0.001"
    if ratio > 10_000:
        return ">10,000"
    return f"{ratio:,.{3 if ratio < 0.1 else 2 if ratio < 10 else 1 if ratio < 100 else 0}f}"


def interval_text(ratio: float, low: float, high: float) -> str:
    if low == high == 1:
        return "1 (no link kept)"
    return f"{ratio_text(ratio)} ({ratio_text(low)} to {ratio_text(high)})"


def percent_text(probability: float) -> str:
    """Rounding never turns a doubt into a certainty."""
    if 0 < probability < _NOTABLE:
        return "<1%"
    return ">99%" if 1 - _NOTABLE <= probability < 1 else f"{probability:.0%}"


def mode_name(number: int) -> str:
    return f"Mode {string.ascii_uppercase[number % 26]}"


def reading_table(odds: OddsRatios, outcome: str) -> pd.DataFrame:
    """The rows of `odds.table(outcome)`, with each estimate and its interval as one text."""

    def estimate(ratio: float, low: float, high: float, empty: bool, member: float = 0) -> str:
        if low == high == 1:  # an interval of no width would read as proof of no effect
            return "only shares a child" if member >= 0.5 else "left out"
        return interval_text(ratio, low, high) + f" {EMPTY_SIGN}" * empty

    table = odds.table_with_logistic(outcome)
    rows = [
        (
            row.factor + f" {UNSETTLED_SIGN}" * row.unsettled,
            f"{row.level} against {row.reference}",
            estimate(row.odds_ratio, row.low, row.high, row.empty_cells, row.p_member),
            estimate(row.adjusted, row.adjusted_low, row.adjusted_high, row.adjusted_empty_cells),
            estimate(row.crude, row.crude_low, row.crude_high, row.crude_empty_cells),
            row.p_member,
            row.p_beyond_negligible,
        )
        for row in table.itertuples()
    ]
    columns = ["Factor", "Levels", "MBG-based", "Adjusted", "Crude", "In blanket", "Not negligible"]
    reading = pd.DataFrame(rows, columns=columns)
    if odds.logistic is not None:
        fits = table.filter(like="logistic").to_numpy()
        texts = [interval_text(*fit) if fit[0] > 0 else "no estimate" for fit in fits]
        reading.insert(4, "Logistic regression", texts)
    return reading


def summary_sentence(distribution: Distribution) -> str:
    """What one odds ratio says, with its levels."""
    contrast, numbers = distribution.contrast, distribution.summary
    if numbers["low"] == numbers["high"] == 1 and numbers["p_member"] < 0.5:
        verdict = f"Nearly all networks leave {contrast.factor} out."
        return " ".join([verdict, *_why_exactly_one(distribution)])
    estimate = (
        f"Where {contrast.factor} is {contrast.level}, the odds that {contrast.outcome} is "
        f"{contrast.outcome_level} rather than {contrast.outcome_reference} are "
        f"{ratio_text(numbers['odds_ratio'])} times the odds where {contrast.factor} is "
        f"{contrast.reference} "
        f"(95% interval {ratio_text(numbers['low'])} to {ratio_text(numbers['high'])})"
        f"{', with the other blanket members held fixed' * distribution.adjusted}."
    )
    return " ".join([estimate, *_why_exactly_one(distribution)])


def _why_exactly_one(distribution: Distribution) -> list[str]:
    factor, outcome = distribution.contrast.factor, distribution.contrast.outcome
    outside = 1 - distribution.summary["p_member"]
    spouse = distribution.summary["p_exactly_1"] - outside
    reasons = []
    if outside >= _NOTABLE:
        reasons.append(
            f"With probability {percent_text(outside)}, {factor} is outside the blanket of "
            f"{outcome}. The ratio is then exactly 1, which does not show that there is no effect: "
            "a crude association may run through other variables, be chance, or be too modest "
            "for the networks to keep."
        )
    if spouse >= _NOTABLE:
        reasons.append(
            f"With probability {percent_text(spouse)} the two only share a child, which leaves "
            "the ratio at 1 until that child is held fixed, as in the adjusted variant."
        )
    return reasons


def mode_table(distribution: Distribution, posterior: Posterior) -> pd.DataFrame:
    """Each part of the distribution: its probability, its odds ratios and the graphs behind it."""
    traced = trace_modes(distribution, posterior)
    rows = [
        (
            mode_name(number),
            part.mode.probability,
            interval_text(part.mode.median, part.mode.low, part.mode.high),
            _account(part),
            part.distinct_graphs,
        )
        for number, part in enumerate(traced)
    ]
    outside = 0.0 if distribution.conditional else 1 - distribution.p_member
    for probability, reason in (
        (outside, "The factor is outside the blanket."),
        (distribution.spike - outside, "The factor only shares a child with the outcome."),
    ):
        if probability >= _NOTABLE / 10:
            rows.append(("Exactly 1", probability, "1", reason, None))  # type: ignore[arg-type]
    columns = ["Part", "Probability", "Odds ratio", "What its graphs have in common", "Graphs"]
    return pd.DataFrame(rows, columns=columns).astype({"Graphs": "Int64"})


def mode_graph_table(traced: list[TracedMode]) -> pd.DataFrame:
    """The likeliest blanket graphs of each mode, in the order of `traced`."""
    rows = [
        (mode_name(number), graph.probability, graph.median, describe_arcs(graph.arcs))
        for number, part in enumerate(traced)
        for graph in part.graphs
    ]
    return pd.DataFrame(rows, columns=["Part", "Probability", "Odds ratio", "Blanket graph"])


def _account(part: TracedMode) -> str:
    roles = sorted(part.roles.items(), key=lambda role: -role[1])
    shares = [f"a {role} ({share:.0%})" for role, share in roles if share >= _NOTABLE]
    words = [f"The factor is {' or '.join(shares)}."]
    for how, arcs in (("with", part.usually_with), ("without", part.usually_without)):
        if arcs:
            words.append(f"Mostly {how} {', '.join(' → '.join(arc) for arc in arcs)}.")
    return " ".join(words)
