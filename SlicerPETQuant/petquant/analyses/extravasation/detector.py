"""Whether to image the injection site, from the two arm detectors."""

import math
from dataclasses import asdict, dataclass
from enum import StrEnum

import numpy as np

from petquant.analyses.extravasation.curves import LONGEST_S, Curves
from petquant.analyses.extravasation.fit import Fit, fit_difference
from petquant.analyses.extravasation.grading import POSITIVE_PERCENT, grade
from petquant.analyses.extravasation.models import Calibration, Estimate, Model, published_estimate
from petquant.colours import nth_colour
from petquant.errors import InputError
from petquant.imaging.decay import HALF_LIVES_S, remaining
from petquant.imaging.suv_inputs import SuvInputs
from petquant.result import Finding, Measure, Plot, Result, Tone
from petquant.stats.plots import series

HALF_LIFE_S = HALF_LIVES_S["F-18"]

_LOWEST_DOSE_MBQ = 26  # an adult's dose typed in mCi falls under this
_SWAPPED_CPS = -500
_LONGEST_SAFE_EXTRAPOLATION_MIN = 30
_OFF_THE_ARM_SHARE = 0.2
_PLOTTED_POINTS = 600


class Decay(StrEnum):
    CORRECTED = "corrected"  # to the injection
    RAW = "raw"


@dataclass(frozen=True)
class DetectorSettings:
    dose_mbq: float  # at injection
    scan_start_min: float  # from injection
    decay: Decay | str
    fit_start_min: float | None = None  # None: found automatically
    model: Model | str = Model.LOG

    def __post_init__(self) -> None:
        for name, kind in (("decay", Decay), ("model", Model)):
            if getattr(self, name) not in list(kind):
                raise InputError(f"The {name} must be {' or '.join(kind)}, not {getattr(self, name)!r}.")
        if not 0 < self.scan_start_min <= LONGEST_S / 60:
            raise InputError(
                f"The scan must start within 6 hours after the injection, not {self.scan_start_min:g} min."
            )
        if not self.dose_mbq >= _LOWEST_DOSE_MBQ:
            raise InputError(f"A dose of {self.dose_mbq:g} MBq cannot be right for FDG. Was it typed in mCi?")

    @property
    def dose_at_scan_start_mbq(self) -> float:
        inputs = SuvInputs(dose_mbq=self.dose_mbq, half_life_s=HALF_LIFE_S, uptake_min=self.scan_start_min)
        return inputs.dose_at_scan_start_mbq()


def extravasation_from_detectors(
    curves: Curves, settings: DetectorSettings, calibration: Calibration | None = None
) -> Result:
    scan_s, dose_mbq = 60 * settings.scan_start_min, settings.dose_at_scan_start_mbq
    usable, dropped = usable_part(curves, settings.decay, scan_s)
    start_s = None if settings.fit_start_min is None else 60 * settings.fit_start_min
    fit = fit_difference(usable.time_s, usable.difference_cps, start_s)
    difference = physical_rate(fit, scan_s)
    estimate = (calibration.estimate if calibration else published_estimate)(difference, settings.model)
    percent = 100 * estimate.activity / dose_mbq
    low, high = (mbq and 100 * mbq / dose_mbq for mbq in (estimate.low, estimate.high))

    doubts = _doubts(usable, fit, difference, scan_s, dropped)
    findings = [*doubts, *_model_findings(difference, percent, estimate, calibration)]
    headline, tone = _advice(percent, high, {doubt.code for doubt in doubts})
    return Result(
        analysis="extravasation-detector",
        title="Extravasation from the arm detectors",
        headline=headline,
        tone=tone,
        measures=[
            Measure("severity", "Estimated grade", grade(percent)),
            Measure("fraction_percent", "Estimated share of the dose", percent, "%"),
            Measure("activity_mbq", "Estimated activity at scan start", estimate.activity, "MBq"),
            Measure("difference_cps", "Detector difference at scan start", difference, "cps"),
            Measure("positive", "Positive (5% and over)", percent >= POSITIVE_PERCENT, detail=True),
            Measure("fraction_low_percent", "Share, low end", low, "%", detail=True),
            Measure("fraction_high_percent", "Share, high end", high, "%", detail=True),
            Measure("activity_low_mbq", "Activity, low end", estimate.low, "MBq", detail=True),
            Measure("activity_high_mbq", "Activity, high end", estimate.high, "MBq", detail=True),
            Measure("dose_at_scan_start_mbq", "Dose at scan start", dose_mbq, "MBq", detail=True),
            Measure("fit_start_min", "Start of the fit", fit.start_s / 60, "min", detail=True),
            Measure("fit_end_min", "End of the fit", fit.end_s / 60, "min", detail=True),
        ],
        findings=findings,
        plots=[_plot(usable, fit, scan_s)],
        inputs={"samples": len(curves.time_s), "calibration": asdict(calibration) if calibration else "published"},
        settings=asdict(settings),
    )


