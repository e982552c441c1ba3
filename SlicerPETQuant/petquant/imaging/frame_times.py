"""When the frames of a dynamic scan were acquired."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from petquant.errors import InputError
from petquant.imaging.pet_header import Frame

Window = tuple[float, float]  # minutes from the injection

MAX_FRAMES = 1000

_LEAST_COVERAGE = 0.9
_ROUNDING_S = 1.0
_PART = re.compile(r"(?:(\d{1,4})\s*[x*\N{MULTIPLICATION SIGN}]\s*)?(\d+(?:\.\d+)?)\s*(s|sec|min)")


@dataclass(frozen=True, eq=False)
class FrameTimes:
    """In minutes from the injection."""

    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, frames: Sequence[Frame], uptake_min: float) -> FrameTimes:
        starts_s, durations_s = np.transpose([(frame.start_s, frame.duration_s) for frame in frames])
        return cls(uptake_min + starts_s / 60, uptake_min + (starts_s + durations_s) / 60)

    @property
    def middles(self) -> np.ndarray:
        return (self.starts + self.ends) / 2

    def minutes_in(self, window: Window) -> np.ndarray:
        """How much of each frame lies in the window."""
        minutes = np.minimum(self.ends, window[1]) - np.maximum(self.starts, window[0])
        return np.where(minutes > _ROUNDING_S / 60, minutes, 0)

    def covers(self, window: Window) -> bool:
        return bool(self.minutes_in(window).sum() >= _LEAST_COVERAGE * (window[1] - window[0]))


def check_frame_count(count: int) -> None:
    if not 1 <= count <= MAX_FRAMES:
        raise InputError(f"A scan must have 1 to {MAX_FRAMES:,} frames, not {count:,}.")


def frames_from(starts_s: np.ndarray, durations_s: np.ndarray) -> list[Frame]:
    """Counted from the first frame's start."""
    if not (np.isfinite(starts_s + durations_s).all() and (durations_s > 0).all() and (np.diff(starts_s) > 0).all()):
        raise InputError("Frames must be in order of time, and each must last longer than zero.")
    if (overlaps := starts_s[:-1] + durations_s[:-1] > starts_s[1:] + _ROUNDING_S).any():
        raise InputError(f"Frame {overlaps.argmax() + 1} lasts past the start of the next.")
    times = zip((starts_s - starts_s[0]).tolist(), durations_s.tolist(), strict=True)
    return [Frame(number, start, duration) for number, (start, duration) in enumerate(times, 1)]


def parse_schedule(text: str, count: int) -> list[Frame]:
    """`count` frames that follow each other without a gap, from text such as `5 x 1 min, 7 x 300 s`."""
    durations_s: list[float] = []
    for part in re.split(r"[,;+]", text.casefold()):
        if not (found := _PART.fullmatch(part.strip())):
            raise InputError(f"Cannot read the frame schedule at {part.strip()!r}. Write it as 5 x 1 min, 7 x 300 s.")
        durations_s += [float(found[2]) * (60 if found[3] == "min" else 1)] * int(found[1] or 1)
    if len(durations_s) != count:
        raise InputError(f"The schedule has {len(durations_s)} frames, but the image has {count}.")
    return frames_from(np.cumsum([0, *durations_s[:-1]]), np.array(durations_s))
