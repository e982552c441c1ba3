"""The image and the detector estimates of one patient, side by side."""

import math
from dataclasses import replace

from petquant.analyses.extravasation.detector import HALF_LIFE_S
from petquant.result import Column, Finding, Result, Table, Value

_ROWS = {"severity": "Grade", "fraction_percent": "Share of the dose (%)", "activity_mbq": "Activity (MBq)"}


def side_by_side(image: Result, detector: Result) -> Result:
    """The image is the measurement, so it gives the headline."""
    sources = {"image": image, "detector": detector}
    rows: list[dict[str, Value]] = [
        {"quantity": label, "image": image[key], "detectors": detector[key]} for key, label in _ROWS.items()
    ]
    columns = [Column("quantity", "Quantity"), Column("image", "Image"), Column("detectors", "Detectors")]
    shared = {m.key for m in image.measures} & {m.key for m in detector.measures}
    doubts = mismatches(image, detector)
    headline = "The PET and the curves may be from different injections" if doubts else image.headline
    if detector["positive"] and image["severity"] == "none":
        text = "The detectors saw an extravasation and the image shows none. Is the right place painted?"
        doubts.append(Finding("estimates-disagree", text))
    return replace(
        image,
        headline=headline,
        tone="caution" if doubts else image.tone,
        analysis="extravasation",
        title="Extravasation from the image and the arm detectors",
        measures=[
            replace(
                m,
                key=f"{name}_{m.key}",
                label=m.label + (f" ({name})" if m.key in shared else ""),
                detail=m.detail or m.key in _ROWS,
            )
            for name, result in sources.items()
            for m in result.measures
        ],
        tables=[Table("estimates", "Estimates", columns, rows)],
        findings=[*doubts, *image.findings, *detector.findings],
        plots=[*detector.plots, *image.plots],
        inputs={**image.inputs, "detectors": detector.inputs},
        settings={name: result.settings for name, result in sources.items()},
    )


def mismatches(image: Result, detector: Result) -> list[Finding]:
    """Signs that the curves belong to another injection than the scan."""
    scan, curves = image.inputs["pet"]["used"], detector.settings
    pairs = [
        ("dose", "dose_mbq", curves["dose_mbq"], "MBq", 0.02 * curves["dose_mbq"]),
        ("scan start", "uptake_min", curves["scan_start_min"], "min", 2),
        ("half-life", "half_life_s", HALF_LIFE_S, "s", 60),
    ]
    return [
        Finding(
            "inputs-differ", f"The {what} is {scan[key]:.4g} {unit} for the PET but {value:.4g} {unit} for the curves."
        )
        for what, key, value, unit, tolerance in pairs
        if key in scan and not math.isclose(scan[key], value, abs_tol=tolerance)
    ]
