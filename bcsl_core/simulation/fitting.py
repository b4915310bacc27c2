"""Estimating a network's tables from data."""

import numpy as np

from bcsl_core.data.dataset import Dataset
from bcsl_core.errors import require, require_between
from bcsl_core.graph.graph import Graph
from bcsl_core.simulation.network import (
    BayesNet,
    configuration_count,
    configurations,
    require_small_tables,
)


def fit_tables(dag: Graph, dataset: Dataset, ess: float = 1.0) -> BayesNet:
    """Posterior mean tables under a BDeu prior of `ess` rows, over all the table's variables.

    With `ess=0` they are the observed shares, and uniform where the parents' levels never occur.
    """
    require_between("The equivalent sample size", ess, 0, 1_000_000)
    for name in dag.names:
        dataset.index(name)
    arcs = dag.restricted_to(dataset.names).arcs
    require(not (arcs & arcs.T).any(), "Fitting needs a DAG. Give each edge a direction first.")
    parents = tuple(tuple(np.flatnonzero(column).tolist()) for column in arcs.T)
    require_small_tables(parents, dataset.variables)

    tables = []
    for child, own in enumerate(parents):
        family, levels = (*own, child), dataset.level_counts
        cells = configuration_count(family, levels)
        counts = np.bincount(configurations(dataset.codes, family, levels), minlength=cells)
        table = (counts + ess / cells).reshape(-1, levels[child])
        table[~table.any(axis=1)] = 1
        tables.append(table / table.sum(axis=1, keepdims=True))
    return BayesNet(dataset.variables, parents, tuple(tables))
