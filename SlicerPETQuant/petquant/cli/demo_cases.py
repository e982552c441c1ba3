"""The demo's cases. Each analysis adds a function to `CASES`."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from petquant import api
from petquant.analyses.extravasation.detector import Decay
from petquant.phantoms import body, detectors
from petquant.phantoms.dicom import pet_datasets, write_datasets
from petquant.progress import listening, tracked
from petquant.result import Column, Measure, Result, Table, Value

# A result, and what it should have found: quantity, true value, measured value.
Case = tuple[Result, list[tuple[str, float, float]]]

_TOLERANCE_PERCENT = 5


def _suv_measures() -> Case:
    with tempfile.TemporaryDirectory() as folder:
        pet = api.read_pet(write_datasets(pet_datasets(body.simulate_scan().pet), Path(folder)))
    search = api.Ellipsoid(body.LESION.centre, 60, name="Lesion")
    lesion = api.threshold(pet, search, "percent-of-peak", 50).mask
    result = api.measure(pet, [lesion, api.liver_sphere_in(body.LIVER, pet.grid)])
    lesion_row, liver_row = result["segments"]
    return replace(result, title="SUV measures from DICOM", findings=[body.SIMULATED, *result.findings]), [
        ("Lesion SUVpeak", body.LESION_SUV, lesion_row["suv_peak"]),
        ("Lesion volume, mL", body.LESION.on(pet.grid).volume_ml, lesion_row["volume_ml"]),
        ("Liver SUVmean", body.LIVER_SUV, liver_row["suv_mean"]),
    ]


def _extravasation_image(percent: float) -> Case:
    scan = body.simulate_scan(percent)
    other_arm = api.mirror(scan.pet, body.INJECTION_SITE, "Other arm")
    result = api.extravasation_from_image(scan.pet, body.INJECTION_SITE, other_arm)
    return replace(result, title=f"Extravasation of {percent:g}%, from the image"), [
        ("Activity, MBq", scan.extravasated_mbq, result["activity_mbq"])
    ]


def _extravasation_detectors() -> Case:
    settings = api.DetectorSettings(320, detectors.SCAN_START_MIN, Decay.RAW)
    simulated = detectors.simulate_curves(detectors.rate_for(0.12 * settings.dose_at_scan_start_mbq))
    result = api.extravasation_from_detectors(simulated.raw, settings)
    return replace(result, title="Extravasation from the detectors", findings=[body.SIMULATED, *result.findings]), [
        ("Difference at scan start, cps", simulated.true_difference_cps, result["difference_cps"])
    ]


def _detector_calibration() -> Case:
    _, result = api.calibrate(detectors.simulate_cohort(40, scatter=0.3, with_curves=True))
    return replace(result, title="Detector calibration", findings=[body.SIMULATED, *result.findings]), [
        ("Exponent", detectors.LOG_EXPONENT, result["log_exponent"])
    ]


CASES: list[Callable[[], Case]] = [
    _suv_measures,
    partial(_extravasation_image, 2),
    partial(_extravasation_image, 12),
    _extravasation_detectors,
    _detector_calibration,
]


def run_demo() -> list[Result]:
    """A summary against the truth, then every case's result."""
    results: list[Result] = []
    rows: list[dict[str, Value]] = []
    errors = []
    for case in tracked(CASES, "Analysing simulated cases"):
        with listening(None):
            result, checks = case()
        results.append(result)
        for quantity, truth, measured in checks:
            errors.append(100 * (measured / truth - 1))
            rows.append(
                {
                    "case": result.title,
                    "quantity": quantity,
                    "truth": truth,
                    "measured": measured,
                    "error_percent": errors[-1],
                }
            )
    columns = [Column(key, key.capitalize()) for key in ("case", "quantity", "truth", "measured")]
    worst = max(map(abs, errors))
    summary = Result(
        analysis="demo",
        title="Measured against the simulated truth",
        headline=f"{len(rows)} measures on simulated cases, all within {worst + 0.05:.1f}% of the truth",
        tone="good" if worst <= _TOLERANCE_PERCENT else "alert",
        measures=[Measure("worst_error_percent", "Largest error", worst, "%")],
        tables=[Table("checks", "Checks", [*columns, Column("error_percent", "Error", "%")], rows)],
    )
    return [summary, *results]
