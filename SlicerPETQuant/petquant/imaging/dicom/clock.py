"""DICOM dates and times as naive date-times on the scanner's own clock."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import Any

from pydicom.valuerep import DA, DT, TM

from petquant.errors import InputError
from petquant.imaging.dicom.slices import Attributes, describe

# Stands in where an anonymiser blanked every date; only differences between times enter an SUV.
UNKNOWN_DATE = date(1900, 1, 1)


@lru_cache(maxsize=4096)
def _parse(kind: type, text: str) -> Any:
    if kind is DT:
        stamp = DT(text)
        # A date with no time of day would read as midnight.
        return datetime.combine(stamp.date(), stamp.timetz()) if text[:12].isdigit() and len(text) >= 12 else None
    if kind is DA:
        return date.fromordinal(DA(text).toordinal())
    return time.fromisoformat(TM(text.replace(":", "")).isoformat())


def read(source: Attributes, key: str | int, kind: type) -> Any:
    """A date (DA), a time (TM) or a date-time (DT); None if the attribute is absent."""
    text = source.text(key)
    try:
        return _parse(kind, text) if text else None
    except ValueError:
        raise InputError(f"{source.path}: {describe(key)} is not a valid date or time: {text!r}.") from None


@dataclass(frozen=True)
class Clock:
    zone: tzinfo | None
    day: date

    @classmethod
    def of(cls, plane: Attributes) -> "Clock":
        offset = plane.text("TimezoneOffsetFromUTC")
        stamps = [read(plane, key, DT) for key in ("FrameAcquisitionDateTime", "AcquisitionDateTime")]
        zones = [stamp.tzinfo for stamp in stamps if stamp and stamp.tzinfo]
        try:
            zone = datetime.strptime(offset, "%z").tzinfo if offset else next(iter(zones), None)
        except ValueError:
            raise InputError(f"{plane.path}: {describe('TimezoneOffsetFromUTC')} is not valid: {offset!r}.") from None
        days = (read(plane, key, DA) for key in ("AcquisitionDate", "SeriesDate", "StudyDate"))
        return cls(zone, next(filter(None, days), UNKNOWN_DATE))

    def stamp(self, source: Attributes, key: str | int) -> datetime | None:
        stamp: datetime | None = read(source, key, DT)
        if stamp and stamp.tzinfo and self.zone:
            stamp = stamp.astimezone(self.zone)
        return stamp and stamp.replace(tzinfo=None)

    def date_and_time(self, source: Attributes, prefix: str) -> datetime | None:
        time_of_day = read(source, f"{prefix}Time", TM)
        if time_of_day is None:
            return None
        return datetime.combine(read(source, f"{prefix}Date", DA) or self.day, time_of_day)


def on_nearest_day(stamp: datetime, anchor: datetime) -> datetime:
    """`stamp`, moved by whole days to within 12 hours of `anchor`. Anonymisers shift some dates and not others."""
    return stamp + timedelta(days=round((anchor - stamp) / timedelta(days=1)))
