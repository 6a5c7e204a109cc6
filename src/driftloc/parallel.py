"""Spreads independent jobs over the local cores or a Dask cluster."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import batched
from typing import Any

from driftloc.errors import DriftlocError

BATCH = 8
_in_job = ContextVar("in_job", default=False)
_inherited: ContextVar[tuple[Callable[[Any], Any], Sequence[Any]]] = ContextVar("inherited")


def progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Shows a bar, on a terminal only."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total=total, console=Console(stderr=True), transient=True)


def parallel_map[T, R](job: Callable[[T], R], items: Sequence[T], description: str) -> list[R]:
    """Results in the order of `items`. Each job has one thread, so they do not depend on where it ran.

    DRIFTLOC_SCHEDULER names a Dask scheduler. Without it, DRIFTLOC_JOBS caps the local processes.
    """
    if _in_job.get():
        return [job(item) for item in items]
    # Modules that a device loads name this function, though only fitting calls it.
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    from joblib import Parallel, cpu_count, delayed

    if address := os.environ.get("DRIFTLOC_SCHEDULER"):
        return _on_dask(partial(_run, job), items, description, address)
    workers = min(len(items), int(os.environ.get("DRIFTLOC_JOBS", cpu_count())))
    if len(items) == 1:  # The one job may then spread work of its own.
        with one_thread():
            return [job(items[0])]
    if workers < 2:
        return _run(lambda items: [job(item) for item in progress(items, description)], items)
    if sys.platform != "linux":  # Forking is unsafe there.
        results = Parallel(workers, return_as="generator")(delayed(_run)(job, item) for item in items)
        return list(progress(results, description, len(items)))
    # A forked worker has the imports and the data already, which saves seconds.
    with ProcessPoolExecutor(workers, get_context("fork"), _inherited.set, ((job, items),)) as pool:
        return list(progress(pool.map(_run_inherited, range(len(items))), description, len(items)))


def map_batched[T, R](job: Callable[[T], R], items: Sequence[T], description: str) -> list[R]:
    """`parallel_map` for work that is too brief, item by item, to be worth a job."""
    batches = list(batched(items, BATCH, strict=False))
    return [result for batch in parallel_map(lambda own: list(map(job, own)), batches, description) for result in batch]


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums, and so results, would otherwise depend on the number of cores."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield


def _run[T, R](job: Callable[[T], R], item: T) -> R:
    entered = _in_job.set(True)
    try:
        with one_thread():
            return job(item)
    finally:
        _in_job.reset(entered)


def _run_inherited(index: int) -> Any:
    job, items = _inherited.get()
    return _run(job, items[index])


def _on_dask[T, R](job: Callable[[T], R], items: Sequence[T], description: str, address: str) -> list[R]:
    try:
        from distributed import Client

        client = Client(address, timeout=10)
    except ImportError as error:
        raise DriftlocError("DRIFTLOC_SCHEDULER is set, but Dask is missing. Install the `dask` extra.") from error
    except (OSError, ValueError) as error:
        raise DriftlocError(
            f"No Dask scheduler answers at {address}. Start one, or unset DRIFTLOC_SCHEDULER."
        ) from error
    with client:
        # Dask would look inside a partial or a list for tasks of its own, but leaves a closure alone.
        futures = [client.submit(lambda item=item: job(item), pure=False) for item in items]
        return [future.result() for future in progress(futures, description)]
