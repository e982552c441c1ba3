"""Dates and times as people type them, and as spreadsheets save them again."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time

from petquant.errors import InputError

_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%y/%m/%d", "%y-%m-%d"),
    *(
        pattern + year
        for pattern in (
            "%d.%m.",
            "%d/%m/",
            "%m/%d/",
            "%d-%m-",
            "%m-%d-",
            "%d-%b-",
            "%d %b ",
            "%d %B ",
            "%b %d ",
            "%B %d ",
        )
        for year in ("%Y", "%y")
    ),
)
_TIMES = ("%H:%M", "%H:%M:%S", "%I:%M%p", "%I:%M:%S%p")
_ENDS_IN_TIME = re.compile(r"(?:(.+?)[ T]+)?(\d\d?:[\d:]+) ?([ap]m)?", re.IGNORECASE)


def parse_date(text: str) -> date:
    """One that could be two days, as 03/04/2025 could, is refused."""
    with suppress(ValueError):
        return date.fromisoformat(text.strip())
    days = sorted(stamp.date() for stamp in _readings(" ".join(text.replace(",", " ").split()), _DATES))
    if len(days) != 1:
        doubt = f": it could be {' or '.join(map(str, days))}" if days else ""
        raise InputError(f"Cannot read the date {text!r}{doubt}. Write it as 2025-01-31.")
    return days[0]


def parse_injection_time(text: str) -> datetime | time:
    """A time of day, with an optional date before it."""
    parts = _ENDS_IN_TIME.fullmatch(" ".join(text.split()))
    if not (parts and (clocks := _readings(parts[2] + (parts[3] or ""), _TIMES))):
        raise InputError(f"Cannot read the injection time {text!r}. Write it as 10:35, 10:35:20 or 2025-01-31 10:35.")
    clock = clocks.pop().time()
    return datetime.combine(parse_date(parts[1]), clock) if parts[1] else clock


def _readings(text: str, patterns: Iterable[str]) -> set[datetime]:
    found = set()
    for pattern in patterns:
        with suppress(ValueError):
            found.add(datetime.strptime(text, pattern))
    return found
