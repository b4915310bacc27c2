"""Simulate from a known network, run the methods, and score them against it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import pandas as pd

from bcsl_core.averaging.average import average
from bcsl_core.averaging.settings import AverageSettings
from bcsl_core.data.dataset import Dataset
from bcsl_core.discovery.learn import learn
from bcsl_core.discovery.settings import METHODS as LEARNERS
from bcsl_core.discovery.settings import LearnSettings
from bcsl_core.errors import InputError, require, require_between, require_choice, require_seed
from bcsl_core.graph.equivalence import is_dag
from bcsl_core.graph.graph import Graph
from bcsl_core.graph.metrics import Accuracy, accuracy, comparable_truth
from bcsl_core.ising.association import chi_square
from bcsl_core.ising.fit import fit_ising
from bcsl_core.ising.settings import IsingSettings
from bcsl_core.parallel import DEFAULT_SEED, parallel_map, spawn_seeds
from bcsl_core.progress import Progress
from bcsl_core.simulation.ising_model import IsingModel
from bcsl_core.simulation.network import BayesNet
from bcsl_core.simulation.noise import MAX_NOISE, add_noise

Source: TypeAlias = BayesNet | IsingModel

METHODS = LEARNERS | {
    "posterior": "Bayesian averaging",
    "ising": "Ising",
    "ising-bootstrap": "Ising, bootstrapped",
    "association": "Chi-square tests",
}
MIN_ROWS, MAX_ROWS = 20, 200_000
MAX_REPEATS = 200
ISING_RESAMPLES = 100  # as in Hullam et al.
SAMPLE_SIZES = (100, 200, 500, 1000, 2000, 5000)
RESAMPLE_COUNTS = (1, 3, 5, 10, 15, 25, 50)


@dataclass(frozen=True)
class TrialSettings:
    rows: int = 1000
    noise: float = 0.0  # the share of misrecorded cells
    methods: tuple[str, ...] = tuple(METHODS)
    resamples: int = LearnSettings.resamples  # BCSL's N
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        require_between("The number of rows", self.rows, MIN_ROWS, MAX_ROWS)
        require_between("The share of misrecorded cells", self.noise, 0, MAX_NOISE)
        require_seed(self.seed)
        require(self.methods, "Choose at least one method.")
        for method in self.methods:
            require_choice("The method", method, tuple(METHODS))


class Answer(NamedTuple):
    """One method's graph, beside the form of the truth that it can be asked for."""

    method: str
    graph: Graph
    truth: Graph
    with_directions: bool
    seconds: float

    @property
    def accuracy(self) -> Accuracy:
        return accuracy(self.truth, self.graph, against="dag")  # the truth is taken as it is

    def figures(self) -> dict[str, float | None]:
        score = self.accuracy
        of_arrows = {
            "reversed": score.reversed,
            "undirected": score.undirected,
            "shd": score.shd,
            "arrowhead_f1": score.arrowheads.f1,
        }
        return {
            "found": score.skeleton.correct,
            "missing": score.missing,
            "extra": score.extra,
            "wrong_pairs": score.missing + score.extra,
            "skeleton_f1": score.skeleton.f1,
            **(of_arrows if self.with_directions else dict.fromkeys(of_arrows)),
        }


@dataclass(frozen=True, eq=False)
class Trial:
    """The methods' answers on one simulated table."""

    settings: TrialSettings
    names: tuple[str, ...]
    answers: dict[str, Answer]
    warnings: tuple[str, ...]
    seconds: float

    def table(self) -> pd.DataFrame:
        """A row per method. Direction errors are blank where directions are not scored."""
        return pd.DataFrame(
            {"method": METHODS[method], **answer.figures(), "seconds": answer.seconds}
            for method, answer in self.answers.items()
        )

    def _repr_html_(self) -> str:
        return self.table().to_html(index=False, float_format="{:.3g}".format)


@dataclass(frozen=True, eq=False)
class Curve:
    """Trials repeated along one setting. Repeat r has the same seed at every value."""

    settings: TrialSettings
    varied: str  # "rows" or "resamples"
    trials: tuple[Trial, ...]
    seconds: float

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(line for trial in self.trials for line in trial.warnings))

    def table(self) -> pd.DataFrame:
        """A row per method and trial."""
        return pd.DataFrame(
            {
                "method": METHODS[method],
                self.varied: getattr(trial.settings, self.varied),
                "seed": trial.settings.seed,
                **answer.figures(),
            }
            for trial in self.trials
            for method, answer in trial.answers.items()
        )

    def summary(self, measure: str = "wrong_pairs") -> pd.DataFrame:
        """Per method and value, the mean of a measure and its standard error over the repeats."""
        table = self.table()
        require_choice("The measure", measure, tuple(table.columns[3:]))
        scored = table.astype({measure: float}).dropna(subset=measure)
        groups = scored.groupby(["method", self.varied], sort=False)[measure]
        return groups.agg(mean="mean", standard_error="sem", repeats="size").reset_index()

    def _repr_html_(self) -> str:
        return self.summary().to_html(index=False, float_format="{:.3g}".format)


