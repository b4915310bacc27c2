"""The open table behind the Data page, and the changes that keep the workspace in step with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bcsl_core.analysis.analysis import Analysis, DataSummary
from bcsl_core.data.edits import as_prepared, only_level
from bcsl_core.data.frames import table_from_frame
from bcsl_core.data.preparation import Preparation
from bcsl_core.data.prepare import draft
from bcsl_core.data.raw import ReadOptions
from bcsl_core.data.read import read_table
from bcsl_core.data.recipe import DEFAULT_RECIPE, Recipe
from bcsl_core.data.source import Source
from bcsl_core.data.split import split_in_two
from bcsl_core.errors import InputError
from bcsl_core.graph.knowledge import Knowledge
from bcsl_core.simulation.samples import SAMPLES
from pages.ui.job_queue import describe_failure
from pages.ui.workspace import Workspace


@dataclass
class DataState:
    """Kept in the workspace, so that it outlives reloads and expires with it."""

    preparation: Preparation | None = None
    source: Source | None = None  # None for a table that came from the Lab or a saved analysis
    about: str = ""
    basis: tuple[str, str] = ("", "")  # the title and digest of the analysis that this belongs to
    unread: Source | None = None  # a file that could not be read, and how that was tried
    unread_options: ReadOptions = DEFAULT_RECIPE.read
    error: str = ""
    error_is_new: bool = False
    narrowed: tuple[Knowledge, Knowledge] | None = None  # before and after keeping controls only
    selected: tuple[str, ...] = ()  # the columns in the editor
    version: int = 0  # part of every widget's key, so that widgets restart from the recipe
    reveal: bool = False  # whether to scroll to the editor
    table_version: int = 0  # the same for the table of variables, whose own edits leave it be


def data_state(workspace: Workspace) -> DataState:
    """Follows the workspace if another page has opened a table."""
    state: DataState = workspace.extras.setdefault("data", DataState())
    analysis = workspace.analysis
    is_split_since = analysis.binary and state.basis[0] == analysis.title
    if state.basis != _basis(analysis) and not is_split_since:
        state.preparation = None
        if analysis.dataset is not None:
            raw = table_from_frame(analysis.dataset.to_frame(), analysis.title)
            state.preparation = draft(raw, as_prepared(analysis.dataset))
        state.source, state.about, state.selected, state.basis = None, "", (), _basis(analysis)
        _restart_widgets(state)
    return state


def current_preparation(workspace: Workspace) -> Preparation | None:
    """How the current table came from its file, if the Data page knows."""
    state: DataState = workspace.extras.get("data", DataState())
    return state.preparation if state.basis == _basis(workspace.analysis) else None


def attempt(workspace: Workspace, action: Callable[..., object], *arguments: object) -> None:
    """A widget's callback: `action(*arguments)`, with any failure kept for the page to show."""
    state = data_state(workspace)
    state.error, state.unread = "", None
    try:
        action(*arguments)
    except Exception as error:
        state.error, state.error_is_new = describe_failure(error), True
    _restart_widgets(state)


def open_sample(workspace: Workspace, name: str) -> None:
    sample = SAMPLES[name]
    preparation = draft(read_table(sample.path), DEFAULT_RECIPE)
    workspace.open(Analysis(title=sample.title, source=sample.path.name, truth=sample.truth()))
    _adopt(workspace, preparation, sample.path, f"{sample.description} {sample.credit}")


def open_file(workspace: Workspace, source: Source, options: ReadOptions | None = None) -> None:
    state = data_state(workspace)
    name = source[0] if isinstance(source, tuple) else Path(source).name
    if name.lower().endswith(".bcsl"):
        from bcsl_core.analysis.saved import load  # brings in every method's result types

        workspace.open(load(source))
        state.basis = ("", "just opened")
        return
    analysis = workspace.analysis
    if options is None and analysis.dataset is None and _rejoin(workspace, source):
        return
    state.unread, state.unread_options = source, options or DEFAULT_RECIPE.read
    raw = read_table(source, state.unread_options)
    preparation = draft(raw, Recipe(read=state.unread_options))
    workspace.open(Analysis(title=name, source=name))
    _adopt(workspace, preparation, source)


