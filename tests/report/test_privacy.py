"""Files that say "holds no rows" quote no cell outside the analysed levels."""

import io
import zipfile

import numpy as np
import pandas as pd

from bcsl_core import Recipe, RowFilter
from bcsl_core.analysis.start import start_analysis
from bcsl_core.data.prepare import prepare_file
from bcsl_core.report.exports import analysis_files


def patients():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "name": [f"Person Number{number}" for number in range(120)],
            "age": rng.integers(18, 90, 120).astype(str),
            "weight": rng.integers(50, 120, 120).astype(str),
            "diagnosis": ["none", "asthma", "gout"] * 40,
            "consent": "yes",
        }
    )


def files_of(path, recipe=None):
    files = analysis_files(start_analysis(path, recipe))
    files["analysis.bcsl"] = zipfile.ZipFile(io.BytesIO(files["analysis.bcsl"])).read(
        "analysis.json"
    )
    return files


def holders(files, secret):
    return {name for name, content in files.items() if secret.encode() in content}


def test_skipped_unreadable_and_filtered_cells_reach_no_file(tmp_path):
    table, path = patients(), tmp_path / "patients.csv"
    table.loc[5, "age"] = "ask her son on 07700 900123"
    table.loc[6, ["diagnosis", "consent"]] = "Huntington", "no"
    path.write_text(table.to_csv(index=False, lineterminator="\n") + "Jane Doe,,,,\n")
    recipe = Recipe(filters=(RowFilter("consent", "is", ("yes",)),))
    files = files_of(path, recipe)
    assert "report.html" in holders(files, "asthma") & holders(files, "consent is yes")
    for secret in ("Jane Doe", "07700", "Huntington", "Person Number"):
        assert not holders(files, secret), secret
    prepared = prepare_file(path, recipe)
    assert "07700" in prepared.notices[0].cells
    assert prepare_file(path, prepared.recipe).dataset.digest == prepared.dataset.digest


def test_people_filtered_out_by_name_are_only_in_the_recipe(tmp_path):
    patients().to_csv(path := tmp_path / "patients.csv", index=False)
    files = files_of(path, Recipe(filters=(RowFilter("name", "is not", ("Person Number77",)),)))
    assert holders(files, "Number77") == {"analysis.bcsl", "repeat/recipe.json"}


def test_a_first_participant_who_refused_to_answer_is_no_row_of_labels(tmp_path):
    table = patients()[["name", "age", "weight"]]
    table.loc[0, ["age", "weight"]] = "refused"
    table.to_csv(path := tmp_path / "patients.csv", index=False)
    prepared = prepare_file(path)
    assert prepared.raw.rows == 120 and not any(v.label for v in prepared.dataset.variables)