def simulate(source: Source, settings: TrialSettings) -> Dataset:
    return add_noise(source.sample(settings.rows, settings.seed), settings.noise, settings.seed)


def run_trial(
    source: Source, settings: TrialSettings | None = None, progress: Progress | None = None
) -> Trial:
    """A method that cannot use the table is left out, with its reason in the warnings."""
    started = time.perf_counter()
    settings, progress = settings or TrialSettings(), progress or Progress()
    require(len(source.names) > 1, "The network needs at least two variables. Add another.")
    dataset = _without_constants(simulate(source, settings))
    answers, refusals = {}, []
    progress.stage("Running the methods", len(settings.methods))
    for method in settings.methods:
        try:
            answers[method] = answer(method, dataset, source.graph, settings, progress.silent())
        except InputError as error:
            refusals.append(f"{METHODS[method]} could not run. {error}")
        progress.advance()
    require(answers, " ".join(refusals))
    warnings = (*dataset.warnings, *refusals)
    return Trial(settings, source.names, answers, warnings, time.perf_counter() - started)


def _without_constants(dataset: Dataset) -> Dataset:
    """As when a file is opened: a rare variable may never vary in a small sample."""
    varies = dataset.varies
    if varies.all():
        return dataset
    require(
        varies.sum() > 1,
        f"Fewer than two variables varied in {dataset.rows:,} rows. Simulate more rows, or make "
        "the variables less rare.",
    )
    note = "Variables that never varied in a table were left out, so their edges count as missing."
    return replace(dataset.keeping(varies, "constant in this table"), warnings=(note,))


def answer(
    method: str, dataset: Dataset, truth: Graph, settings: TrialSettings, progress: Progress
) -> Answer:
    """Run one method with its defaults. Only a learner of arrows is scored on directions."""
    started, seed = time.perf_counter(), settings.seed
    if method == "posterior":
        graph = average(dataset, AverageSettings(seed=seed), progress=progress).graph(0.5)
    elif method == "ising":
        graph = fit_ising(dataset, IsingSettings(resamples=0), progress).graph
    elif method == "ising-bootstrap":
        resampled = IsingSettings(ISING_RESAMPLES, subsamples=0, seed=seed)
        graph = fit_ising(dataset, resampled, progress).supported_graph
    elif method == "association":
        graph = chi_square(dataset, progress=progress).graph
    else:
        learner = LearnSettings(method, resamples=settings.resamples, seed=seed)
        graph = learn(dataset, learner, progress=progress).graph
    seconds = time.perf_counter() - started
    if graph.names != truth.names:  # some variables were left out
        graph = graph.restricted_to(truth.names)
    if method in LEARNERS and is_dag(truth.arcs):
        return Answer(method, graph, comparable_truth(truth, graph), True, seconds)
    guess, truth = (Graph(truth.names, own.skeleton) for own in (graph, truth))
    return Answer(method, guess, truth, False, seconds)


def accuracy_by_rows(
    source: Source,
    settings: TrialSettings,
    values: Sequence[int] = SAMPLE_SIZES,
    repeats: int = 5,
    progress: Progress | None = None,
) -> Curve:
    return _curve(source, settings, "rows", values, repeats, progress)


def accuracy_by_resamples(
    source: Source,
    settings: TrialSettings,
    values: Sequence[int] = RESAMPLE_COUNTS,
    repeats: int = 5,
    progress: Progress | None = None,
) -> Curve:
    """BCSL as published against N, beside the two rules that need no vote."""
    settings = replace(settings, methods=("bcsl", "and", "or"))
    return _curve(source, settings, "resamples", values, repeats, progress)


def _curve(
    source: Source,
    settings: TrialSettings,
    varied: str,
    values: Sequence[int],
    repeats: int,
    progress: Progress | None,
) -> Curve:
    started, progress = time.perf_counter(), progress or Progress()
    require_between("The number of repeats", repeats, 1, MAX_REPEATS)
    require(len(values), "Give at least one value to try.")
    plans = [
        replace(settings, seed=seed, **{varied: value})  # type: ignore[arg-type]
        for value in values
        for seed in spawn_seeds(settings.seed, repeats)
    ]
    progress.stage("Simulating and learning", len(plans))
    trials = parallel_map(run_trial, source, plans, progress)
    return Curve(settings, varied, tuple(trials), time.perf_counter() - started)
