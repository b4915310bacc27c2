"""Each section of the report: its paragraphs, figures, networks and tables."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.report import (
    compare_figures,
    compare_intervals,
    ising_figures,
    learn_figures,
    learn_network,
    learn_vote,
    odds_text,
)
from bcsl_core.report.network import Drawing
from bcsl_core.report.odds_figures import distribution_figure, forest_figure
from bcsl_core.report.posterior_figures import blanket_figure, matrix_figure, trace_figure
from bcsl_core.report.posterior_network import cycle_notice, posterior_drawing
from bcsl_core.report.tables import accuracy_table

_OUTCOMES_SHOWN = 3
_DISTRIBUTIONS_SHOWN = 2
_EDGES_TESTED = 20


class Exhibit(NamedTuple):
    """A figure, a network or a table. All text is plain."""

    name: str  # of its file; for a table, of the CSV file that has it in full
    title: str
    how_to_read: str
    content: go.Figure | Drawing | pd.DataFrame


Items = Iterator[Exhibit | str]


def _data(analysis: Analysis) -> Items:
    summary, knowledge = analysis.summary, analysis.knowledge
    flow = pd.DataFrame(analysis.flow or [("Analysed", summary.rows)], columns=["step", "rows"])
    yield Exhibit("row_flow", "Row flow", "The rows that remain after each step.", flow)
    rows = []
    for variable, counts in zip(summary.variables, summary.counts, strict=True):
        levels = (f"{level} ({n:,})" for level, n in zip(variable.levels, counts, strict=True))
        reference = variable.levels[variable.reference]
        rows.append((variable.name, variable.label, " · ".join(levels), reference))
    variables = pd.DataFrame(rows, columns=["variable", "label", "levels", "reference"])
    yield Exhibit("variables", "Variables", "Each level, with its number of rows.", variables)
    if summary.excluded:
        left_out = pd.DataFrame(summary.excluded.items(), columns=["column", "reason"])
        yield Exhibit("variables", "Columns left out", "No method saw these.", left_out)
    if knowledge:
        stated = [(f"Tier {n}", ", ".join(tier)) for n, tier in enumerate(knowledge.tiers, 1)]
        for kind, arrows in (("Forbidden", knowledge.forbidden), ("Required", knowledge.required)):
            stated += [(kind, "; ".join(map(" → ".join, arrows)))] * bool(arrows)
        how = "No arrow points to an earlier tier. The Ising network does not use this knowledge."
        yield Exhibit(
            "", "Prior knowledge", how, pd.DataFrame(stated, columns=["kind", "variables"])
        )


def _graph(analysis: Analysis) -> Items:
    if not (learned := analysis.learned):
        return
    if not learned.graph.arcs.any():
        yield "No pair had enough evidence for an edge. That is a valid result for unrelated data."
    yield Exhibit(
        "graph",
        "The graph",
        "A line joins variables that depend on each other directly. It has an arrow only where all "
        f"equally good graphs agree on the direction.{learn_network.imposed_key(learned)}",
        learn_network.learn_drawing(learned),
    )
    yield Exhibit(
        "steps",
        "From proposed pairs to edges",
        "Each bar adds (+) or removes (−) pairs on the way to the final graph.",
        learn_figures.steps_figure(learned),
    )
    if len(changes := learned.changes_table()):
        how = "Shares say how often the refinement's draws gave the pair each mark."
        yield Exhibit("refinement_changes", "What refinement changed", how, changes)


def _votes(analysis: Analysis) -> Items:
    if not ((learned := analysis.learned) and learned.votes):
        return
    table = learn_vote.vote_table(learned, analysis.truth)
    if table.empty:
        yield "All variables agreed on their neighbours, so there was nothing to vote on."
        return
    yield (
        "An edge is asymmetric when one variable names the other as a neighbour, but not the "
        "reverse. The AND rule would drop all these edges and the OR rule would keep them all. "
        "BCSL lets resamples vote on each."
    )
    how = "Each stem is one asymmetric edge. Above zero it is kept."
    yield Exhibit("votes", "Verdicts", how, learn_vote.verdicts_figure(table))
    closest = table["aee"].abs().idxmin()
    yield Exhibit(
        "closest_vote",
        f"The closest vote: {table['proposer'][closest]} and {table['other'][closest]}",
        "In each resample both variables vote, each vote is weighted, and the products add up.",
        learn_vote.arithmetic_figure(learned, closest),
    )
    how = f"Votes count the resamples, of {learned.settings.resamples}, that named the other end."
    yield Exhibit("asymmetric_edges", "Asymmetric edges", how, table)


def _stability(analysis: Analysis) -> Items:
    if stability := analysis.stability:
        how = "The pairs that most resamples join. Together they need not form a DAG."
        yield Exhibit(
            "stable_graph", "Averaged network", how, learn_network.stability_drawing(stability)
        )
        how = "Each point is a pair, at the share of resamples that join it."
        yield Exhibit("edge_stability", "Strength", how, learn_figures.stability_figure(stability))
        how = "Direction is the share of those resamples in which the arrow points this way."
        yield Exhibit("edge_stability", "The most stable pairs", how, stability.table())


def _posterior(analysis: Analysis) -> Items:
    if not (posterior := analysis.posterior):
        return
    yield posterior.verdict
    yield cycle_notice(posterior)
    how = "Pairs with a posterior of 0.5 or more. An arrow holds at least 80% of that probability."
    yield Exhibit("posterior_graph", "Likely edges", how, posterior_drawing(posterior))
    how = "The darker a cell, the likelier a direct edge. A wide table shows one neighbourhood."
    yield Exhibit("posterior_matrix", "Edge posteriors", how, matrix_figure(posterior))
    if posterior.convergence:
        how = "Runs that have converged wander within the same band."
        yield Exhibit("sampler_traces", "The sampler's runs", how, trace_figure(posterior))
    if blankets := analysis.blankets:
        title = f"Markov blanket of {', '.join(blankets.targets)}"
        how = "A bar is the probability of being in the blanket, split by role."
        yield Exhibit("blanket", title, how, blanket_figure(blankets))


def _odds(analysis: Analysis) -> Items:
    odds = analysis.odds_ratios or analysis.pair_odds
    if not (odds and analysis.posterior):
        return
    yield odds_text.NOT_CAUSAL
    if analysis.odds_ratios:
        outcomes = odds.targets[:_OUTCOMES_SHOWN]
        yield odds_text.CASE_CONTROL
    elif analysis.blankets:
        outcomes = analysis.blankets.targets[:_OUTCOMES_SHOWN]
    else:
        edges = dict(zip(analysis.names, analysis.posterior.presence.sum(axis=0), strict=True))
        outcomes = (max(odds.targets, key=edges.__getitem__),)  # a constant is no target
        yield f"No outcome was chosen, so this shows the best connected variable, {outcomes[0]}."
    yield odds_text.LEFT_OUT
    file = "odds_ratios" if analysis.odds_ratios else "pair_odds_ratios"
    for number, outcome in enumerate(outcomes, 1):
        table = odds.table(outcome)
        how = "Points are estimates and lines 95% intervals. The grey band is the negligible range."
        yield Exhibit(
            f"forest_{number}", f"Odds ratios for {outcome}", how, forest_figure(odds, outcome)
        )
        how = "Each estimate is followed by its 95% interval."
        if table[["empty_cells", "adjusted_empty_cells", "crude_empty_cells"]].any(axis=None):
            how += f" One marked {odds_text.EMPTY_SIGN} {odds_text.EMPTY_CELLS}"
        yield Exhibit(file, f"Estimates for {outcome}", how, odds_text.reading_table(odds, outcome))
        for rank, row in enumerate(table.head(_DISTRIBUTIONS_SHOWN).itertuples(), 1):
            distribution = odds.distribution(outcome, row.factor, row.level)
            yield Exhibit(
                f"odds_distribution_{number}_{rank}",
                f"Distribution of the odds ratio: {row.factor} and {outcome}",
                odds_text.summary_sentence(distribution),
                distribution_figure(distribution),
            )


def _ising(analysis: Analysis) -> Items:
    if not (ising := analysis.ising):
        return
    how, draw = ising_figures.HOW_TO_READ, ising_figures
    yield Exhibit("ising_network", "The network", how["network"], draw.ising_drawing(ising))
    if not ising.weights.any():
        yield "No pair has a weight. That is a valid result for unrelated data."
        return
    if ising.bootstrap:
        yield Exhibit("ising_intervals", "Intervals", how["intervals"], draw.interval_figure(ising))
    edges = ising.edge_table().query("weight != 0").filter(regex="^(?!nonzero)")
    weight = "A weight is a log odds ratio with all other variables held fixed."
    yield Exhibit("ising_edges", "Edge weights", weight, edges)
    yield Exhibit("centrality", "Centrality", how["centrality"], draw.centrality_figure(ising))
    if ising.case_dropping:
        yield Exhibit("case_dropping", "Stability", how["stability"], draw.stability_figure(ising))
        yield draw.isolated_note(ising)
    else:
        yield "Too few resamples were run to judge the stability of these centralities."
    if ising.bootstrap and len(edges) > 1:
        figure = draw.difference_figure(ising.edge_differences(_EDGES_TESTED))
        yield Exhibit("edge_differences", "Which edges differ", how["differences"], figure)


def _comparison(analysis: Analysis) -> Items:
    if not ((comparison := analysis.comparison) and len(comparison.first)):
        return
    how = compare_figures.HOW_TO_READ | compare_intervals.HOW_TO_READ
    title, figure = "Posterior against proportion", compare_figures.agreement_figure(comparison)
    yield Exhibit("agreement", title, how["agreement"], figure)
    columns = ["from", "to", "posterior", "bootstrap_proportion", "explanation", "bcsl_verdict"]
    yield Exhibit(
        "disagreements",
        "Where the methods disagree",
        "Pairs whose posterior and bootstrap proportion are far apart, with the likely reason.",
        comparison.disagreements().filter(columns),
    )
    if not np.isnan(comparison.mbg.value).all():
        figure = compare_figures.effect_figure(comparison)
        yield Exhibit("effects", "Effect sizes", how["effects"], figure)
    figure = compare_intervals.intervals_figure(comparison)
    yield Exhibit("intervals", "Three kinds of interval", how["intervals"], figure)
    ranks = "The pairs with the largest effects by either method. Rank 1 is the largest."
    yield Exhibit("ranked_effects", "The largest effects", ranks, comparison.ranked_table())


def _accuracy(analysis: Analysis) -> Items:
    if not analysis.truth:
        return
    if analysis.learned:
        drawing = learn_network.learn_drawing(analysis.learned, analysis.truth)
        how = "The learned graph against the CPDAG of the reference graph."
        how += learn_network.imposed_key(analysis.learned)
        yield Exhibit("errors", "Errors of the learned graph", how, drawing)
    if analysis.learned or analysis.posterior or analysis.ising:
        table = accuracy_table(analysis).filter(regex="^(?!.*(precision|recall|arrowhead))")
        how = "SHD counts the pairs that differ: missing, extra, reversed or undirected in one."
        yield Exhibit("accuracy", "Distance from the reference graph", how, table)
    if analysis.comparison and analysis.comparison.recoveries:
        how = "Which pairs each method joins, whatever the direction."
        yield Exhibit(
            "sensitivity", "Sensitivity and specificity", how, analysis.comparison.accuracy_table()
        )


SECTIONS = {
    "Data": _data,
    "Learned graph": _graph,
    "Votes": _votes,
    "Edge stability": _stability,
    "Model averaging": _posterior,
    "Odds ratios": _odds,
    "Ising network": _ising,
    "Comparison": _comparison,
    "Accuracy": _accuracy,
}
