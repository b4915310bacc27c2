"""The Ising network of a table, as IsingFit estimates it, with bootnet's checks."""

import time
from dataclasses import replace

import numpy as np

from bcsl_core.data.dataset import Dataset
from bcsl_core.data.split import split_in_two
from bcsl_core.errors import require
from bcsl_core.ising.logistic import FEWEST_IN_LEVEL
from bcsl_core.ising.network import Network, binary_table, fit_network
from bcsl_core.ising.resample_results import Bootstrap
from bcsl_core.ising.resampling import resample
from bcsl_core.ising.result import IsingResult
from bcsl_core.ising.settings import IsingSettings
from bcsl_core.progress import Progress
from bcsl_core.wording import listed

MAX_VARIABLES = 5000
MAX_CELLS = 400_000_000  # distinct rows times variables; each worker holds 4 bytes for each
_TOO_RARE = "One of its two levels occurs in at most one row."
_SEPARATED = 7.0  # an odds ratio above 1,000


def fit_ising(
    dataset: Dataset, settings: IsingSettings | None = None, progress: Progress | None = None
) -> IsingResult:
    """Variables with more than two levels are split in two. Prior knowledge plays no part.

    After `progress.finish_early()` it returns with the resamples that are done.
    """
    started = time.perf_counter()
    settings, progress = settings or IsingSettings(), progress or Progress()
    size = len(dataset.names)
    require(
        size <= MAX_VARIABLES,
        f"The Ising network takes at most {MAX_VARIABLES:,} variables. Leave some out.",
    )
    binary, splits = split_in_two(dataset)
    references = np.array([variable.reference for variable in binary.variables], dtype=np.uint8)
    ones = np.count_nonzero(binary.codes != references[:, None], axis=1)
    too_rare = np.minimum(ones, dataset.rows - ones) < FEWEST_IN_LEVEL
    require(
        size - too_rare.sum() >= 2,
        "The Ising network needs two variables that each have at least two rows in both levels. "
        "Add rows or variables, or choose other cut-offs.",
    )
    table = binary_table(binary)
    require(
        table.codes.size <= MAX_CELLS,
        f"The Ising network takes at most {MAX_CELLS:,} cells, not counting repeated rows. "
        "Use fewer rows or variables.",
    )

    progress.stage("Fitting the Ising network", int(size - too_rare.sum()))
    network = fit_network(table, settings, progress)
    bootstrap, case_dropping = resample(table, settings, network, progress)

    left_out = {dataset.names[variable]: _TOO_RARE for variable in np.flatnonzero(too_rare)}
    split = tuple(split.name for split in splits)
    warnings = _warnings(dataset.names, split, left_out, network, bootstrap)
    resamples, subsamples = len(bootstrap or ()), len(case_dropping or ())
    stopped_early = resamples + subsamples < settings.resamples + settings.subsample_count
    if stopped_early:
        warnings.append(f"Stopped after {resamples:,} of {settings.resamples:,} Ising resamples.")
        settings = replace(settings, resamples=resamples, subsamples=subsamples)
    return IsingResult(
        settings=settings,
        names=dataset.names,
        variables=binary.variables,
        split=split,
        left_out=left_out,
        weights=network.weights,
        thresholds=network.thresholds,
        penalties=network.penalties,
        prevalence=ones / dataset.rows,
        centralities=network.centralities,
        data_digest=dataset.digest,
        bootstrap=bootstrap,
        case_dropping=case_dropping,
        stopped_early=stopped_early,
        warnings=tuple(warnings),
        seconds=time.perf_counter() - started,
    )


def split_warning(split: tuple[str, ...]) -> str:
    return f"The Ising network needs two levels, so it split {listed(split)} in two."


def _warnings(
    names: tuple[str, ...],
    split: tuple[str, ...],
    left_out: dict[str, str],
    network: Network,
    bootstrap: Bootstrap | None,
) -> list[str]:
    warnings = []
    if split:
        warnings.append(split_warning(split))
    if left_out:
        warnings.append(
            f"The Ising network leaves out {listed(left_out)}: one level has at most one row."
        )
    separated = np.argwhere(np.triu(np.abs(network.weights) > _SEPARATED))
    if len(separated):
        warnings.append(
            f"In {listed(f'{names[i]} – {names[j]}' for i, j in separated)} one variable predicts "
            "the other almost perfectly. Such an Ising weight is set by the penalty, and can hide "
            "both variables' other edges. If they measure the same thing, leave one out."
        )
    lost = bootstrap.lost_level * ~network.left_out if bootstrap else np.zeros(1, dtype=int)
    if bootstrap and lost.any():
        rarest = (names[v] for v in np.argsort(-lost, kind="stable")[: np.count_nonzero(lost)])
        warnings.append(
            f"A rare level of {listed(rarest)} all but vanished in up to {lost.max():,} of "
            f"{len(bootstrap):,} Ising resamples. There the variable counts as having no edges."
        )
    return warnings
