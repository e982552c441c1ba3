"""The two arm detectors' count-rate curves, and reading them from a table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, time

import numpy as np

from petquant.dates import parse_injection_time
from petquant.errors import InputError, Question
from petquant.files import StrPath
from petquant.tables.read import read_table
from petquant.tables.table import InputTable, words

COLUMNS = ("time_s", "injection_cps", "reference_cps")
LONGEST_S = 6 * 3600
TIME_UNITS = {"ms": 0.001, "s": 1.0, "min": 60.0, "h": 3600.0}
RATE_UNITS = {"cps": 1.0, "kcps": 1000.0, "cpm": 1 / 60}

_SPELLINGS = {
    **dict.fromkeys(("sec", "secs", "second", "seconds"), "s"),
    **dict.fromkeys(("mins", "minute", "minutes"), "min"),
    **dict.fromkeys(("hr", "hour", "hours"), "h"),
    **dict.fromkeys(("msec", "milliseconds"), "ms"),
}
# A time column can mention the injection, so it is claimed first.
_NAMES = {
    "time": {"time", "t", "timestamp", "datetime", "clock", "elapsed", "seconds", "minutes"},
    "injection": {"injection", "inj", "injected"},
    "reference": {"reference", "ref", "contralateral", "control"},
}
_CLOCK = re.compile(r"(?:.*[ T])?(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_DAY_S = 86_400
_LOWEST_BARE_CPS = 50


@dataclass(frozen=True, eq=False)
class Curves:
    """In order of time, which counts from the injection. A gap has no samples."""

    time_s: np.ndarray = field(repr=False)
    injection_cps: np.ndarray = field(repr=False)
    reference_cps: np.ndarray = field(repr=False)

    def __post_init__(self) -> None:
        for name, values in self.columns().items():
            object.__setattr__(self, name, np.asarray(values, float))
        columns = self.columns().values()
        if len({len(column) for column in columns}) > 1 or not all(np.isfinite(column).all() for column in columns):
            raise InputError("The curves need a time and two count rates, all numbers, for every sample.")
        if (np.diff(self.time_s) < 0).any():
            raise InputError("The curves' samples are not in order of time.")

    def columns(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in COLUMNS}

    def where(self, keep: np.ndarray) -> "Curves":
        return Curves(*(column[keep] for column in self.columns().values()))

    def scaled(self, factor: np.ndarray) -> "Curves":
        return Curves(self.time_s, self.injection_cps * factor, self.reference_cps * factor)

    @property
    def difference_cps(self) -> np.ndarray:
        return self.injection_cps - self.reference_cps


def read_curves(
    path: StrPath,
    *,
    time_column: str | None = None,
    injection_column: str | None = None,
    reference_column: str | None = None,
    injection_time: str | time | datetime | None = None,
    time_unit: str | None = None,
    rate_unit: str | None = None,
) -> Curves:
    """The options answer what the table leaves open. Clock times need `injection_time`."""
    named = zip(_NAMES, (time_column, injection_column, reference_column), strict=True)
    given = {role: name for role, name in named if name}
    table = read_table(path, [*given.values(), *(word for known in _NAMES.values() for word in known)])
    found = _find_columns(table, given)
    if isinstance(injection_time, str):
        injection_time = parse_injection_time(injection_time)
    time_s = _times(table, found["time"], injection_time, time_unit)
    rates = [table.numbers(found[arm]) for arm in ("injection", "reference")]
    for arm, values in zip(("injection", "reference"), rates, strict=True):
        if np.isnan(values).all():
            raise table.error(0, found[arm], "the whole column is empty")
        if (values < 0).any():
            raise table.error(int(np.argmax(values < 0)), found[arm], "a count rate cannot be negative")
        values *= _rate_factor(table, found[arm], values, rate_unit)
    rows = np.flatnonzero(np.isfinite(time_s + rates[0] + rates[1]))
    steps = np.diff(time_s[rows])
    if (steps < 0).any() and (steps > 0).any() and len(np.unique(time_s[rows])) < len(rows):
        raise table.error(
            rows[np.argmax(steps < 0) + 1], found["time"], "the time starts again. Is this a second recording?"
        )
    rows = rows[np.argsort(time_s[rows], kind="stable")]
    return Curves(time_s[rows], rates[0][rows], rates[1][rows])


def _find_columns(table: InputTable, given: Mapping[str, str]) -> dict[str, int]:
    found = {role: table.column(name) for role, name in given.items()}
    if len(set(found.values())) < len(found):
        raise InputError(f"{table.path}: time, injection and reference must be three different columns.")
    for (role, known), usual in zip(_NAMES.items(), COLUMNS, strict=True):
        if role not in found:
            free = [index for index in range(len(table.headers)) if index not in found.values()]
            exact = [index for index in free if index == table.find(usual)]
            matches = exact or [index for index in free if known.intersection(words(table.headers[index]))]
            if len(matches) != 1:
                what = "time" if role == "time" else f"{role} arm's count rate"
                choices = filter(None, (table.headers[index] for index in free))
                raise Question(table.path, f"Which column holds the {what}?", f"{role}_column", choices)
            found[role] = matches[0]
    return found


def _stated_unit(table: InputTable, column: int, units: Mapping[str, float], given: str | None) -> float | None:
    if given is not None and given not in units:
        raise InputError(f"The unit must be one of {', '.join(units)}, not {given!r}.")
    spelt_out = " ".join(words(table.headers[column].replace("/", " per ")))
    header = re.sub(r"(?:counts|c)\s*per\s*([sm])[a-z]*", r"cp\1", spelt_out)
    named = next((unit for word in header.split() if (unit := _SPELLINGS.get(word, word)) in units), None)
    if named and given and named != given:
        raise InputError(f"{table.path}: the column {table.headers[column]} is in {named}, not {given}.")
    return units.get(given or named or "")


def _rate_factor(table: InputTable, column: int, values: np.ndarray, given: str | None) -> float:
    factor = _stated_unit(table, column, RATE_UNITS, given)
    if factor is None and np.count_nonzero(values >= _LOWEST_BARE_CPS) < np.count_nonzero(values < _LOWEST_BARE_CPS):
        raise Question(table.path, f"In which unit is the column {table.headers[column]}?", "rate_unit", RATE_UNITS)
    return factor or 1.0


def _times(table: InputTable, column: int, injection: time | datetime | None, unit: str | None) -> np.ndarray:
    if ":" in next(filter(None, table.texts(column)), ""):
        return _clock_times(table, column, injection)
    if injection is not None:
        raise InputError(f"{table.path}: the times are not clock times, so they must count from the injection.")
    values, factor = table.numbers(column), _stated_unit(table, column, TIME_UNITS, unit)
    last = float(np.nanmax(values, initial=0))
    # Only seconds can make these numbers both long enough to fit and short enough to be one uptake period.
    if factor is None and not LONGEST_S / 60 < last <= LONGEST_S:
        raise Question(table.path, f"In which unit is the column {table.headers[column]}?", "time_unit", TIME_UNITS)
    if last * (factor or 1) > LONGEST_S:
        raise table.error(
            int(np.nanargmax(values)), column, "this is over 6 hours. Times must count from the injection"
        )
    return values * (factor or 1)


def _clock_times(table: InputTable, column: int, injection: time | datetime | None) -> np.ndarray:
    """Any date is passed over: within an uptake period the time of day says it all, even over midnight."""
    seconds = np.full(len(table.rows), np.nan)
    for index, text in enumerate(table.texts(column)):
        if not text:
            continue
        parts = _CLOCK.fullmatch(text)
        if not parts or int(parts[1]) > 23 or int(parts[2]) > 59:
            raise table.error(index, column, f"{text[:40]!r} is not a time with hours, minutes and seconds")
        hour = int(parts[1]) % 12 + 12 * (parts[4].lower() == "p") if parts[4] else int(parts[1])
        seconds[index] = 3600 * hour + 60 * int(parts[2]) + float(parts[3].replace(",", "."))
    if injection is None:
        if seconds[np.isfinite(seconds)][0] > 1:  # else a stopwatch, started with the injection
            raise Question(table.path, "The table has clock times. At what time was the injection?", "injection_time")
        injection = time(0)
    elapsed = (seconds - (3600 * injection.hour + 60 * injection.minute + injection.second) + 3600) % _DAY_S - 3600
    if np.nanmax(elapsed) > LONGEST_S:
        raise table.error(int(np.nanargmax(elapsed)), column, f"this is far from the injection at {injection:%H:%M:%S}")
    return elapsed
