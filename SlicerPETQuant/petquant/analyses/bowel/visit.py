"""Bowel uptake at one visit."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from petquant.analyses.bowel.anatomy import Anatomy
from petquant.colours import nth_colour
from petquant.errors import InputError, NeedsInput
from petquant.imaging.alignment import alignment_findings
from petquant.imaging.edges import grown, touches_field_of_view
from petquant.imaging.grid import Grid
from petquant.imaging.liver import liver_sphere_in
from petquant.imaging.mask import Mask, largest_piece
from petquant.imaging.pet import Pet
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.tracer import FDG, tracer_of
from petquant.imaging.uptake import hazen, percentile_key
from petquant.imaging.voi import OutsideImage, Region, Voi, covered_by
from petquant.imaging.volume import Volume
from petquant.result import Column, Finding, Measure, Plot, Result, Series, Table, Value, View
from petquant.stats.plots import series

PERCENTS = np.arange(101)
PAPER_PERCENTILE = 95
BOWEL_COLOUR, HOT_COLOUR = nth_colour(0), "#00e050"
SPILL_OVER_MM = 15
MAX_MARGIN_MM = 100

_PLAUSIBLE_ML = (300, 8000)
_LARGEST_REFERENCE_ML = 200  # a liver VOI up to this size is the reference itself
_MOSTLY_PERCENT = 50
_PLOTTED_UP_TO = 99  # the top hundredth is often urine, and would squeeze the rest of the curve


@dataclass(frozen=True)
class BowelSettings:
    percentile: float = PAPER_PERCENTILE  # shown and reported besides SUV95, on which the flag always rests
    margin_mm: float = 0  # round the bladder and kidneys, left out of the bowel

    def __post_init__(self) -> None:
        if not 0 <= self.percentile <= 100:
            raise InputError("A percentile must lie between 0 and 100.")
        if not 0 <= self.margin_mm <= MAX_MARGIN_MM:
            raise InputError(f"The margin must lie between 0 and {MAX_MARGIN_MM} mm.")

    @property
    def percentiles(self) -> dict[str, float]:
        return {percentile_key(percent): percent for percent in (PAPER_PERCENTILE, self.percentile)}


@dataclass(frozen=True, eq=False)
class Visit:
    pet: Pet
    anatomy: Anatomy
    ct: Volume | None = None  # to check that it lines up with the PET
    date: datetime.date | None = None  # in place of the header's

    @property
    def start(self) -> datetime.datetime | None:
        return scan_start(self.pet.header, self.date)


@dataclass(frozen=True, eq=False)
class MeasuredVisit:
    visit: Visit
    settings: BowelSettings
    bowel: Voi
    hot: Voi  # the voxels above the chosen percentile
    percentiles: np.ndarray = field(repr=False)  # 0 to 100
    values: dict[str, Any]  # under the keys of `visit_columns`
    parts: list[dict[str, Value]]
    alignment: list[Finding]
    doubts: list[Finding]  # which also keep it from being comparable
    notes: list[Finding]

    @property
    def place(self) -> str:
        """Where most of the hot voxels are, in words, if anywhere."""
        if (self.values["hot_near_urine_percent"] or 0) > _MOSTLY_PERCENT:
            return ", mostly beside the bladder or kidneys"
        mostly = [part["name"] for part in self.parts if float(part["hot_percent"] or 0) > _MOSTLY_PERCENT]
        return f", mostly in {mostly[0]}" if mostly and len(self.parts) > 1 else ""

    def largest_patch(self) -> np.ndarray:
        """The point of the largest connected patch of hot voxels that is nearest to its centre."""
        points = self.hot.grid.part(self.hot.box).to_points(np.argwhere(largest_piece(self.hot.inside)))
        return points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]

    def view(self, title: str = "") -> View:
        return View(self.visit.pet, [self.bowel, *([self.hot] if self.hot.count else [])], title)

    def curve(self, label: str, colour: str) -> Series:
        return series(label, self.percentiles[: _PLOTTED_UP_TO + 1], 100 - PERCENTS[: _PLOTTED_UP_TO + 1], colour)

    def provenance(self) -> dict[str, Any]:
        anatomy = self.visit.anatomy
        segments = {"segments": [region.name for region in anatomy.bowel], **anatomy.provenance}
        return {"pet": self.visit.pet.header.provenance(), "bowel": segments}


def scan_start(header: PetHeader, stated: datetime.date | None) -> datetime.datetime | None:
    return datetime.datetime.combine(stated, datetime.time()) if stated else header.scan_start


def measure_bowel(visit: Visit, settings: BowelSettings | None = None) -> Result:
    return visit_result(measure_visit(visit, settings or BowelSettings()))


def measure_visit(visit: Visit, settings: BowelSettings, aligned: list[Finding] | None = None) -> MeasuredVisit:
    """`aligned` is an earlier `alignment` of the same PET and CT, which is slow to find."""
    pet, anatomy = visit.pet, visit.anatomy
    whole = union(anatomy.bowel, pet.grid)
    if not whole.count:
        raise NeedsInput("The bowel is empty, or covers no voxel's centre.")
    bowel = whole
    if settings.margin_mm:
        if not anatomy.urinary:
            raise NeedsInput("A margin needs the bladder or kidneys: segment the CT, or give segments of those names.")
        bowel = whole.narrowed(~_near(anatomy.urinary, whole, settings.margin_mm))
        if not bowel.count:
            raise InputError(f"No bowel is left outside a margin of {settings.margin_mm:g} mm.")
    suv = np.multiply(pet.array[bowel.box], pet.suv_factor(), dtype=np.float64)
    ordered = np.sort(suv[bowel.inside])
    above = bowel.inside & (suv > hazen(ordered, [settings.percentile]))
    hot = replace(bowel, region=_named(bowel, above, f"Above SUV{settings.percentile:g}", HOT_COLOUR)).narrowed(above)

    def hot_percent(inside: np.ndarray) -> float | None:
        return 100 * int(np.count_nonzero(above & inside)) / hot.count if hot.count else None

    parts: list[dict[str, Value]] = []
    for part in anatomy.parts:
        if (inside := _within(part, bowel) & bowel.inside).any():
            measures = _measures(np.sort(suv[inside]), pet.grid, settings)
            parts.append({"name": part.name, **measures, "hot_percent": hot_percent(inside)})
    spilled = hot_percent(_near(anatomy.urinary, bowel, SPILL_OVER_MM)) if anatomy.urinary else None
    values = {
        **_measures(ordered, pet.grid, settings),
        "hot_near_urine_percent": spilled,
        "left_out_ml": whole.volume_ml - bowel.volume_ml,
        "liver_suv_mean": _liver_suv(pet, anatomy.liver),
        "uptake_min": pet.header.inputs.uptake_min,
    }
    notes = [*pet.header.all_findings(), *anatomy.findings, *_notes(pet, whole, values, settings)]
    if aligned is None:
        aligned = alignment_findings(pet, visit.ct, whole) if visit.ct else []
    doubts = [*_doubts(visit, whole), *aligned]
    return MeasuredVisit(visit, settings, bowel, hot, hazen(ordered, PERCENTS), values, parts, aligned, doubts, notes)


def visit_result(measured: MeasuredVisit) -> Result:
    settings, values = measured.settings, measured.values
    shown = {column.key for column in measure_columns(settings)}
    curve = [{"percentile": percent, "suv": suv} for percent, suv in enumerate(measured.percentiles.tolist())]
    return Result(
        analysis="bowel",
        title="Bowel uptake",
        headline=f"Bowel SUV95 is {values['suv_p95']:.2f}",
        tone="caution" if measured.doubts else "neutral",
        measures=[Measure(c.key, c.label, values[c.key], c.unit, c.key not in shown) for c in visit_columns(settings)],
        tables=[
            *([Table("parts", "Parts", part_columns(settings), measured.parts)] if measured.parts else []),
            Table(
                "percentiles", "Percentiles", [Column("percentile", "Percentile"), Column("suv", "SUV", "g/mL")], curve
            ),
        ],
        findings=[*measured.doubts, *measured.notes],
        plots=[histogram_plot([measured.curve("Bowel", BOWEL_COLOUR)], settings)],
        inputs=measured.provenance(),
        settings=vars(settings).copy(),
        view=measured.view(),
    )


def histogram_plot(curves: Sequence[Series], settings: BowelSettings) -> Plot:
    ends = [min(curve.x[0] for curve in curves), max(curve.x[-1] for curve in curves)]
    level = series("", ends, [100 - settings.percentile] * 2, style="dashed")
    return Plot("Cumulative histogram", "SUV", "Bowel above, %", [*curves, level])


def measure_columns(settings: BowelSettings) -> list[Column]:
    return [
        *(Column(key, f"SUV{percent:g}", "g/mL") for key, percent in settings.percentiles.items()),
        Column("suv_mean", "SUVmean", "g/mL"),
        Column("suv_max", "SUVmax", "g/mL"),
        Column("suv_total", "SUVtotal", "g"),
        Column("volume_ml", "Volume", "mL"),
    ]


def visit_columns(settings: BowelSettings) -> list[Column]:
    return [
        *measure_columns(settings),
        Column("liver_suv_mean", "Liver SUVmean", "g/mL"),
        Column("uptake_min", "Uptake time", "min"),
        Column("hot_near_urine_percent", "Hot voxels near bladder or kidneys", "%"),
        Column("left_out_ml", "Left out by the margin", "mL"),
    ]


def part_columns(settings: BowelSettings) -> list[Column]:
    return [Column("name", "Part"), *measure_columns(settings), Column("hot_percent", "Share of hot voxels", "%")]


def union(regions: Sequence[Region], grid: Grid) -> Voi:
    """All the regions as one VOI. What lies outside the image counts in its `outside_share`."""
    points = np.concatenate([region.extent() for region in regions])
    around = grid.part(grid.box_around(points)) if len(points) else grid
    inside, frame = covered_by(regions, around), regions[0].frame_of_reference
    return Mask.cropped(inside, around, name="Bowel", colour=BOWEL_COLOUR, frame_of_reference=frame).on(grid)


def _named(voi: Voi, inside: np.ndarray, name: str, colour: str) -> Mask:
    return Mask.cropped(inside, voi.grid.part(voi.box), name=name, colour=colour)


def _measures(ordered: np.ndarray, grid: Grid, settings: BowelSettings) -> dict[str, float]:
    mean, volume_ml = float(ordered.mean()), len(ordered) * grid.voxel_ml
    percentiles = {key: float(hazen(ordered, [percent])[0]) for key, percent in settings.percentiles.items()}
    others = {"suv_mean": mean, "suv_max": float(ordered[-1]), "suv_total": mean * volume_ml, "volume_ml": volume_ml}
    return percentiles | others


def _within(region: Region, voi: Voi) -> np.ndarray:
    try:
        return region.on(voi.grid).within(voi.box)
    except OutsideImage:
        return np.zeros_like(voi.inside)


def _near(organs: Sequence[Region], voi: Voi, distance_mm: float) -> np.ndarray:
    """The voxels of the VOI's box whose centres are within the distance of an organ's."""

    near, grid = np.zeros_like(voi.inside), voi.grid
    for organ in organs:
        try:
            on_grid = organ.on(grid)
        except OutsideImage:
            continue
        if on_grid.count:
            box = grid.clip(on_grid.box, np.ceil(distance_mm / grid.spacing))
            near |= Voi(organ, grid, box, grown(on_grid.within(box), grid, distance_mm)).within(voi.box)
    return near


def _liver_suv(pet: Pet, liver: Region | None) -> float | None:
    if liver is None:
        return None
    try:
        voi = liver.on(pet.grid)
        if voi.volume_ml > _LARGEST_REFERENCE_ML or voi.outside_share:
            voi = liver_sphere_in(liver, pet.grid).on(pet.grid)
    except InputError:  # too little of it is in view, which a comparison reports as not checked
        return None
    return pet.suv_factor() * float(voi.values(pet.array).mean()) if voi.count else None


def _doubts(visit: Visit, bowel: Voi) -> list[Finding]:
    pet, ct = visit.pet, visit.ct
    doubts = bowel.findings(pet.header.frame_of_reference)
    if bowel.outside_share or touches_field_of_view(pet.array, bowel) or (ct and _cut_by(ct, visit.anatomy)):
        doubts.append(Finding("cut-by-field-of-view", "The bowel is cut by the edge of the field of view."))
    return doubts


def _cut_by(ct: Volume, anatomy: Anatomy) -> bool:
    axis = ct.grid.axis_along(2)
    along = ct.grid.to_indices(np.concatenate([region.extent() for region in anatomy.bowel]))[:, axis]
    return bool(along.min() < 0 or along.max() > ct.grid.shape[axis] - 1)


def _notes(pet: Pet, bowel: Voi, values: dict[str, Any], settings: BowelSettings) -> list[Finding]:
    notes = []
    if (tracer := tracer_of(pet.header)) not in (None, FDG):
        notes.append(Finding("not-fdg", f"The tracer is {tracer}. SUV95 and its flag were studied with FDG only."))
    if not _PLAUSIBLE_ML[0] <= bowel.volume_ml <= _PLAUSIBLE_ML[1]:
        notes.append(
            Finding("unusual-volume", f"{bowel.volume_ml:.0f} mL is unusual for a whole bowel. Check the VOI.")
        )
    if settings.margin_mm:
        text = f"{values['left_out_ml']:.0f} mL within {settings.margin_mm:g} mm of the bladder or kidneys is left out."
        notes.append(Finding("margin-left-out", text))
    if (values["hot_near_urine_percent"] or 0) > _MOSTLY_PERCENT:
        text = f"Most hot voxels are within {SPILL_OVER_MM} mm of the bladder or kidneys, and may be spill-over."
        notes.append(Finding("spill-over", text))
    return notes
