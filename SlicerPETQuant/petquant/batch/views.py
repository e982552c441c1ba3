"""A result's VOIs as mask files and as pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from petquant.batch.record import Picture
from petquant.colours import nth_colour
from petquant.imaging.grid import Grid
from petquant.imaging.mask import same_voxels_on
from petquant.imaging.mask_io import write_masks
from petquant.imaging.pet import Pet
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.units import Units
from petquant.imaging.voi import Voi
from petquant.imaging.volume import Volume
from petquant.reports.projection import WINDOW_SUV, projection_png
from petquant.result import Result, View

_SIDES = {"front": 1, "left": 0}  # the patient's axis that each looks along
_SOFT_TISSUE_HU = (-160, 240)


def write_views(result: Result, folder: Path) -> list[Picture]:
    pictures = []
    for number, view in enumerate(result.views, 1):
        suffix = f"-{number}" if len(result.views) > 1 else ""
        vois = _on_own_grid(view.vois, view.pet.grid)
        pictures.append(_write(vois, dict.fromkeys(_SIDES, View(view.pet, vois)), view.title, folder, suffix))
    for other in result.volume_views:
        vois, name = _on_own_grid(other.vois, other.volume.grid), other.key.strip("_")
        sections = {side: _section(other.volume, vois, axis) for side, axis in _SIDES.items()}
        pictures.append(_write(vois, sections, f"{name.upper()} slices".strip(), folder, f"-{name}" if name else ""))
    return pictures


def _write(vois: Sequence[Voi], views: dict[str, View], title: str, folder: Path, suffix: str) -> Picture:
    for number, layer in enumerate(_layers(vois), 1):
        name = f"masks{suffix}{f'-layer{number}' if number > 1 else ''}.seg.nrrd"
        write_masks([voi.region for voi in layer], layer[0].grid, folder / name)
    for side, view in views.items():
        (folder / f"{side}{suffix}.png").write_bytes(projection_png(view, _SIDES[side]))
    legend = [[voi.name, str(voi.region.colour)] for voi in vois]
    return Picture(title, [f"{side}{suffix}.png" for side in views], legend)


def _on_own_grid(vois: Sequence[Voi], grid: Grid) -> list[Voi]:
    """Each with a colour."""
    return [same_voxels_on(grid, voi, voi.region.colour or nth_colour(index)) for index, voi in enumerate(vois)]


def _section(volume: Volume, vois: Sequence[Voi], through_axis: int) -> View:
    """The slice that holds most of the first VOI, scaled so that its projection looks as a CT or MRI does."""
    depth, first = volume.grid.axis_along(through_axis), vois[0]
    place = first.box[depth].start + int(np.moveaxis(first.inside, depth, 0).sum(axis=(1, 2)).argmax())
    slab = tuple(slice(place, place + 1) if n == depth else slice(0, size) for n, size in enumerate(volume.grid.shape))
    values, grid = np.nan_to_num(volume.array[slab]), volume.grid.part(slab)
    low, high = _SOFT_TISSUE_HU if volume.units is Units.HU else np.percentile(values, [0, 99.5])
    return View(
        Pet(np.interp(values, [low, high], [WINDOW_SUV, 0]), grid, PetHeader(Units.SUV_BW)),
        [replace(voi, grid=grid, box=grid.whole, inside=voi.within(slab)) for voi in vois],
    )


def _layers(vois: Sequence[Voi]) -> Iterator[list[Voi]]:
    """Groups of VOIs that do not overlap, as a label map needs."""
    while vois:
        taken, layer, left = np.zeros(vois[0].grid.shape, bool), list[Voi](), list[Voi]()
        for voi in vois:
            if taken[voi.box][voi.inside].any():
                left.append(voi)
            else:
                taken[voi.box] |= voi.inside
                layer.append(voi)
        yield layer
        vois = left
