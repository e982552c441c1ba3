"""Fitting both detector models to a site's cases (the paper's Eqs. 3 and 4), and how well they do."""

from dataclasses import asdict, dataclass
from datetime import date
from functools import partial

import numpy as np

from petquant.analyses.extravasation.cases import Cases
from petquant.analyses.extravasation.evaluation import Section, classification, extrapolation_check
from petquant.analyses.extravasation.models import Calibration
from petquant.colours import nth_colour
from petquant.errors import InputError
from petquant.result import Column, Finding, Measure, Plot, Result, Table
from petquant.stats import plots
from petquant.stats.regression import Line, r_squared
from petquant.stats.resampling import bootstrap_interval

FEWEST_CASES = 5
_CASES_FOR_TRUST = 20


@dataclass(frozen=True)
class CalibrationSettings:
    bootstrap_samples: int = 10_000
    seed: int = 0


def calibrate(cases: Cases, settings: CalibrationSettings | None = None) -> tuple[Calibration, Result]:
    settings = settings or CalibrationSettings()
    cps, bq = cases.difference_cps, 1e6 * cases.activity_mbq
    in_log = (cps > 0) & (bq > 0)
    ln_cps, ln_bq = np.log(cps[in_log]), np.log(bq[in_log])
    if min(len(np.unique(ln_cps)), len(np.unique(ln_bq))) < FEWEST_CASES:
        raise InputError(
            f"A calibration needs {FEWEST_CASES} different cases with a difference and an activity above 0."
        )
    log, linear = Line.fit(ln_cps, ln_bq), Line.fit(cps, bq, through_origin=True)
    if min(log.slope, linear.slope) <= 0:
        raise InputError("In these cases the activity does not rise with the detectors' difference.")
    calibration = Calibration(log, linear, float(cps[in_log].min()), float(cps[in_log].max()), date.today().isoformat())

    # A case outside the log fit is already left out of it.
    fitted_mbq = np.zeros(len(cps))
    fitted_mbq[cps > 0] = np.exp(log.predict(np.log(cps[cps > 0]))) / 1e6
    left_out_mbq = fitted_mbq.copy()
    left_out_mbq[in_log] = np.exp(log.leave_one_out(ln_cps, ln_bq)) / 1e6

    log_r2 = _r_squared("log", ln_cps, ln_bq, log, settings)
    fits = Section(
        measures=[
            Measure("cases", "Cases", len(cps)),
            Measure(
                "cases_left_out_of_log_fit", "Left out of the log fit (a value of 0 or less)", len(cps) - log.count
            ),
            Measure("log_intercept", "Log model: intercept, ln Bq", log.intercept),
            Measure("log_exponent", "Log model: exponent", log.slope),
            *log_r2,
            Measure("linear_kbq_per_cps", "Linear model: slope", linear.slope / 1000, "kBq/cps"),
            *_r_squared("linear", cps, bq, linear, settings),
        ],
        tables=[_case_table(cases, fitted_mbq, left_out_mbq)],
        plots=_fit_plots(cases, calibration, ln_cps, ln_bq, fitted_mbq, left_out_mbq),
    )
    if log.count < _CASES_FOR_TRUST:
        fits.findings.append(Finding("few-cases", f"With {log.count} cases in the log fit, every figure is uncertain."))
    sections = [fits, classification(cases, left_out_mbq), extrapolation_check(cases.curves)]
    r2, low, high = (measure.value for measure in log_r2)
    return calibration, Result(
        analysis="extravasation-calibration",
        title="Site calibration of the arm detectors",
        headline=f"Calibrated on {log.count} cases: R² {r2:.2f} (95% interval {low:.2f} to {high:.2f})",
        measures=[measure for section in sections for measure in section.measures],
        tables=[table for section in sections for table in section.tables],
        findings=[finding for section in sections for finding in section.findings],
        plots=[plot for section in sections for plot in section.plots],
        settings=asdict(settings),
    )


