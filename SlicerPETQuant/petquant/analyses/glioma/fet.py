"""The 12 features of a FET PET, and its clinical measures."""

from dataclasses import dataclass, replace

import numpy as np

from petquant.analyses.glioma.image_features import ratio
from petquant.analyses.glioma.names import KINETIC
from petquant.analyses.glioma.study import Study
from petquant.analyses.glioma.vois import (
    REFERENCE_COLOUR,
    TUMOUR_COLOUR,
    UPTAKE_COLOUR,
    VoiPair,
    mirrored_reference,
    uptake_above,
)
from petquant.errors import InputError, NeedsInput
from petquant.features.kinetics import Curve
from petquant.imaging.dynamic import DynamicPet
from petquant.imaging.mask import Mask, same_voxels_on
from petquant.imaging.pet import Pet
from petquant.imaging.tracer import FET, tracer_of
from petquant.imaging.voi import Region, Voi
from petquant.result import Finding, Plot, View
from petquant.stats.plots import series

TUMOUR_RATIO = 1.6
LATE, EARLY, SLOPE, PEAK = (20.0, 40.0), (5.0, 15.0), (10.0, 40.0), (3.0, 40.0)

_USUAL_STATIC_START_MIN = (15, 30)
_USUAL_REFERENCE_SUV = (0.3, 2.5)


@dataclass(frozen=True)
class GliomaSettings:
    threshold_ratio: float = TUMOUR_RATIO  # for growing and for the clinical volume; the features keep 1.6

    def __post_init__(self) -> None:
        if not 1 < self.threshold_ratio <= 10:
            raise InputError(
                f"The threshold must be over 1 and at most 10 times the reference, not {self.threshold_ratio}."
            )


@dataclass(frozen=True)
class Fet:
    features: dict[str, float | None]
    reference_suv: float
    volume_ml: float
    tbr_max: float
    tbr_mean: float | None
    vois: VoiPair
    plots: list[Plot]
    view: View
    findings: list[Finding]


def measure_fet(study: Study, tumour: Region, reference: Region, settings: GliomaSettings) -> Fet:
    scan, late, vois, background = _late_uptake(study, tumour, reference)
    values = vois.tumour.values(late.array)
    features: dict[str, float | None] = {
        "mean": values.mean(),
        "max": values.max(),
        "min": values.min(),
        "sd": values.std(),
        "mean_ratio": values.mean() / background,
        "max_ratio": values.max() / background,
        "share_above": (values > TUMOUR_RATIO * background).mean(),
        **dict.fromkeys(KINETIC),
    }
    plots = []
    if not scan.is_static:
        curves = [Curve(scan.times, scan.curve(voi)) for voi in (vois.tumour, vois.reference)]
        features |= kinetic_features(*curves)
        plots.append(_plot(*curves))

    above, stopped = uptake_above(study, late.array, vois.tumour, settings.threshold_ratio * background)
    volume = replace(above, name="Above the threshold", colour=UPTAKE_COLOUR).on(vois.tumour.grid)
    uptake = volume.values(late.array)
    findings = [*_scan_findings(scan, features, background), *_volume_findings(volume, vois, stopped)]
    return Fet(
        features,
        background,
        volume.volume_ml,
        tbr_max=float(uptake.max(initial=values.max()) / background),
        tbr_mean=float(uptake.mean() / background) if volume.count else None,
        vois=vois,
        plots=plots,
        view=View(late, [same_voxels_on(late.grid, voi) for voi in (vois.tumour, vois.reference, volume) if voi.count]),
        findings=findings,
    )


def kinetic_features(tumour: Curve, reference: Curve) -> dict[str, float | None]:
    line, early, late = tumour.line(SLOPE), tumour.mean(EARLY), tumour.mean(LATE)
    relative = Curve(tumour.times, ratio(tumour.values, reference.values)).line(SLOPE)
    return {
        "slope": line[0] if line else None,
        "intercept": line[1] if line else None,
        "time_to_peak": tumour.time_to_peak(PEAK),
        "early_late_ratio": early / late if early is not None and late else None,
        "ratio_slope": relative[0] if relative else None,
    }


