"""Set the methods' results on one table side by side, pair by pair."""

import time

import numpy as np

from bcsl_core.analysis.comparison import CompareSettings, Comparison, Estimate, Recovery
from bcsl_core.analysis.explain import Dispute, Explainer
from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.averaging.odds_result import OddsRatios
from bcsl_core.averaging.result import Posterior
from bcsl_core.data.dataset import Dataset
from bcsl_core.discovery.result import LearnResult
from bcsl_core.discovery.settings import METHODS
from bcsl_core.discovery.stability_result import StabilityResult
from bcsl_core.errors import InputError, require
from bcsl_core.graph.graph import Graph
from bcsl_core.ising.association import chi_square
from bcsl_core.ising.result import IsingResult
from bcsl_core.progress import Progress
from bcsl_core.stats.canonical import canonical_form
from bcsl_core.wording import listed

ALL_PAIRS_UP_TO = 60  # variables
_SOME_SUPPORT = 0.05


def compare(
    dataset: Dataset,
    *,
    posterior: Posterior | None,
    ising: IsingResult | None,
    learned: LearnResult | None = None,
    odds: OddsRatios | None = None,
    stability: StabilityResult | None = None,
    truth: Graph | None = None,
    settings: CompareSettings | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """All results must come from this dataset. Each optional one adds its columns."""
    started = time.perf_counter()
    settings, progress = settings or CompareSettings(), progress or Progress()
    if posterior is None or ising is None:
        raise InputError("A comparison needs model averaging and the Ising network. Run both.")
    require(
        posterior.data_digest == ising.data_digest == dataset.digest
        and all(result.names == dataset.names for result in (learned, stability) if result)
        and (odds is None or odds.matches(posterior)),
        "These results do not all come from the same table and posterior. Run the methods again.",
    )
    presence, fitted = posterior.presence, ising.graph.arcs
    proportions = ising.proportions if ising.bootstrap else fitted.astype(float)
    supported = ising.supported_graph.arcs if ising.bootstrap else fitted
    intervals = ising.intervals if ising.bootstrap else np.full((2, *fitted.shape), np.nan)
    association = chi_square(dataset, settings.association, progress)
    true_pairs = truth.restricted_to(dataset.names).skeleton if truth else None

    strength = stability.strength if stability else None
    supports = [presence, proportions, fitted, true_pairs, strength]
    if learned:
        supports += [learned.graph.skeleton, learned.local_sets.proposed]
    pairs = _listed_pairs([support for support in supports if support is not None])
    outcome = _outcomes(dataset, posterior, odds, *pairs)
    mbg, crude = (
        _odds_estimate(dataset, odds, columns, pairs[0] + pairs[1] - outcome, outcome)
        for columns in (("odds_ratio", "low", "high"), ("crude", "crude_low", "crude_high"))
    )

    disputes = _disputes(pairs, presence[pairs], proportions[pairs], supported[pairs], settings)
    explainer, explanations = Explainer(dataset, posterior, ising), []
    progress.stage("Explaining the disagreements", len(disputes))
    for dispute in disputes:
        explanations.append(explainer.explain(dispute))
        progress.advance()

    level = settings.threshold
    guesses = {f"Chi-square test at {settings.association.alpha:g}": association.graph.arcs}
    guesses["Ising: weight not zero"] = fitted
    if ising.bootstrap:
        guesses["Ising: interval excludes zero"] = supported
        guesses[f"Ising: proportion above {level:g}"] = proportions > level
    guesses[f"Posterior above {level:g}"] = presence > level
    if learned:
        if learned.refined:
            guesses[METHODS["bcsl"]] = learned.oriented.graph.skeleton
        guesses[METHODS[learned.settings.method]] = learned.graph.skeleton
    if stability:
        guesses[f"Edge stability above {level:g}"] = stability.strength > level

    return Comparison(
        settings=settings,
        names=dataset.names,
        first=pairs[0],
        second=pairs[1],
        outcome=outcome,
        posterior=presence[pairs],
        proportion=proportions[pairs],
        supported=supported[pairs],
        ising=Estimate(ising.weights[pairs], *intervals[:, *pairs]),
        mbg=mbg,
        crude=crude,
        p_values=association.p_values[pairs],
        learned=learned.graph.skeleton[pairs] if learned else None,
        learner=METHODS[learned.settings.method] if learned and learned.votes is None else "BCSL",
        verdicts=_verdicts(learned, pairs) if learned else (),
        stability=None if strength is None else strength[pairs],
        truth=None if true_pairs is None else true_pairs[pairs],
        explanations=tuple(explanations),
        recoveries=() if true_pairs is None else _recoveries(true_pairs, guesses),
        recoded=ising.split,
        warnings=_warnings(posterior, ising),
        seconds=time.perf_counter() - started,
    )


def _listed_pairs(supports: list[Floats | Bools]) -> tuple[Ints, Ints]:
    wanted = np.full(supports[0].shape, len(supports[0]) <= ALL_PAIRS_UP_TO)
    for support in supports:
        wanted |= support >= _SOME_SUPPORT
    first, second = np.nonzero(np.triu(wanted, 1))
    return first, second


def _outcomes(
    dataset: Dataset, posterior: Posterior, odds: OddsRatios | None, first: Ints, second: Ints
) -> Ints:
    """An MBG-based ratio is not symmetric. Take the likelier child as the outcome."""
    lead = (posterior.edges[first, second] - posterior.edges[second, first]).round(6)
    if odds:  # which may lack some outcomes
        is_target = np.isin(dataset.names, odds.targets)
        lead += 2.0 * is_target[second] - 2.0 * is_target[first]
    rank = canonical_form(dataset).rank
    return np.where(np.where(lead == 0, rank[second] > rank[first], lead > 0), second, first)


def _odds_estimate(
    dataset: Dataset, odds: OddsRatios | None, columns: tuple[str, ...], factor: Ints, outcome: Ints
) -> Estimate:
    """Log ratios against the dataset's reference levels, which the Ising weights also use."""
    if odds is None:
        return Estimate(*np.full((3, len(factor)), np.nan))
    value, low, high = (np.log(odds.at(factor, outcome, column)) for column in columns)
    turned = odds.outcome_levels == [variable.reference for variable in dataset.variables]
    mirror = turned[factor] != turned[outcome]
    return Estimate(*np.where(mirror, [-value, -high, -low], [value, low, high]))


def _disputes(
    pairs: tuple[Ints, Ints],
    posterior: Floats,
    proportion: Floats,
    supported: Bools,
    settings: CompareSettings,
) -> list[Dispute]:
    """The pairs that one method finds and the other clearly does not, widest gap first."""
    gaps = np.abs(posterior - proportion)
    opposed = (posterior > settings.threshold) != (proportion > settings.threshold)
    places = np.flatnonzero(opposed & (gaps >= settings.gap))
    places = places[np.argsort(-gaps[places], kind="stable")]
    columns = (column[places].tolist() for column in (*pairs, posterior, proportion, supported))
    return [Dispute(*fields) for fields in zip(places.tolist(), *columns, strict=True)]


def _verdicts(learned: LearnResult, pairs: tuple[Ints, Ints]) -> tuple[str, ...]:
    joined, sets = learned.graph.skeleton[pairs], learned.local_sets
    published = learned.oriented.graph.skeleton[pairs]
    voted = (sets.proposed & ~sets.agreed)[pairs] & (learned.votes is not None)
    required = learned.knowledge.constraints(learned.names).required
    cases = {
        "edge, required": (required | required.T)[pairs],
        "edge, added by refinement": joined & ~published,
        "edge, kept by the vote": joined & voted,
        "edge": joined,
        "no edge, removed by refinement": published,
        "no edge, left out when orienting": learned.skeleton[pairs],
        "no edge, dropped by the vote": voted,
    }
    return tuple(np.select(list(cases.values()), list(cases), "no edge").tolist())


def _recoveries(truth: Bools, guesses: dict[str, Bools]) -> tuple[Recovery, ...]:
    pairs = np.triu_indices(len(truth), 1)
    counts = (np.bincount(2 * truth[pairs] + g[pairs], minlength=4) for g in guesses.values())
    return tuple(
        Recovery(method, int(found), int(missed), int(extra), int(absent))
        for method, (absent, extra, missed, found) in zip(guesses, counts, strict=True)
    )


def _warnings(posterior: Posterior, ising: IsingResult) -> tuple[str, ...]:
    warnings = []
    joined = {ising.names[v] for v in np.nonzero((posterior.presence >= 0.5) | ising.graph.arcs)[0]}
    if split := [name for name in ising.split if name in joined]:
        warnings.append(
            f"The methods saw different codings: only the Ising network had {listed(split)} "
            "split in two, so its weights there measure another contrast than the odds ratios. "
            "Put all methods on the two-level coding to compare like with like."
        )
    if not ising.bootstrap:
        warnings.append(
            "The Ising network has no resamples, so each proportion is just 1 for an edge of the "
            "fit and 0 otherwise."
        )
    if not posterior.converged:
        warnings.append(posterior.verdict)
    return tuple(warnings)
