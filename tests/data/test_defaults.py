"""What happens to each kind of column when the user changes nothing."""

import numpy as np
import pandas as pd
import pytest

from bcsl_core.data.edits import settle
from bcsl_core.data.prepare import prepare, prepare_file
from bcsl_core.data.recipe import Recipe
from bcsl_core.errors import InputError
from tests.data.tables import OFTEN, cells, clinic, dataset_of, from_text, variable, with_partners
from tests.support import coded_table

BITS = np.arange(60) % 3 == 0


def rng():
    return np.random.default_rng(0)


def notice_about(table, remedy):
    [notice] = [notice for notice in prepare(table).notices if notice.remedy == remedy]
    assert notice.text in prepare(table).dataset.warnings
    return notice


@pytest.mark.parametrize(
    ("lows", "highs"),
    [
        (["1"], ["2"]),
        (["-1"], ["1", "+1"]),
        (["no", "No", " NO "], ["yes", "Yes\u00a0", "YES"]),
        (["FALSE", "false"], ["TRUE", "True"]),
        (["n", "N"], ["y", "Y"]),
        (["control"], ["case"]),
        (["-"], ["+"]),
    ],
)
def test_two_levels_however_coded_equal_zero_and_one(lows, highs):
    dataset = dataset_of(
        x=[rng().choice(highs if bit else lows, 60)[n] for n, bit in enumerate(BITS)]
    )
    np.testing.assert_array_equal(dataset.codes[0], BITS)
    assert (len(dataset.variables[0].levels), dataset.variables[0].reference) == (2, 0)


def test_genotypes_differ_by_case():
    assert len(variable(dataset_of(x=["AA", "Aa", "aa"] * 9), "x").levels) == 3


@pytest.mark.parametrize(
    "scale",
    [
        OFTEN,
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
        ["Not at all", "Several days", "More than half the days", "Nearly every day"],
        ["None", "Mild", "Moderate", "Severe"],
        ["Under 18", "18-24", "25-64", "65+"],
        ["<5", "5-9", "10-20", ">20"],
        ["0", "1", "2", "3+"],
        ["1 = often", "2 = never", "10 = other"],
        ["*", "**", "***"],
    ],
)
def test_common_scales_are_ordered_by_meaning(scale):
    found = variable(dataset_of(x=rng().choice(scale, 80)), "x")
    assert (list(found.levels), found.ordered) == (scale, True)


def test_other_words_are_unordered_with_the_commonest_as_reference():
    found = variable(dataset_of(x=["red", "green", "green", "blue"] * 9), "x")
    assert (found.ordered, found.levels[found.reference]) == (False, "green")


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (rng().permutation(60) + 100, "identifier"),
        (np.sort(rng().choice(100, 60, replace=False)), "identifier"),
        (rng().integers(1_000_000, 9_999_999, 60), "identifier"),
        ([f"P{n:03}" for n in range(60)], "identifier"),
        ([f"I felt fine on day {n}" for n in range(60)], "free text"),
        ([f"2024-01-{n % 5 + 1:02}" for n in range(60)], "dates"),
        ([f"{n % 5 + 1}/3/2024 10:15" for n in range(60)], "dates"),
        ([f"{n % 5 + 1} March 2024" for n in range(60)], "dates"),
        ([20240101 + n % 25 for n in range(60)], "dates"),
        ([f"user{n % 5}@example.org" for n in range(60)], "e-mail"),
        ([f"10.0.0.{n % 5}" for n in range(60)], "internet addresses"),
        ([f"{n % 5 + 1} Mill Road, Leeds" for n in range(60)], "street addresses"),
        ([7] * 60, "constant"),
        (["yes", "Yes", ""] * 20, "constant"),
        ([""] * 60, "empty"),
    ],
)
def test_columns_that_are_no_variables_are_left_out_with_the_reason(values, reason):
    dataset = dataset_of(x=values)
    assert reason in dataset.excluded["x"]
    assert dataset.rows == 60


