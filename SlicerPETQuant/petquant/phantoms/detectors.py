"""Simulated arm-detector curves and calibration cohorts."""

from dataclasses import dataclass

import numpy as np

from petquant.analyses.extravasation.cases import Cases
from petquant.analyses.extravasation.curves import Curves
from petquant.analyses.extravasation.detector import HALF_LIFE_S, Decay

SCAN_START_MIN = 60.0
LOG_INTERCEPT, LOG_EXPONENT = 8.0, 1.2


@dataclass(frozen=True)
class SimulatedCurves:
    raw: Curves
    true_difference_cps: float  # physical, at the start of the scan

    def curves(self, decay: Decay) -> Curves:
        return self.raw if decay == Decay.RAW else self.raw.scaled(2 ** (self.raw.time_s / HALF_LIFE_S))


def rate_for(activity_mbq: float) -> float:
    """The difference that the published log model turns into this activity."""
    return float((1e6 * activity_mbq / np.exp(LOG_INTERCEPT)) ** (1 / LOG_EXPONENT))


def simulate_curves(difference_cps: float, seed: int = 0, length_min: float = SCAN_START_MIN - 15) -> SimulatedCurves:
    """Poisson counts at 1 Hz: the body's background, the bolus passing, and a deposit that clears.

    The deposit's rate jumps up to three times, at any moment, as when the arm moves. Both arms have brief spikes.
    """
    random = np.random.default_rng(seed)
    time_s, scan_s = np.arange(60 * length_min + 1), 60 * SCAN_START_MIN
    decayed = 2 ** (-time_s / HALF_LIFE_S)
    body = random.uniform(300, 900) * -np.expm1(-time_s / 40) * (1 + 0.4 * np.exp(-time_s / 600))
    peak_s = random.uniform(10, 40)
    bolus = random.uniform(4000, 15_000) * (time_s / peak_s) ** 2 * np.exp(2 - 2 * time_s / peak_s)
    clearance = 2 ** ((scan_s - time_s) / (60 * random.uniform(25, 200)))
    deposit = difference_cps * 2 ** (scan_s / HALF_LIFE_S) * clearance * -np.expm1(-time_s / peak_s)
    for step_s in random.uniform(0, time_s[-1], random.integers(4)):
        deposit[time_s < step_s] *= 1 + random.choice([-1, 1]) * random.uniform(0.05, 0.3)
    counts = []
    for rate in (body + bolus + deposit, body.copy()):
        for first in random.integers(len(time_s), size=random.integers(3, 12)):
            rate[first : first + random.integers(1, 6)] += random.uniform(500, 4000)
        counts.append(random.poisson(rate * decayed).astype(float))
    return SimulatedCurves(Curves(time_s, *counts), difference_cps)


def simulate_cohort(count: int, seed: int = 0, scatter: float = 0.6, with_curves: bool = False) -> Cases:
    """Activities scatter log-normally about the published log model. The simulated reader overcalls."""
    random = np.random.default_rng(seed)
    rates = np.exp(random.uniform(np.log(40), np.log(4000), count))
    activity_mbq = np.exp(LOG_INTERCEPT + LOG_EXPONENT * np.log(rates) + random.normal(0, scatter, count)) / 1e6
    dose_mbq = random.uniform(200, 280, count)
    impression = 100 * activity_mbq / dose_mbq * np.exp(random.normal(1, 0.8, count))
    curves = [
        simulate_curves(rate, seed + index).curves(Decay.CORRECTED) for index, rate in enumerate(rates) if with_curves
    ]
    return Cases(rates, activity_mbq, dose_mbq, np.digitize(impression, [1, 5, 20]), curves)
