import numpy as np
import pandas as pd
import pytest

from bcsl_core.simulation.samples import load_network
from bcsl_core.stats import scores
from bcsl_core.stats.canonical import canonical_form
from tests.support import network_score, run_r

SCRIPT = """
library(bnlearn); files <- commandArgs(TRUE)
d <- read.csv(files[1], colClasses = "factor"); g <- empty.graph(names(d))
amat(g) <- matrix(scan(files[2], quiet = TRUE), ncol(d), byrow = TRUE)
found <- c(score(g, d, type = "bde", iss = 10), score(g, d, type = "k2"), score(g, d, type = "bic"))
cat(sprintf("%.8f", found))
"""


def test_bdeu_k2_and_bic_equal_bnlearns(tmp_path):
    network = load_network("alarm")
    dataset, dag = network.sample(2000, 1), network.graph.arcs
    pd.DataFrame(dataset.codes.T).add_prefix("V").to_csv(tmp_path / "rows.csv", index=False)
    np.savetxt(tmp_path / "dag.txt", dag, fmt="%d")
    expected = map(float, run_r(SCRIPT, tmp_path / "rows.csv", tmp_path / "dag.txt").split())

    form = canonical_form(dataset)
    table, dag = form.table, dag[np.ix_(form.order, form.order)]
    found = [network_score(table, s, dag) for s in (scores.bdeu(table, 10), scores.k2(table))]
    assert [*found, scores.bic(table, dag.copy())] == pytest.approx(list(expected), abs=1e-6)
