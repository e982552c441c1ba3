"""Progress reports from library code to whoever listens: a terminal, or Slicer watching its worker."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Listener = Callable[[int, str], None]
T = TypeVar("T")

# Slicer starts its worker through a launcher, and needs the worker's own process ID to stop it.
PROCESS_LINE = "petquant process "

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tracked(items: Collection[T], message: str) -> Iterator[T]:
    """Yield the items, reporting each new whole percent."""
    listener, reported = _listener.get(), -1
    for done, item in enumerate(items):
        percent = 100 * done // len(items)
        if listener and percent > reported:
            listener(percent, message)
            reported = percent
        yield item
    if listener:
        listener(100, message)


def format_line(percent: int, message: str) -> str:
    return f"[{percent:3d}%] {message}"


def parse_line(line: str) -> tuple[int, str] | None:
    if line.startswith("[") and line[4:7] == "%] " and line[1:4].strip().isdigit():
        return int(line[1:4]), line[7:]
    return None
