"""Whether a PET and a CT line up, judged by the body's outline at the level of an organ."""

import numpy as np
from scipy import ndimage

from petquant.imaging.correlation import correlate
from petquant.imaging.ct import TISSUE_HU
from petquant.imaging.grid import Grid
from petquant.imaging.patient import require_one_patient
from petquant.imaging.pet import Pet
from petquant.imaging.voi import Voi
from petquant.imaging.volume import Volume
from petquant.result import Finding

TOLERATED_SHIFT_MM = 10

_STEP_MM = 4
_SEARCH_STEPS = 12
_LEVEL_MARGIN_MM = 60
_SKIN_SHARE = 0.3  # of the body's median uptake
_LEAST_GAIN = 0.02  # of the body's volume; an outline that hardly changes along the body fits many shifts alike
_MOST_MISMATCH = 0.35


def alignment_findings(pet: Pet, ct: Volume, voi: Voi) -> list[Finding]:
    """`ct` must be in the PET's coordinates. An organ that moved inside a still body is not seen."""
    require_one_patient(pet, ct)
    findings = []
    if ct.frame_of_reference and pet.header.frame_of_reference not in ("", ct.frame_of_reference):
        text = "The PET and the CT have different frames of reference. Check that they are from one examination."
        findings.append(Finding("pet-ct-other-frame", text))
    if problem := _outline_problem(pet, ct, pet.grid.part(voi.box).corners()[:, 2]):
        findings.append(Finding("pet-ct-misaligned", f"The PET and the CT do not line up: {problem}."))
    return findings


def _outline_problem(pet: Pet, ct: Volume, heights: np.ndarray) -> str:
    corners = np.array([pet.grid.corners(), ct.grid.corners()])
    low, high = corners.min(axis=1).max(axis=0), corners.max(axis=1).min(axis=0)
    low[2], high[2] = max(low[2], heights.min() - _LEVEL_MARGIN_MM), min(high[2], heights.max() + _LEVEL_MARGIN_MM)
    shape = ((high - low) // _STEP_MM).astype(int)
    if shape.min() < 1:
        return "they do not both cover the VOI"
    grid = Grid.from_axes(shape.tolist(), low + _STEP_MM / 2, _STEP_MM * np.eye(3))
    tissue = ndimage.grey_opening(_sample(ct.array, ct.grid, grid) > TISSUE_HU, (3, 3, 1))
    body = np.stack([ndimage.binary_fill_holes(tissue[..., level]) for level in range(shape[2])], axis=-1)
    if body.all():  # both are cropped to the inside of the body, so there is no outline to judge by
        return ""
    wider = grid.part(tuple(slice(-_SEARCH_STEPS, size + _SEARCH_STEPS) for size in shape))
    uptake = ndimage.uniform_filter(_sample(pet.array, pet.grid, wider), 3)
    typical = np.median(uptake[(slice(_SEARCH_STEPS, -_SEARCH_STEPS),) * 3][body]) if body.any() else 0
    if typical <= 0:
        return "the PET is empty where the CT has the body"
    mismatch = 1 + correlate(uptake > _SKIN_SHARE * typical, 1 - 2.0 * body) / np.count_nonzero(body)
    best = mismatch.min()
    if best > _MOST_MISMATCH:
        return "the body's outline differs between them"
    distances = _STEP_MM * np.linalg.norm(np.indices(mismatch.shape) - _SEARCH_STEPS, axis=0)
    needed_mm = distances[mismatch <= best + _LEAST_GAIN / 2].min()
    if needed_mm >= TOLERATED_SHIFT_MM and mismatch[(_SEARCH_STEPS,) * 3] > best + _LEAST_GAIN:
        return f"the body's outline is shifted by {needed_mm:.0f} mm or more"
    return ""


def _sample(array: np.ndarray, own: Grid, grid: Grid) -> np.ndarray:
    to_own = own.inverse @ grid.matrix
    return ndimage.affine_transform(array, to_own, output_shape=grid.shape, output=np.float32, order=0, mode="nearest")
