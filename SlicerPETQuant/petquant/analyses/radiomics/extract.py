"""The features of one VOI on one image."""

import math
from dataclasses import asdict

import numpy as np

from petquant.analyses.radiomics.parameter_file import ParameterFile
from petquant.analyses.radiomics.settings import LEAST_VOXELS, PRESETS, FeatureSettings, unit_name
from petquant.errors import InputError, NeedsInput
from petquant.imaging.grid import Box
from petquant.imaging.pet import Pet
from petquant.imaging.units import Units
from petquant.imaging.voi import Region, Voi
from petquant.imaging.volume import Volume
from petquant.result import Finding, Measure, Result, View, VolumeView
from petquant.tables.table import listed

_MOST_SHEAR = 1e-3


def extract_features(
    image: Pet | Volume, region: Region, settings: FeatureSettings | ParameterFile | None = None
) -> Result:
    """A PET is measured in body-weight SUV. Without settings, a PET or CT gets the paper's."""
    units = Units.SUV_BW if isinstance(image, Pet) else image.units
    settings = settings or PRESETS.get(units)
    if settings is None:
        raise NeedsInput("Only PET and CT have presets. Give a bin width (--bin-width).")
    voi = region.on(image.grid)
    if not voi.count:
        raise NeedsInput(f"{region.name} is empty, or covers no voxel's centre.")
    if isinstance(settings, ParameterFile):
        features, levels = settings.run(_values(image, image.grid.whole), voi), None
    else:
        features, levels = _own_features(image, voi, settings)
    measures = [Measure("volume_ml", "Volume", voi.volume_ml, "mL", True), Measure("voxels", "Voxels", voi.count)]
    headline, findings = f"{len(features)} features of {voi.volume_ml:.1f} mL", _findings(voi, features, levels)
    if pet := image if isinstance(image, Pet) else None:
        suv = _values(pet, voi.box)[voi.inside]
        mean = float(suv.mean(dtype=np.float64))
        measures += [
            Measure("suv_max", "SUVmax", float(suv.max()), "g/mL", True),
            Measure("suv_mean", "SUVmean", mean, "g/mL"),
            Measure("tlg", "TLG", mean * voi.volume_ml, "g"),
        ]
        headline += f", SUVmax {suv.max():.2f}"
        findings += pet.header.all_findings()
    elif units is Units.ARBITRARY:
        text = "The values are measured as they are stored. For a PET, state its units; for a CT, use its preset."
        findings.append(Finding("stored-values", text))
    frame_of_reference = image.header.frame_of_reference if isinstance(image, Pet) else image.frame_of_reference
    return Result(
        analysis="radiomics-features",
        title="Radiomic features",
        headline=headline,
        tone="caution" if voi.count < LEAST_VOXELS or levels == 1 else "neutral",
        measures=[
            *measures,
            Measure("grey_levels", "Grey levels", levels, detail=True),
            Measure("extraction", "Extraction", f"{unit_name(units)} / {settings.describe()}", detail=True),
        ],
        features={name: value if math.isfinite(value) else None for name, value in features.items()},
        findings=findings + voi.findings(frame_of_reference),
        inputs={"pet": pet.header.provenance()} if pet else {},
        settings=settings.settings if isinstance(settings, ParameterFile) else asdict(settings),
        view=View(pet, [voi]) if pet else None,
        volume_views=[] if isinstance(image, Pet) else [VolumeView(image, [voi])],
    )


def _values(image: Pet | Volume, box: Box) -> np.ndarray:
    """SUV is rounded as `Pet.suv` rounds it, so that a scan and its saved copy fall into the same bins."""
    if isinstance(image, Pet) and image.suv_factor() != 1:
        return np.multiply(image.array[box], image.suv_factor(), dtype=np.float32)
    return image.array[box]


def _own_features(image: Pet | Volume, voi: Voi, settings: FeatureSettings) -> tuple[dict[str, float], int]:
    from petquant.features.extraction import compute_features
    from petquant.features.resampling import check_box, resampled

    check_box(voi.inside.shape)
    if settings.resample_mm is None:
        return compute_features(_values(image, voi.box), voi.inside, voi.grid.spacing, settings.bin_width)
    array = image.suv() if isinstance(image, Pet) else image.array
    values, inside, spacing = resampled(array, voi, settings.resample_mm)
    if not inside.any():
        raise InputError(f"{voi.name} covers no voxel's centre once it is resampled to {settings.resample_mm:g} mm.")
    return compute_features(values, inside, spacing, settings.bin_width)


def _findings(voi: Voi, features: dict[str, float], levels: int | None) -> list[Finding]:
    findings = []
    if voi.count < LEAST_VOXELS:
        text = (
            f"{voi.name} has {voi.count} voxels. Under {LEAST_VOXELS}, texture is unreliable, and models leave it out."
        )
        findings.append(Finding("small-lesion", text))
    if levels == 1:
        text = "One grey level was left, so the textures say nothing. Is the bin width too large for this image?"
        findings.append(Finding("one-grey-level", text))
    if undefined := [name for name, value in features.items() if not math.isfinite(value)]:
        findings.append(Finding("undefined-features", f"Undefined for this VOI: {listed(undefined, 2)}."))
    if 1000 * voi.grid.voxel_ml < (1 - _MOST_SHEAR) * voi.grid.spacing.prod():
        text = "The slices are sheared, as by a tilted gantry. The shape features take them as upright, and are off."
        findings.append(Finding("sheared-grid", text))
    return findings
