"""How well a calibration grades, and how well the curves extrapolate."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from petquant.analyses.extravasation.cases import NO_GRADE, Cases
from petquant.analyses.extravasation.curves import Curves
from petquant.analyses.extravasation.fit import fit_difference
from petquant.analyses.extravasation.grading import GRADES, POSITIVE_PERCENT, grade
from petquant.errors import InputError
from petquant.progress import tracked
from petquant.result import Column, Finding, Measure, Plot, Table, Value
from petquant.stats.agreement import BlandAltman
from petquant.stats.confusion import Binary, confusion_matrix
from petquant.stats.plots import bland_altman_plot, box_plot, roc_plot
from petquant.stats.resampling import jackknife_t_test
from petquant.stats.roc import Roc

_SHORTEST_CHECKED_S = 40 * 60
_CUT_S = 15 * 60
_MEDIAN_S = 3 * 60
_FIRST_POSITIVE = GRADES.index(grade(POSITIVE_PERCENT))
_BINARY_COLUMNS = [
    Column("classifier", "Classifier"),
    *(Column(key, key.upper()) for key in ("tp", "fn", "fp", "tn", "mcc")),
    *(Column(key, key.capitalize()) for key in ("sensitivity", "specificity", "accuracy")),
    *(Column(key, key.upper()) for key in ("ppv", "npv")),
]


@dataclass
class Section:
    """Part of a result."""

    measures: list[Measure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)


def classification(cases: Cases, predicted_mbq: np.ndarray) -> Section:
    if cases.dose_at_scan_start_mbq is None:
        return Section(
            findings=[Finding("no-doses", "Grading is not evaluated: it needs dose_mbq and scan_start_min.")]
        )
    percent = 100 * predicted_mbq / cases.dose_at_scan_start_mbq
    true_grades, grades = _ranks(100 * cases.activity_mbq / cases.dose_at_scan_start_mbq), _ranks(percent)
    truth, called = true_grades >= _FIRST_POSITIVE, grades >= _FIRST_POSITIVE
    rows = [_binary_row("Detectors at 5%", truth, called)]
    section = Section(tables=[_grade_table("detector", "Detectors, leave-one-out", true_grades, grades)])

    if truth.all() or not truth.any():
        section.findings.append(Finding("one-class", "The cases all lie on one side of 5%, so the MCC says nothing."))
    else:
        roc = Roc.of(truth, percent)
        section.measures += [Measure("mcc", "MCC at 5%", rows[0]["mcc"]), Measure("auc", "AUC", roc.auc)]
        section.plots.append(roc_plot(roc, "Detectors against 5% on the image"))
        if best := roc.best_mcc_range():
            section.measures += [
                Measure("best_threshold_low_percent", "Best threshold: above", best[0], "%"),
                Measure("best_threshold_high_percent", "Best threshold: up to", best[1], "%"),
            ]
            rows.append(_binary_row("Detectors at the best threshold", truth, percent >= best[1]))
            text = (
                "The best threshold is tuned on these cases, so its MCC is optimistic. New patients are graded at 5%."
            )
            section.findings.append(Finding("tuned-threshold", text))

    if cases.reader_grades is not None:
        read = cases.reader_grades != NO_GRADE
        reader = cases.reader_grades[read]
        section.tables.append(_grade_table("reader", "Reader", true_grades[read], reader))
        rows.append(_binary_row("Reader", truth[read], reader >= _FIRST_POSITIVE))
        test = jackknife_t_test(_mcc_gain, truth[read], called[read], reader >= _FIRST_POSITIVE)
        section.measures += [
            Measure("mcc_gain_over_reader", f"MCC at 5% less the reader's, on {len(reader)} cases", test.estimate),
            Measure("mcc_gain_p", "p, paired jackknife t-test", test.p),
        ]
    section.tables.append(Table("binary", "Positive means 5% and over on the image", _BINARY_COLUMNS, rows))
    return section


def extrapolation_check(recordings: Sequence[Curves]) -> Section:
    """Cut 15 minutes off each long recording, and compare the fit with the median of the last 3."""
    pairs = []
    for curves in tracked(
        [c for c in recordings if c.time_s.max(initial=0) >= _SHORTEST_CHECKED_S - 1], "Checking fits"
    ):
        end_s = curves.time_s[-1]
        kept, last = curves.where(curves.time_s <= end_s - _CUT_S), curves.where(curves.time_s > end_s - _MEDIAN_S)
        try:
            fit = fit_difference(kept.time_s, kept.difference_cps)
        except InputError:  # gaps; the count of curves checked shows it
            continue
        pairs.append((fit.at(np.median(last.time_s)), np.median(last.injection_cps) - np.median(last.reference_cps)))
    if len(pairs) < 2:
        text = "Extrapolation is not checked: it needs two or more cases with curves of 40 min or more."
        return Section(findings=[Finding("no-long-curves", text)])
    agreement = BlandAltman.of(*np.transpose(pairs))
    title = "Extrapolated less measured"
    return Section(
        measures=[
            Measure("extrapolation_curves", "Extrapolation: curves checked", len(pairs)),
            Measure("extrapolation_bias_cps", "Extrapolation: bias", agreement.bias, "cps"),
            Measure("extrapolation_low_cps", "Extrapolation: lower limit of agreement", agreement.limits[0], "cps"),
            Measure("extrapolation_high_cps", "Extrapolation: upper limit of agreement", agreement.limits[1], "cps"),
        ],
        plots=[bland_altman_plot(agreement, title, "cps"), box_plot(agreement.differences, title, "cps")],
    )


def _ranks(percents: np.ndarray) -> np.ndarray:
    return np.array([GRADES.index(grade(percent)) for percent in percents])


def _mcc_gain(truth: np.ndarray, called: np.ndarray, reader: np.ndarray) -> float:
    return Binary.of(truth, called).mcc - Binary.of(truth, reader).mcc


def _binary_row(name: str, truth: np.ndarray, called: np.ndarray) -> dict[str, Value]:
    counts = Binary.of(truth, called)
    return {"classifier": name, **asdict(counts), "mcc": counts.mcc, **counts.rates()}


def _grade_table(key: str, title: str, truth: np.ndarray, called: np.ndarray) -> Table:
    matrix = confusion_matrix(truth, called, len(GRADES)).tolist()
    rows = [
        {"image": name, **dict(zip(GRADES, counts, strict=True))} for name, counts in zip(GRADES, matrix, strict=True)
    ]
    columns = [Column("image", "Grade on the image"), *(Column(name, f"Called {name}") for name in GRADES)]
    return Table(f"{key}_confusion", title, columns, rows)
