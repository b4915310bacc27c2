"""Every table of an analysis, under the name of its file."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from bcsl_core.analysis.analysis import GRAPHS, Analysis
from bcsl_core.discovery.settings import METHODS
from bcsl_core.graph.metrics import accuracy
from bcsl_core.report.spreadsheets import csv_bytes

ALL_PAIRS_UP_TO = 100  # variables; a wider table lists only the pairs with some support
_LEAST_SUPPORT = 0.01


def table_makers(analysis: Analysis) -> dict[str, Callable[[], pd.DataFrame]]:
    """Functions, so that a page can list the tables without building them."""
    wide = len(analysis.names) > ALL_PAIRS_UP_TO
    makers: dict[str, Callable[[], pd.DataFrame]] = {"variables": partial(variable_table, analysis)}
    if analysis.flow:
        makers["row_flow"] = lambda: pd.DataFrame(analysis.flow, columns=["step", "rows"])
    if learned := analysis.learned:
        makers["edges"] = learned.graph.to_frame
        makers["edge_origins"] = learned.edge_table
        makers["asymmetric_edges"] = learned.asymmetric_table
        if learned.refined:
            makers["refinement_changes"] = learned.changes_table
    if analysis.stability:
        makers["edge_stability"] = analysis.stability.table
    if posterior := analysis.posterior:
        makers["edge_posteriors"] = posterior.edge_matrix
        makers["posterior_pairs"] = partial(posterior.edge_table, _LEAST_SUPPORT * wide)
    if blankets := analysis.blankets:
        makers["blanket"] = blankets.table
        makers["blanket_sets"] = blankets.set_table
        makers["blanket_graphs"] = blankets.graph_table
    if analysis.odds_ratios:
        makers["odds_ratios"] = analysis.odds_ratios.table
        if analysis.odds_ratios.logistic is not None:
            makers["logistic_regression"] = analysis.odds_ratios.logistic_table
    if odds := analysis.pair_odds:
        makers["pair_odds_ratios"] = partial(odds.table, least_member=_LEAST_SUPPORT * wide)
    if ising := analysis.ising:
        makers["weights"] = ising.weight_table
        makers["ising_edges"] = ising.edge_table
        makers["centrality"] = ising.node_table
        if ising.case_dropping:
            makers["case_dropping"] = ising.stability_table
    if association := analysis.association:
        makers["chi_square"] = partial(association.table, only_significant=wide)
    if comparison := analysis.comparison:
        makers["comparison"] = comparison.table
        makers["disagreements"] = comparison.disagreements
        makers["ranked_effects"] = comparison.ranked_table
        if comparison.recoveries:
            makers["sensitivity"] = comparison.accuracy_table
    if analysis.truth and (analysis.learned or analysis.posterior or analysis.ising):
        makers["accuracy"] = partial(accuracy_table, analysis)
    return makers


def tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    return {name: make() for name, make in table_makers(analysis).items()}


def table_files(analysis: Analysis, for_excel: bool = False) -> dict[str, bytes]:
    return {f"{name}.csv": csv_bytes(table, for_excel) for name, table in tables(analysis).items()}


def variable_table(analysis: Analysis) -> pd.DataFrame:
    """One row per level of each variable, and one per column that was left out."""
    summary = analysis.summary
    rows: list[tuple[object, ...]] = [
        (variable.name, variable.label, level, count, code == variable.reference, "")
        for variable, counts in zip(summary.variables, summary.counts, strict=True)
        for code, (level, count) in enumerate(zip(variable.levels, counts, strict=True))
    ]
    rows += [(name, "", "", None, None, reason) for name, reason in summary.excluded.items()]
    columns = ["variable", "label", "level", "rows", "is_reference", "left_out_because"]
    return pd.DataFrame(rows, columns=columns).astype({"rows": "Int64"})


def accuracy_table(analysis: Analysis, against: str = "cpdag") -> pd.DataFrame:
    """Each method's graph against the truth."""
    assert analysis.truth
    graphs, labels = analysis.graphs(), GRAPHS | {"ising": "Ising network (has no arrows)"}
    named = {}
    if learned := analysis.learned:
        named[METHODS[learned.settings.method]] = graphs.pop("learned")
        if learned.refined:
            named[METHODS["bcsl"]] = learned.oriented.graph
    named |= {labels[slot]: graph for slot, graph in graphs.items()}
    return pd.DataFrame(
        {"graph": name, **accuracy(analysis.truth, graph, against, analysis.knowledge).figures()}
        for name, graph in named.items()
    )
