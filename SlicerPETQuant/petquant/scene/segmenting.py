"""Segmenting a CT node in a worker process. torch must never load in Slicer's own, where its libraries clash."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import cast

from petquant.files import StrPath
from petquant.imaging.image_files import write_image_file
from petquant.imaging.mask import Mask
from petquant.imaging.mask_io import read_masks
from petquant.result import Result
from petquant.scene.cts import ct_from_node
from petquant.scene.geometry import Node
from petquant.segmentation.anatomy import organ_named
from petquant.segmentation.organs import Segmented
from petquant.worker import run_worker


class SegmentCommand:
    """The `arguments` of a `petquant` command, whose files lie in `folder`."""

    def __init__(self, ct: Node, organ: str, folder: Path, model: StrPath | None, download: bool) -> None:
        image, self._organ = ct_from_node(ct), organ_named(organ)
        self._frame, self._files = image.frame_of_reference, [folder / "organ.nrrd", folder / "structures.seg.nrrd"]
        write_image_file(folder / "ct.nrrd", image.array, image.grid)
        self.arguments = ["segment", folder / "ct.nrrd", "--organ", organ, "-o", self._files[0]]
        self.arguments += ["--structures", self._files[1], *["--download"] * download]
        if model:
            self.arguments.append(f"--model={Path(model).resolve() if Path(model).exists() else model}")

    def read(self, output: bytes) -> Segmented:
        """The masks are in the CT's own coordinates."""
        result = Result.from_json(output)
        whole, *structures = (
            replace(cast(Mask, mask), frame_of_reference=self._frame)
            for file in self._files
            for mask in read_masks(file)
        )
        parts, neighbours = (
            {mask.name: mask for mask in structures if mask.name in names}
            for names in (self._organ.parts, self._organ.neighbours)
        )
        return Segmented(whole, parts, neighbours, result.findings, result.inputs["segmentation"])


def segment_node(ct: Node, organ: str, model: StrPath | None = None, download: bool = False) -> Segmented:
    """For the console: returns when the worker has finished."""
    with tempfile.TemporaryDirectory(prefix="petquant-") as folder:
        command = SegmentCommand(ct, organ, Path(folder), model, download)
        return command.read(run_worker(command.arguments))
