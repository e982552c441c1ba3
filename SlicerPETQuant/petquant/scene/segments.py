"""Making segmentations and segments, and finding the segment that plays a role in an analysis."""

from dataclasses import dataclass

import numpy as np
import slicer

from petquant.colours import nth_colour, to_rgb
from petquant.errors import NeedsInput
from petquant.imaging.voi import Region
from petquant.scene.geometry import Node, fill_image, grid_of, ijk_to_ras, transform_between
from petquant.scene.regions import FRAME_OF_REFERENCE_TAG, LABELMAP, segment_masks, segment_region, segment_tag


@dataclass(frozen=True)
class Role:
    """The part that a segment plays in an analysis. It is a tag on the segment, so it survives renaming and saving."""

    key: str
    name: str  # for a new segment
    colour: str

    @property
    def tag(self) -> str:
        return f"PETQuant.Role.{self.key}"


def new_segmentation(volume: Node) -> Node:
    """An empty segmentation on the volume's grid and under its transform, so that a painted voxel is a PET voxel."""
    scene = volume.GetScene()
    segmentation = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", scene.GenerateUniqueName("VOIs"))
    parent = volume.GetParentTransformNode()
    if parent and parent.IsTransformToWorldLinear():  # Slicer's brush ignores any other kind
        segmentation.SetAndObserveTransformNodeID(parent.GetID())
    segmentation.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    segmentation.CreateDefaultDisplayNodes()
    segmentation.GetDisplayNode().SetOpacity2DFill(0.15)
    return segmentation


def add_empty_segment(segmentation: Node, name: str, colour: str | None = None) -> str:
    segments = segmentation.GetSegmentation()
    return str(segments.AddEmptySegment("", name, to_rgb(colour or nth_colour(segments.GetNumberOfSegments()))))


def add_segment(segmentation: Node, region: Region, volume: Node) -> str:
    """Add a region, given in the volume's coordinates, as a new segment. No other segment changes."""
    grid, extent = grid_of(volume), region.extent()
    if not len(extent):
        return add_empty_segment(segmentation, region.name, region.colour)
    around = grid.box_around(extent)  # not cut to the image, so that the share outside can still be stated
    voi = region.on(grid.part(around))
    if not voi.count:
        return add_empty_segment(segmentation, region.name, region.colour)
    start = tuple(outer.start + inner.start for outer, inner in zip(around, voi.box, strict=True))
    image = fill_image(slicer.vtkOrientedImageData(), voi.inside.astype(np.uint8), start)
    image.SetImageToWorldMatrix(ijk_to_ras(grid))
    if segmentation.GetParentTransformNode() is not volume.GetParentTransformNode():
        slicer.vtkOrientedImageDataResample.TransformOrientedImage(image, transform_between(volume, segmentation))

    segments, segment = segmentation.GetSegmentation(), slicer.vtkSegment()
    segment.SetName(region.name)
    segment.SetColor(*to_rgb(region.colour or nth_colour(segments.GetNumberOfSegments())))
    segment.AddRepresentation(LABELMAP, image)
    if region.frame_of_reference:
        segment.SetTag(FRAME_OF_REFERENCE_TAG, region.frame_of_reference)
    segments.AddSegment(segment)
    return str(segments.GetSegmentIdBySegment(segment))


def find_segment(segmentation: Node, id_or_name: str) -> str:
    segments = segmentation.GetSegmentation()
    if segments.GetSegment(id_or_name):
        return id_or_name
    named = [key for key in segments.GetSegmentIDs() if segments.GetSegment(key).GetName() == id_or_name]
    if len(named) != 1:
        raise NeedsInput(f"The segmentation has {len(named)} segments named {id_or_name!r}.")
    return str(named[0])


def segment_with_role(segmentation: Node | None, role: Role) -> str | None:
    if segmentation is None:
        return None
    segments = segmentation.GetSegmentation()
    return next((key for key in segments.GetSegmentIDs() if segment_tag(segments.GetSegment(key), role.tag)), None)


def chosen_segment(segmentation: Node | None, role: Role, segment: str | None = None) -> str | None:
    """The ID of the segment with that name or ID, or else of the one in the role."""
    return find_segment(segmentation, segment) if segment and segmentation else segment_with_role(segmentation, role)


def role_region(segmentation: Node | None, role: Role, volume: Node, segment: str | None = None) -> Region | None:
    """The chosen segment in the volume's coordinates; None if there is none, or if it is empty."""
    segment_id = chosen_segment(segmentation, role, segment)
    region = segment_region(segmentation, segment_id, volume) if segment_id else None
    return region if region and len(region.extent()) else None


def painted_region(segmentation: Node | None, role: Role, volume: Node, segment: str | None, request: str) -> Region:
    """As `role_region`, for a VOI that is needed. `request` asks the user for it."""
    if (region := role_region(segmentation, role, volume, segment)) is None:
        raise NeedsInput(request)
    return region


def assign_role(segmentation: Node, role: Role, segment_id: str | None) -> None:
    segments = segmentation.GetSegmentation()
    while holder := segment_with_role(segmentation, role):
        segments.GetSegment(holder).RemoveTag(role.tag)
    if segment_id:
        segments.GetSegment(segment_id).SetTag(role.tag, "1")


def take_role(segmentation: Node, role: Role, region: Region, volume: Node) -> str:
    """Add the region in this role, and return its ID. A segment that was painted in it earlier is hidden, not lost."""
    earlier = segment_with_role(segmentation, role)
    segment_id = add_segment(segmentation, region, volume)
    assign_role(segmentation, role, segment_id)
    if earlier and segment_masks(segmentation, [earlier])[0].array.any():
        segment = segmentation.GetSegmentation().GetSegment(earlier)
        segment.SetName(f"{segment.GetName()} (earlier)")
        segmentation.CreateDefaultDisplayNodes()
        segmentation.GetDisplayNode().SetSegmentVisibility(earlier, False)
    elif earlier:
        segmentation.RemoveSegment(earlier)
    return segment_id
