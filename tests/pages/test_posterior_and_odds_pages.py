"""The Posterior and Odds ratios pages, driven without a browser."""

from dataclasses import replace
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.averaging.average import average
from bcsl_core.averaging.odds_ratios import odds_ratios
from bcsl_core.averaging.settings import AverageSettings
from bcsl_core.graph.knowledge import Knowledge
from bcsl_core.report.findings import findings
from bcsl_core.report.odds_text import LEFT_OUT, interval_text, reading_table
from bcsl_core.simulation.random_networks import random_network
from bcsl_core.simulation.samples import SAMPLES
from pages.ui import session
from pages.ui.data_state import (
    change,
    current_preparation,
    data_state,
    keep_level,
    open_file,
    open_sample,
)
from pages.ui.posterior_blankets import likely_targets
from pages.ui.workspace import Workspace

PAGES = Path(__file__).parents[2] / "pages"
POSTERIOR = "5_Posterior.py", "posterior_tab", ("Graph", "Matrix", "Blankets", "Convergence")
ODDS = "6_Odds_ratios.py", "odds_tab", ("Forest plot", "Table", "One factor in full")


@pytest.fixture(scope="module")
def analysis():
    dataset = random_network(6, levels=3, seed=2).sample(500, 1)
    return Analysis("Test", dataset, posterior=average(dataset))


@pytest.fixture
def visit(monkeypatch):
    """Opens a page on an analysis, and returns the page and its workspace."""
    monkeypatch.setenv("BCSL_WARM_UP", "0")
    monkeypatch.setattr(session, "_entries", {})
    monkeypatch.setattr("pages.ui.frame.show_menu", lambda: None)
    monkeypatch.setattr("streamlit.page_link", lambda *args, **options: None)

    def open_page(page, analysis, **state):
        app = AppTest.from_file(PAGES / page[0], default_timeout=120)
        app.session_state["identity"] = identity = ("0" * 16, "1" * 16)
        for key, value in state.items():
            app.session_state[key] = value
        workspace = session._entries.setdefault(identity, session._Entry()).workspace
        workspace.open(analysis)
        return rerun(app), workspace

    return open_page


def rerun(app, **state):
    for key, value in state.items():
        app.session_state[key] = value
    app.run()
    assert not app.exception and not app.error, [*app.exception, *(e.value for e in app.error)]
    return app


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def finish(app, workspace):
    rerun(app)
    for job in workspace.jobs:
        job.over.wait(120)
    return rerun(app)


def test_the_published_model_is_one_click_and_a_changed_setting_marks_the_result(visit, analysis):
    app, workspace = visit(POSTERIOR, analysis)
    assert not app.warning
    app.button_group(key="average_model").set_value("As published")
    assert "Out of date" in rerun(app).warning[0].value
    labelled(app.button, "Average over graphs").click()
    finish(app, workspace)
    assert workspace.analysis.posterior.settings == AverageSettings.as_published()
    assert not any("Out of date" in warning.value for warning in app.warning)


@pytest.mark.parametrize("page", [POSTERIOR, ODDS], ids=["posterior", "odds"])
def test_every_view_works_without_rows(visit, analysis, page):
    everything = odds_ratios(analysis.dataset, analysis.posterior)
    app, workspace = visit(page, replace(analysis, dataset=None, pair_odds=everything))
    for view in page[2]:
        rerun(app, **{page[1]: view})
    assert workspace.analysis.posterior is analysis.posterior
    if page is ODDS:
        assert len(labelled(app.selectbox, "Outcome").options) == 6
        assert labelled(app.selectbox, "Against the level").disabled


def test_without_rows_or_saved_ratios_the_page_says_what_to_do(visit, analysis):
    app, _ = visit(ODDS, replace(analysis, dataset=None))
    assert app.subheader[0].value == "This analysis holds no odds ratios"


def test_levels_chosen_on_the_page_reach_the_result(visit, analysis):
    tab = {ODDS[1]: ODDS[2][2]}
    app, workspace = visit(ODDS, analysis, **tab)
    assert any("case-control" in caption.value for caption in app.caption)
    for label, value in (
        ("Outcome", "X2"),
        ("Against", "2"),
        ("Odds of", "0"),
        ("Factor", "X4"),
        ("Against the level", "1"),
        ("Against the level", "0"),
        ("Against the level", "2"),
    ):
        labelled(app.selectbox, label).select(value)
        assert labelled(rerun(app, **tab).selectbox, label).value == value
    app.number_input(key="negligible_high").set_value(2.0)
    rerun(app, **tab)
    odds = workspace.analysis.odds_ratios
    assert odds.distribution("X2", "X4").contrast == ("X2", "0", "2", "X4", "1", "2")
    assert odds.settings.negligible == (0.9, 2.0)
    assert workspace.analysis.posterior is analysis.posterior


