"""What each choice in a recipe does, and that a saved recipe repeats it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bcsl_core.data import edits
from bcsl_core.data.dataset import Dataset, Variable
from bcsl_core.data.frames import table_from_frame
from bcsl_core.data.prepare import draft, prepare
from bcsl_core.data.recipe import ColumnRule, Recipe, RowFilter
from bcsl_core.data.recipe_file import read_recipe, recipe_text
from bcsl_core.data.split import split_in_two, splits_frame
from bcsl_core.errors import InputError
from tests.data.tables import OFTEN, assert_same, cells, clinic, dataset_of, variable, with_partners

TABLE = clinic(300)


def rule(column="x", **fields):
    return Recipe(columns={column: ColumnRule(**fields)})


def where(*test):
    return Recipe(filters=(RowFilter(test[0], test[1], test[2:]),))


def reopened(recipe):
    return read_recipe(("recipe.json", recipe_text(recipe).encode()))


def test_binning_agrees_with_pandas():
    values = np.random.default_rng(1).gamma(2, size=400)
    for fields, expected in (
        ({"bins": 4}, pd.qcut(values, 4, labels=False)),
        ({"binning": "width", "bins": 3}, pd.cut(values, 3, labels=False)),
        ({"binning": "cuts", "cuts": (1, 2.5)}, np.digitize(values, [1, 2.5])),
    ):
        np.testing.assert_array_equal(dataset_of(rule(**fields), x=values).codes[0], expected)


def test_a_value_on_a_cut_point_goes_up():
    dataset = dataset_of(rule(binning="cuts", cuts=(2,)), x=[0, 1, 2, 3] * 3)
    assert cells(dataset, "x")[:4] == ["under 2", "under 2", "2 or more", "2 or more"]


def test_name_merge_order_and_reference():
    recipe = rule(name="pet", merge={"Pup": "dog"}, order=("dog", "ant", "cat"), reference="CAT")
    dataset = dataset_of(recipe, x=["cat", "dog", "pup", "ant"] * 5)
    assert dataset.variables[0] == Variable("pet", ("dog", "ant", "cat"), 2, "x", True)
    assert dataset.codes[0, :4].tolist() == [2, 0, 0, 1]


def test_missing_codes_and_answers_that_look_missing():
    dataset = dataset_of(rule(missing=("XX",), answers=("NA",)), x=["NA", "EU", "AS", "XX"] * 5)
    assert (dataset.rows, variable(dataset, "x").levels) == (15, ("AS", "EU", "NA"))


def test_missing_as_a_level():
    dataset = dataset_of(Recipe(missing="level"), x=[1, 2, None] * 5, ticked=["x", None, None] * 5)
    assert variable(dataset, "x").levels == ("1", "2", "(missing)")
    assert not variable(dataset, "x").ordered
    assert variable(dataset, "ticked").levels == ("x", "(missing)")


@pytest.mark.parametrize(
    ("test", "query"),
    [
        (("smoker", "is", "No"), "smoker == 'no'"),
        (("mood", "is not", "never", "always"), "mood not in ['never', 'always']"),
        (("age", "at least", "40"), "age >= 40"),
        (("pain", "at most", "1"), "pain <= 1"),
        (("pain", "is not", "0"), "pain > 0"),
    ],
)
def test_a_filter_equals_filtering_first(test, query):
    preparation = prepare(TABLE, where(*test).excluding(["id"]))
    assert_same(preparation.dataset, prepare(TABLE.query(query).drop(columns="id")).dataset)
    assert preparation.flow[1].rows == len(TABLE.query(query))


def test_controls_only_leaves_out_the_outcome_by_name():
    assert "constant" in prepare(TABLE, where("cough", "is", "0")).dataset.excluded["cough"]


def test_a_frequency_table_equals_its_cases():
    cases = TABLE[["smoker", "cough", "mood"]].sort_values(["smoker", "cough", "mood"])
    counted = cases.value_counts(sort=False).rename("Freq").reset_index()
    counted.loc[len(counted)] = ["no", 7, "never", 0]
    [notice] = prepare(counted).notices
    preparation = prepare(counted, edits.settle(Recipe(), notice))
    assert_same(preparation.dataset, prepare(cases).dataset)
    assert_same(prepare(counted, reopened(preparation.recipe)).dataset, preparation.dataset)


def test_costs_say_what_leaving_a_column_out_brings_back():
    table = with_partners(a=[None] * 4 + [0, 1] * 18, b=[0] * 3 + [None] * 2 + [0, 1, 1, 0, 1] * 7)
    costs = prepare(table).costs_frame()
    assert costs.to_numpy().tolist() == [["a", True, 4, 3], ["b", True, 2, 1]]


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        (Recipe().excluding(["Age"]), "no column 'Age'.*'age'"),
        (rule("age", name="mood"), "named 'mood'"),
        (rule("mood", reference="daily"), "no level 'daily'"),
        (rule("city", kind="binned"), "no numbers"),
        (rule("city", kind="ordered"), "Give the order"),
        (rule("income", kind="ordered"), "300 different values"),
        (where("smoker", "is", "maybe"), "never holds 'maybe'"),
        (where("smoker", "at least", "1"), "needs a number"),
        (where("age", "at least", "200"), "No rows are left"),
        (Recipe(count_column="income"), "Survey weights are not supported"),
    ],
)
def test_a_recipe_that_cannot_apply_names_the_cause(recipe, cause):
    with pytest.raises(InputError, match=cause):
        prepare(TABLE, recipe)


def test_a_saved_recipe_gives_a_new_file_the_same_levels():
    first = prepare(TABLE, rule("city", order=("Zürich", "Leeds, UK", "São Paulo")))
    recipe = reopened(first.recipe)
    assert recipe == first.recipe
    assert prepare(TABLE, recipe).dataset.digest == first.dataset.digest
    later = clinic(200, seed=5).drop(columns="id").assign(age=lambda table: table.age + 5)
    assert prepare(later, recipe).dataset.variables == first.dataset.variables
    assert prepare(later).dataset.variables[0] != first.dataset.variables[0]


def test_a_saved_recipe_holds_no_value_of_a_column_that_is_left_out():
    table = TABLE.assign(mail=[f"secret{n}@example.org" for n in range(300)], site="secret")
    assert "secret" not in recipe_text(prepare(table).recipe)


def test_a_recipe_saved_for_one_group_serves_the_other():
    recipe = prepare(TABLE, where("smoker", "is", "no")).recipe
    assert "smoker" in prepare(TABLE, replace(recipe, filters=())).dataset.names
    rare = with_partners(x=["a", "b", "b", "c"] * 5 + ["d"] * 9)
    recipe = prepare(rare).recipe
    assert prepare(rare[rare.x != "d"], recipe).dataset.variables[0].levels == ("a", "b", "c")


def test_a_version_1_recipe_opens():
    text = """{"format": "bcsl-recipe", "version": 1, "read": {"separator": ";"},
        "columns": {"age": {"binning": "cuts", "cuts": [40, 65.5]}, "q": {"missing": [99, "x"]}},
        "filters": [{"column": "sex", "test": "is", "values": ["f"]}], "missing": "level"}"""
    recipe = read_recipe(("r.json", text.encode()))
    assert recipe.columns["age"].cuts == (40, 65.5)
    assert recipe.columns["q"].missing == ("99", "x")
    assert (recipe.read.separator, str(recipe.filters[0])) == (";", "sex is f")
    for old, new, cause in (
        ('"version": 1', '"version": 2', "upgrade"),
        ('"cuts": [', '"cut": [', "'age' has no setting 'cut'"),
        ('"q"', '"age"', "given twice"),
        ("bcsl-recipe", "bcsl-knowledge", "not a recipe"),
    ):
        with pytest.raises(InputError, match=cause):
            read_recipe(("r.json", text.replace(old, new).encode()))


def test_an_edit_redoes_only_its_column_and_equals_a_fresh_preparation():
    raw = table_from_frame(TABLE)
    previous = prepare(raw)
    after = draft(raw, rule("age", bins=2), previous)
    assert [a is b for a, b in zip(after.plans, previous.plans, strict=True)].count(False) == 1
    for recipe in (
        where("age", "at least", "50"),
        Recipe(missing="level"),
        Recipe(count_column="age"),
    ):
        previous = draft(raw, recipe, previous)
        assert previous.dataset.digest == prepare(raw, recipe).dataset.digest


def test_one_rule_for_many_items():
    draw = np.random.default_rng(0)
    table = with_partners(
        a=draw.choice(OFTEN, 90), b=draw.choice(OFTEN[:4], 90), c=draw.integers(0, 4, 90)
    )
    a, b, c, *_ = plans = prepare(table).plans
    assert edits.alike(a, plans) == [b]
    recipe = edits.split_at(edits.split_at(Recipe(), [a, b], "often"), [c], "1")
    expected = [table.a.isin(OFTEN[3:]), table.b == "often", table.c >= 1]
    np.testing.assert_array_equal(prepare(table, recipe).dataset.codes[:3], expected)


@pytest.mark.parametrize(
    ("order", "upper"),
    [(("0", "1", "2", "3+"), ("1", "2", "3+")), (("3", "2", "1", "0"), ("1", "0"))],
    ids=["a level in words", "reverse coded"],
)
def test_a_split_follows_the_order_of_the_levels_and_keeps_every_row(order, upper):
    table = with_partners(x=list(order) * 10)
    first = prepare(table, rule(order=order))
    recipe = edits.split_at(first.choices, first.plans[:1], "1")
    np.testing.assert_array_equal(prepare(table, recipe).dataset.codes[0], table.x.isin(upper))


def test_renaming_a_level_keeps_its_place():
    table = with_partners(x=["b", "c", "a"] * 5)
    first = prepare(table, rule(order=("c", "b", "a")))
    recipe = edits.with_level(first.choices, first.plans[:1], "b", "z")
    assert prepare(table, recipe).dataset.variables[0].levels == ("c", "z", "a")


def test_cut_points_as_typed():
    assert edits.parse_cuts("18, 40 62.5") == edits.parse_cuts("18; 40; 62,5") == [18, 40, 62.5]
    with pytest.raises(InputError, match="Type numbers"):
        edits.parse_cuts("18,40")


def test_an_item_whose_median_is_its_lowest_value_splits_above_it():
    values = np.repeat([0, 1, 2, 3], [70, 15, 10, 5])
    binary, splits = split_in_two(dataset_of(x=values))
    np.testing.assert_array_equal(binary.codes[0], values > 0)
    assert splits_frame(splits).to_numpy().tolist() == [["x", "0", "1, 2, 3", 0.3]]


def test_unordered_levels_are_never_split_by_the_alphabet():
    for names in (["a", "b", "c"], ["z", "a", "m"]):
        binary, _ = split_in_two(dataset_of(x=np.take(names, [1, 0, 0, 1, 2] * 4)))
        assert binary.codes[0, :5].tolist() == [0, 1, 1, 0, 1]


def test_a_split_is_the_most_even_one_and_high_stays_high():
    draw = np.random.default_rng(3)
    for _ in range(200):
        codes = draw.choice(6, 30, p=draw.dirichlet(np.full(6, 0.4)))
        if len(set(codes)) > 1:
            high = split_in_two(Dataset.from_codes(codes[:, None], levels=[6]))[0].codes[0] == 1
            assert codes[high].min() > codes[~high].max()
            best = min(abs((codes >= cut).sum() - 15) for cut in range(1, 6))
            assert abs(high.sum() - 15) == best


def test_a_split_can_be_moved_without_undoing_it():
    answers = ["Never", "Rarely", "Sometimes", "Often"]
    raw = table_from_frame(with_partners(x=answers * 30))

    def split(preparation, level):
        recipe = edits.split_at(preparation.choices, preparation.plans[:1], level)
        return prepare(raw, reopened(recipe))

    first = split(prepare(raw), "Rarely")
    assert edits.split_level(first.plans[0]) == "Rarely"
    assert edits.unsplit_levels(first.plans[0]) == tuple(answers)
    assert split(first, "Often").dataset.digest == split(prepare(raw), "Often").dataset.digest


def test_labels_become_names_without_their_shared_question_and_never_clash():
    raw = table_from_frame(TABLE[["age", "smoker", "cough"]].assign(again=TABLE["cough"]))
    labels = ("How old are you?", "In the last week - Smoking", "Week 1 - Cough", "Week 2 - Cough")
    columns = (replace(c, label=label) for c, label in zip(raw.columns, labels, strict=True))
    raw = replace(raw, columns=tuple(columns))
    named = prepare(raw, edits.with_label_names(Recipe(), prepare(raw).plans))
    assert named.dataset.names == ("How old are you?", "Smoking", "cough", "again")


def test_a_column_that_was_left_out_can_still_group_the_rows():
    recipe = replace(where("age", "at least", "40"), columns={"smoker": ColumnRule(use=False)})
    without, with_it = prepare(TABLE, recipe), prepare(TABLE, replace(recipe, columns={}))
    (plan,) = without.set_aside()
    place = with_it.dataset.index("smoker")
    assert plan.levels == with_it.dataset.variables[place].levels
    np.testing.assert_array_equal(without.codes_of(plan), with_it.dataset.codes[place])
