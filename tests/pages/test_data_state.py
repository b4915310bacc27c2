"""The Data page's state, and the workspace that follows it."""

from dataclasses import replace

import pytest

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.data.raw import ReadOptions
from bcsl_core.data.recipe import Recipe, RowFilter
from bcsl_core.data.split import split_in_two
from bcsl_core.graph.knowledge import Knowledge
from bcsl_core.simulation.samples import SAMPLES, load_network
from pages.ui import data_state as state_module
from pages.ui.data_state import attempt, change, data_state, keep_level, open_file, open_sample
from pages.ui.workspace import Workspace
from tests.data.tables import clinic

FILE = ("clinic.csv", clinic().to_csv(index=False).encode())


@pytest.fixture
def workspace():
    opened = Workspace()
    open_file(opened, FILE)
    return opened


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_opens_whole(name):
    workspace = Workspace()
    open_sample(workspace, name)
    analysis = workspace.analysis
    assert SAMPLES[name].target in analysis.names
    assert analysis.truth is None or set(analysis.truth.names) == set(analysis.names)


def test_an_edit_does_not_read_the_file_again(workspace, monkeypatch):
    monkeypatch.delattr(state_module, "read_table")
    change(workspace, Recipe().with_rule(["age"], bins=5))
    assert workspace.analysis.dataset.level_counts[0] == 5


def test_a_failed_edit_or_file_leaves_the_table_as_it_was(workspace):
    before = workspace.analysis
    attempt(workspace, change, workspace, Recipe(filters=(RowFilter("age", "at most", ("1",)),)))
    assert "No rows are left" in data_state(workspace).error
    ambiguous = ("other.csv", b"x;y\n1,234;1\n987;2\n")
    attempt(workspace, open_file, workspace, ambiguous)
    assert workspace.analysis is before and data_state(workspace).unread == ambiguous
    attempt(workspace, open_file, workspace, ambiguous, ReadOptions(decimal=","))
    assert workspace.analysis.names == ("x", "y") and data_state(workspace).unread is None


def test_nothing_can_run_while_too_few_columns_are_used(workspace):
    digest = workspace.analysis.summary.digest
    change(workspace, Recipe().excluding(list(clinic())[2:]))
    assert workspace.analysis.dataset is None and data_state(workspace).preparation.problem
    change(workspace, Recipe())
    assert workspace.analysis.summary.digest == digest


def test_knowledge_follows_a_new_name(workspace):
    workspace.update(knowledge=Knowledge(required=[("smoker", "cough")]))
    change(workspace, Recipe().with_rule(["smoker"], name="Smokes"))
    assert workspace.analysis.knowledge.required == (("Smokes", "cough"),)


def test_the_file_is_remembered_while_its_variables_are_split(workspace):
    workspace.update(dataset=split_in_two(workspace.analysis.dataset)[0], binary=True)
    assert data_state(workspace).source == FILE
    change(workspace, Recipe())
    assert not workspace.analysis.binary


def test_a_table_from_another_page_can_be_edited_as_it_is(workspace):
    dataset = load_network("child").sample(2000, 1)
    workspace.open(Analysis("Simulated", dataset))
    state = data_state(workspace)
    assert state.source is None and state.preparation.dataset.digest == dataset.digest
    change(workspace, state.preparation.choices.excluding(dataset.names[:1]))
    assert workspace.analysis.names == dataset.names[1:]


def test_keeping_one_group_of_a_measurement_makes_it_constant(workspace):
    before = workspace.analysis.summary
    keep_level(workspace, "age", before.variables[0].levels[0])
    after = workspace.analysis.summary
    assert after.rows == before.counts[0][0] and after.excluded["age"].startswith("constant")
    change(workspace, replace(data_state(workspace).preparation.choices, filters=()))
    assert workspace.analysis.summary.digest == before.digest
