"""The tables of the first paper: its own where they are supplied, and stand-ins elsewhere."""

from typing import NamedTuple

from bcsl_core.data.dataset import Dataset
from bcsl_core.graph.graph import Graph
from bcsl_core.simulation.fitting import fit_tables
from bcsl_core.simulation.samples import load_network
from bcsl_core.simulation.tiling import tile
from benchmarks import harness
from benchmarks.papers_published import ROWS

# The bundled network, its copies, and the edges that the paper's Table 2 gives the whole.
TILINGS = {
    "child": ("child", 1, 25),
    "alarm": ("alarm", 1, 46),
    "child3": ("child", 3, 79),
    "alarm3": ("alarm", 3, 149),
    "insurance5": ("insurance", 5, 284),
    "alarm5": ("alarm", 5, 265),
    "insurance10": ("insurance", 10, 556),
    "alarm10": ("alarm", 10, 570),
    "pigs": ("pigs", 1, 592),
}
NETWORKS = (*TILINGS, "gene")


class Case(NamedTuple):
    network: str
    origin: str  # "paper", or how a table that is not the paper's was made
    dataset: Dataset
    truth: Graph


def cases(networks: list[str], sizes: list[int]) -> list[Case]:
    """Gene has no bundled network, so it is left out unless one of its tables is supplied."""
    found = (_case(network, rows) for network in networks for rows in sizes)
    return [case for case in found if case]


def _case(name: str, rows: int) -> Case | None:
    if supplied := _supplied(name, rows):
        return supplied
    if name in TILINGS:
        base, copies, edges = TILINGS[name]
        network, origin = load_network(base), "sampled"
        if copies > 1:
            links = edges - copies * int(network.graph.arcs.sum())
            network, origin = tile(network, copies, links), "tiled"
    elif smallest := _supplied(name, ROWS[0]):
        network, origin = fit_tables(smallest.truth, smallest.dataset), "fitted"
    else:
        return None
    return Case(name, origin, network.sample(rows, seed=rows), network.graph)


def _supplied(name: str, rows: int) -> Case | None:
    if not (harness.SHARED / "data" / "paper" / f"{name}_{rows}.csv").is_file():
        return None
    _, dataset, truth = harness.load_case(f"{name}_{rows}")
    assert truth
    return Case(name, "paper", dataset, truth)
