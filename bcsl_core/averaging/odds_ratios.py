"""MBG-based odds ratios (Hullam et al.): odds ratios averaged over Markov blanket graphs."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Floats, Ints
from bcsl_core.averaging import odds_kernels as columns
from bcsl_core.averaging.blankets import variable_numbers
from bcsl_core.averaging.features import membership
from bcsl_core.averaging.odds_draws import Model, TargetDraws, draw_odds
from bcsl_core.averaging.odds_kernels import Question, count_outcome
from bcsl_core.averaging.odds_mixtures import joined, summarise
from bcsl_core.averaging.odds_regression import can_regress, regress
from bcsl_core.averaging.odds_result import (
    Mixtures,
    OddsRatios,
    OddsSettings,
    level_code,
    posterior_digest,
)
from bcsl_core.averaging.result import Posterior
from bcsl_core.data.dataset import Dataset, Variable
from bcsl_core.data.prepare import MISSING_LEVEL
from bcsl_core.errors import require
from bcsl_core.parallel import thread_map
from bcsl_core.progress import Progress
from bcsl_core.stats.canonical import canonical_form
from bcsl_core.wording import listed

_KEPT_POINTS = 150_000  # per variant, over all targets
_FEWEST_POINTS_IF_CERTAIN = 100
_MOST_DRAWN_FAMILIES = 20_000_000


class _Outcome(NamedTuple):
    marginal: Mixtures
    adjusted: Mixtures
    counts: Ints
    logistic: Floats | None
    done: int
    simulated: int


def odds_ratios(
    dataset: Dataset,
    posterior: Posterior,
    targets: str | Sequence[str] | None = None,
    settings: OddsSettings | None = None,
    progress: Progress | None = None,
) -> OddsRatios:
    """Every factor's odds ratios for one outcome or several, and by default for all pairs.

    A target's numbers do not depend on which other targets are asked for. Named targets also get a
    logistic regression, unless the table is too wide.
    """
    started = time.perf_counter()
    settings, progress = settings or OddsSettings(), progress or Progress()
    require(
        posterior.data_digest == dataset.digest,
        "This posterior was computed on another table. Run the averaging again on this one.",
    )
    chosen = _chosen_targets(dataset, targets)
    require(
        settings.draws * len(dataset.names) <= _MOST_DRAWN_FAMILIES,
        f"{settings.draws:,} draws of {len(dataset.names):,} variables need too much memory. Ask "
        f"for at most {_MOST_DRAWN_FAMILIES // len(dataset.names):,}.",
    )
    variables, outcome_levels = _chosen_levels(dataset, settings)

    form = canonical_form(dataset)
    table, everyone = form.table, np.arange(len(variables))
    references = form.level_rank[everyone, [variable.reference for variable in variables]]
    outcomes = form.level_rank[everyone, outcome_levels]
    owners = np.repeat(everyone, dataset.level_counts)
    codes = np.arange(len(owners)) - np.searchsorted(owners, owners)
    canonical_level = table.first[form.rank[owners]] + form.level_rank[owners, codes]
    dataset_level = canonical_level.argsort()

    # In random order, so that stopping early leaves a fair sample of every chain.
    shuffled = np.random.default_rng(settings.seed).permutation(len(posterior.draws))
    picks = np.resize(shuffled, settings.draws).astype(np.min_scalar_type(len(shuffled)))
    draws = replace(posterior.draws, families=posterior.draws.families[picks], chains=picks * 0)
    model = Model.of(table, posterior.settings.dirichlet(table), draws.reordered(form.order))
    member, presence = membership(posterior).member, posterior.presence
    regressing = targets is not None and can_regress(table)

    def one_target(target: int) -> _Outcome:
        question = Question(
            int(form.rank[target]),
            int(outcomes[target]),
            table.levels,
            references[form.order].astype(np.int64),
        )
        rng = np.random.default_rng([settings.seed, question.target + 1])
        drawn = draw_odds(model, question, rng, progress)
        drawn = drawn._replace(draw=picks[drawn.draw], level=dataset_level[drawn.level])
        return _Outcome(
            *_mixtures(drawn, presence[owners, target], member[owners, target], len(chosen)),
            count_outcome(table, question)[:, canonical_level],
            regress(table, question, progress)[:, canonical_level] if regressing else None,
            drawn.done,
            drawn.simulated,
        )

    progress.stage("Drawing odds ratios", len(chosen) * (settings.draws + 1))
    results = thread_map(one_target, chosen, progress)
    names = tuple(dataset.names[target] for target in chosen)
    return OddsRatios(
        settings,
        variables,
        outcome_levels,
        names,
        np.array([result.counts for result in results], dtype=np.min_scalar_type(dataset.rows)),
        member.T[chosen],
        posterior.unsettled[chosen],
        joined([result.marginal for result in results], len(owners)),
        joined([result.adjusted for result in results], len(owners)),
        np.array([result.done for result in results]),
        posterior_digest(posterior),
        posterior.converged,
        _warnings(posterior, settings, dict(zip(names, results, strict=True))),
        time.perf_counter() - started,
        np.array([result.logistic for result in results]) if regressing else None,
    )


def _chosen_targets(dataset: Dataset, targets: str | Sequence[str] | None) -> list[int]:
    if targets is None:
        targets = [variable.name for variable in dataset.variables if len(variable.levels) > 1]
    for name in [targets] if isinstance(targets, str) else targets:
        require(
            dataset.level_counts[dataset.index(name)] > 1,
            f"{name!r} has only one level, so it has no odds. Choose another outcome.",
        )
    return variable_numbers(dataset.names, targets)


def default_level(variable: Variable) -> int:
    """The last level but the reference. "Missing" comes last, and is chosen only if it must be."""
    return max(
        range(len(variable.levels)),
        key=lambda code: (code != variable.reference, variable.levels[code] != MISSING_LEVEL, code),
    )


def _chosen_levels(dataset: Dataset, settings: OddsSettings) -> tuple[tuple[Variable, ...], Ints]:
    """The variables with their references, and the level that each sets against its reference."""
    variables = list(dataset.variables)
    for name, level in settings.references.items():
        number = dataset.index(name)
        variables[number] = replace(
            variables[number], reference=level_code(variables[number], level)
        )
    outcomes = np.array([default_level(variable) for variable in variables])
    for name, level in settings.outcome_levels.items():
        number = dataset.index(name)
        outcomes[number] = level_code(variables[number], level)
        require(
            outcomes[number] != variables[number].reference,
            f"{level!r} is both the outcome level and the reference of {name!r}. Change one.",
        )
    return tuple(variables), outcomes


def _mixtures(
    drawn: TargetDraws, presence: Floats, member: Floats, targets: int
) -> tuple[Mixtures, Mixtures]:
    """The marginal and the adjusted variant. The probabilities are given for each level."""
    values = drawn.values
    keep = max(_KEPT_POINTS / targets / max(len(values), 1), _FEWEST_POINTS_IF_CERTAIN / drawn.done)
    has_edge = ~np.isnan(values[:, columns.MARGINAL])
    marginal = summarise(
        drawn.level[has_edge],
        values[has_edge, columns.MARGINAL],
        values[has_edge, columns.MARGINAL_EMPTY],
        drawn.draw[has_edge],
        presence,
        member,
        keep,
    )
    # Terms can all vanish, when every cell in them is at the floor: those are empty cells too.
    size = values[:, columns.ADJUSTED_SIZE]
    empty = np.divide(values[:, columns.ADJUSTED_EMPTY], size, np.ones(len(size)), where=size > 0)
    adjusted = values[:, columns.ADJUSTED]
    return marginal, summarise(drawn.level, adjusted, empty, drawn.draw, member, member, keep)


def _warnings(
    posterior: Posterior, settings: OddsSettings, results: dict[str, _Outcome]
) -> tuple[str, ...]:
    warnings = [] if posterior.converged else [posterior.verdict]
    remedy = "Merge levels or lower the parent limit to avoid that."
    if simulated := [name for name, result in results.items() if result.simulated]:
        warnings.append(
            f"Some blanket graphs of {listed(simulated)} are too large to sum over, so their odds "
            f"ratios come from simulated cases and the intervals are wider. {remedy}"
        )
    if short := [name for name, result in results.items() if result.done < settings.draws]:
        warnings.append(
            f"The blankets of {listed(short)} are so large that their odds ratios rest on fewer "
            f"draws ({min(results[name].done for name in short):,} at the least, of "
            f"{settings.draws:,}). {remedy}"
        )
    return tuple(warnings)
