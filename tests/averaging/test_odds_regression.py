"""The logistic regression beside the odds ratios, against R's glm."""

import io

import numpy as np
import pandas as pd

from bcsl_core.averaging.odds_ratios import odds_ratios
from bcsl_core.averaging.odds_result import OddsSettings
from bcsl_core.data.dataset import Dataset
from bcsl_core.report.odds_text import reading_table
from bcsl_core.simulation.random_networks import random_network
from tests.averaging.odds_support import dag, posterior_of
from tests.support import run_r

COLUMNS = ["logistic", "logistic_low", "logistic_high"]


def odds_of(dataset, outcome, **settings):
    posterior = posterior_of(dataset, np.array([dag(len(dataset.names))]))
    return odds_ratios(dataset, posterior, outcome, OddsSettings(draws=10, **settings))


def test_it_equals_glm_with_chosen_levels(tmp_path):
    dataset = random_network(6, 1.5, 3, seed=3).sample(2000, 3)
    dataset.to_frame().to_csv(tmp_path / "table.csv", index=False)
    script = (
        "d <- as.data.frame(lapply(read.csv(commandArgs(TRUE)[1]), factor));"
        "d$X2 <- relevel(d$X2, '1'); fit <- glm(X1 == 1 ~ ., binomial, d[d$X1 != 2, ]);"
        "write.csv(exp(cbind(coef(fit), confint.default(fit)))[-1, ])"
    )
    expected = pd.read_csv(io.StringIO(run_r(script, tmp_path / "table.csv")), index_col=0)
    table = odds_of(
        dataset, "X1", references={"X2": "1"}, outcome_levels={"X1": "1"}
    ).logistic_table()
    found = table.set_index(table["factor"] + table["level"]).loc[expected.index, COLUMNS]
    assert len(found) == 10
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_with_one_factor_it_is_the_crude_ratio():
    odds = odds_of(random_network(2, 1, seed=1).sample(500, 1), "X1")
    crude = odds.table()[["crude", "crude_low", "crude_high"]]
    np.testing.assert_allclose(odds.logistic_table()[COLUMNS], crude, 1e-5)


def test_copies_and_perfect_predictors_get_no_estimate_and_spoil_no_other():
    rng = np.random.default_rng(0)
    outcome, twin, free = rng.random((3, 600)) < 0.5
    only_cases = outcome & (rng.random(600) < 0.2)
    columns = {"y": outcome, "a": twin, "b": twin, "c": only_cases, "d": free}
    dataset = Dataset.from_codes(np.column_stack(list(columns.values())) * 1, list(columns))
    texts = reading_table(odds_of(dataset, "y"), "y").set_index("Factor")["Logistic regression"]
    assert set(texts.index[texts == "no estimate"]) == set("abc")
