"""Fitting a decaying exponential to the end of the difference curve (the paper's Eq. 2)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from petquant.errors import InputError

LONGEST_WINDOW_S = 20 * 60
SHORTEST_WINDOW_S = 8 * 60

_FEWEST_SAMPLES = 16
_BISQUARE = 4.685
_MAD_TO_SD = 1.4826
_FASTEST_RATE_PER_S = 1 / 60
_SMOOTHING_S = 60
_TREND_S = 300
# A step is large when it passes both.
_STEP_IN_NOISE = 4.0
_STEP_SHARE = 0.02


@dataclass(frozen=True)
class Fit:
    start_s: float
    end_s: float
    amplitude_cps: float
    rate_per_s: float
    holds_step: bool

    def at(self, time_s: ArrayLike) -> np.ndarray:
        return self.amplitude_cps * np.exp(-self.rate_per_s * (np.asarray(time_s) - self.start_s))


def fit_difference(time_s: np.ndarray, difference_cps: np.ndarray, start_s: float | None = None) -> Fit:
    """The curve must be decay-corrected. With no `start_s`, the fit starts after the last large step."""
    latest = latest_start_s(time_s)
    earliest = max(time_s[0], time_s[-1] - LONGEST_WINDOW_S)
    steps = _steps(time_s, difference_cps, earliest if start_s is None else start_s)
    if start_s is None:
        if latest < earliest:
            raise InputError("The curves are too short to fit: gaps leave under 8 of their last 20 minutes.")
        start_s = min(latest, steps.max(initial=earliest))
    elif not start_s <= latest:
        raise InputError(f"The fit needs 8 minutes of samples, so it must start by {latest / 60:.1f} min.")
    used = time_s >= start_s
    start_s = float(time_s[used][0])
    amplitude, rate = _robust_exponential(time_s[used] - start_s, difference_cps[used])
    return Fit(start_s, float(time_s[-1]), amplitude, rate, bool((steps > start_s + _SMOOTHING_S).any()))


def latest_start_s(time_s: np.ndarray) -> float:
    """The last start that leaves 8 minutes of samples. Gaps do not count."""
    intervals = np.diff(time_s)
    usual = float(np.median(intervals[intervals > 0])) if intervals.any() else 0.0
    covered = usual + np.cumsum(np.where(intervals > 5 * usual, usual, intervals)[::-1])[::-1]
    enough = np.flatnonzero(covered[: max(len(time_s) - _FEWEST_SAMPLES + 1, 0)] >= SHORTEST_WINDOW_S - 1e-6)
    if not enough.size:
        raise InputError(
            f"The curves are too short to fit: {len(time_s)} samples over {covered.max(initial=0) / 60:.1f} min, "
            f"between the injection and the scan. At least {_FEWEST_SAMPLES} over 8 min are needed."
        )
    return float(time_s[enough[-1]])


def _steps(time_s: np.ndarray, values: np.ndarray, since_s: float) -> np.ndarray:
    """Times at which the smoothed gradient is far from its own trend: those in, and just round, each large step."""
    from scipy.ndimage import median_filter

    recent = time_s >= since_s - _TREND_S
    time_s, values = time_s[recent], values[recent]
    if len(time_s) < _FEWEST_SAMPLES:
        return time_s[:0]
    noise = _MAD_TO_SD * np.median(np.abs(np.diff(values, 2))) / np.sqrt(6)
    typical = median_filter(values, 21, mode="mirror")
    values = np.where(np.abs(values - typical) > 4 * noise, typical, values)  # spikes are the robust fit's job

    edges = np.arange(1, len(time_s))  # between each sample and the one before
    first = np.searchsorted(time_s, time_s[edges - 1] - _SMOOTHING_S)
    last = np.searchsorted(time_s, time_s[edges] + _SMOOTHING_S, side="right")

    def rise(series: np.ndarray) -> np.ndarray:
        total = np.r_[0, series.cumsum()]
        return (total[last] - total[edges]) / (last - edges) - (total[edges] - total[first]) / (edges - first)

    span_s = np.maximum(rise(time_s), 1e-9)
    gradient = rise(values) / span_s
    width = 1 + 2 * round(_TREND_S * len(time_s) / np.ptp(time_s))
    jump = np.abs(gradient - median_filter(gradient, min(width, len(gradient)), mode="mirror")) * span_s
    in_noise = jump / np.sqrt(1 / (last - edges) + 1 / (edges - first)) > _STEP_IN_NOISE * noise
    large = time_s[edges][in_noise & (jump > _STEP_SHARE * np.abs(typical[edges]) + 1e-6)]
    return large[large >= since_s]


def _robust_exponential(time_s: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """Later samples weigh more, and the bisquare takes the weight off outliers."""
    from scipy.optimize import minimize_scalar

    def best_amplitude(shape: np.ndarray) -> float:
        return float((weights * shape) @ values / ((weights * shape) @ shape))

    def cost(rate: float) -> float:
        shape = np.exp(-rate * time_s)
        return float(weights @ (values - best_amplitude(shape) * shape) ** 2)

    weights, fitted = time_s + 1, np.zeros_like(values)
    for _ in range(50):
        rate = float(minimize_scalar(cost, bounds=(0, _FASTEST_RATE_PER_S), options={"xatol": 1e-10}).x)
        rate = rate if cost(rate) < cost(0) else 0.0
        amplitude, before = best_amplitude(np.exp(-rate * time_s)), fitted
        fitted = amplitude * np.exp(-rate * time_s)
        scale = _MAD_TO_SD * np.median(np.abs(values - fitted))
        if scale == 0 or np.abs(fitted - before).max() <= 1e-4 * scale:
            break
        weights = (time_s + 1) * np.maximum(1 - ((values - fitted) / (_BISQUARE * scale)) ** 2, 0) ** 2
    return amplitude, rate
