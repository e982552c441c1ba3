"""What the algorithm and each reader measured in each case, from a table that lists their masks."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from petquant.analyses.prostate.uptake import ProstateSettings, abnormal_voxels, cut_for
from petquant.errors import InputError
from petquant.files import StrPath
from petquant.imaging.grid import Grid
from petquant.imaging.mask import Mask
from petquant.imaging.mask_io import EmptyMask, read_mask
from petquant.imaging.pet import Pet
from petquant.imaging.pet_io import read_pet
from petquant.imaging.voi import Region, covered_by
from petquant.progress import listening, tracked
from petquant.stats.overlap import dice
from petquant.tables.file_list import optional_texts, paths_in
from petquant.tables.read import read_table
from petquant.tables.table import InputTable, words

ALGORITHM = "algorithm"
MAX_CASES = 10_000

_CONTOUR_SAMPLING_MM = 1.0


@dataclass(frozen=True)
class Reading:
    """By who outlined it. Whoever has no mask in this case is absent."""

    row: int
    gland_ml: Mapping[str, float]
    tlu: Mapping[str, float]
    dice: Mapping[tuple[str, str], float]
    cut: float | None  # behind the algorithm's TLU


def read_readings(
    path: StrPath, settings: ProstateSettings, find_gland: Callable[[Path], Region | None]
) -> list[Reading]:
    """`find_gland` segments a CT, for a table that has the column ct in the place of gland_algorithm."""
    table = read_table(path, ["case", "pet", "units", "ct", "gland algorithm"], textual=True)
    table.require_at_most(MAX_CASES, "cases")
    glands, uptakes = _masks(table, "gland"), _masks(table, "uptake")
    pets, cts = (_optional_paths(table, name) for name in ("pet", "ct"))
    if ALGORITHM in uptakes:
        raise InputError(f"{path}: the algorithm's uptake follows from its gland and the cut. Remove its column.")
    if len({*glands, *uptakes, *[ALGORITHM] * any(cts)}) < 2:
        raise table.unknown_column("Two sets of masks are needed, in columns such as gland_algorithm and gland_A.")
    units, readings = optional_texts(table, "units"), []
    for index in tracked(range(len(table.rows)), "Measuring cases"):
        with table.in_row(index), listening(None):
            outlined = {
                who: read_mask(file, usual="prostate") for who, files in glands.items() if (file := files[index])
            }
            if ALGORITHM not in outlined and (ct := cts[index]) and (found := find_gland(ct)):
                outlined = {ALGORITHM: found, **outlined}
            painted = {who: file for who, files in uptakes.items() if (file := files[index])}
            tlu, cut = {}, None
            if pet_path := pets[index]:
                pet = read_pet(pet_path, units=units[index].lower() or None)
                if ALGORITHM in outlined:
                    cut = cut_for(pet, settings)[0]
                    tlu[ALGORITHM] = _total(pet, abnormal_voxels(pet, outlined[ALGORITHM].on(pet.grid), cut).region)
                tlu |= {who: _painted_total(pet, file) for who, file in painted.items()}
            elif painted:
                raise InputError("An uptake mask needs its PET, in the column pet.")
            volumes = {who: gland.on(_own_grid(gland)).volume_ml for who, gland in outlined.items()}
            overlaps = {(a, b): _dice(outlined[a], outlined[b]) for a, b in itertools.combinations(outlined, 2)}
            readings.append(Reading(table.row_numbers[index], volumes, tlu, overlaps, cut))
    return readings


def _masks(table: InputTable, kind: str) -> dict[str, list[Path | None]]:
    """By who drew them, the algorithm first."""
    found = {}
    for column, header in enumerate(table.headers):
        if len(words(header)) > 1 and words(header)[0] == kind:
            who = " ".join(words(header)[1:])
            table.find(header)  # refuses twins
            found[who if who == ALGORITHM else who.title()] = paths_in(table, column, required=False)
    return dict(sorted(found.items(), key=lambda item: item[0] != ALGORITHM))


def _optional_paths(table: InputTable, name: str) -> list[Path | None]:
    column = table.find(name)
    return [None] * len(table.rows) if column is None else paths_in(table, column, required=False)


def _total(pet: Pet, region: Region) -> float:
    return float(region.on(pet.grid).values(pet.array).sum()) * pet.suv_factor() * pet.grid.voxel_ml


def _painted_total(pet: Pet, path: Path) -> float:
    try:
        return _total(pet, read_mask(path))
    except EmptyMask:  # the reader saw no abnormal uptake
        return 0.0


def _own_grid(region: Region) -> Grid:
    """A mask's own voxels; for contours, small ones."""
    if not len(region.extent()):
        raise InputError(f"{region.name} is empty. Leave the cell blank for a gland that was not outlined.")
    if isinstance(region, Mask):
        return region.grid
    fine = Grid.from_axes((1, 1, 1), region.extent().min(axis=0), _CONTOUR_SAMPLING_MM * np.eye(3))
    return fine.part(fine.box_around(region.extent()))


def _dice(first: Region, second: Region) -> float:
    """On the finer of their grids."""
    finer = min(map(_own_grid, (first, second)), key=lambda grid: grid.voxel_ml)
    both = finer.part(finer.box_around(np.concatenate([first.extent(), second.extent()])))
    return dice(covered_by([first], both), covered_by([second], both))
