"""Gets the kernels ready behind the first page.

On the very first start other processes compile them into the cache, because the compiler holds
Python's lock and would slow every page. The server then only has to load them.
"""

import importlib
import os
import subprocess
import sys
import threading
import zlib
from importlib.metadata import version
from pathlib import Path

import streamlit as st

from bcsl_core.progress import Progress
from pages.ui.job_queue import describe_failure

# The lanes compile side by side, each starting with what is wanted soonest.
_LANES = (("bcsl", "average", "sampler"), ("refine", "ising", "compare"))
_PARTS = {"learn": ("bcsl", "refine")}  # split, so that the first graph has both lanes
_SLOW_IMPORTS = ("pages.ui.network", "pages.ui.learn_checks")

_once = threading.Lock()
_compiling = threading.Event()
_over = threading.Event()
_ready = {method: threading.Event() for lane in _LANES for method in lane}


def warm_up() -> None:
    """Start, once per server, and show a notice for as long as the compiler runs."""
    if os.environ.get("BCSL_WARM_UP") == "0":
        return
    if _once.acquire(blocking=False):
        threading.Thread(target=_prepare, name="bcsl-warm-up", daemon=True).start()
    if not _over.is_set():
        _notice()


def wait_for_kernels(method: str, progress: Progress) -> None:
    """Waiting is quicker than compiling the same kernels a second time."""
    for part in _PARTS.get(method, (method,)):
        while _compiling.is_set() and not _ready[part].wait(0.1):
            progress.stage("Preparing the engine, on this first start only")


@st.fragment(run_every=1)
def _notice() -> None:
    if _compiling.is_set():
        st.info(
            "The engine is being compiled for this computer, once only. Carry on meanwhile.",
            title="First start",
        )


def _prepare() -> None:
    try:
        from bcsl_core.jit import cache_folder  # numba is slow to import

        # Numba's own cache also tells apart installs, Pythons and its versions.
        install = zlib.crc32(f"{__file__} {sys.version} {version('numba')}".encode())
        compiled = cache_folder("bcsl_core.analysis.run") / f"compiled-{install:x}"
        if not compiled.exists() and _compile():
            compiled.parent.mkdir(parents=True, exist_ok=True)
            compiled.touch()
        from pages.ui.rehearsal import rehearse

        rehearse("learn")
        for module in _SLOW_IMPORTS:
            importlib.import_module(module)
    except Exception as error:
        describe_failure(error)
    finally:
        _compiling.clear()
        _over.set()


def _compile() -> bool:
    """Whether every method compiled."""
    failed = []

    def work_through(methods: tuple[str, ...]) -> None:
        for method in methods:
            command = [sys.executable, "-m", "pages.ui.rehearsal", method]
            if subprocess.call(command, cwd=Path(__file__).parents[2]):
                failed.append(method)
            _ready[method].set()

    _compiling.set()
    other = threading.Thread(target=work_through, args=(_LANES[1],), daemon=True)
    other.start()
    work_through(_LANES[0])
    other.join()
    _compiling.clear()
    return not failed
