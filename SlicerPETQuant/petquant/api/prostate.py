"""The documented names for prostate uptake: `from petquant.api import prostate`. See docs/prostate.md."""

from pathlib import Path
from typing import Any

from petquant.analyses.prostate import agreement as _agreement
from petquant.analyses.prostate.readings import read_readings
from petquant.analyses.prostate.survival import survival
from petquant.analyses.prostate.uptake import ProstateSettings, cut_for, prostate_uptake
from petquant.files import StrPath
from petquant.imaging.patient import require_one_patient
from petquant.imaging.pet import Pet
from petquant.imaging.voi import Region
from petquant.imaging.volume import Volume
from petquant.imaging.volume_io import read_ct
from petquant.result import Result
from petquant.segmentation.organs import NotFound, segment

__all__ = ["ProstateSettings", "agreement", "prostate_uptake", "survival", "uptake_from_ct"]


def uptake_from_ct(pet: Pet, ct: Volume, settings: ProstateSettings | None = None, **options: Any) -> Result:
    """Segment the gland, and measure it. The options are those of `segment`."""
    require_one_patient(pet, ct)  # both refuse before the wait, not after it
    cut_for(pet, settings or ProstateSettings())
    found = segment(ct, "prostate", **options)
    return prostate_uptake(pet, found.mask, ct, settings, provenance=found.provenance, findings=found.findings)


def agreement(table: StrPath, settings: ProstateSettings | None = None, **options: Any) -> Result:
    """The options are those of `segment`, for a table that lists CTs."""

    def find_gland(ct: Path) -> Region | None:
        try:
            return segment(read_ct(ct), "prostate", **options).mask
        except NotFound:
            return None

    return _agreement.agreement(read_readings(table, settings or ProstateSettings(), find_gland))