def change(workspace: Workspace, recipe: Recipe) -> None:
    """Prepare the open table again. The file is read again only if the way to read it changed."""
    state = data_state(workspace)
    before = state.preparation
    if before is None:
        return
    raw = before.raw
    if state.source is not None and recipe.read != before.choices.read:
        raw = read_table(state.source, recipe.read)
    after = draft(raw, recipe, before)
    new_names = {plan.column.name: plan.name for plan in after.plans}
    _rename(workspace, {p.name: new_names.get(p.column.name, p.name) for p in before.plans})
    _publish(workspace, state, after)
    if state.narrowed and state.narrowed[1] == workspace.analysis.knowledge:
        whole = state.narrowed[0]
        if set(whole.variables) <= set(workspace.analysis.names):
            workspace.update(knowledge=whole)
            state.narrowed = None


def keep_level(workspace: Workspace, name: str, level: str) -> None:
    """Filter to the rows in which a variable has that level."""
    preparation = data_state(workspace).preparation
    if preparation is None:
        return
    plan = next(plan for plan in preparation.used if plan.name == name)
    change(workspace, only_level(preparation.choices, plan, level))
    whole = workspace.analysis.knowledge
    if name in whole.variables:  # knowledge about a constant would stop every method
        rest = whole.renamed({other: other for other in whole.variables if other != name})
        data_state(workspace).narrowed = whole, rest
        workspace.update(knowledge=rest)


def reread(workspace: Workspace, options: ReadOptions) -> None:
    """Read the file another way. The recipe is kept if its columns are still there."""
    state = data_state(workspace)
    if state.preparation is None or state.source is None:
        return
    raw = read_table(state.source, options)
    try:
        after = draft(raw, replace(state.preparation.choices, read=options))
    except InputError:
        after = draft(raw, Recipe(read=options))
    _publish(workspace, state, after)


def _rejoin(workspace: Workspace, source: Source) -> bool:
    """Give an analysis that was saved without its rows those rows back, if this is its file."""
    analysis = workspace.analysis
    if analysis.recipe is None or not analysis.names:
        return False
    try:
        preparation = draft(read_table(source, analysis.recipe.read), analysis.recipe)
    except InputError:
        return False
    dataset = split_in_two(preparation.dataset)[0] if analysis.binary else preparation.dataset
    if dataset.digest != analysis.summary.digest:
        return False
    _adopt(workspace, preparation, source)
    workspace.update(dataset=dataset, binary=analysis.binary)
    return True


def _adopt(workspace: Workspace, preparation: Preparation, source: Source, about: str = "") -> None:
    state: DataState = workspace.extras.setdefault("data", DataState())
    state.source, state.about, state.selected = source, about, ()
    state.unread, state.error, state.narrowed = None, "", None
    _publish(workspace, state, preparation)
    _restart_widgets(state)


def _publish(workspace: Workspace, state: DataState, preparation: Preparation) -> None:
    """With a problem the workspace gets no table, so that nothing runs on the one before."""
    dataset = None if preparation.problem else preparation.dataset
    summary = DataSummary() if dataset is None else DataSummary.of(dataset)
    recipe, flow = preparation.recipe, preparation.flow
    workspace.update(dataset=dataset, summary=summary, recipe=recipe, flow=flow, binary=False)
    if state.source is None:  # the recipe now starts from the prepared rows, not from their file
        workspace.update(source="")
    state.preparation, state.basis = preparation, _basis(workspace.analysis)


def _rename(workspace: Workspace, names: dict[str, str]) -> None:
    """Prior knowledge and the reference graph follow a variable's new name."""
    if all(old == new for old, new in names.items()):
        return
    knowledge, truth = workspace.analysis.knowledge, workspace.analysis.truth
    if truth is not None:
        truth = replace(truth, names=tuple(names.get(name, name) for name in truth.names))
    knowledge = knowledge.renamed({name: name for name in knowledge.variables} | names)
    workspace.update(knowledge=knowledge, truth=truth)


def _basis(analysis: Analysis) -> tuple[str, str]:
    return analysis.title, analysis.summary.digest


def _restart_widgets(state: DataState) -> None:
    state.version += 1
    state.table_version += 1
