"""Radioactive decay."""

import math

HALF_LIVES_S = {
    "F-18": 6586.2,
    "Ga-68": 4062.6,
    "C-11": 1221.8,
    "N-13": 597.9,
    "O-15": 122.24,
    "Rb-82": 75.45,
    "Cu-64": 45723.0,
    "Zr-89": 282280.0,
    "I-124": 360810.0,
}


def remaining(elapsed_s: float, half_life_s: float) -> float:
    """The share of an activity that is left after `elapsed_s`."""
    return math.exp(-math.log(2) * elapsed_s / half_life_s)


def average_activity_time(duration_s: float, half_life_s: float) -> float:
    """The time into a frame at which a decaying activity equals its mean over the frame."""
    rate = math.log(2) / half_life_s
    return math.log(rate * duration_s / -math.expm1(-rate * duration_s)) / rate
