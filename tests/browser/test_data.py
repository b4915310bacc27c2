"""The Data page, used with a mouse."""

import json

import numpy as np
from playwright.sync_api import expect

from bcsl_core.analysis.saved import save
from bcsl_core.analysis.start import start_analysis
from tests.data.tables import OFTEN, clinic


def part(tab, name):
    tab.main.get_by_role("tab", name=name).click()
    return tab.settle()


def sidebar(tab):
    return tab.page.locator(".st-key-current_table")


def error(tab):
    return tab.main.get_by_test_id("stAlertContentError")


def test_a_survey_is_recoded_filtered_and_saved_as_a_recipe(tab, tmp_path):
    draw = np.random.default_rng(0)
    table = clinic().assign(**{"**w** <b>": draw.choice(OFTEN, 120), "q": [1, 2, 3, 3, 99] * 24})
    table.to_csv(tmp_path / "survey.csv", index=False, sep=";", decimal=",")
    tab.visit("Data").upload(tmp_path / "survey.csv")
    expect(sidebar(tab)).to_contain_text("118 rows · 10 variables")
    tab.click("Mark as missing")
    expect(sidebar(tab)).to_contain_text("94 rows")

    tab.select("Variable to edit", "mood").click("Add similar ones (1)")
    tab.select("Split in two, from", "often")
    part(tab, "Rows").select("Where", "smoker").select("Values", "no")
    tab.page.keyboard.press("Escape")
    tab.click("Add filter")
    expect(sidebar(tab)).to_contain_text("9 variables")

    tab.page.reload()
    part(tab, "Recipe and download")
    with tab.page.expect_download() as download:
        tab.click("Recipe")
    recipe = json.loads(download.value.path().read_text(encoding="utf-8"))
    assert recipe["columns"]["**w** <b>"]["order"] == ["below often", "often or more"]
    assert recipe["filters"] == [{"column": "smoker", "test": "is", "values": ["no"]}]
    assert not tab.errors()


def test_bad_files_and_conflicting_knowledge_are_explained(tab, tmp_path):
    (tmp_path / "bare.csv").write_text("a,b\n")
    tab.visit("Data").click("Open Asia chest clinic")
    expect(tab.main.get_by_text("Next: learn a graph")).to_be_visible()
    tab.settle().upload(tmp_path / "bare.csv")
    expect(error(tab)).to_contain_text("header but no rows")
    expect(sidebar(tab)).to_contain_text("5,000 rows")

    part(tab, "Prior knowledge").select("Tier 1", "smoke")
    expect(tab.main.get_by_text("Tier 3", exact=True)).to_be_visible()
    tab.select("From", "dysp").select("Arrow is", "required").select("To", "smoke")
    tab.click("Add arrow")
    expect(error(tab)).to_contain_text("points back from tier 2 to tier 1")

    part(tab, "Variables").select("Variable to edit", "smoke").click("Use in the analysis")
    expect(error(tab)).to_contain_text("'smoke', which was left out")
    tab.click("Take such variables out of the knowledge")
    expect(error(tab)).to_have_count(0)


def test_a_saved_analysis_gets_its_rows_back_from_its_file(tab, tmp_path):
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    save(start_analysis(tmp_path / "clinic.csv", exclude="city"), tmp_path / "saved.bcsl")
    tab.visit("Data").upload(tmp_path / "saved.bcsl")
    expect(sidebar(tab)).to_contain_text("118 rows (not saved) · 7 variables")
    tab.upload(tmp_path / "clinic.csv")
    expect(sidebar(tab)).to_contain_text("118 rows · 7 variables")