def usable_part(curves: Curves, decay: str, until_s: float = math.inf) -> tuple[Curves, int]:
    """The decay-corrected samples from the injection on, and how many were dropped because a detector was off."""
    from scipy.ndimage import median_filter

    curves = curves.where((curves.time_s >= 0) & (curves.time_s <= until_s))
    if decay == Decay.RAW:
        curves = curves.scaled(2 ** (curves.time_s / HALF_LIFE_S))
    if not len(curves.time_s):
        return curves, 0
    # Even an arm with no extravasation counts the body's activity, so a rate far below that is not from an arm.
    lower = median_filter(np.minimum(curves.injection_cps, curves.reference_cps), 15, mode="nearest")
    on_arm = lower >= _OFF_THE_ARM_SHARE * np.percentile(lower, 75)
    settled = curves.time_s > curves.time_s[np.argmax(on_arm)]  # before that, the tracer had not yet spread
    return curves.where(on_arm | ~settled), int(np.count_nonzero(settled & ~on_arm))


def physical_rate(fit: Fit, time_s: float) -> float:
    """What the detectors would have counted then: the fit, with its decay correction undone."""
    return float(fit.at(time_s)) * remaining(time_s, HALF_LIFE_S)


def _advice(percent: float, high: float | None, doubts: set[str]) -> tuple[str, Tone]:
    if percent >= POSITIVE_PERCENT:
        return "Image the injection site", "alert"
    if "detectors-swapped" in doubts:
        return "Check the detectors: they may be swapped", "caution"
    if "detector-silent" in doubts:
        return "Check the injection arm's detector", "caution"
    if doubts or (high or 0) >= POSITIVE_PERCENT:
        return "Imaging not indicated, but 5% of the dose is not ruled out", "caution"
    return "Imaging the injection site is not indicated", "good"


def _doubts(curves: Curves, fit: Fit, difference: float, scan_s: float, dropped: int) -> list[Finding]:
    """Reasons to distrust the extrapolated rate itself."""
    gap_min = (scan_s - fit.end_s) / 60
    silent = np.median(curves.injection_cps) <= _OFF_THE_ARM_SHARE * np.median(curves.reference_cps)
    checks = [
        (
            silent and difference >= _SWAPPED_CPS,
            "detector-silent",
            "The injection arm's detector counts next to nothing.",
        ),
        (
            difference < _SWAPPED_CPS,
            "detectors-swapped",
            "The reference arm counts more. The detectors may be swapped.",
        ),
        (
            fit.holds_step,
            "step-in-fit",
            "The baseline jumps within the fitted part, so the extrapolation is unreliable.",
        ),
        (dropped > 0, "detector-off", f"{dropped} samples are left out: a detector was off the arm or not counting."),
        (
            gap_min > _LONGEST_SAFE_EXTRAPOLATION_MIN,
            "long-extrapolation",
            f"The curves end {gap_min:.0f} min before the scan. The method was checked for 15 min.",
        ),
    ]
    return [Finding(code, text) for applies, code, text in checks if applies]


def _model_findings(difference: float, percent: float, estimate: Estimate, site: Calibration | None) -> list[Finding]:
    span = f"{estimate.low:.3g} to {estimate.high:.3g} MBq" if estimate.high else ""
    findings = []
    if site is None:
        text = "The detectors are a screen: in the paper they were out by about 3 times either way"
        text += f", here {span}." if span else "."
        findings.append(Finding("published-model", f"{text} The model holds for F-18 and that detector only."))
    elif span:
        findings.append(
            Finding("site-calibration", f"95% prediction interval, from {site.log.count} site cases: {span}.")
        )
        if not site.lowest_cps <= difference <= site.highest_cps:
            text = f"The site's cases span only {site.lowest_cps:.0f} to {site.highest_cps:.0f} cps."
            findings.append(Finding("outside-calibration", text))
    if percent >= 100:
        findings.append(Finding("exceeds-dose", "The estimate exceeds the whole dose. Check the dose and the units."))
    return findings


def _plot(curves: Curves, fit: Fit, scan_s: float) -> Plot:
    """Each point is the mean of a few samples, which keeps results small and panels quick."""
    firsts = np.arange(0, len(curves.time_s), math.ceil(len(curves.time_s) / _PLOTTED_POINTS))

    def thinned(values: np.ndarray) -> np.ndarray:
        return np.round(np.add.reduceat(values, firsts) / np.diff(firsts, append=len(values)), 4)

    shown = {"Injection": curves.injection_cps, "Reference": curves.reference_cps, "Difference": curves.difference_cps}
    minutes, fitted = thinned(curves.time_s / 60), np.linspace(fit.start_s, scan_s, 30)
    lines = [
        series(name, minutes, thinned(cps / 1000), nth_colour(index)) for index, (name, cps) in enumerate(shown.items())
    ]
    lines += [
        series("Fit", fitted / 60, fit.at(fitted) / 1000, nth_colour(6)),
        series("Its ends", fitted[[0, -1]] / 60, fit.at(fitted[[0, -1]]) / 1000, nth_colour(6), "points"),
    ]
    return Plot(
        "Detector curves, with the fit carried on to the scan", "Minutes from injection", "Decay-corrected kcps", lines
    )
