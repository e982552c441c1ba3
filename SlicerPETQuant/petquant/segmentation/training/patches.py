"""Cases on the network's voxels, kept on disk so that memory does not grow with their number, and patches of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from petquant.errors import InputError, naming
from petquant.imaging.ct import TISSUE_HU, body_extent
from petquant.imaging.voi import covered_by
from petquant.segmentation.model import Model
from petquant.segmentation.prepare import Prepared
from petquant.segmentation.training.cases import Contoured

_CENTRES = 5000
_MOST_ROTATION_DEGREES = 15
_SHIFT_SD, _SCALE_SD = 0.05, 0.05


@dataclass(frozen=True, eq=False)
class Stored:
    image: Path
    labels: Path
    centres: Sequence[np.ndarray]  # voxels of the organ, of the body, and of anywhere


def store_case(case: Contoured, model: Model, stem: Path) -> Stored:
    with naming(case.name):
        ct, regions = case.read()
        prepared = Prepared(ct, model)
        box = prepared.grid.clip(prepared.grid.box_around(body_extent(ct)), np.array(model.patch) // 2)
        labels, hounsfield = covered_by(regions, prepared.grid.part(box)), prepared.hounsfield(box)
        if not labels.any():
            raise InputError("The mask covers no voxel of the body.")
    random = np.random.default_rng(0)
    kinds = (np.flatnonzero(labels), np.flatnonzero(hounsfield > TISSUE_HU), labels.size)
    centres = [np.transpose(np.unravel_index(random.choice(kind, _CENTRES), labels.shape)) for kind in kinds]
    stored = Stored(stem.with_suffix(".image.npy"), stem.with_suffix(".labels.npy"), centres)
    np.save(stored.image, prepared.scaled(hounsfield))
    np.save(stored.labels, labels.view(np.uint8))
    return stored


def draw_batch(
    cases: Sequence[Stored], count: int, side: int, augmented: bool, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Images and labels. Every other patch holds the organ, anywhere in it; the rest show what is not the organ."""
    images, labels = [], []
    first = random.integers(2)
    for number in range(first, first + count):
        case = cases[int(random.integers(len(cases)))]
        centres = case.centres[0 if number % 2 else random.choice([1, 2], p=[0.8, 0.2])]
        centre = random.choice(centres) + random.integers(-side // 3, side // 3 + 1, 3)
        angles = random.uniform(-1, 1, 3) * _MOST_ROTATION_DEGREES * augmented
        turn = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
        offset = centre - turn @ np.full(3, side // 2)
        image, label = (
            ndimage.affine_transform(
                np.load(path, mmap_mode="r"), turn, offset, (side,) * 3, order=order, mode="nearest"
            )
            for path, order in ((case.image, 1), (case.labels, 0))
        )
        images.append((image + random.normal(0, _SHIFT_SD)) * random.normal(1, _SCALE_SD) if augmented else image)
        labels.append(label)
    return np.array(images, np.float32)[:, None], np.array(labels, np.int64)[:, None]
