from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bcsl_core import InputError, Knowledge, side_by_side
from bcsl_core.analysis.groups import analyse_group
from bcsl_core.analysis.options import make_plan
from bcsl_core.analysis.run import run_plan
from bcsl_core.analysis.start import start_analysis
from bcsl_core.data.split import split_in_two
from bcsl_core.report.side_by_side_figures import drawings, shift_figure

PLAN = make_plan("analyse", {"method": "bcsl", "draws": 10}, skip=["ising"])


def two_groups(rows=3000):
    """A and B are linked only among women, C and D only among men, and E and F in both."""
    rng = np.random.default_rng(0)
    woman, a, c, e, *other = rng.random((7, rows)) < 0.5

    def follows(cause, where, noise):
        return np.where(where & (rng.random(rows) < 0.6), cause, noise)

    b, d, f = map(follows, (a, c, e), (woman, ~woman, True), other)
    table = pd.DataFrame({"A": a, "B": b, "C": c, "D": d, "E": e, "F": f}).astype(int)
    return table.assign(sex=np.where(woman, "woman", "man"))


@pytest.fixture(scope="module")
def groups():
    whole = start_analysis(two_groups(), knowledge=Knowledge(tiers=[["sex"], list("ABCDEF")]))
    woman = two_groups()["sex"].to_numpy() == "woman"
    return [analyse_group(whole, rows, "a sex", PLAN) for rows in (woman, ~woman)]


@pytest.mark.parametrize("method", ["learned", "posterior"])
def test_it_finds_the_edges_that_differ_between_groups(groups, method):
    table = side_by_side(*groups, method).table().set_index(["from", "to"])
    changes = table["change"][table["change"] != "in neither"].to_dict()
    assert changes == {("A", "B"): "lost", ("C", "D"): "gained", ("E", "F"): "unchanged"}
    assert table["posterior_shift"]["A", "B"] < -0.8 < 0.8 < table["posterior_shift"]["C", "D"]
    assert groups[0].summary.rows + groups[1].summary.rows == 3000


def test_variables_are_matched_by_name_and_differences_are_named(groups):
    women = two_groups().query("sex == 'woman'")[list("FEBAC")]
    other = run_plan(
        start_analysis(women), replace(PLAN, learned=replace(PLAN.learned, alpha=0.001))
    )
    pair = side_by_side(groups[0], other)
    assert set(pair.changes().values()) == {"unchanged"}
    assert pair.table()["posterior_shift"].abs().max() < 0.1
    assert "Only the first has 'D'" in pair.differences[0]
    assert "Learned graph, alpha: 0.01 against 0.001." in pair.differences
    assert "no test" in pair._repr_html_()


def test_all_three_drawings_share_one_layout(groups):
    pair = side_by_side(*groups)
    first, second, both = drawings(pair, {})
    assert (len(first.edges), len(second.edges), len(both.edges)) == (2, 2, 3)
    assert (first.positions == second.positions).all()
    assert sum(len(trace.x) for trace in shift_figure(pair).data) == len(pair.table())


def test_analyses_with_nothing_in_common_are_refused(groups):
    with pytest.raises(InputError, match="no method in common"):
        side_by_side(groups[0], groups[1].without_results())
    renamed = run_plan(start_analysis(two_groups().add_prefix("x")), PLAN)
    with pytest.raises(InputError, match="share under two variables"):
        side_by_side(groups[0], renamed)


def test_the_ising_networks_of_groups_are_split_where_the_whole_table_is():
    rng = np.random.default_rng(1)
    ill = rng.random(2000) < 0.5
    table = pd.DataFrame({item: rng.binomial(4, 0.25 + 0.5 * ill) for item in "ABC"}).assign(
        ill=ill
    )
    plan, whole = make_plan("ising", {"resamples": 0}), start_analysis(table)
    first, second = (analyse_group(whole, rows, "a group", plan) for rows in (ill, ~ill))
    assert (
        first.ising.variables
        == second.ising.variables
        == split_in_two(whole.dataset)[0].variables[:3]
    )
    assert not any("split" in line for line in side_by_side(first, second).differences)

    apart = [run_plan(group.without_results(), plan) for group in (first, second)]
    assert "split 'A', 'B' and 'C' at different levels" in side_by_side(*apart).differences[1]