def _r_squared(name: str, x: np.ndarray, y: np.ndarray, line: Line, settings: CalibrationSettings) -> list[Measure]:
    statistic = partial(r_squared, through_origin=line.through_origin)
    low, high = bootstrap_interval(statistic, x, y, samples=settings.bootstrap_samples, seed=settings.seed)
    label = f"{name.capitalize()} model: R²"
    return [
        Measure(f"{name}_r2", label, float(statistic(x, y))),
        Measure(f"{name}_r2_low", f"{label}, low end of 95% interval", low, detail=True),
        Measure(f"{name}_r2_high", f"{label}, high end of 95% interval", high, detail=True),
    ]


def _case_table(cases: Cases, fitted_mbq: np.ndarray, left_out_mbq: np.ndarray) -> Table:
    """Cases go by their position, since a user's names for them may be patients' names."""
    content = {
        Column("case", "Case"): np.arange(1, len(fitted_mbq) + 1),
        Column("difference_cps", "Difference", "cps"): cases.difference_cps,
        Column("activity_mbq", "Image", "MBq"): cases.activity_mbq,
        Column("fitted_mbq", "Log fit", "MBq"): fitted_mbq,
        Column("leave_one_out_mbq", "Leave-one-out", "MBq"): left_out_mbq,
    }
    keys = [column.key for column in content]
    rows = [
        dict(zip(keys, row, strict=True)) for row in zip(*(values.tolist() for values in content.values()), strict=True)
    ]
    return Table("predictions", "Cases, in the table's order", list(content), rows)


def _fit_plots(
    cases: Cases, site: Calibration, ln_cps: np.ndarray, ln_bq: np.ndarray, fitted: np.ndarray, left_out: np.ndarray
) -> list[Plot]:
    """The paper's Figs. 4 and 5."""
    kcps, mbq = cases.difference_cps / 1000, cases.activity_mbq
    rates = np.geomspace(site.lowest_cps, site.highest_cps, 50)
    ln_rates, on_line, on_log = np.log(rates), site.linear.predict(1000 * kcps) / 1e6, site.log.predict(ln_cps)
    log_fit = plots.series("Log fit", rates / 1000, np.exp(site.log.predict(ln_rates)) / 1e6, nth_colour(6))
    linear_fit = plots.series("Linear fit", rates / 1000, site.linear.predict(rates) / 1e6, nth_colour(1))
    low, high = site.log.prediction_interval(ln_rates)
    logarithms = [
        plots.cases(ln_cps, ln_bq),
        plots.series("Log fit", ln_rates, site.log.predict(ln_rates), nth_colour(6)),
        plots.series("Linear fit", ln_rates, np.log(site.linear.predict(rates)), nth_colour(1)),
        plots.series("95% prediction interval", ln_rates, low, style="dashed"),
        plots.series("", ln_rates, high, style="dashed"),
    ]
    axes = "Detector difference, kcps", "Activity, MBq"
    predictions = plots.series("Leave-one-out", kcps, left_out, nth_colour(2), "points")
    return [
        Plot("Image against detectors", *axes, [plots.cases(kcps, mbq), log_fit, linear_fit]),
        Plot("The same, in logarithms", "ln difference in cps", "ln activity in Bq", logarithms),
        Plot(
            "Residuals of the linear fit",
            "Fitted, MBq",
            "Residual, MBq",
            [plots.cases(on_line, mbq - on_line, ""), plots.level("", on_line, 0)],
        ),
        Plot(
            "Residuals of the log fit",
            "Fitted, ln Bq",
            "Residual",
            [plots.cases(on_log, ln_bq - on_log, ""), plots.level("", on_log, 0)],
        ),
        Plot("Leave-one-out predictions", *axes, [plots.cases(kcps, mbq), log_fit, predictions]),
        plots.box_plot(left_out - fitted, "Leave-one-out less the full fit", "MBq"),
    ]