def test_an_identifier_with_repeats_is_known_by_its_name():
    assert list(dataset_of(subject_id=np.arange(60) // 3, lipid=np.arange(60) % 17).excluded) == [
        "subject_id"
    ]


@pytest.mark.parametrize(
    "values",
    [
        rng().integers(18, 90, 3000),
        rng().integers(0, 28, 3000),
        rng().normal(size=3000),
        rng().integers(20_000, 90_000, 60),
        np.sort(rng().lognormal(10, 1, 60).round()),
    ],
    ids=["age", "score", "real", "income", "sorted income"],
)
def test_measurements_are_cut_into_thirds_visibly(values):
    dataset = dataset_of(x=values)
    assert np.abs(np.bincount(dataset.codes[0]) / len(values) - 1 / 3).max() < 0.04
    assert (np.diff(dataset.codes[0][np.argsort(values)].astype(int)) >= 0).all()
    assert "'x'" in dataset.warnings[0]


def test_a_measurement_that_is_mostly_zero_is_not_cut_into_a_constant():
    dataset = dataset_of(x=np.append(np.zeros(180), np.arange(1, 21)))
    assert np.bincount(dataset.codes[0]).tolist() == [180, 20]


def test_many_levelled_codes_are_kept_only_in_a_table_of_nothing_but_codes():
    draw = rng()
    codes = pd.DataFrame({f"v{n}": draw.integers(0, n, 3000) for n in (2, 4, 15, 30, 60, 100)})
    np.testing.assert_array_equal(prepare(codes).dataset.codes.T, codes)
    np.testing.assert_array_equal(prepare(codes + 1).dataset.codes.T, codes)
    assert "looks like codes" in prepare(codes).dataset.warnings[0]
    assert prepare(codes.assign(age=draw.integers(18, 90, 3000))).dataset.level_counts.max() == 4


def test_a_near_constant_is_kept():
    assert "x" in dataset_of(x=[1] + [0] * 499).names


@pytest.mark.parametrize("mark", ["", "NA", ".", "*", "?", "N/A", "#N/A", "NaN", " "])
def test_usual_marks_are_missing(mark):
    dataset = from_text("x,y\n" + f"1,0\n2,1\n1,1\n2,0\n{mark},1\n" * 4)
    assert (dataset.rows, variable(dataset, "x").levels) == (16, ("1", "2"))


def test_none_is_an_answer():
    dataset = from_text("drug,y\n" + "None,0\nAspirin,1\nnone,1\nNone,1\n" * 4)
    assert (dataset.rows, variable(dataset, "drug").levels) == (16, ("Aspirin", "None"))


@pytest.mark.parametrize(
    ("values", "odd"),
    [
        ([1, 2, 3, 4, 5], "99"),
        ([0, 1, 0, 1, 1], "9"),
        ([1, 2, 3, 4, 5], "-9"),
        (list(range(20, 80)), "999"),
        (OFTEN, "Prefer not to say"),
    ],
)
def test_undeclared_missing_codes_are_flagged_and_not_assumed(values, odd):
    table = with_partners(x=[*values * 10, odd, odd])
    assert prepare(table).dataset.rows == len(table)
    notice = notice_about(table, "missing")
    assert notice.values == (odd,)
    settled = prepare(table, settle(Recipe(), notice))
    assert (settled.dataset.rows, settled.notices) == (len(table) - 2, ())
    assert variable(settled.dataset, "x").ordered


@pytest.mark.parametrize("values", [range(1, 10), range(60, 100), [-1, 0, 1], range(-9, 10)])
def test_ordinary_values_are_not_flagged(values):
    assert not prepare(with_partners(x=list(values) * 10)).notices


def test_words_in_a_measurement_are_named():
    prepared = prepare(with_partners(x=[*np.arange(40) / 7, "<0.1", "<0.1"]))
    assert prepared.dataset.rows == 40
    assert any("2 cell(s) with no number" in line for line in prepared.dataset.warnings)
    assert "'<0.1'" in prepared.notices[0].cells


def test_a_slip_is_offered_for_merging():
    table = with_partners(sex=["female", "male"] * 20 + ["femael"])
    recipe = settle(Recipe(), notice_about(table, "merge"))
    assert cells(prepare(table, recipe).dataset, "sex")[-1] == "female"


def items(count=8, top=4, rows=400):
    draw = rng()
    trait = draw.normal(size=(rows, 1))
    scores = np.digitize(trait + draw.normal(size=(rows, count)), np.linspace(0, 2, top - 1))
    return pd.DataFrame(scores).add_prefix("q")


@pytest.mark.parametrize(
    ("derive", "words"),
    [
        (lambda q: q.q1, "same information"),
        (lambda q: q.q1.map({0: "d", 1: "a", 2: "c", 3: "b"}), "same information"),
        (lambda q: q.sum(axis=1), "computed from 'q0'"),
        (lambda q: q[["q0", "q3", "q6"]].mean(axis=1).round(2), "from 'q0', 'q3' and 'q6'"),
        (lambda q: q.q0 + q.q2 + (3 - q.q5), "from 'q0', 'q2' and 'q5'"),
        (lambda q: q.sum(axis=1) >= 8, "items 'q0' to 'q7'"),
        (
            lambda q: (q.iloc[:, :4].sum(axis=1) >= 6) | (q.iloc[:, 4:].sum(axis=1) >= 6),
            "'q0' to 'q3' or 'q4' to 'q7'",
        ),
    ],
)
def test_a_column_computed_from_others_is_named_kept_and_offered_for_dropping(derive, words):
    table = items().assign(extra=derive)
    assert "extra" in prepare(table).dataset.names
    notice = notice_about(table, "leave out")
    assert words in notice.text
    assert list(prepare(table, settle(Recipe(), notice)).dataset.excluded) == ["extra"]


def test_closely_related_items_are_not_called_computed():
    table = items(30, 2)
    noisy = (table.sum(axis=1) + 2 * rng().normal(size=400)) > 15
    assert not prepare(table.assign(noisy=noisy)).notices


def gappy(rows, columns, shares):
    draw = rng()
    values = draw.integers(0, 2, (rows, columns)).astype(float)
    values[draw.random((rows, columns)) < shares] = np.nan
    return pd.DataFrame(values).add_prefix("v")


def test_the_columns_that_cost_most_go_so_that_most_rows_stay():
    table = gappy(600, 40, np.append(np.full(32, 0.005), np.full(8, 0.3)))
    assert len(table.dropna()) < 60
    preparation = prepare(table)
    assert set(preparation.dataset.excluded) == set(table.columns[32:])
    assert [step.rows for step in preparation.flow] == [600, len(table.iloc[:, :32].dropna())]
    assert "most gaps were left out" in preparation.dataset.warnings[0]


def test_gaps_everywhere_stop_the_default():
    table = gappy(600, 80, 0.04)
    with pytest.raises(InputError, match=f"Only {len(table.dropna())} of 600 rows"):
        prepare(table)
    assert prepare(table, Recipe(missing="complete")).dataset.rows == len(table.dropna())
    assert prepare(table, Recipe(missing="level")).dataset.rows == 600


def test_names_and_order_of_columns_change_nothing():
    table = pd.concat([clinic(300), gappy(300, 20, np.linspace(0, 0.06, 20))], axis=1)
    dataset = prepare(table).dataset
    assert len(dataset.excluded) > 2
    order = rng().permutation(table.columns)
    renamed = prepare(table[order].set_axis([f"c{n}" for n in range(len(order))], axis=1)).dataset
    by_name = {
        order[int(name[1:])]: row for name, row in zip(renamed.names, renamed.codes, strict=True)
    }
    assert set(by_name) == set(dataset.names)
    np.testing.assert_array_equal([by_name[name] for name in dataset.names], dataset.codes)


def test_the_reference_tables_stay_as_they_are(shared):
    for folder in ("paper", "untuned", "binary", "sampler"):
        for path in (shared / "data" / folder).glob("*0.csv"):
            dataset, expected = prepare_file(path).dataset, coded_table(path)
            varying = expected.level_counts > 1
            np.testing.assert_array_equal(dataset.codes, expected.codes[varying], path.name)


def test_the_real_tables(shared):
    def prepared(name):
        return prepare_file(shared / "data" / "real" / name).dataset

    heart = prepared("myocardial_infarction.tsv")
    assert "identifier" in heart.excluded["C1"]
    assert heart.rows > 1700 * 2 / 3 and len(heart.names) >= 95
    assert not any("*" in found.levels for found in heart.variables)
    assert "'group' is decided by" in prepared("adhd.csv").warnings[0]
    assert prepared("college_plans.tsv").level_counts.tolist() == [2, 4, 2, 2, 4]
    assert set(prepared("sachs_7466.tsv").level_counts) == {3}
