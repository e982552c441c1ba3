"""SUV measures for any number of VOIs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from petquant.colours import nth_colour
from petquant.errors import InputError, NeedsInput
from petquant.imaging.peak import ONE_ML_DIAMETER_MM
from petquant.imaging.pet import Pet
from petquant.imaging.units import Units, suv_kind
from petquant.imaging.uptake import Uptake, percentile_key
from petquant.imaging.voi import OutsideImage, Region, Voi
from petquant.result import Column, Finding, Plot, Result, Series, Table, Value, View

_CURVE_PERCENTS = np.linspace(0, 100, 51)
_MOST_CURVES = 9


@dataclass(frozen=True)
class MeasureSettings:
    kind: Units = Units.SUV_BW
    percentiles: Sequence[float] = (95,)
    peak_diameter_mm: float = ONE_ML_DIAMETER_MM

    def __post_init__(self) -> None:
        if not all(0 <= percent <= 100 for percent in self.percentiles):
            raise InputError("A percentile must lie between 0 and 100.")
        if not 1 <= self.peak_diameter_mm <= 100:
            raise InputError("The SUVpeak sphere's diameter must lie between 1 and 100 mm.")
        object.__setattr__(self, "kind", suv_kind(self.kind))
        object.__setattr__(self, "percentiles", tuple(dict.fromkeys(self.percentiles)))


@dataclass(frozen=True)
class SegmentMeasures:
    row: dict[str, Value]
    voi: Voi | None = None  # None if the region lies outside the image
    curve: list[float] = field(default_factory=list)


def measure(pet: Pet, regions: Region | Sequence[Region], settings: MeasureSettings | None = None) -> Result:
    settings = settings or MeasureSettings()
    regions = [regions] if isinstance(regions, Region) else regions
    return summarise(pet, [measure_segment(pet, region, settings) for region in regions], settings)


def measure_segment(pet: Pet, region: Region, settings: MeasureSettings) -> SegmentMeasures:
    row: dict[str, Value] = dict.fromkeys(column.key for column in _columns(settings))
    row.update(name=region.name, volume_ml=0.0, voxels=0)
    try:
        voi = region.on(pet.grid)
    except OutsideImage:
        return SegmentMeasures(row | {"volume_ml": None, "outside_percent": 100.0})
    row.update(volume_ml=voi.volume_ml, voxels=voi.count, outside_percent=100 * voi.outside_share)
    if not voi.count:
        return SegmentMeasures(row, voi)
    uptake = Uptake.of(pet, voi, settings.kind, settings.peak_diameter_mm)
    keys = ["suv_min", "suv_median", "suv_max", *map(percentile_key, settings.percentiles)]
    row.update(zip(keys, uptake.percentiles([0, 50, 100, *settings.percentiles]), strict=True))
    row.update(suv_mean=uptake.mean, suv_sd=uptake.sd, suv_peak=uptake.peak, tlg=uptake.tlg)
    return SegmentMeasures(row, voi, uptake.percentiles(_CURVE_PERCENTS))


def summarise(pet: Pet, segments: Sequence[SegmentMeasures], settings: MeasureSettings) -> Result:
    measured = [segment for segment in segments if segment.curve]
    if not measured:
        if any(segment.voi is None for segment in segments):
            raise InputError("No VOI overlaps the image. Do they belong to another scan?")
        raise NeedsInput("No VOI covers a voxel of the image yet.")
    findings = pet.header.all_findings()
    for segment in segments:
        if segment.voi is None:
            findings.append(Finding("voi-outside", f"{segment.row['name']} lies outside the image."))
        elif not segment.voi.count:
            findings.append(Finding("voi-empty", f"{segment.voi.name} is empty, or covers no voxel's centre."))
        else:
            findings += segment.voi.findings(pet.header.frame_of_reference)
    hottest = max(measured, key=lambda segment: segment.curve[-1])
    vois = [segment.voi for segment in measured if segment.voi]
    curves = [
        Series(voi.name, segment.curve, (100 - _CURVE_PERCENTS).tolist(), voi.region.colour or nth_colour(index))
        for index, (voi, segment) in enumerate(zip(vois[:_MOST_CURVES], measured, strict=False))
    ]
    kind = "" if settings.kind is Units.SUV_BW else f" ({settings.kind.label})"
    return Result(
        analysis="measure",
        title="SUV measures",
        headline=f"SUVmax {hottest.curve[-1]:.2f} in {hottest.row['name']}{kind}",
        tables=[Table("segments", settings.kind.label, _columns(settings), [segment.row for segment in segments])],
        findings=findings,
        plots=[Plot("SUV-volume histogram", settings.kind.label, "Volume above, %", curves)],
        inputs={"pet": pet.header.provenance()},
        settings=asdict(settings) | {"percentiles": list(settings.percentiles)},
        view=View(pet, vois),
    )


def _columns(settings: MeasureSettings) -> list[Column]:
    unit = settings.kind.symbol
    return [
        Column("name", "VOI"),
        Column("volume_ml", "Volume", "mL"),
        *(Column(f"suv_{name}", f"SUV{name}", unit) for name in ("max", "peak", "mean")),
        Column("suv_sd", "SD", unit),
        Column("tlg", "TLG", unit.removesuffix("/mL")),
        *(Column(f"suv_{name}", f"SUV{name}", unit) for name in ("median", "min")),
        *(Column(percentile_key(percent), f"SUV{percent:g}", unit) for percent in settings.percentiles),
        Column("voxels", "Voxels"),
        Column("outside_percent", "Outside the image", "%"),
    ]
