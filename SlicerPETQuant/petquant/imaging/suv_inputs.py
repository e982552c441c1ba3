"""The patient and injection values that an SUV rests on, and the user's corrections to them."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, replace
from datetime import datetime, time, timedelta

from petquant.errors import InputError, NeedsInput
from petquant.imaging.body_size import reference_mass_g, surface_cm2
from petquant.imaging.decay import remaining
from petquant.imaging.units import Units

# From this half-life on, a scan may follow the injection by days, so a time of day is not enough.
LONG_HALF_LIFE_S = 41_400
EARLIEST_UPTAKE = timedelta(hours=-1)
MAX_HALF_LIVES = 10

_SOURCES = {
    "weight_kg": "The patient's weight, PatientWeight (0010,1030),",
    "height_cm": "The patient's height, PatientSize (0010,1020),",
    "sex": "The patient's sex, PatientSex (0010,0040),",
    "dose_mbq": "The injected dose, RadionuclideTotalDose (0018,1074),",
    "half_life_s": "The half-life, RadionuclideHalfLife (0018,1075),",
    "uptake_min": "The injection time, RadiopharmaceuticalStartDateTime (0018,1078) or StartTime (0018,1072),",
}
_PLAUSIBLE = {
    "weight_kg": ("weight", 0.005, 500, "kg"),
    "height_cm": ("height", 3, 275, "cm"),
    "dose_mbq": ("dose", 0.01, 10_000, "MBq"),
    "half_life_s": ("half-life", 30, 1e8, "s"),
}


@dataclass(frozen=True)
class SuvInputs:
    """None means unknown. The dose is at injection; the uptake time runs from injection to the scan's start."""

    weight_kg: float | None = None
    height_cm: float | None = None
    sex: str | None = None
    dose_mbq: float | None = None
    half_life_s: float | None = None
    uptake_min: float | None = None

    def known(self) -> dict[str, float | str]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def over(self, base: SuvInputs) -> SuvInputs:
        """These values, with the unknown ones taken from `base`."""
        return replace(base, **{name: getattr(self, name) for name in self.known()})

    def need(self, name: str) -> float:
        value: float | None = getattr(self, name)
        if value is None:
            raise _missing(name)
        if name in _PLAUSIBLE:
            what, low, high, unit = _PLAUSIBLE[name]
            if not low <= value <= high:
                raise InputError(f"A {what} of {value:g} {unit} cannot be right: expected {low:g} to {high:g} {unit}.")
        return value

    def decay_to_scan_start(self) -> float:
        uptake_s, half_life_s = 60 * self.need("uptake_min"), self.need("half_life_s")
        if not abs(uptake_s) <= MAX_HALF_LIVES * half_life_s:
            raise InputError(
                f"An uptake time of {uptake_s / 60:.0f} min cannot be right: it is over {MAX_HALF_LIVES} half-lives. "
                "Check the injection time."
            )
        return remaining(uptake_s, half_life_s)

    def dose_at_scan_start_mbq(self) -> float:
        return self.need("dose_mbq") * self.decay_to_scan_start()

    def body_size(self, kind: Units) -> float:
        """Grams, or square centimetres for the surface area."""
        if kind is Units.SUV_BW:
            return 1000 * self.need("weight_kg")
        if kind is Units.SUV_BSA:
            return surface_cm2(self.need("weight_kg"), self.need("height_cm"))
        if self.sex not in ("M", "F", "O"):
            raise _missing("sex")
        return reference_mass_g(kind, self.need("weight_kg"), self.need("height_cm"), self.sex)


def _missing(name: str) -> NeedsInput:
    return NeedsInput(f"{_SOURCES[name]} is missing, zero or unusable. Supply it ({name}).")


@dataclass(frozen=True)
class Overrides(SuvInputs):
    """Values that the user supplies. `injection_time` is another way to give the uptake time."""

    injection_time: datetime | time | None = None

    def keeping(self, earlier: SuvInputs) -> Overrides:
        """These overrides, and the earlier ones that they do not replace."""
        if self.injection_time is not None:
            earlier = replace(earlier, uptake_min=None)
        return replace(self, **{name: getattr(earlier, name) for name in earlier.known().keys() - self.known().keys()})

    def resolve(self, scan_start: datetime | None, half_life_s: float | None) -> SuvInputs:
        given = asdict(self)
        injection = given.pop("injection_time")
        if injection is not None:
            if self.uptake_min is not None:
                raise InputError("Give the injection time or the uptake time, not both.")
            if scan_start is None:
                raise InputError("This image has no scan time, so give the uptake time, not the injection time.")
            if isinstance(injection, time):
                if (self.half_life_s or half_life_s or 0) >= LONG_HALF_LIFE_S:
                    raise InputError("With this long half-life the injection time needs its date.")
                injection = injection_on_scan_day(injection, scan_start)
            given["uptake_min"] = (scan_start - injection.replace(tzinfo=None)) / timedelta(minutes=1)
        inputs = SuvInputs(**given)
        for name in inputs.known().keys() - {"sex"}:
            if not math.isfinite(inputs.need(name)):
                raise InputError(f"{name} must be a finite number.")
        if inputs.sex not in (None, "M", "F", "O"):
            raise InputError(f"Sex must be M, F or O, not {inputs.sex!r}.")
        return inputs


def injection_on_scan_day(time_of_day: time, scan_start: datetime) -> datetime:
    """The last time that the clock showed `time_of_day`, up to an hour after the scan began."""
    latest = scan_start - EARLIEST_UPTAKE
    injection = datetime.combine(latest.date(), time_of_day.replace(tzinfo=None))
    return injection if injection <= latest else injection - timedelta(days=1)
