"""Reading VOIs from label maps, Slicer segmentations, DICOM SEG and RTSTRUCT, and writing the first two."""

from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from petquant.colours import from_rgb, nth_colour, to_rgb
from petquant.errors import InputError, Question, naming
from petquant.files import StrPath, atomic_path, files_under
from petquant.imaging.dicom.headers import HeaderReader, parsing
from petquant.imaging.dicom.segmentation import read_segments
from petquant.imaging.dicom.series import is_dicom
from petquant.imaging.dicom.structure_set import read_structures
from petquant.imaging.grid import Grid
from petquant.imaging.image_files import ImageFile, read_image_file, write_image_file
from petquant.imaging.mask import Mask, label_boxes, mask_of_label
from petquant.imaging.voi import Region

MAX_SEGMENTS = 2000
_MAX_LABEL = 2**20


class EmptyMask(InputError):
    pass


def read_masks(path: StrPath) -> list[Region]:
    """Every segment, structure or label in the file."""
    with naming(path):
        regions = _read_dicom(Path(path)) if is_dicom(Path(path)) else _read_labels(read_image_file(path))
        if not regions:
            raise EmptyMask("The mask is empty.")
        return list(regions)


def read_mask(path: StrPath, segment: str | int | None = None, usual: str = "") -> Region:
    """One region: the one with that name or label value; else the file's only one, or the one with the usual name."""
    regions = read_masks(path)
    if segment is None:
        matches = [region for region in regions if usual and region.name.strip().casefold() == usual] or regions
    else:
        wanted = str(segment).strip().casefold()
        matches = [region for region in regions if region.name.strip().casefold() in (wanted, f"label {wanted}")]
    if len(matches) == 1:
        return matches[0]
    problem = "holds several segments" if segment is None else f"has {len(matches)} segments named {segment!r}"
    names = [region.name for region in regions]
    unclear = Question(path, f"The mask {problem}. Which one is meant?", "segment", names)
    unclear.args = (f"{path} {problem}. Choose one of: {', '.join(names)}.",)  # the option's name differs by command
    raise unclear


def write_masks(regions: Sequence[Region], grid: Grid, path: StrPath, overwrite: bool = False) -> None:
    """A label map of regions that do not overlap, numbered from 1. NRRD also keeps their names and colours."""
    labels = np.zeros(grid.shape, np.min_scalar_type(len(regions)))
    metadata: dict[str, str] = {}
    for index, region in enumerate(regions):
        voi = region.on(grid)
        if labels[voi.box][voi.inside].any():
            raise InputError(f"{region.name} overlaps another VOI, and a label map cannot hold both.")
        labels[voi.box][voi.inside] = index + 1
        colour = " ".join(f"{channel:.6g}" for channel in to_rgb(region.colour or nth_colour(index)))
        about = {
            "ID": f"Segment_{index + 1}",
            "Name": region.name,
            "Color": colour,
            "LabelValue": index + 1,
            "Layer": 0,
        }
        metadata |= {f"Segment{index}_{key}": str(value) for key, value in about.items()}
    with naming(path), atomic_path(path, overwrite) as scratch:
        write_image_file(scratch, labels, grid, metadata if scratch.suffix == ".nrrd" else None, compress=True)


def _read_dicom(path: Path) -> Sequence[Region]:
    files = files_under(path, deep=False) if path.is_dir() else [path]
    reader = HeaderReader()
    found = [(f, d) for f in files if (d := reader.read(f)) is not None and d.get("Modality") in ("SEG", "RTSTRUCT")]
    if len(found) != 1:
        raise InputError(f"Expected one DICOM SEG or RTSTRUCT file, but found {len(found)}.")
    file, dataset = found[0]
    if not ("PixelData" in dataset or "ROIContourSequence" in dataset):
        raise InputError(f"{file} is truncated: it ends before its segments do.")
    with parsing(file):
        return read_segments(file) if dataset.Modality == "SEG" else read_structures(dataset)


def _read_labels(image: ImageFile) -> list[Mask]:
    layers = [_whole_numbers(layer) for layer in image.frames]
    boxes = [label_boxes(layer) for layer in layers]
    if sum(map(len, boxes)) > MAX_SEGMENTS:
        raise InputError(f"It has more than the limit of {MAX_SEGMENTS:,} labels. Is it an image and not a mask?")
    if "Segment0_ID" not in image.metadata:
        if len(layers) > 1:
            raise InputError(f"A label map has one volume, but this file has {len(layers)}.")
        return [mask_of_label(layers[0], image.grid, label, boxes[0], name=f"Label {label}") for label in boxes[0]]
    masks = []
    for index in takewhile(lambda index: f"Segment{index}_ID" in image.metadata, count()):
        prefix = f"Segment{index}_"
        about = {key.removeprefix(prefix): value for key, value in image.metadata.items() if key.startswith(prefix)}
        # Files from before Slicer 4.11 have one layer a segment, and name neither layer nor label.
        layer, label = int(about.get("Layer", index)), int(about.get("LabelValue", 1))
        if layer >= len(layers):
            raise InputError(f"It is damaged: segment {index + 1} lies in a layer that the file lacks.")
        colour = from_rgb(tuple(map(float, about["Color"].split()))) if "Color" in about else None
        name = about.get("Name", about["ID"])
        masks.append(mask_of_label(layers[layer], image.grid, label, boxes[layer], name=name, colour=colour))
    return masks


def _whole_numbers(layer: np.ndarray) -> np.ndarray:
    if not 0 <= layer.min() <= layer.max() <= _MAX_LABEL or (layer.dtype.kind == "f" and (layer % 1).any()):
        raise InputError(f"A label map holds whole numbers from 0 to {_MAX_LABEL:,}. Is it an image and not a mask?")
    return layer.astype(np.int32) if layer.dtype.kind == "f" else layer
