"""DICOM segmentation objects, through highdicom."""

from pathlib import Path

import numpy as np
from pydicom import dcmread

from petquant.imaging.dicom.slices import Slice, slices_of
from petquant.imaging.grid import Grid, check_size
from petquant.imaging.mask import Mask

_JITTER_MM = 0.25  # PET slice positions are often a little irregular


def read_segments(path: Path) -> list[Mask]:
    """A fractional segment holds the voxels of one half and over."""
    import highdicom

    dataset = dcmread(path)
    _state_slice_spacing(slices_of(Slice(path, [dataset])))
    segmentation = highdicom.seg.Segmentation.from_dataset(dataset, copy=False)
    geometry = segmentation.get_volume_geometry(atol=_JITTER_MM)
    if geometry is not None:
        check_size(geometry.spatial_shape)
    masks = []
    for number in segmentation.segment_numbers:
        volume = segmentation.get_volume(segment_numbers=[number], atol=_JITTER_MM)
        array = np.asarray(volume.array)[..., 0]
        masks.append(
            Mask.cropped(
                array >= 0.5,
                Grid(array.shape, volume.affine),
                name=segmentation.get_segment_description(number).segment_label,
                frame_of_reference=segmentation.get("FrameOfReferenceUID", ""),
            )
        )
    return masks


def _state_slice_spacing(frames: list[Slice]) -> None:
    """Empty slices are usually left out, and with no stated spacing highdicom would stretch the rest over the gaps."""
    first = frames[0]
    if first.number("SpacingBetweenSlices"):
        return
    (thickness,), orientation = first.numbers("SliceThickness", 1), first.numbers("ImageOrientationPatient", 6)
    positions = np.array([frame.numbers("ImagePositionPatient", 3) for frame in frames])
    gaps = np.diff(np.sort(positions @ np.cross(orientation[:3], orientation[3:])))
    smallest = min(gaps[gaps > 0.01], default=thickness)
    for measures in (macro for frame in frames for macro in frame.datasets if "SliceThickness" in macro):
        measures.SpacingBetweenSlices = f"{smallest / max(round(smallest / thickness), 1):.8g}"
