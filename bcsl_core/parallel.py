"""The one parallel map, on threads or on a Dask cluster. Results never depend on which."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bcsl_core.cluster import Cluster
from bcsl_core.errors import require_between
from bcsl_core.progress import Progress

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

DEFAULT_SEED = 1
MAX_WORKERS = 256
_ALLOWED = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
CORES = min(_ALLOWED or 1, MAX_WORKERS)


class _Workers(NamedTuple):
    threads: int = CORES
    cluster: Cluster | None = None


_ALL_CORES = _Workers()
_workers: ContextVar[_Workers] = ContextVar("workers", default=_ALL_CORES)
_pool = ThreadPoolExecutor(MAX_WORKERS, thread_name_prefix="bcsl")  # starts threads on demand


@contextmanager
def use_workers(threads: int | None = None, client: Any = None) -> Iterator[None]:
    """Run the methods called inside on this many threads, or on a `distributed.Client`."""
    threads = CORES if threads is None else threads
    require_between("The number of workers", threads, 1, MAX_WORKERS)
    token = _workers.set(_Workers(threads, None if client is None else Cluster(client)))
    try:
        yield
    finally:
        _workers.reset(token)


def thread_count() -> int:
    """The threads that a map started here would use: 1 inside another map."""
    return _workers.get().threads


def spawn_seeds(seed: int, count: int, stream: int = 0) -> list[int]:
    """One seed per task. Asking for more seeds leaves the earlier ones as they were."""
    state = np.random.SeedSequence(seed, spawn_key=(stream,)).generate_state(count, np.uint64)
    return (state >> np.uint64(1)).tolist()


def thread_map(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress,
    may_finish_early: bool = False,
) -> list[Result]:
    """`task(item)` for each item, in order, on this machine. Each item advances progress by 1.

    If it may finish early and the user asks, only the first items (at least one) get results.
    """
    results: dict[int, Result] = {}
    tickets = itertools.count()
    threads = min(thread_count(), len(items))
    failed = False

    def take_items() -> None:
        nonlocal failed
        with use_workers(1 if threads > 1 else thread_count()):
            try:
                while not failed and (index := next(tickets)) < len(items):
                    results[index] = task(items[index])
                    progress.advance()
                    if may_finish_early and progress.finish_requested:
                        break
            except BaseException:
                failed = True
                raise

    # The caller works too, so that a small job never waits for a thread to wake.
    others = [_pool.submit(take_items) for _ in range(threads - 1)]
    take_items()
    for other in others:
        if not other.cancel():
            other.result()
    return [results[index] for index in range(len(results))]


def parallel_map(
    task: Callable[[Shared, Item, Progress], Result],
    shared: Shared,
    items: Sequence[Item],
    progress: Progress,
    may_finish_early: bool = False,
) -> list[Result]:
    """`task(shared, item, progress)` for each item, in order, on the cluster if there is one.

    The task is a module-level function that returns everything it changes. `shared` travels to
    each worker once, however many maps use it.
    """
    if cluster := _workers.get().cluster:
        return cluster.map(partial(_run_alone, task), shared, items, progress, may_finish_early)
    return thread_map(
        lambda item: task(shared, item, progress.silent()), items, progress, may_finish_early
    )


def _run_alone(
    task: Callable[[Shared, Item, Progress], Result], shared: Shared, item: Item
) -> Result:
    """Dask decides how many tasks a worker runs at once, so each keeps to one thread."""
    with use_workers(1):
        return task(shared, item, Progress())
