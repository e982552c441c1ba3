"""DICOM segmentation objects, through highdicom."""

from pathlib import Path

import numpy as np

from petquant.imaging.grid import Grid, check_size
from petquant.imaging.mask import Mask


def read_segments(path: Path) -> list[Mask]:
    """A fractional segment holds the voxels of one half and over."""
    import highdicom

    segmentation = highdicom.seg.segread(path, lazy_frame_retrieval=True)
    check_size((1, segmentation.Rows, segmentation.Columns))
    geometry = segmentation.get_volume_geometry()
    if geometry is not None:
        check_size(geometry.spatial_shape)
    masks = []
    for number in segmentation.segment_numbers:
        volume = segmentation.get_volume(segment_numbers=[number])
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
