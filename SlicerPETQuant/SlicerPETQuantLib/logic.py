"""SUV and VOI measures on the scene. No Qt."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import slicer

from petquant import api
from petquant.analyses.measure import SegmentMeasures, measure_segment, summarise
from petquant.api import batch
from petquant.errors import NeedsInput
from petquant.files import StrPath
from petquant.imaging.mask import Mask
from petquant.imaging.voi import Region
from petquant.scene import pets, segments
from petquant.scene.geometry import Node, grid_of, point_in
from petquant.scene.regions import roi_region, segment_region, segment_regions


class MeasureLogic:
    """Wherever a segment is asked for, give its name or its ID."""

    def __init__(self, scene: Any = None) -> None:
        self.scene = scene or slicer.mrmlScene
        self._measured_for: tuple[object, ...] = ()
        self._measured: list[tuple[Region, SegmentMeasures]] = []

    def load_pet(self, path: StrPath, name: str = "PET", **options: Any) -> Node:
        """Load a PET as SUV; a dynamic series becomes a sequence. The options are those of `api.read_pet_frames`."""
        frames = api.read_pet_frames(path, **options)
        if len(frames) > 1:
            return pets.add_pet_sequence(self.scene, frames, name)
        return pets.add_pet(self.scene, frames[0], name)

    def state_units(self, pet: Node, units: api.Units | str) -> None:
        pets.state_units(pet, units)

    def set_overrides(self, pet: Node, overrides: api.Overrides) -> None:
        pets.set_overrides(pet, overrides)

    def import_vois(self, pet: Node, path: StrPath, segmentation: Node | None = None) -> Node:
        """Add the VOIs of a mask file to the segmentation, or to a new one, on the PET's grid."""
        return self.add_vois(pet, api.read_masks(path), segmentation)

    def add_vois(self, pet: Node, regions: Sequence[Region], segmentation: Node | None = None) -> Node:
        segmentation = segmentation or segments.new_segmentation(pet)
        for region in regions:
            segments.add_segment(segmentation, region, pet)
        return segmentation

    def measure(self, pet: Node, segmentation: Node, settings: api.MeasureSettings | None = None) -> api.Result:
        """Segments that have not changed since the last call are not measured again."""
        image, settings = pets.pet_from_node(pet), settings or api.MeasureSettings()
        image.suv_factor(settings.kind)
        earlier = self._measured if self._measured_for == (image, settings) else []
        self._measured_for, self._measured = (image, settings), []
        for region in segment_regions(segmentation, pet):
            known = next((measures for old, measures in earlier if _same(old, region)), None)
            self._measured.append((region, known or measure_segment(image, region, settings)))
        return summarise(image, [measures for _, measures in self._measured], settings)

    def threshold(
        self,
        pet: Node,
        segmentation: Node,
        within: str | Node,
        method: str,
        value: float,
        reference: str | None = None,
        background: api.BackgroundSettings | None = None,
    ) -> str:
        """Threshold inside a segment or a markups box. Returns the ID of the new segment."""
        inside = self._region(pet, segmentation, within) if isinstance(within, str) else roi_region(within, pet)
        against = self._region(pet, segmentation, reference) if reference else None
        found = api.threshold(pets.pet_from_node(pet), inside, method, value, against, background)
        return segments.add_segment(segmentation, found.mask, pet)

    def add_liver_reference(self, pet: Node, segmentation: Node, at: Sequence[float] | str) -> str:
        """A 3 cm sphere at a RAS point, or inside a liver segment. Returns the ID of the new segment."""
        if isinstance(at, str):
            sphere = api.liver_sphere_in(self._region(pet, segmentation, at), grid_of(pet))
        else:
            sphere = api.liver_sphere_at(point_in(pet, at))
        sphere.on(grid_of(pet))  # refuses a point outside the image
        return segments.add_segment(segmentation, sphere, pet)

    def draft_manifest(self, path: StrPath, analysis: str = "measure", **options: Any) -> api.Result:
        """One row for each PET in Slicer's DICOM database. The options are those of `batch.draft_manifest`."""
        return batch.draft_manifest(database_files(), path, analysis, **options)

    def _region(self, pet: Node, segmentation: Node, segment: str) -> Region:
        return segment_region(segmentation, segments.find_segment(segmentation, segment), pet)


def database_files() -> list[str]:
    database = slicer.dicomDatabase
    if not (database and database.isOpen and (files := database.allFiles())):
        raise NeedsInput("Slicer's DICOM database is empty. Import the scans in the DICOM module first.")
    return list(files)


def _same(old: Region, new: Region) -> bool:
    return (
        isinstance(old, Mask)
        and isinstance(new, Mask)
        and (old.name, old.colour, old.frame_of_reference) == (new.name, new.colour, new.frame_of_reference)
        and np.array_equal(old.grid.matrix, new.grid.matrix)
        and np.array_equal(old.array, new.array)
    )
