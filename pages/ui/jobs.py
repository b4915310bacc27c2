"""Starting a background job from a page, and the bar that shows it on every page."""

import os
import time
from collections.abc import Callable
from typing import Any

import streamlit as st

from bcsl_core.errors import require
from bcsl_core.parallel import CORES
from bcsl_core.progress import Progress
from bcsl_core.report.style import markdown_text
from pages.ui.job_queue import Job, JobQueue
from pages.ui.session import current_workspace
from pages.ui.workspace import Workspace

JOBS_PER_SESSION = 3
POLL_SECONDS = 0.5
CROWDED_POLL_SECONDS = 1.5  # a whole class that watches its jobs would slow every page
QUICK_SECONDS = 0.25  # a job this short shows its result without a progress bar first

# Each job already uses every core. A second one lets a short job pass a long one.
QUEUE = JobQueue(running=int(os.environ.get("BCSL_JOBS", max(2, CORES // 2))), waiting=100)


def start_job(
    label: str,
    work: Callable[[Progress], Any],
    into: str | Callable[[Any], None] | None = None,
    *,
    can_finish_early: bool = False,
) -> None:
    """Run `work(progress)` in the background, and redraw the page. This call does not return.

    `into` names the field of the analysis that gets the result, or is a function that takes the
    result. Without it, `work` returns the current analysis with results added. Neither may call
    Streamlit. A job replaces any other with its label.
    """
    workspace = current_workspace()
    basis = workspace.analysis

    def store(result: Any) -> None:
        if isinstance(into, str):
            workspace.store(basis, **{into: result})
        else:
            workspace.store_new(basis, result)

    for other in workspace.running:
        if other.label == label:
            other.cancel()
    require(
        len(workspace.running) < JOBS_PER_SESSION,
        f"You already have {JOBS_PER_SESSION} jobs running. Wait for one to finish, or cancel it.",
    )
    job = Job(label, work, into if callable(into) else store, can_finish_early)
    QUEUE.submit(job)
    workspace.jobs = [*(other for other in workspace.jobs if other.label != label), job]
    job.over.wait(QUICK_SECONDS)
    st.rerun()


def _show_failures(workspace: Workspace) -> None:
    for job in workspace.jobs:
        if job.failure:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.error(
                    f"{markdown_text(job.failure)} Your earlier results are unchanged.",
                    title=f"{markdown_text(job.label)} could not finish",
                    icon=":material/error:",
                )
                st.button("Dismiss", key=f"dismiss_{id(job)}", on_click=_dismiss, args=(id(job),))


def show_jobs(workspace: Workspace) -> None:
    """Poll only while there is something to watch, so that an idle page costs nothing."""
    workspace.jobs = [job for job in workspace.jobs if not job.over.is_set() or job.failure]
    seen = _news(workspace)
    _show_failures(workspace)
    if seen[0]:
        with st.bottom:
            every = CROWDED_POLL_SECONDS if QUEUE.is_crowded else POLL_SECONDS
            st.fragment(_watch, run_every=every)(seen)


def _news(workspace: Workspace) -> tuple[list[int], list[str]]:
    """Changes when a job ends, or stores a result on its way."""
    return [id(job) for job in workspace.running], list(workspace.analysis.results)


def _dismiss(identity: int) -> None:
    workspace = current_workspace()
    workspace.jobs = [job for job in workspace.jobs if id(job) != identity]


def _watch(seen: tuple[list[int], list[str]]) -> None:
    workspace = current_workspace()
    if _news(workspace) != seen:
        st.rerun()
    for job in workspace.running:
        with st.container(
            horizontal=True, vertical_alignment="center", border=True, key=f"job_{id(job)}"
        ):
            st.progress(job.progress.fraction, f"**{markdown_text(job.label)}** · {_state(job)}")
            if job.can_finish_early and job.started:
                st.button(
                    "Finish now",
                    key=f"finish_{id(job)}",
                    help="Stop, and keep what has been computed so far.",
                    on_click=job.progress.finish_early,
                    disabled=job.progress.finish_requested,
                )
            if st.button("Cancel", key=f"cancel_{id(job)}", icon=":material/close:"):
                job.cancel()
                st.rerun()


def _state(job: Job) -> str:
    if job.started is None:
        return f"Waiting for a free worker: number {max(QUEUE.place(job), 1)} in the queue"
    stage = markdown_text(job.progress.label or "Starting")
    left = job.seconds_left()
    outlook = f" · about {_duration(left)} left in this step" if left else ""
    return f"{stage} · {_duration(time.monotonic() - job.started)}{outlook}"


def rough_duration(seconds: float) -> str:
    """For an estimate made before a job starts."""
    return _duration(max(round(seconds, -1), 10))


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
