"""A class on one server: how long pages take, who sees what, and whether memory comes back.

Each student does a lesson, uploads a table of their own, and runs three methods on it, pausing to
read between clicks. With --browsers (Linux only), that many of the students use a real Chromium.
"""

import argparse
import os
import random
import re
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from bcsl_core.analysis.lessons.catalogue import LESSONS
from bcsl_core.simulation.samples import load_network
from benchmarks.harness import show
from benchmarks.wire_client import WireStudent
from tests.browser.dashboard import PATIENCE, Tab, chromium, serve

EXPIRY_SECONDS = 3
LONG_TABLE_ROWS = 300_000
_door = threading.Lock()  # students come in one at a time, and then all start together
_WATCH_FOR_QUEUE = """setInterval(() => window.queued ||=
    document.querySelector("[class*=st-key-job_]")?.textContent.includes("in the queue"), 500)"""
_STEPS = (
    ("Learn", "Learn the graph"),
    ("Asymmetric edges", None),
    ("Graph", None),
    ("Posterior", "Average over graphs"),
    ("Ising", "Fit the Ising network"),
    ("Graph", None),
)


class BrowserStudent:
    """The same actions as a WireStudent. Its waits include drawing."""

    def __init__(self, address: str) -> None:
        self._open = ExitStack()
        self._tab = Tab(self._open.enter_context(chromium()), address)
        self._tab.page.set_default_timeout(PATIENCE)
        # Loading its scripts is each student's own computer's work, and here all share one.
        self._tab.visit("Lab?lesson=vote").go_to("Home")
        self.waits: list[float] = []
        self._tab.page.evaluate(_WATCH_FOR_QUEUE)
        self.errors, self.close = self._tab.errors, self._open.close

    def press(self, label: str) -> None:
        self._finish(self._tab.click(label))

    def upload(self, table: Path) -> None:
        self._finish(self._tab.upload(table))

    def _finish(self, tab: Tab) -> None:
        """On a busy machine a page can look idle for a while before its job appears."""
        tab.last_wait()
        tab.settle(quiet=2500)

    def go_to(self, page: str, query: str = "") -> None:
        self.waits.append(self._tab.go_to(page).last_wait())

    @property
    def queued(self) -> bool:
        return bool(self._tab.page.evaluate("window.queued"))

    def content(self) -> bytes:
        return str(self._tab.page.evaluate("document.body.textContent")).encode()


def attend(
    address: str, number: int, table: Path, pause: float, browser: bool, bell: threading.Barrier
) -> dict[str, Any]:
    chance, seen, errors = random.Random(number), set(), []
    with _door:
        student = BrowserStudent(address) if browser else WireStudent(address)
    bell.wait(timeout=900)

    def read() -> None:
        seen.update(re.findall(rb"student(\d+)x", student.content()))
        errors.extend(student.errors())
        time.sleep(chance.uniform(0, 2 * pause))

    read()
    student.go_to("Lab", f"lesson={chance.choice(list(LESSONS))}")
    read()
    student.go_to("Data")
    read()
    student.upload(table)
    for page, button in _STEPS:
        read()
        student.go_to(page)
        if button:
            read()
            student.press(button)
    read()
    queued = student.queued
    student.close()
    return {
        "waits": student.waits,
        "browser": browser,
        "queued": queued,
        "errors": errors,
        "own": b"%d" % number in seen,
        "others": bool(seen - {b"%d" % number}),
    }


def _browser_processes() -> list[psutil.Process]:
    children = psutil.Process().children(recursive=True)
    return [child for child in children if not child.name().lower().startswith("python")]


def _put_browsers_last() -> None:
    """In a real class they run elsewhere, so here they get only the time that the server leaves."""
    for process in _browser_processes():
        with suppress(psutil.Error, OSError):
            for thread in process.threads():  # Linux sets priority by thread
                os.setpriority(os.PRIO_PROCESS, thread.id, 19)


def hold_class(address: str, tables: list[Path], pause: float, browsers: int) -> dict[str, Any]:
    bell = threading.Barrier(len(tables), _put_browsers_last)
    with ThreadPoolExecutor(len(tables)) as pool:
        seats = [
            pool.submit(attend, address, number, table, pause, number < browsers, bell)
            for number, table in enumerate(tables)
        ]
        students = [seat.result() for seat in seats]
    for error in {error for student in students for error in student["errors"]}:
        print(f"Error shown: {error}")
    row: dict[str, Any] = {"students": len(students)}
    for kind, browser in (("server", False), ("browser", True)):
        if waits := [wait for s in students if s["browser"] == browser for wait in s["waits"]]:
            row[f"{kind} median s"], row[f"{kind} 95% s"] = np.percentile(waits, [50, 95])
    return row | {
        "shown a place in the queue": sum(student["queued"] for student in students),
        "saw their own data": sum(student["own"] for student in students),
        "saw another's": sum(student["others"] for student in students),
        "errors": sum(len(student["errors"]) for student in students),
    }


def fill_memory(
    address: str, table: Path, students: int, megabytes: Callable[..., float]
) -> dict[str, float]:
    """Everyone uploads a long table, so that workspaces stand out from the server's own size."""
    before, everyone = (
        megabytes(EXPIRY_SECONDS + 2),
        [WireStudent(address) for _ in range(students)],
    )
    for student in everyone:
        student.go_to("Data")
        student.upload(table)
    full = megabytes()
    for student in everyone:
        student.close()
    return {"before": before, "all open": full, "expired": megabytes(EXPIRY_SECONDS + 2)}


def write_tables(folder: str, students: int, rows: int) -> list[Path]:
    """Every column of a table carries its student's number."""
    tables = [Path(folder, f"student{number}x.csv") for number in range(students)]
    for number, path in enumerate(tables):
        table = load_network("wellbeing").sample(rows, number).to_frame()
        table.add_suffix(f" {path.stem}").to_csv(path, index=False)
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=20)
    parser.add_argument("--browsers", type=int, default=0)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--pause", type=float, default=3, help="mean seconds between clicks")
    options = parser.parse_args()
    expiry = {"BCSL_SESSION_MINUTES": str(EXPIRY_SECONDS / 60)}
    with tempfile.TemporaryDirectory() as folder, serve(**expiry) as (address, process):
        tables = write_tables(folder, options.students, options.rows)

        def megabytes(after: float = 0) -> float:
            time.sleep(after)
            return round(psutil.Process(process.pid).memory_info().rss / 1e6)

        hold_class(address, tables[:1], 0, 0)  # the lecturer goes first, which loads the kernels
        row = hold_class(address, tables, options.pause, options.browsers)
        show(f"A class, clicking every {options.pause:g} s on average", [row])
        (long_table,) = write_tables(folder, 1, LONG_TABLE_ROWS)
        rounds = [fill_memory(address, long_table, options.students, megabytes) for _ in range(2)]
        show(f"The server's MB in two rounds of {LONG_TABLE_ROWS:,} rows per student", rounds)


if __name__ == "__main__":
    main()
