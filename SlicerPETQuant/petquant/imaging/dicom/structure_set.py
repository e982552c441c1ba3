"""RT structure sets."""

import numpy as np
from pydicom.dataset import Dataset

from petquant.colours import from_rgb
from petquant.errors import InputError
from petquant.imaging.contours import Contours

_SAME_PLANE_MM = 0.05


def read_structures(dataset: Dataset) -> list[Contours]:
    """Every structure that encloses a volume; points and open lines are left out."""
    about = {int(roi.ROINumber): roi for roi in dataset.StructureSetROISequence}
    outlines = [(item, polygons) for item in dataset.ROIContourSequence if (polygons := _closed_polygons(item))]
    structures = []
    for item, polygons in outlines:
        roi = about[int(item.ReferencedROINumber)]
        name = str(roi.get("ROIName") or f"ROI {roi.ROINumber}")
        axes = _axes(polygons)
        local = sorted((polygon @ axes.T for polygon in polygons), key=lambda polygon: polygon[:, 0].mean())
        if max(np.ptp(polygon[:, 0]) for polygon in local) > 0.5:
            raise InputError(f"The contours of {name} do not lie in parallel planes.")
        depths = np.array([polygon[:, 0].mean() for polygon in local])
        groups = np.split(np.arange(len(local)), np.flatnonzero(np.diff(depths) > _SAME_PLANE_MM) + 1)
        depths = depths[[group[0] for group in groups]]
        colour = item.get("ROIDisplayColor")
        structures.append(
            Contours(
                axes,
                depths,
                [[local[index][:, 1:] for index in group] for group in groups],
                _plane_spacing(depths, axes[0], outlines),
                name=name,
                colour=from_rgb(tuple(int(channel) / 255 for channel in colour)) if colour else None,
                frame_of_reference=str(roi.get("ReferencedFrameOfReferenceUID", "")),
            )
        )
    return structures


def _closed_polygons(item: Dataset) -> list[np.ndarray]:
    polygons = []
    for contour in item.get("ContourSequence", ()):
        if contour.ContourGeometricType in ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR"):
            # NumPy reads the text some fifty times as fast as pydicom's one object a number.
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


def _plane_spacing(depths: np.ndarray, normal: np.ndarray, outlines: list[tuple[Dataset, list[np.ndarray]]]) -> float:
    """The slice spacing of the image that was contoured, which the file does not state."""
    if len(depths) == 1:
        parallel = [p[0] @ normal for _, polygons in outlines for p in polygons if np.ptp(p @ normal) < _SAME_PLANE_MM]
        depths = np.sort(parallel)
    gaps = np.diff(depths)
    gaps = gaps[gaps > _SAME_PLANE_MM]
    return float(np.percentile(gaps, 50, method="lower")) if gaps.size else 0.0
