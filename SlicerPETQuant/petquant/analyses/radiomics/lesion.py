"""One lesion, as the paper measures it: on the PET, and on the CT if there is one."""

from dataclasses import replace

import numpy as np

from petquant.analyses.radiomics.columns import CT
from petquant.analyses.radiomics.delineation import Delineation
from petquant.analyses.radiomics.extract import extract_features
from petquant.analyses.radiomics.settings import PET_PRESET
from petquant.colours import nth_colour
from petquant.errors import InputError
from petquant.imaging.ct import TISSUE_HU, check_hounsfield
from petquant.imaging.patient import require_one_patient
from petquant.imaging.pet import Pet
from petquant.imaging.voi import OutsideImage, Region, Voi
from petquant.imaging.volume import Volume
from petquant.result import Finding, Plot, Result
from petquant.stats.plots import series

_FARTHEST_APART_MM = 20  # more than breathing moves a lesion clear of itself


def analyse_lesion(
    pet: Pet,
    lesion: Region | Delineation,
    ct: Volume | None = None,
    ct_lesion: Region | None = None,
    *,
    outline_on_ct: Region | None = None,
) -> Result:
    """The CT's keys start with ct_. Without `ct_lesion`, the CT is measured within the PET's outline.

    `outline_on_ct` is that outline in the CT's coordinates, where they are not the PET's.
    """
    region = lesion.mask if isinstance(lesion, Delineation) else lesion
    result = replace(extract_features(pet, region), analysis="radiomics-lesion", title="Lesion radiomics")
    if isinstance(lesion, Delineation):
        result = replace(
            result,
            measures=[*result.measures, *lesion.measures],
            findings=[*lesion.findings, *result.findings],
            settings={**result.settings, "delineation": lesion.settings},
        )
    if ct is not None:
        result = _with_ct(result, pet, ct, outline_on_ct or region, ct_lesion)
    elif ct_lesion is not None:
        raise InputError("A CT lesion needs its CT (--ct).")
    headline = f"Lesion of {result['volume_ml']:.1f} mL, SUVmax {result['suv_max']:.2f}"
    return replace(result, headline=headline, plots=[_histogram(pet, result.views[0].vois[0])])


def _histogram(pet: Pet, voi: Voi) -> Plot:
    bins = np.floor(voi.values(pet.array) * pet.suv_factor() / PET_PRESET.bin_width).astype(int)
    counts = np.bincount(bins - bins.min())
    edges = PET_PRESET.bin_width * (bins.min() + np.arange(len(counts) + 1))
    steps = series("", edges.repeat(2), np.pad(counts.repeat(2), 1), voi.region.colour or nth_colour(0))
    return Plot("The PET's grey levels", "SUV", "Voxels", [steps])


def _check_pair(pet: Pet, ct: Volume, outline: Region, ct_lesion: Region | None) -> None:
    check_hounsfield(ct)
    require_one_patient(pet, ct)
    if "" != ct.frame_of_reference != pet.header.frame_of_reference != "":
        if ct_lesion is None:
            raise InputError("The CT and the PET have different frames of reference. Paint the lesion on the CT too.")
    elif ct_lesion is not None and len(own := ct_lesion.extent()):
        pets = outline.extent()
        gap_mm = np.maximum(own.min(axis=0) - pets.max(axis=0), pets.min(axis=0) - own.max(axis=0)).max()
        if gap_mm > _FARTHEST_APART_MM:
            raise InputError(f"The CT lesion lies {gap_mm:.0f} mm from the PET's. Is it another lesion?")


def _with_ct(result: Result, pet: Pet, ct: Volume, outline: Region, ct_lesion: Region | None) -> Result:
    _check_pair(pet, ct, outline, ct_lesion)
    region, painted = ct_lesion or outline, ct_lesion is not None
    try:
        own = extract_features(ct, replace(region, name="The CT lesion"))
    except OutsideImage:
        raise InputError("The lesion lies outside the CT. Do they belong to one scan?") from None
    findings = [Finding(f"ct-{finding.code}", f"CT: {finding.text}") for finding in own.findings]
    if own["features"]["original_firstorder_10Percentile"] < TISSUE_HU and not painted:
        findings.append(Finding("ct-lesion-in-air", "On the CT, the PET's outline takes in air or lung. Check it."))
    return replace(
        result,
        measures=[
            *result.measures,
            *(
                replace(m, key=CT + m.key, label=f"CT {m.label.lower()}", detail=m.key != "volume_ml")
                for m in own.measures
            ),
        ],
        features={**result.features, **{CT + name: value for name, value in own.features.items()}},
        findings=[*result.findings, *findings],
        volume_views=[replace(view, key=CT) for view in own.volume_views],
        settings={**result.settings, "ct": {**own.settings, "lesion": "its own" if painted else "the PET's"}},
    )
