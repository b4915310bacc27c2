"""Time and memory of every feature as tables grow: in the library, the commands and the pages.

python -m benchmarks.growth [ROWSxVARIABLES ...] [--only library|commands|pages]

All four shapes take about 25 minutes. The sampler runs at a twentieth of its usual cap, so it shows
the cost of a fixed number of moves, not of convergence.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from bcsl_core.simulation.random_networks import random_network
from benchmarks.commands import measure
from benchmarks.growth_library import SETTINGS, TARGET, Costs, library_costs
from benchmarks.growth_pages import page_costs
from benchmarks.harness import show

SHAPES = ("100000x20", "1000000x20", "1000x200", "1000x2000")
WARM_UP = "300x30"
SEED = 2027  # no setting was chosen on these networks
_EFFORT = ("--effort", str(SETTINGS["effort"]))
_RESAMPLES = ("--resamples", str(SETTINGS["resamples"]))
COMMANDS = {
    "learn --method bcsl": ("learn", "data.csv", "--method", "bcsl"),
    "learn": ("learn", "data.csv"),
    "average": ("average", "data.csv", "--target", TARGET, *_EFFORT),
    "ising": ("ising", "data.csv", *_RESAMPLES),
    "analyse": ("analyse", "data.csv", *_EFFORT, *_RESAMPLES),
    "report": ("report", "analyse/analysis.bcsl"),
}


def simulated(root: str, shape: str) -> Path:
    rows, variables = map(int, shape.split("x"))
    network, folder = random_network(variables, levels=(2, 3), seed=SEED), Path(root, shape)
    folder.mkdir()
    network.sample(rows, SEED).to_frame().to_csv(folder / "data.csv", index=False)
    network.graph.to_frame().to_csv(folder / "truth.csv", index=False)
    return folder


def report(title: str, by_shape: dict[str, Costs]) -> None:
    rows: dict[str, dict[str, str]] = {}
    for shape, costs in by_shape.items():
        for feature, (seconds, megabytes) in costs.items():
            rows.setdefault(feature, {"": feature})[shape] = f"{seconds:.2f} ({megabytes:,.0f})"
    show(f"{title}: seconds (MB)", list(rows.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES)
    parser.add_argument("--only", choices=("library", "commands", "pages"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        warm_up = simulated(root, WARM_UP)
        folders = {shape: simulated(root, shape) for shape in options.shapes}
        if options.only != "commands":  # the pages show the library's results
            # A process each, so that one table's memory is not counted with the next.
            with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
                runs = {s: pool.submit(library_costs, f, warm_up) for s, f in folders.items()}
                report("The library", {shape: run.result() for shape, run in runs.items()})
        if options.only in (None, "pages"):
            report("The pages", {s: page_costs(f, warm_up) for s, f in folders.items()})
        if options.only in (None, "commands"):
            costs = {
                shape: {name: measure(folder, words) for name, words in COMMANDS.items()}
                for shape, folder in folders.items()
            }
            report("The commands, as processes", costs)


if __name__ == "__main__":
    main()
