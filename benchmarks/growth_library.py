"""Every feature of the library on one table, each with its time and the most memory in use."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from bcsl_core.analysis.options import make_plan
from bcsl_core.analysis.plan import Plan
from bcsl_core.analysis.run import run_plan
from bcsl_core.analysis.saved import load, save
from bcsl_core.analysis.side_by_side import side_by_side
from bcsl_core.analysis.start import start_analysis
from bcsl_core.data.graph_file import read_graph
from bcsl_core.discovery.settings import METHODS, LearnSettings
from bcsl_core.report import exports
from bcsl_core.report.html import report_html
from bcsl_core.report.spreadsheets import workbook_bytes
from bcsl_core.report.tables import table_files, tables

# Fixed, so that every size does the same job.
SETTINGS = {"effort": 0.05, "resamples": 2, "stability": 2}
TARGET = "X1"

Costs = dict[str, tuple[float, float]]  # seconds and megabytes, by feature


def library_costs(folder: Path, warm_up: Path) -> Costs:
    """Each folder holds data.csv and truth.csv, and gains analysis.bcsl for the pages."""
    _use_everything(warm_up)  # loads the modules and the kernels
    return _use_everything(folder)


def _use_everything(folder: Path) -> Costs:
    costs: Costs = {}

    def measure(feature: str, work: Callable[..., Any], *arguments: Any) -> Any:
        process, over = psutil.Process(), threading.Event()
        sizes = [process.memory_info().rss]

        def watch() -> None:
            while not over.wait(0.02):
                sizes.append(process.memory_info().rss)

        threading.Thread(target=watch, daemon=True).start()
        started = time.perf_counter()
        result = work(*arguments)
        costs[feature] = time.perf_counter() - started, max(sizes) / 1e6
        over.set()
        return result

    analysis = measure("Read and prepare", start_analysis, folder / "data.csv")
    analysis = replace(analysis, truth=read_graph(folder / "truth.csv"))
    for method in ("bcsl", "pc-stable", "gsbn", "mmhc"):
        measure(METHODS[method], run_plan, analysis, Plan(LearnSettings(method=method)))
    plan = make_plan("analyse", SETTINGS, [TARGET])
    for feature, slots in {
        "Refined graph": ["learned"],
        "Edge stability": ["stability"],
        "Averaging": ["posterior"],
        "One target's blankets": ["blankets"],
        "One target's odds ratios": ["odds_ratios", "outcomes"],
        "All odds ratios": ["pair_odds"],
        "Ising network": ["ising"],
        "Chi-square tests": ["association"],
        "Comparison": ["comparison"],
    }.items():
        step = Plan(**{slot: getattr(plan, slot) for slot in slots})
        analysis = measure(feature, run_plan, analysis, step)
    analysis = measure("Layout and fitted network", exports.completed, analysis)
    measure("Side by side", lambda: side_by_side(analysis, analysis).table())
    measure("CSV files", table_files, analysis)
    measure("Workbook", lambda: workbook_bytes(tables(analysis)))
    measure("Graph files", exports.graph_files, analysis)
    measure("SVG figures", exports.figure_files, analysis)
    measure("Report", report_html, analysis)
    measure("Save", save, analysis, folder / "analysis.bcsl", True)
    measure("Open", load, folder / "analysis.bcsl")
    return costs
