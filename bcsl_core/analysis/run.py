"""Carry out a plan on an analysis, and check a repeat against the original."""

from dataclasses import replace
from typing import Any

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.analysis.codec import same
from bcsl_core.analysis.compare import compare
from bcsl_core.analysis.plan import Plan
from bcsl_core.averaging.average import average
from bcsl_core.averaging.blankets import blankets
from bcsl_core.averaging.odds_ratios import odds_ratios
from bcsl_core.discovery.learn import learn
from bcsl_core.discovery.stability import edge_stability
from bcsl_core.errors import InputError
from bcsl_core.graph.graph import Graph
from bcsl_core.ising.association import chi_square
from bcsl_core.ising.fit import fit_ising
from bcsl_core.progress import Progress
from bcsl_core.simulation.fitting import fit_tables

ROUNDING = 1e-6  # processors differ in their last digits, and some results are stored as float32


def run_plan(analysis: Analysis, plan: Plan, progress: Progress | None = None) -> Analysis:
    """Compute what the plan asks for, unless the analysis has it with the same settings."""
    dataset, knowledge = analysis.require_rows(), analysis.knowledge
    progress = progress or Progress()
    for target in (*plan.blankets, *plan.outcomes):
        dataset.index(target)  # refuse a wrong name before the long work

    def due(slot: str) -> Any:
        wanted = getattr(plan, slot)
        return wanted if wanted != getattr(Plan.of(analysis), slot) else None

    def store(**results: Any) -> None:
        nonlocal analysis
        analysis = analysis.with_results(**results)

    if settings := due("learned"):
        store(learned=learn(dataset, settings, knowledge, progress))
    if settings := due("stability"):
        store(stability=edge_stability(dataset, settings, knowledge, progress))
    if settings := due("posterior"):
        store(posterior=average(dataset, settings, knowledge, progress))
    if posterior := analysis.posterior:
        if targets := due("blankets"):
            store(blankets=blankets(posterior, targets))
        if plan.odds_ratios and (due("odds_ratios") or due("outcomes")):
            outcomes, settings = plan.outcomes, plan.odds_ratios
            store(odds_ratios=odds_ratios(dataset, posterior, outcomes, settings, progress))
        if settings := due("pair_odds"):
            store(pair_odds=odds_ratios(dataset, posterior, None, settings, progress))
    if settings := due("ising"):
        store(ising=fit_ising(dataset, settings, progress))
    if settings := due("association"):
        store(association=chi_square(dataset, settings, progress))
    if settings := due("comparison"):
        comparison = compare(
            dataset,
            learned=analysis.learned,
            posterior=analysis.posterior,
            odds=analysis.pair_odds,
            ising=analysis.ising,
            stability=analysis.stability,
            truth=analysis.truth,
            settings=settings,
            progress=progress,
        )
        store(comparison=comparison)
    return analysis


def changed_results(before: Analysis, after: Analysis) -> list[str]:
    """The results of `before` that `after` does not reproduce."""
    results = with_network(after).results
    return [
        slot for slot, old in before.results.items() if not same(old, results.get(slot), ROUNDING)
    ]


def with_network(analysis: Analysis) -> Analysis:
    """Fit the learned graph's probability tables while the rows are at hand."""
    if analysis.network or not (analysis.learned and analysis.dataset):
        return analysis
    dag = Graph(analysis.names, analysis.learned.structure.dag)
    try:
        return replace(analysis, network=fit_tables(dag, analysis.dataset))
    except InputError:  # its tables would be too large to hold; the report says so
        return analysis
