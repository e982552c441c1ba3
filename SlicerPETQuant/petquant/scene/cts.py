"""CT volume nodes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import slicer

from petquant.errors import InputError
from petquant.imaging.ct import check_hounsfield
from petquant.imaging.patient import patient_check
from petquant.imaging.units import Units
from petquant.imaging.volume import Volume
from petquant.scene.geometry import Node, transform_between, transform_points
from petquant.scene.pets import looks_like_pet
from petquant.scene.volumes import ancestor, modality, volume_from_node

# Checking a CT reads every voxel, which is too slow to repeat after each stroke. Keyed by the image's change stamp.
_checked: set[int] = set()


def ct_from_node(ct: Node, seen_from: Node | None = None) -> Volume:
    """The node's voxels, not copied: on its own grid, or in the coordinates of the volume `seen_from`."""
    if looks_like_pet(ct) or modality(ct) not in ("", "CT"):
        raise InputError("The volume that is chosen as the CT is not a CT.")
    frame, *patient = _dicom_values(ct, "0020,0052", "0010,0020", "0010,0010", "0010,0030")
    volume = replace(volume_from_node(ct, Units.HU), frame_of_reference=frame, patient_check=patient_check(*patient))
    if ct.GetImageData().GetMTime() not in _checked:
        check_hounsfield(volume)
        _checked.add(ct.GetImageData().GetMTime())
    if seen_from is None or seen_from.GetParentTransformNode() is ct.GetParentTransformNode():
        return volume
    corners = volume.grid.corners()
    after = transform_points(transform_between(ct, seen_from), corners)
    nearest_linear = np.linalg.lstsq(np.c_[corners, np.ones(8)], after)[0]
    return replace(volume, grid=volume.grid.transformed(np.vstack([nearest_linear.T, [0, 0, 0, 1]])))


def best_ct(pet: Node | None, volumes: Sequence[Node]) -> Node | None:
    """The largest CT of the PET's own study. Where no study is named, only the one CT beside the one PET."""
    if pet is None:
        return None
    study = ancestor(pet, "Study")
    others = [volume for volume in volumes if volume is not pet and ancestor(volume, "Study") == study]
    cts = [volume for volume in others if _is_ct(volume)]
    if not study and (len(cts) > 1 or any(map(looks_like_pet, others))):
        return None
    return max(cts, key=lambda ct: ct.GetImageData().GetNumberOfPoints(), default=None)


def _is_ct(volume: Node) -> bool:
    try:
        return not volume.IsA("vtkMRMLLabelMapVolumeNode") and min(ct_from_node(volume).grid.shape) > 1
    except InputError:
        return False


def _dicom_values(ct: Node, *tags: str) -> list[str]:
    uids, database = (ct.GetAttribute("DICOM.instanceUIDs") or "").split(), getattr(slicer, "dicomDatabase", None)
    return [database.instanceValue(uids[0], tag) if uids and database and database.isOpen else "" for tag in tags]
