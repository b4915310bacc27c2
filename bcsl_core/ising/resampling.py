"""Refit the Ising network on resamples and on subsamples, until done or asked to finish."""

import time
from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.ising.network import BinaryTable, Network, fit_network
from bcsl_core.ising.resample_results import DROPPED_SHARES, Bootstrap, CaseDropping
from bcsl_core.ising.settings import DROP_STEPS, IsingSettings
from bcsl_core.parallel import parallel_map, spawn_seeds, thread_count
from bcsl_core.progress import Progress
from bcsl_core.stats.table import bootstrap_weights

_ROUND_SECONDS = 0.5  # a request to finish is heard between rounds; no result depends on them


class _Study(NamedTuple):
    table: BinaryTable
    settings: IsingSettings
    full: Network


class _Task(NamedTuple):
    number: int
    drops_cases: bool
    seed: int


class _Resample(NamedTuple):
    pairs: Ints
    weights: Floats
    centralities: Floats
    left_out: Bools


def resample(
    table: BinaryTable, settings: IsingSettings, full: Network, progress: Progress
) -> tuple[Bootstrap | None, CaseDropping | None]:
    """The two kinds of fit alternate, so that finishing early keeps some of each."""
    tasks = sorted(
        _Task(number, drops_cases, seed)
        for drops_cases, count in ((False, settings.resamples), (True, settings.subsample_count))
        for number, seed in enumerate(spawn_seeds(settings.seed, count, stream=int(drops_cases)))
    )
    study = _Study(table, settings, full)
    progress.stage("Resampling the Ising network", len(tasks))
    done: list[_Resample | Floats] = []
    size = thread_count()
    while len(done) < len(tasks) and not (done and progress.finish_requested):
        started = time.perf_counter()
        done += parallel_map(_refit, study, tasks[len(done) : len(done) + size], progress)
        if time.perf_counter() - started < _ROUND_SECONDS:
            size *= 2
    resamples = [fit for fit in done if isinstance(fit, _Resample)]
    subsamples = [fit for fit in done if not isinstance(fit, _Resample)]
    return (
        _collect(resamples) if resamples else None,
        CaseDropping(np.array(subsamples)) if subsamples else None,
    )


def _refit(study: _Study, task: _Task, progress: Progress) -> _Resample | Floats:
    counts = study.table.counts
    if task.drops_cases:
        kept = max(round(int(counts.sum()) * (1 - DROPPED_SHARES[task.number % DROP_STEPS])), 1)
        random = np.random.default_rng(task.seed)
        counts = random.multivariate_hypergeometric(counts, kept, method="count")
    else:
        counts = bootstrap_weights(counts, task.seed)
    network = fit_network(study.table._replace(counts=counts), study.settings, progress)
    if task.drops_cases:
        return _correlations(study.full, network)
    pairs = np.flatnonzero(np.triu(network.weights))
    return _Resample(
        pairs,
        network.weights.flat[pairs].astype(np.float32),
        network.centralities.astype(np.float32),
        network.left_out,
    )


def _correlations(full: Network, part: Network) -> Floats:
    """Of each centrality, and then of the edge weights, over the variables of the full fit."""
    fitted = ~full.left_out
    pairs = np.triu(np.outer(fitted, fitted), 1)
    measures = zip(full.centralities[:, fitted], part.centralities[:, fitted], strict=True)
    both = (*measures, (full.weights[pairs], part.weights[pairs]))
    return np.array([_correlation(one, other) for one, other in both])


def _correlation(one: Floats, other: Floats) -> float:
    """Pearson's; 0 if either side is constant."""
    one, other = one - one.mean(), other - other.mean()
    spreads = np.sqrt((one * one).sum()), np.sqrt((other * other).sum())
    return 0.0 if min(spreads) < 1e-12 else (one * other).sum() / spreads[0] / spreads[1]


def _collect(resamples: list[_Resample]) -> Bootstrap:
    pairs = np.concatenate([fit.pairs for fit in resamples])
    sizes = [len(fit.pairs) for fit in resamples]
    order = np.argsort(pairs, kind="stable")
    distinct, starts = np.unique(pairs[order], return_index=True)
    return Bootstrap(
        pairs=distinct,
        starts=np.append(starts, len(pairs)),
        resample=np.repeat(np.arange(len(resamples), dtype=np.int32), sizes)[order],
        weight=np.concatenate([fit.weights for fit in resamples])[order],
        centralities=np.array([fit.centralities for fit in resamples]),
        lost_level=np.sum([fit.left_out for fit in resamples], axis=0),
    )
