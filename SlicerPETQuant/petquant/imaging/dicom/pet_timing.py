"""When each PET slice was acquired, which time its pixels refer to, and when the tracer was injected."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property

from pydicom.valuerep import DT, TM

from petquant.errors import InputError, NeedsInput
from petquant.imaging.decay import average_activity_time
from petquant.imaging.dicom.clock import Clock, on_nearest_day, read
from petquant.imaging.dicom.slices import Attributes, Slice, describe
from petquant.imaging.suv_inputs import EARLIEST_UPTAKE, LONG_HALF_LIFE_S, MAX_HALF_LIVES, injection_on_scan_day

_PRIVATE_SCAN_TIMES = {0x00711022: ("SIEMENS", "SIEMENS MED PT"), 0x0009100D: ("GE", "GEMS_PETD_01")}
_AGREEMENT = timedelta(seconds=2)


def private_value_applies(plane: Slice, tag: int, vendor: str, creator: str) -> bool:
    """A private tag means something only under its own creator; without one, go by the manufacturer."""
    stated = plane.text(tag & 0xFFFF0000 | tag >> 8 & 0xFF)
    owned = stated.upper() == creator.upper() if stated else plane.text("Manufacturer").upper().startswith(vendor)
    return owned and plane.get(tag) is not None


@dataclass(frozen=True)
class DecayReference:
    source: str
    scan_start: datetime | None
    times: list[datetime] | None  # one a slice; None where the pixels refer to the injection


class PetTiming:
    def __init__(self, slices: Sequence[Slice], half_life_s: float | None) -> None:
        self._slices, self._first, self._half_life_s = slices, slices[0], half_life_s
        self._clock = Clock.of(self._first)
        self._is_ge = self._first.text("Manufacturer").upper().startswith("GE")

    @cached_property
    def durations_s(self) -> list[float]:
        return [
            (s.number("ActualFrameDuration") or s.number("FrameAcquisitionDuration") or 0) / 1000 for s in self._slices
        ]

    @cached_property
    def starts(self) -> list[datetime] | None:
        """Each slice's acquisition time, if all have one."""
        clock = self._clock
        stamps = [
            clock.stamp(s, "FrameAcquisitionDateTime")
            or clock.date_and_time(s, "Acquisition")
            or clock.stamp(s, "AcquisitionDateTime")
            for s in self._slices
        ]
        if not all(stamps):
            return None
        known = [stamp for stamp in stamps if stamp]
        if max(known) - min(known) > timedelta(hours=20):  # past midnight, with the date left unchanged
            known = [on_nearest_day(stamp, max(known)) for stamp in known]
        references = {plane.number("FrameReferenceTime") for plane in self._slices}
        can_place = None not in references and (self._is_ge or (self._half_life_s and min(self.durations_s) > 0))
        if len(set(known)) == 1 and len(references) > 1 and can_place:
            # Some scanners stamp every bed position with the scan's start. The frame reference times tell them apart.
            delays = self._delays()
            earliest = min(delays)
            return [known[0] + delay - earliest for delay in delays]
        return known

    def decay_reference(self) -> DecayReference:
        correction = self._first.text("DecayCorrection")
        if self._first.text("DecayCorrected"):
            corrected = self._first.text("DecayCorrected") == "YES"
            return self._enhanced("DecayCorrectionDateTime" if corrected else "FrameReferenceDateTime")
        if correction == "ADMIN":
            return DecayReference("the injection", self.nominal_start(), None)
        if correction == "NONE":
            starts = self._need_starts()
            times = [start + self._average_time(index) for index, start in enumerate(starts)]
            return DecayReference("each slice's acquisition time and frame duration", min(starts), times)
        if correction == "START":
            return self._corrected_to_start()
        raise InputError(f"{describe('DecayCorrection')} is {correction or 'missing'}: expected START, ADMIN or NONE.")

    def nominal_start(self) -> datetime | None:
        return min(self.starts) if self.starts else self._clock.date_and_time(self._first, "Series")

    def injection(self, tracer: Attributes, scan_start: datetime) -> tuple[datetime | None, str]:
        """The injection time, and where it came from."""
        stamp = time_of_day = None
        with suppress(InputError):  # what is not valid counts as missing: the other serves, or the user supplies it
            stamp = self._clock.stamp(tracer, "RadiopharmaceuticalStartDateTime")
        with suppress(InputError):
            time_of_day = read(tracer, "RadiopharmaceuticalStartTime", TM)
        if (
            stamp
            and time_of_day
            and not self._clock.zone
            and read(tracer, "RadiopharmaceuticalStartDateTime", DT).tzinfo
        ):
            # The scanner's zone is unknown, but the plain time is on its clock.
            stamp = on_nearest_day(datetime.combine(stamp.date(), time_of_day), stamp)
        half_life_s = self._half_life_s or 0
        long_lived = half_life_s >= LONG_HALF_LIFE_S
        longest = timedelta(seconds=half_life_s * (MAX_HALF_LIVES if long_lived else 2))
        if stamp and EARLIEST_UPTAKE <= scan_start - stamp <= longest:
            return stamp, describe("RadiopharmaceuticalStartDateTime")
        if long_lived:
            return None, "none: this long half-life needs a date-time within ten half-lives of the scan"
        source = describe("RadiopharmaceuticalStartTime")
        if time_of_day is None:
            if stamp is None:
                return None, "none"
            time_of_day, source = stamp.time(), f"the time of day in {describe('RadiopharmaceuticalStartDateTime')}"
        injection = injection_on_scan_day(time_of_day, scan_start)
        if time_of_day == time(0) and scan_start - injection > longest:
            return None, "none: 00:00:00 is a placeholder"
        return injection, source

    def _enhanced(self, key: str) -> DecayReference:
        times = [stamp for stamp in (self._clock.stamp(s, key) for s in self._slices) if stamp]
        if len(times) < len(self._slices):
            raise InputError(f"{describe(key)} is missing, so the time that the pixels refer to is unknown.")
        start = min(self.starts or times)
        if (self._half_life_s or 0) < LONG_HALF_LIFE_S:
            times = [on_nearest_day(stamp, start) for stamp in times]
        return DecayReference(describe(key), start, times)

    def _corrected_to_start(self) -> DecayReference:
        def single(source: str, stamp: datetime) -> DecayReference:
            stamp = on_nearest_day(stamp, self.nominal_start() or stamp)
            return DecayReference(source, stamp, [stamp] * len(self._slices))

        for tag, owner in _PRIVATE_SCAN_TIMES.items():
            if private_value_applies(self._first, tag, *owner) and (stamp := self._clock.stamp(self._first, tag)):
                return single(f"the private date-time {describe(tag)}", stamp)
        starts, series = self._need_starts(), self._clock.date_and_time(self._first, "Series")
        if series and abs(on_nearest_day(series, min(starts)) - min(starts)) <= _AGREEMENT:
            return single(describe("SeriesTime"), series)
        times = [start - delay for start, delay in zip(starts, self._delays(), strict=True)]
        return DecayReference(f"the acquisition time less {describe('FrameReferenceTime')}", min(times), times)

    def _delays(self) -> list[timedelta]:
        """From the decay reference to the start of each slice's acquisition."""
        return [
            timedelta(milliseconds=plane.numbers("FrameReferenceTime", 1)[0])
            - (timedelta() if self._is_ge else self._average_time(index))
            for index, plane in enumerate(self._slices)
        ]

    def _average_time(self, index: int) -> timedelta:
        if self.durations_s[index] <= 0:
            raise InputError(f"{describe('ActualFrameDuration')} is missing or zero, and the decay depends on it.")
        return timedelta(seconds=average_activity_time(self.durations_s[index], self.need_half_life()))

    def need_half_life(self) -> float:
        if not self._half_life_s:
            raise NeedsInput(f"The half-life, {describe('RadionuclideHalfLife')}, is missing or zero. Supply it.")
        return self._half_life_s

    def _need_starts(self) -> list[datetime]:
        if not self.starts:
            raise InputError(f"{describe('AcquisitionTime')} is missing, so the time of the pixels is unknown.")
        return self.starts
