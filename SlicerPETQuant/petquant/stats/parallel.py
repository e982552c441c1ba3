"""Running units of work here, in local processes, or on any executor."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, Protocol, TypeVar

from petquant.errors import InputError

Unit = TypeVar("Unit")
Outcome = TypeVar("Outcome")

_MOST_WAITING = 2048


class Executor(Protocol):
    """As in `concurrent.futures`. Of a future, only `result` and `cancel` are used."""

    def submit(self, function: Callable[[Any], Any], unit: Any, /) -> Any: ...


def results_of(
    function: Callable[[Unit], Outcome], units: Iterable[Unit], executor: Executor | None
) -> Generator[Outcome, None, None]:
    """In the order of the units, which are made only as they are needed. Without an executor, in this process."""
    if executor is None:
        yield from map(function, units)
        return
    waiting: deque[Any] = deque()
    try:
        for unit in units:
            waiting.append(executor.submit(function, unit))
            if len(waiting) >= _MOST_WAITING:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


@contextmanager
def local_processes(workers: int | None = None) -> Iterator[Executor | None]:
    """By default one a usable core. Never inside Slicer, and in a script only under `if __name__ == "__main__"`."""
    from joblib import cpu_count

    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be at least 1, not {workers}.")
    workers = min(workers or cpu_count(), cpu_count())
    if workers == 1:
        yield None
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), end_with_parent)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def end_with_parent() -> None:
    """Cancel kills the parent outright, which would leave its workers waiting for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=watch, daemon=True).start()


def one_thread() -> AbstractContextManager[object]:
    """For small matrices. NumPy and SciPy each bring their own BLAS, whose waiting threads hold up the other's."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
