"""From a share of the dose to a grade."""

from bisect import bisect_right

from petquant.result import Tone

GRADES = ("none", "minor", "moderate", "severe")
POSITIVE_PERCENT = 5.0  # QIBA
TONES: dict[str, Tone] = {"none": "good", "minor": "caution", "moderate": "alert", "severe": "alert"}

_GRADE_STARTS_PERCENT = (1.0, POSITIVE_PERCENT, 20.0)


def grade(percent: float) -> str:
    return GRADES[bisect_right(_GRADE_STARTS_PERCENT, percent)]


def percent_text(percent: float) -> str:
    """One decimal, or more where rounding would carry the number into the next grade."""
    decimals = next((count for count in range(1, 6) if grade(round(percent, count)) == grade(percent)), 6)
    return f"{percent:z.{decimals}f}%"
