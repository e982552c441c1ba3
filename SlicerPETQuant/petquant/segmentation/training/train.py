"""From contoured cases to an installed model, and a report on how well it does."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import date
from pathlib import Path

import numpy as np

from petquant.colours import nth_colour
from petquant.files import StrPath
from petquant.imaging.grid import bounding_box
from petquant.imaging.voi import covered_by
from petquant.progress import listening, tracked
from petquant.result import Column, Finding, Measure, Plot, Result, Series, Table, Value
from petquant.segmentation import store
from petquant.segmentation.model import Trained
from petquant.segmentation.organs import NotFound, segment
from petquant.segmentation.training.cases import Contoured
from petquant.segmentation.training.patches import Stored, store_case
from petquant.segmentation.training.settings import TrainingSettings
from petquant.stats.overlap import dice

_USABLE_DICE = 0.7
_CURVES = {"loss": "Training loss", "validation_loss": "Validation loss", "validation_dice": "Validation Dice"}


def train(
    cases: Sequence[Contoured],
    settings: TrainingSettings,
    folder: StrPath,
    device: str = "auto",
    overwrite: bool = False,
) -> Result:
    """`folder` keeps the checkpoint: the same call continues a training that was stopped."""
    store.require_free_name(settings.name, overwrite)
    held_out = split(cases, settings)
    from petquant.segmentation.training.fit import Fit

    fingerprint = hashlib.sha256(repr([case.stamp for case in cases] + held_out).encode()).hexdigest()
    run = {key: value for key, value in asdict(settings).items() if key != "name"} | {"cases": fingerprint}
    fit = Fit(settings, Path(folder, "checkpoint.safetensors"), run, device)
    scratch = Path(folder, ".petquant-cases")
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        groups: dict[bool, list[Stored]] = {False: [], True: []}
        for number in tracked(range(len(cases)), "Preparing cases"):
            with listening(None):
                groups[held_out[number]].append(store_case(cases[number], settings.model(), scratch / str(number)))
        fit.finish(groups[False], groups[True])
    finally:
        shutil.rmtree(scratch)
    trained = Trained(settings.model(), [fit.weights()])
    validation = [case for case, held in zip(cases, held_out, strict=True) if held]
    rows = evaluate(trained, settings.organ, validation, device)
    result = _report(settings, rows, fit.curve, len(cases) - len(rows))
    origin = f"Trained on {date.today()}. {result.headline}"
    store.install(replace(trained, model=settings.model(origin)), overwrite)
    return result


def split(cases: Sequence[Contoured], settings: TrainingSettings) -> list[bool]:
    """Which cases are kept for validation."""
    patients = list(dict.fromkeys(case.patient for case in cases))
    order = np.random.default_rng(settings.seed).permutation(len(patients))
    held = {patients[index] for index in order[: settings.validation_count(len(patients))]}
    return [case.patient in held for case in cases]


def evaluate(trained: Trained, organ: str, cases: Sequence[Contoured], device: str = "auto") -> list[dict[str, Value]]:
    """Dice and average symmetric surface distance for each whole scan, segmented as a user's would be."""
    from monai.metrics import compute_average_surface_distance
    from torch import from_numpy

    rows: list[dict[str, Value]] = []
    for case in tracked(cases, "Validating"):
        with listening(None):
            ct, regions = case.read()
            try:
                found = covered_by([segment(ct, organ, trained, device=device).mask], ct.grid)
            except NotFound:
                rows.append({"case": case.name, "dice": 0.0, "assd_mm": None})
                continue
        truth = covered_by(regions, ct.grid)
        box = ct.grid.clip(bounding_box(found | truth), 1)
        pair = [from_numpy(mask[box])[None, None] for mask in (found, truth)]
        distance = compute_average_surface_distance(*pair, True, symmetric=True, spacing=ct.grid.spacing.tolist())
        rows.append({"case": case.name, "dice": dice(found[box], truth[box]), "assd_mm": distance.item()})
    return rows


def _report(
    settings: TrainingSettings, rows: list[dict[str, Value]], curve: Sequence[dict[str, float]], training_cases: int
) -> Result:
    median = float(np.median(np.array([row["dice"] for row in rows])))
    distances = [row["assd_mm"] for row in rows if row["assd_mm"] is not None]
    kind = "simulated " * settings.simulated
    findings = [
        Finding("simulated", "Trained on simulated cases: this model is not for patients.")
    ] * settings.simulated
    if median < _USABLE_DICE:
        findings.append(Finding("poor-model", "The model outlines unseen cases poorly. Train longer or on more cases."))
    epochs = [epoch["epoch"] for epoch in curve]
    lines = [
        Series(label, epochs, [epoch[key] for epoch in curve], nth_colour(index))
        for index, (key, label) in enumerate(_CURVES.items())
    ]
    columns = [Column("case", "Case"), Column("dice", "Dice"), Column("assd_mm", "Surface distance", "mm")]
    return Result(
        analysis="train",
        title=f"Training of {settings.name}",
        headline=f"Median Dice {median:.2f} on {len(rows)} unseen {kind}cases, after learning from {training_cases}",
        tone="caution" if median < _USABLE_DICE else "neutral",
        measures=[
            Measure("dice", "Median Dice", median),
            Measure(
                "assd_mm", "Median surface distance", float(np.median(np.array(distances))) if distances else None, "mm"
            ),
        ],
        tables=[Table("validation", "Validation cases", columns, rows)],
        findings=findings,
        plots=[Plot("Learning curve", "Epoch", "Loss, and Dice on patches", lines)],
        settings=asdict(settings) | {"recipe": asdict(settings.recipe)},
    )
