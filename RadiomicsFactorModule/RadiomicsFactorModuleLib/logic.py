"""Radiomics on the scene. No Qt."""

from dataclasses import replace
from hashlib import sha256
from itertools import count

import numpy as np

from petquant.api import Result, radiomics
from petquant.colours import nth_colour
from petquant.errors import InputError, NeedsInput
from petquant.imaging.voi import Region
from petquant.scene import pets, segments
from petquant.scene.cts import ct_from_node
from petquant.scene.geometry import Node, grid_of, point_in
from petquant.scene.regions import roi_region, segment_region
from petquant.scene.segments import Role, painted_region, role_region

LESION = Role("RadiomicsLesion", "Lesion", nth_colour(0))
BACKGROUND = Role("RadiomicsBackground", "Background", nth_colour(1))
CT_LESION = Role("RadiomicsCtLesion", "CT lesion", nth_colour(2))

# Attributes of a box or point: the fingerprints of the outline that it last gave, and of the segment made from that.
_OUTLINE, _SEGMENT = "PETQuant.Outline", "PETQuant.OutlineSegment"
_NOTHING_YET = "Click on the lesion, draw a box round it, or paint it."


class RadiomicsLogic:
    """Give a segment by its name or ID, or leave it out to use the one that the panel uses."""

    def outline(
        self, pet: Node, segmentation: Node, marker: Node, settings: radiomics.DelineationSettings | None = None
    ) -> radiomics.Delineation | None:
        """Keep the lesion's segment in step with a box or a point.

        Once the segment has been painted on, deleted or replaced, it is left alone, and the answer is None.
        """
        segment_id = segments.segment_with_role(segmentation, LESION)
        if made := marker.GetAttribute(_SEGMENT):
            if not segment_id or made != _fingerprint(segment_region(segmentation, segment_id, pet), pet):
                return None
        elif segment_id:
            return None
        try:
            background = role_region(segmentation, BACKGROUND, pet)
            found = radiomics.delineate(pets.pet_from_node(pet), _place(marker, pet), settings, background)
        except InputError:
            if segment_id:
                segmentation.RemoveSegment(segment_id)
                marker.RemoveAttribute(_SEGMENT)
            raise
        name = (
            segmentation.GetSegmentation().GetSegment(segment_id).GetName() if segment_id else _new_name(segmentation)
        )
        found = replace(found, mask=replace(found.mask, name=name, colour=LESION.colour))
        if not segment_id or marker.GetAttribute(_OUTLINE) != _fingerprint(found.mask, pet):
            if segment_id:
                segmentation.RemoveSegment(segment_id)
            segment_id = segments.take_role(segmentation, LESION, found.mask, pet)
            marker.SetAttribute(_OUTLINE, _fingerprint(found.mask, pet))
            marker.SetAttribute(_SEGMENT, _fingerprint(segment_region(segmentation, segment_id, pet), pet))
        return found

    def release(self, segmentation: Node | None, role: Role = LESION) -> None:
        """Make way for the next lesion. The last one's segment is hidden, not lost."""
        if segmentation and (segment_id := segments.segment_with_role(segmentation, role)):
            segmentation.CreateDefaultDisplayNodes()
            segmentation.GetDisplayNode().SetSegmentVisibility(segment_id, False)
            segments.assign_role(segmentation, role, None)

    def analyse(
        self,
        pet: Node,
        segmentation: Node | None,
        lesion: str | None = None,
        ct: Node | None = None,
        ct_segmentation: Node | None = None,
        ct_lesion: str | None = None,
        outline: radiomics.Delineation | None = None,
    ) -> Result:
        """The paper's features. `outline` is what the method of that name gave, and adds its threshold to them."""
        image = pets.pet_from_node(pet)
        region = outline or painted_region(segmentation, LESION, pet, lesion, _NOTHING_YET)
        if ct is None:
            return radiomics.analyse_lesion(image, region)
        volume, own = ct_from_node(ct), role_region(ct_segmentation, CT_LESION, ct, ct_lesion)
        if any(node and node.IsLinear() for node in (pet.GetParentTransformNode(), ct.GetParentTransformNode())):
            volume = replace(volume, frame_of_reference="")  # the user has registered them
        on_ct = role_region(segmentation, LESION, ct, lesion)
        return radiomics.analyse_lesion(image, region, volume, own, outline_on_ct=on_ct)

    def copy_to_ct(self, segmentation: Node | None, ct: Node, ct_segmentation: Node) -> str:
        """Make the CT lesion from the PET's, on the CT's voxels, and return its ID."""
        region = painted_region(segmentation, LESION, ct, None, _NOTHING_YET)
        copy = replace(region, name=CT_LESION.name, colour=CT_LESION.colour)
        return segments.take_role(ct_segmentation, CT_LESION, copy, ct)


def _place(marker: Node, pet: Node) -> Region | list[float]:
    if marker.IsA("vtkMRMLMarkupsROINode"):
        if min(marker.GetSize()) <= 0.1:
            raise NeedsInput("Click on two opposite corners of the box, in a slice through the lesion.")
        return roi_region(marker, pet)
    if not marker.GetNumberOfDefinedControlPoints():
        raise NeedsInput("Click on the lesion in a slice view.")
    return point_in(pet, marker.GetNthControlPointPositionWorld(0))


def _fingerprint(region: Region, pet: Node) -> str:
    voi = region.on(grid_of(pet))
    return sha256(repr(voi.box).encode() + np.packbits(voi.inside).tobytes()).hexdigest()[:16]


def _new_name(segmentation: Node) -> str:
    names = (f"{LESION.name} {number}" for number in count(1))
    return next(name for name in names if not segmentation.GetSegmentation().GetSegmentIdBySegmentName(name))
