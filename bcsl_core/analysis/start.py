"""From a table in any form to an Analysis that has no results yet."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from bcsl_core.analysis.analysis import Analysis, DataSummary
from bcsl_core.data.dataset import Dataset
from bcsl_core.data.graph_file import align_graph, read_graph
from bcsl_core.data.knowledge_file import read_knowledge
from bcsl_core.data.prepare import prepare, prepare_file
from bcsl_core.data.recipe import DEFAULT_RECIPE, Recipe
from bcsl_core.data.recipe_file import read_recipe
from bcsl_core.data.split import split_in_two
from bcsl_core.errors import require
from bcsl_core.graph.graph import Graph
from bcsl_core.graph.knowledge import NO_KNOWLEDGE, Knowledge

File: TypeAlias = str | PathLike[str]
Data: TypeAlias = pd.DataFrame | Dataset | File


def start_analysis(
    data: Data,
    recipe: Recipe | File | None = None,
    exclude: str | Sequence[str] = (),
    knowledge: Knowledge | File | None = None,
    truth: Graph | File | None = None,
    binary: bool = False,
) -> Analysis:
    """Prepare the table, and check the knowledge and the truth against it."""
    if isinstance(recipe, str | PathLike):
        recipe = read_recipe(recipe)
    if isinstance(knowledge, str | PathLike):
        knowledge = read_knowledge(knowledge)
    if isinstance(truth, str | PathLike):
        truth = read_graph(truth)
    if exclude:
        recipe = (recipe or DEFAULT_RECIPE).excluding(as_names(exclude))
    analysis = _prepared(data, recipe)
    dataset, knowledge = analysis.require_rows(), knowledge or NO_KNOWLEDGE
    knowledge.check(dataset.names, dataset.excluded)
    if binary:
        dataset = split_in_two(dataset)[0]
    if truth:
        truth, warnings = align_graph(truth, dataset)
        dataset = replace(dataset, warnings=dataset.warnings + warnings)
        analysis = replace(analysis, dataset=dataset, summary=DataSummary.of(dataset))
    return replace(analysis, dataset=dataset, binary=binary, knowledge=knowledge, truth=truth)


def with_rows(analysis: Analysis, data: Data | None = None) -> Analysis:
    """Give an analysis that was saved without rows its table back, if that is still the same."""
    if data is None:
        if analysis.dataset is not None:
            return analysis
        require(
            analysis.source and Path(analysis.source).is_file(),
            f"This analysis was saved without its rows, and its data file "
            f"{analysis.source or '(not named)'} is not here. Give the file with --data.",
        )
        data = analysis.source
    dataset = start_analysis(data, analysis.recipe, binary=analysis.binary).require_rows()
    require(
        dataset.digest == analysis.summary.digest,
        f"{data if isinstance(data, str | PathLike) else 'This table'} is not the table that was "
        "analysed: some rows, values or names differ. Give the original with --data, or start a "
        "new analysis.",
    )
    return replace(analysis, dataset=dataset)


def as_names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _prepared(data: Data, recipe: Recipe | None) -> Analysis:
    if isinstance(data, Dataset):
        if recipe is None:
            return Analysis("Table", data)
        data = data.to_frame()
    if isinstance(data, pd.DataFrame):
        title, source, prepared = "Table", "", prepare(data, recipe or DEFAULT_RECIPE)
    else:
        require(
            isinstance(data, str | PathLike),
            f"The data must be a DataFrame or the path of a file, not a {type(data).__name__}.",
        )
        title, source = Path(data).name, str(Path(data).absolute())
        prepared = prepare_file(data, recipe or DEFAULT_RECIPE)
    return Analysis(
        title, prepared.dataset, source=source, recipe=prepared.recipe, flow=prepared.flow
    )
