"""RT structure sets."""

from dataclasses import replace

import numpy as np
from pydicom.dataset import Dataset

from petquant.colours import from_rgb
from petquant.errors import InputError
from petquant.imaging.contours import Contours

_SAME_PLANE_MM = 0.05
_FLAT_MM = 0.5
_THICKEST_SLICE_MM = 10.5
_ENOUGH_GAPS = 3


def read_structures(dataset: Dataset) -> list[Contours]:
    """Every structure that encloses a volume; points and open lines are left out."""
    about = {int(roi.ROINumber): roi for roi in dataset.StructureSetROISequence}
    structures = [
        _structure(about[int(item.ReferencedROINumber)], item, polygons)
        for item in dataset.ROIContourSequence
        if (polygons := _closed_polygons(item))
    ]
    return [replace(structure, thickness_mm=_plane_spacing(structure, structures)) for structure in structures]


def _structure(roi: Dataset, item: Dataset, polygons: list[np.ndarray]) -> Contours:
    name, axes, colour = str(roi.get("ROIName") or f"ROI {roi.ROINumber}"), _axes(polygons), item.get("ROIDisplayColor")
    local = sorted((polygon @ axes.T for polygon in polygons), key=lambda polygon: polygon[:, 0].mean())
    if max(np.ptp(polygon[:, 0]) for polygon in local) > _FLAT_MM:
        raise InputError(f"The contours of {name} do not lie in parallel planes.")
    depths = np.array([polygon[:, 0].mean() for polygon in local])
    groups = np.split(np.arange(len(local)), np.flatnonzero(np.diff(depths) > _SAME_PLANE_MM) + 1)
    return Contours(
        axes,
        depths[[group[0] for group in groups]],
        [[local[index][:, 1:] for index in group] for group in groups],
        name=name,
        colour=from_rgb(tuple(int(channel) / 255 for channel in colour)) if colour else None,
        frame_of_reference=str(roi.get("ReferencedFrameOfReferenceUID", "")),
    )


def _closed_polygons(item: Dataset) -> list[np.ndarray]:
    polygons = []
    for contour in item.get("ContourSequence", ()):
        if contour.ContourGeometricType in ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR"):
            # Far faster than pydicom, which makes an object of every number.
            points = np.array(contour.get_item("ContourData").value.rstrip(b"\0 ").split(b"\\"), float).reshape(-1, 3)
            if len(points) >= 3:
                polygons.append(points)
    return polygons


def _axes(polygons: list[np.ndarray]) -> np.ndarray:
    centred = np.concatenate([polygon - polygon.mean(axis=0) for polygon in polygons])
    normal = np.linalg.eigh(centred.T @ centred).eigenvectors[:, 0]
    normal *= np.sign(normal[np.argmax(np.abs(normal))])
    across = np.eye(3)[(np.argmax(np.abs(normal)) + 1) % 3]
    across -= normal * (normal @ across)
    across /= np.linalg.norm(across)
    return np.array([normal, across, np.cross(normal, across)])


def _plane_spacing(structure: Contours, structures: list[Contours]) -> float:
    """The slice spacing of the image that was contoured, which the file does not state; 0 if nothing shows it.

    A structure with few planes may be separate lesions, so it goes by the others too.
    """
    parallel = [other for other in structures if abs(other.axes[0] @ structure.axes[0]) > 0.9999]
    for sources in ([structure], parallel):
        gaps = np.concatenate([np.diff(source.depths) for source in sources])
        gaps = gaps[gaps <= _THICKEST_SLICE_MM]
        if gaps.size >= (_ENOUGH_GAPS if sources is not parallel else 1):
            return float(np.percentile(gaps, 50, method="lower"))
    return 0.0
