"""Background work for all sessions: a few jobs run at once, and the rest wait in line."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bcsl_core.errors import Cancelled, InputError, require
from bcsl_core.progress import Progress

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Job:
    label: str
    work: Callable[[Progress], Any]
    keep: Callable[[Any], None]  # given what `work` returned, unless the job was cancelled
    can_finish_early: bool = False
    progress: Progress = field(default_factory=Progress)
    started: float | None = None
    failure: str = ""
    over: threading.Event = field(default_factory=threading.Event)
    _first_look: tuple[str, float, float] | None = None  # at this stage: label, time, fraction

    def seconds_left(self) -> float | None:
        """In the current stage, once it has been watched for long enough to tell."""
        label, now, fraction = self.progress.label, time.monotonic(), self.progress.fraction
        look = self._first_look
        if look is None or look[0] != label or fraction < look[2]:
            look = self._first_look = label, now, fraction
        watched, gained = now - look[1], fraction - look[2]
        return watched * (1 - fraction) / gained if watched > 3 and gained else None

    def cancel(self) -> None:
        """Over at once for the user, even while the work is inside the compiler."""
        self.progress.cancel()
        self.over.set()

    def run(self) -> None:
        self.started = time.monotonic()
        try:
            self.progress.check()
            result = self.work(self.progress)
            self.progress.check()
            self.keep(result)
        except Cancelled:
            pass
        except Exception as error:
            self.failure = describe_failure(error)
        finally:
            self.over.set()


class JobQueue:
    def __init__(self, running: int, waiting: int) -> None:
        self._most_running, self._most_waiting = running, waiting
        self._running = 0
        self._line: deque[Job] = deque()
        self._lock = threading.Lock()

    def submit(self, job: Job) -> None:
        with self._lock:
            self._line = deque(other for other in self._line if not other.over.is_set())
            require(
                len(self._line) < self._most_waiting,
                "The server is busy and its queue is full. Try again in a minute.",
            )
            self._line.append(job)
            if self._running < self._most_running:
                self._running += 1
                threading.Thread(target=self._serve, name="bcsl-job", daemon=True).start()

    @property
    def is_crowded(self) -> bool:
        return len(self._line) > self._most_running

    def place(self, job: Job) -> int:
        """1 for the next job to start, and 0 for one that is not waiting."""
        with self._lock:
            line = [other for other in self._line if not other.over.is_set()]
        return line.index(job) + 1 if job in line else 0

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not self._line:
                    self._running -= 1
                    return
                job = self._line.popleft()
            job.run()


def describe_failure(error: Exception) -> str:
    """What to tell the user. A fault of ours also goes to the server's log."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Use fewer variables, or close other programs."
    _log.error("Unexpected failure", exc_info=error)
    return (
        "This is a fault in BCSL Studio, not in your data. "
        "The details are in the terminal that started the dashboard."
    )