def grow_tumour(
    study: Study, seed: Region, reference: Region | None = None, settings: GliomaSettings | None = None
) -> Mask:
    """The voxels above 1.6 times the reference that lie in the seed, or are joined to it through the brain."""
    if reference is None:  # the seed's mirror image is a small reference, so grow again from the first result's
        reference = mirrored_reference(study, grow_tumour(study, seed, mirrored_reference(study, seed), settings))
    threshold = (settings or GliomaSettings()).threshold_ratio
    _, late, vois, background = _late_uptake(study, seed, reference)
    tumour, _ = uptake_above(study, late.array, vois.tumour, threshold * background)
    if not tumour.array.any():
        raise InputError(f"No voxel of the tumour VOI is above {threshold:g} times the reference. Paint it instead.")
    return tumour


def _late_uptake(study: Study, tumour: Region, reference: Region) -> tuple[DynamicPet, Pet, VoiPair, float]:
    """The scan, its 20-40 min image, the VOIs on that, and the reference's mean SUV."""
    if (scan := study.pet) is None:
        raise NeedsInput("This needs a PET.")
    if problem := study.problem("pet"):
        raise InputError(f"The PET cannot be used, as {problem}.")
    if not scan.is_static and not scan.times.covers(LATE):
        raise InputError(f"Its frames, {_span(scan)}, do not cover 20 to 40 min. Is the injection time right?")
    late, vois = scan.mean_image(LATE), VoiPair.on(study.placed("pet", scan.grid), tumour, reference)
    if (background := float(vois.reference.values(late.array).mean())) <= 0:
        raise InputError("The reference VOI has no uptake.")
    return scan, late, vois, background


def _scan_findings(scan: DynamicPet, features: dict[str, float | None], background: float) -> list[Finding]:
    findings = []
    if (tracer := tracer_of(scan.header)) not in (None, FET):
        findings.append(Finding("other-tracer", f"The tracer is {tracer}. These measures are meant for FET."))
    if scan.is_static:
        text = "The PET is static, so there is no curve, slope or time to peak. Those need frames from 0 to 40 min."
        findings.append(Finding("static-pet", text))
        start_min, frame = scan.header.inputs.uptake_min, scan.header.frame
        if start_min is not None:
            start_min += frame.start_s / 60 if frame else 0
            if not _USUAL_STATIC_START_MIN[0] <= start_min <= _USUAL_STATIC_START_MIN[1]:
                text = f"It starts {start_min:.0f} min after the injection, but is measured as the 20-40 min image."
                findings.append(Finding("unusual-start", text))
    elif missing := [label for key, label in KINETIC.items() if features[key] is None]:
        findings.append(Finding("frames-missing", f"The frames, {_span(scan)}, do not give: {'; '.join(missing)}."))
    if not _USUAL_REFERENCE_SUV[0] <= background <= _USUAL_REFERENCE_SUV[1]:
        text = f"A reference SUV of {background:.2g} is unusual for FET in the brain. Check the VOI, dose and weight."
        findings.append(Finding("unusual-reference", text))
    return findings + scan.header.all_findings()


def _volume_findings(volume: Voi, vois: VoiPair, stopped: bool) -> list[Finding]:
    findings = []
    if (volume.inside & vois.reference.within(volume.box)).any():
        findings.append(Finding("uptake-in-reference", "The tumour's uptake reaches into the reference. Move that."))
    if stopped:
        text = (
            "The uptake goes on past the brain's rough outline, where the volume above the threshold is cut. Check it."
        )
        findings.append(Finding("uptake-leaves-brain", text))
    if 2 * np.count_nonzero(volume.inside & vois.tumour.within(volume.box)) < volume.count:
        text = (
            "Most of the volume above the threshold lies outside the tumour VOI. Check that it is tumour, not a vessel."
        )
        findings.append(Finding("uptake-outside-voi", text))
    return findings


def _span(scan: DynamicPet) -> str:
    return f"from {scan.times.starts[0]:.0f} to {scan.times.ends[-1]:.0f} min"


def _plot(tumour: Curve, reference: Curve) -> Plot:
    minutes = tumour.times.middles
    lines = [
        series("Tumour", minutes, tumour.values, TUMOUR_COLOUR),
        series("Reference", minutes, reference.values, REFERENCE_COLOUR),
    ]
    if line := tumour.line(SLOPE):
        lines.append(series("", SLOPE, np.polyval(line, np.divide(SLOPE, 60)), style="dashed"))
    return Plot("Time-activity curves", "Minutes from the injection", "SUVmean", lines)