@pytest.mark.parametrize("page", [POSTERIOR, ODDS], ids=["posterior", "odds"])
def test_an_unconverged_result_says_so_in_every_view_and_can_be_continued(visit, analysis, page):
    settings = AverageSettings(engine="paper", paper_burn_in=0, paper_steps=1000, tolerance=0.001)
    short = average(analysis.dataset, settings)
    app, workspace = visit(page, replace(analysis, posterior=short))
    for view in page[2]:
        assert any("marked with" in box.value for box in rerun(app, **{page[1]: view}).warning)
    labelled(app.button, "Continue sampling").click()
    finish(app, workspace)
    longer = workspace.analysis.posterior
    assert longer.convergence.steps > short.convergence.steps
    assert page is POSTERIOR or workspace.analysis.odds_ratios.matches(longer)


def test_a_sample_opens_on_its_outcome_and_the_report_names_it(visit):
    opened = Workspace()
    open_sample(opened, "wellbeing")
    start = opened.analysis.with_results(posterior=average(opened.analysis.dataset))
    app, workspace = visit(ODDS, start)
    finish(app, workspace)
    odds, outcome = workspace.analysis.odds_ratios, SAMPLES["wellbeing"].target
    assert odds.targets == (outcome,)
    assert any(LEFT_OUT in text.value for text in app.markdown)
    table = reading_table(odds, outcome)
    assert "left out" in set(table["Adjusted"])
    assert "1.00 to 1.00" not in table.to_string()
    assert interval_text(1.01, 1, 1) == "1 (no link kept)"
    headline = findings(workspace.analysis)["odds_ratios"]
    assert outcome in headline and table["Factor"][0] in headline


@pytest.mark.parametrize("last", ["X1", "X5"])
def test_a_variable_alone_in_the_last_tier_is_the_outcome(analysis, last):
    tiered = replace(analysis, knowledge=Knowledge(tiers=(("X2", "X3"), (last,))))
    assert likely_targets(tiered, analysis.posterior) == (last,)


@pytest.mark.parametrize("outcome", ["case", "score"])
def test_controls_are_the_rows_at_the_reference_level(outcome):
    rows = (f"{'yes' if n % 3 else 'no'},{n * 37 % 101 / 7},{n % 2},{n % 5}" for n in range(300))
    workspace = Workspace()
    open_file(workspace, ("study.csv", "\n".join(["case,score,a,b", *rows]).encode()))
    summary, place = workspace.analysis.summary, workspace.analysis.names.index(outcome)
    variable = summary.variables[place]
    keep_level(workspace, outcome, variable.levels[variable.reference])
    assert workspace.analysis.summary.rows == summary.counts[place][variable.reference] < 300


def test_notices_belong_to_the_open_table(analysis):
    workspace = Workspace()
    rows = (f"{n % 2},{n % 2},{n % 3}" for n in range(120))
    open_file(workspace, ("copies.csv", "\n".join(["a,copy,b", *rows]).encode()))
    assert len(current_preparation(workspace).notices)
    workspace.open(analysis)
    assert current_preparation(workspace) is None


def test_controls_only_sets_the_outcome_s_tier_aside_until_the_filter_goes():
    workspace = Workspace()
    open_sample(workspace, "wellbeing")
    whole = Knowledge(tiers=(("Worry",), ("Insomnia",), ("Depression",)))
    workspace.update(knowledge=whole)
    start, recipe = workspace.analysis, data_state(workspace).preparation.choices
    workspace.store(start, posterior=(posterior := average(start.dataset, knowledge=whole)))
    variable = start.summary.variables[start.names.index("Depression")]
    keep_level(workspace, "Depression", variable.levels[0])
    assert set(workspace.analysis.knowledge.variables) == {"Worry", "Insomnia"}
    change(workspace, recipe)
    assert workspace.analysis.knowledge == whole and workspace.analysis.posterior is posterior
