"""Regions in the patient, and the voxels of an image that they cover."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from petquant.errors import InputError
from petquant.imaging.grid import Box, Grid, absolute_box, bounding_box, check_size, relative_box
from petquant.result import Finding

# A voxel centre that lies exactly on a region's boundary must fall to the same side however either is stored.
_TIE_BREAK_MM = np.array([1.1e-3, 0.7e-3, 0.9e-3])


@dataclass(frozen=True, eq=False, kw_only=True)
class Region(ABC):
    name: str = "VOI"
    colour: str | None = None
    frame_of_reference: str = ""

    @abstractmethod
    def extent(self) -> np.ndarray:
        """Points that enclose the region; none if it is empty."""

    @abstractmethod
    def covers(self, grid: Grid) -> np.ndarray:
        """Which voxel centres of `grid` lie in the region."""

    def on(self, grid: Grid) -> Voi:
        """The voxels whose centres the region covers. The image is never interpolated."""
        extent = self.extent()
        if not len(extent):
            return Voi(self, grid, (slice(0, 0),) * 3, np.zeros((0, 0, 0), bool))
        around = grid.box_around(extent)
        within = grid.clip(around)
        if any(axis.start >= axis.stop for axis in within):
            raise _no_overlap(self)
        part = grid.part(around)
        check_size(part.shape)
        covered = self.covers(Grid.from_axes(part.shape, part.origin + _TIE_BREAK_MM, part.steps))
        inside = covered[relative_box(within, around)]
        total, kept = np.count_nonzero(covered), np.count_nonzero(inside)
        if total and not kept:
            raise _no_overlap(self)
        return Voi(self, grid, within, inside, 1 - kept / total if total else 0.0).narrowed(inside)


def covered_by(regions: Iterable[Region], grid: Grid) -> np.ndarray:
    """The voxels of the grid that any of the regions covers."""
    inside = np.zeros(grid.shape, bool)
    for voi in (region.on(grid) for region in regions):
        inside[voi.box] |= voi.inside
    return inside


class OutsideImage(InputError):
    pass


def _no_overlap(region: Region) -> OutsideImage:
    return OutsideImage(f"{region.name} does not overlap the image. Does it belong to another scan?")


@dataclass(frozen=True, eq=False)
class Voi:
    """A region on one image's grid: `inside` marks its voxels within `box`."""

    region: Region
    grid: Grid
    box: Box
    inside: np.ndarray = field(repr=False)
    outside_share: float = 0.0

    @property
    def name(self) -> str:
        return self.region.name

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.inside))

    @property
    def volume_ml(self) -> float:
        return self.count * self.grid.voxel_ml

    def values(self, array: np.ndarray) -> np.ndarray:
        return np.asarray(array[self.box][self.inside], dtype=np.float64)

    def narrowed(self, keep: np.ndarray) -> Voi:
        """The voxels that `keep`, an array the size of the box, also marks."""
        inside = self.inside & keep
        tight = bounding_box(inside)
        return Voi(self.region, self.grid, absolute_box(tight, self.box), inside[tight], self.outside_share)

    def within(self, box: Box) -> np.ndarray:
        """The VOI's voxels as an array the size of `box`."""
        array = np.zeros([axis.stop - axis.start for axis in box], bool)
        shared = tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(box, self.box, strict=True))
        if all(axis.start < axis.stop for axis in shared):
            array[relative_box(shared, box)] = self.inside[relative_box(shared, self.box)]
        return array

    def findings(self, frame_of_reference: str) -> list[Finding]:
        """What a reader must know about how the region fits the image."""
        findings = []
        if self.outside_share:
            text = f"{100 * self.outside_share:.3g}% of {self.name} lies outside the image and is not measured."
            findings.append(Finding("voi-partly-outside", text))
        if frame_of_reference and self.region.frame_of_reference not in ("", frame_of_reference):
            text = f"{self.name} was drawn in another frame of reference. Check that it lines up with this scan."
            findings.append(Finding("other-frame-of-reference", text))
        return findings
