"""A site's contoured CTs, from a table with the columns ct and mask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from petquant.errors import InputError, naming
from petquant.files import StrPath, stamp
from petquant.imaging.ct import check_hounsfield
from petquant.imaging.mask_io import read_mask, read_masks
from petquant.imaging.voi import Region
from petquant.imaging.volume import Volume
from petquant.imaging.volume_io import read_ct
from petquant.segmentation.anatomy import organ_named
from petquant.tables.file_list import optional_texts, paths_in
from petquant.tables.read import read_table
from petquant.tables.table import listed, name_key

MAX_CASES = 10_000


@dataclass(frozen=True)
class Contoured:
    name: str
    patient: str  # a patient's scans are never split between training and validation
    stamp: str  # changes when the case does
    read: Callable[[], tuple[Volume, Sequence[Region]]]  # the CT, and the regions that together are the organ


def read_contoured(path: StrPath, organ: str, segments: Sequence[str] = ()) -> list[Contoured]:
    """`segments` names the labels or segments that make up the organ, where a mask has several."""
    table = read_table(path, ["ct", "mask", "patient", "series"], textual=True)
    table.require_at_most(MAX_CASES, "cases")
    cts, masks = (paths_in(table, table.column(name)) for name in ("ct", "mask"))
    patients, series = optional_texts(table, "patient"), optional_texts(table, "series")
    cases = []
    for number, ct, mask, patient, wanted in zip(table.row_numbers, cts, masks, patients, series, strict=True):
        assert ct
        assert mask
        read = partial(_read, ct, wanted or None, mask, organ, segments)
        state = repr([stamp(ct), stamp(mask), wanted or None, list(segments)])
        cases.append(Contoured(f"Row {number}", patient.casefold() if patient else str(ct.resolve()), state, read))
    return cases


def _read(
    ct_path: Path, series: str | None, mask: Path, organ: str, segments: Sequence[str]
) -> tuple[Volume, Sequence[Region]]:
    ct = read_ct(ct_path, series=series)
    with naming(ct_path):
        check_hounsfield(ct)
    if segments:
        return ct, [read_mask(mask, segment) for segment in segments]
    regions = read_masks(mask)
    labels = [name_key(label) for part in organ_named(organ).parts.values() for label in part]
    chosen = regions if len(regions) == 1 else [region for region in regions if name_key(region.name) in labels]
    if not chosen:
        names = listed([region.name for region in regions])
        raise InputError(f"{mask} holds several segments. Say which make up the {organ} (--segment): {names}.")
    return ct, chosen
