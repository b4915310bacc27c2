import re
from pathlib import Path

import numpy as np
import pytest

from bcsl_core.analysis.plan import Plan
from bcsl_core.analysis.run import run_plan
from bcsl_core.analysis.start import start_analysis
from bcsl_core.averaging.odds_result import OddsSettings
from bcsl_core.averaging.settings import AverageSettings
from bcsl_core.data.dataset import Dataset
from bcsl_core.data.recipe import Recipe
from bcsl_core.report.contents import sections
from bcsl_core.report.glossary import GLOSSARY
from bcsl_core.report.html import report_html
from bcsl_core.report.methods_text import REFERENCES, methods_text
from tests.examples import analyse, awkward_table, full_analysis

ROOT = Path(__file__).parents[2]


def test_the_methods_text_has_the_real_settings_and_only_their_references():
    options = {"method": "pc-stable", "alpha": 0.025, "score": "k2", "prior": "uniform"}
    options |= {"max_parents": 3, "gamma": 0.4, "rule": "or", "seed": 77}
    methods = methods_text(analyse(awkward_table(), **options))
    text = " ".join(methods.paragraphs)
    for phrase in ("900 cases on 7", "alpha = 0.025", "K2", "uniform prior", "at most 3 parents"):
        assert phrase in text
    for phrase in ("gamma = 0.4", "OR rule", "20 bootstrap resamples", "seed 77", "exactly"):
        assert phrase in text
    assert "hill climbing" not in text
    assert REFERENCES["Colombo & Maathuis, 2014"] in methods.references
    assert REFERENCES["Guo et al., 2022"] not in methods.references
    assert len(methods.references) == len(set(re.findall(r"\w+\.?, (?:19|20)\d\d\)", text)))


def test_the_methods_text_gives_cut_points_in_full():
    table = awkward_table().assign(income=lambda rows: 1_234_000 + rows.index)
    recipe = Recipe().with_rule(["income"], kind="binned", binning="cuts", cuts=(1_234_567.0,))
    analysis = start_analysis(table, recipe)
    assert (
        "'income', we cut the values into ordered groups at 1234567"
        in methods_text(analysis).paragraphs[0]
    )


def test_the_report_names_the_best_connected_variable_beside_a_constant_one():
    hub = np.random.default_rng(0).integers(2, size=400)
    noisy = [hub ^ (np.random.default_rng(seed).random(400) < 0.2) for seed in (1, 2, 3)]
    table = Dataset.from_codes(np.column_stack([0 * hub, hub, *noisy]))
    plan = Plan(posterior=AverageSettings(), pair_odds=OddsSettings(draws=50))
    paragraphs = sections(run_plan(start_analysis(table), plan))["Odds ratios"]
    assert paragraphs[1].endswith("the best connected variable, X2.")
    assert "left the factor out, not that it has no effect" in paragraphs[2]


def test_the_report_has_every_part():
    headings = re.findall("<h2>(.*)</h2>", report_html(full_analysis()))
    assert headings == [
        *("Data", "Learned graph", "Votes", "Edge stability", "Model averaging", "Odds ratios"),
        *("Ising network", "Comparison", "Accuracy", "Methods", "Repeat it", "Terms"),
    ]


@pytest.mark.parametrize("kept", ["learn", "average", "ising"])
def test_one_method_alone_makes_a_report_without_the_data_folder(kept, tmp_path):
    awkward_table().to_csv(tmp_path / "data.csv", index=False)
    skipped = [method for method in ("learn", "average", "ising") if method != kept]
    report = report_html(analyse(tmp_path / "data.csv", skip=skipped))
    assert ("<h2>Ising network" in report) == (kept == "ising")
    assert tmp_path.name not in report


def test_the_manual_has_the_glossary():
    page = (ROOT / "docs" / "glossary.md").read_text(encoding="utf-8")
    rows = [f"| {term.title} | {term.meaning} |" for term in GLOSSARY.values()]
    assert [row for row in rows if row not in page] == []


def test_every_help_icon_names_a_term():
    sources = " ".join(path.read_text(encoding="utf-8") for path in (ROOT / "pages").rglob("*.py"))
    calls = re.findall(r"\bexplain\(([^)]*)\)", sources)
    keys = {key for call in calls for key in re.findall(r'"(\w+)"', call)}
    assert len(keys) > 20
    assert keys <= set(GLOSSARY)
