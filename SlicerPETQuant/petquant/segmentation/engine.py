"""Running one model on the part of a CT that matters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from petquant.imaging.grid import Box, Grid, bounding_box
from petquant.imaging.volume import Volume
from petquant.segmentation.model import Model, Trained
from petquant.segmentation.prepare import Prepared
from petquant.segmentation.scorer import PatchScorer
from petquant.segmentation.windows import label_by_windows, reach, window_count

_LEAST_CUT_MM = 90  # less would move the windows for little gain
_EDGE_MM = 6


@dataclass(frozen=True, eq=False)
class Prediction:
    labels: np.ndarray  # the structures, numbered from 1 in the order asked for
    grid: Grid
    device: str
    precision: str
    gpu_problem: str  # why the CPU took over, if it did


def predict(
    ct: Volume,
    trained: Trained,
    structures: Mapping[str, Sequence[int]],
    around: np.ndarray | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> Prediction:
    """Label the structures in a region that holds the points `around`, and grows until it cuts none of them."""
    model, prepared = trained.model, Prepared(ct, trained.model)
    outputs = [output for group in structures.values() for output in group]
    numbers = np.array([0, *(number for number, group in enumerate(structures.values(), 1) for _ in group)], np.uint8)
    scorer = PatchScorer(trained, outputs, device, precision)
    needed = prepared.grid.whole if around is None else prepared.grid.clip(prepared.grid.box_around(around))
    while True:
        region = _fill_windows(needed, prepared.grid.shape, model)
        image = prepared.scaled(prepared.hounsfield(region))
        channels = label_by_windows(image, scorer, model.patch, model.step, f"Segmenting with {model.name}")
        needed = _grown(region, bounding_box(channels), prepared.grid.shape, model)
        if needed == region:
            used = (scorer.device.type, str(scorer.precision).removeprefix("torch."), scorer.gpu_problem)
            return Prediction(numbers[channels], prepared.grid.part(region), *used)


def _fill_windows(needed: Box, shape: Sequence[int], model: Model) -> Box:
    """As much round `needed` as the same number of windows can see. An axis is cut only if that spares windows."""
    region = []
    for axis, size, side, spacing in zip(needed, shape, model.patch, model.spacing_mm, strict=True):
        length = reach(window_count(axis.stop - axis.start, side, model.step), side, model.step)
        if length > size or (size - axis.stop + axis.start) * spacing < _LEAST_CUT_MM:
            length = size
        start = min(max((axis.start + axis.stop - length) // 2, 0), size - length)
        region.append(slice(start, start + length))
    return tuple(region)


def _grown(region: Box, found: Box, shape: Sequence[int], model: Model) -> Box:
    """`region`, with half a window more on each side that `found`, a box within it, touches."""
    if not found[0].stop:
        return region
    grown = []
    for axis, inner, size, side, spacing in zip(region, found, shape, model.patch, model.spacing_mm, strict=True):
        edge, more = _EDGE_MM / spacing, side // 2
        start = axis.start - more * (inner.start < edge)
        stop = axis.stop + more * (axis.start + inner.stop > axis.stop - edge)
        grown.append(slice(max(start, 0), min(stop, size)))
    return tuple(grown)
