"""The outer bootstrap: rerun a whole learner on resamples and count each edge."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Ints
from bcsl_core.data.dataset import Dataset
from bcsl_core.discovery.learn import require_learnable, run_steps
from bcsl_core.discovery.settings import LearnSettings, StabilitySettings
from bcsl_core.discovery.stability_result import StabilityResult
from bcsl_core.graph.equivalence import cpdag
from bcsl_core.graph.knowledge import NO_KNOWLEDGE, Constraints, Knowledge
from bcsl_core.parallel import parallel_map, spawn_seeds
from bcsl_core.progress import Progress
from bcsl_core.stats.canonical import canonical_form
from bcsl_core.stats.table import Table, lacks_levels, resample


class _Problem(NamedTuple):
    table: Table
    constraints: Constraints
    settings: LearnSettings


def edge_stability(
    dataset: Dataset,
    settings: StabilitySettings | None = None,
    knowledge: Knowledge = NO_KNOWLEDGE,
    progress: Progress | None = None,
) -> StabilityResult:
    """Finishing early through `progress` keeps the resamples that are done."""
    started = time.perf_counter()
    settings, progress = settings or StabilitySettings(), progress or Progress()
    require_learnable(dataset)
    form = canonical_form(dataset)
    constraints = knowledge.constraints(dataset.names).reordered(form.order)
    problem = _Problem(form.table, constraints, settings.learner)
    seeds = spawn_seeds(settings.seed, settings.resamples, stream=1)

    progress.stage("Relearning on resamples", len(seeds))
    outcomes = parallel_map(_relearn, problem, seeds, progress, may_finish_early=True)
    half_votes = np.zeros(constraints.allowed.shape, dtype=np.int32)
    for arcs, votes, _ in outcomes:
        half_votes.flat[arcs] += votes
    warnings: tuple[str, ...] = ()
    if len(outcomes) < len(seeds):
        warnings = (f"Edge stability was stopped after {len(outcomes)} of {len(seeds)} resamples.",)
    return StabilityResult(
        settings=settings,
        names=dataset.names,
        resamples=len(outcomes),
        half_votes=form.restore(half_votes),
        resamples_lacking_levels=sum(lacking for _, _, lacking in outcomes),
        warnings=warnings,
        seconds=time.perf_counter() - started,
    )


def _relearn(problem: _Problem, seed: int, progress: Progress) -> tuple[Ints, Ints, bool]:
    """The flat positions of one resample's arcs, their half votes, and whether it lost a level."""
    table = resample(problem.table, seed)
    settings = replace(problem.settings, seed=seed)
    steps = run_steps(table, problem.constraints, settings, progress, answer_only=True)
    arcs = cpdag(steps.refinement.dag, problem.constraints) if steps.refinement else steps.arcs
    positions = np.flatnonzero(arcs)
    source, target = np.divmod(positions, len(arcs))
    return positions, 2 - arcs[target, source], lacks_levels(table, problem.table)
