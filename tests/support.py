"""Helpers that several test folders share."""

import itertools
import os
import shutil
import subprocess

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from bcsl_core.data.dataset import Dataset
from bcsl_core.jit import kernel
from bcsl_core.stats.counting import new_work
from bcsl_core.stats.scores import family_score


def missing(reason):
    """Skip a test that lacks something from outside, except in CI, which must have it all."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def coded_table(path, drop=()):
    """A clean file of discrete columns as a Dataset, with no preparation."""
    frame = pd.read_csv(
        path, keep_default_na=False, sep="\t" if path.suffix == ".tsv" else ","
    ).drop(columns=list(drop))
    codes = frame.apply(lambda column: pd.factorize(column, sort=True)[0])
    return Dataset.from_codes(codes.to_numpy(), list(frame.columns))


def all_dags(size):
    """Every DAG on `size` nodes, as boolean matrices."""
    pairs = list(itertools.combinations(range(size), 2))
    for marks in itertools.product(range(3), repeat=len(pairs)):
        arcs = np.zeros((size, size), dtype=bool)
        for (i, j), mark in zip(pairs, marks, strict=True):
            arcs[i, j], arcs[j, i] = mark == 1, mark == 2
        if not np.linalg.matrix_power(arcs, size).any():
            yield arcs


def is_acyclic(arcs):
    return nx.is_directed_acyclic_graph(nx.from_numpy_array(arcs, create_using=nx.DiGraph))


def naive_g_square(codes, a, b, given=()):
    """G² and its degrees of freedom, stratum by stratum over the levels that occur."""
    strata = (
        np.unique(codes[list(given)], axis=1, return_inverse=True)[1] if given else 0 * codes[0]
    )
    statistic, df = 0.0, 0
    for stratum in np.unique(strata):
        x, y = (np.unique(codes[v, strata == stratum], return_inverse=True)[1] for v in (a, b))
        table = np.zeros((x.max() + 1, y.max() + 1))
        np.add.at(table, (x, y), 1)
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        statistic += 2 * (table * np.log(np.where(table > 0, table / expected, 1))).sum()
        df += (table.shape[0] - 1) * (table.shape[1] - 1)
    return statistic, df


@kernel
def score_family(table, score, child, parents, work):
    return family_score(table, score, child, parents, len(parents), work)


def network_score(table, score, dag):
    work = new_work(table)
    families = enumerate(map(np.flatnonzero, dag.T))
    return sum(score_family(table, score, child, parents, work) for child, parents in families)


def run_r(script, *arguments):
    """What an R script prints. It may use bnlearn and glmnet."""
    if not shutil.which("Rscript"):
        missing("Rscript with bnlearn is not on the PATH")
    command = ["Rscript", "-e", script, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
