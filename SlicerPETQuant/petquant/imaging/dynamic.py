"""The frames of one PET scan, as curves and as mean images. A static scan is a single frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from petquant.errors import InputError, NeedsInput
from petquant.imaging.frame_times import FrameTimes, Window, check_frame_count
from petquant.imaging.grid import Grid
from petquant.imaging.head import Head
from petquant.imaging.pet import Pet
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.units import Units
from petquant.imaging.voi import Voi
from petquant.imaging.volume import Volume


@dataclass(frozen=True, eq=False)
class DynamicPet:
    frames: Sequence[Pet]
    _images: dict[Window | None, Pet] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        check_frame_count(len(self.frames))
        for frame in self.frames:
            if frame.grid.shape != self.grid.shape or not np.allclose(frame.grid.matrix, self.grid.matrix, atol=1e-3):
                raise InputError("The frames of a dynamic scan must all have the same voxels.")

    @property
    def grid(self) -> Grid:
        return self.frames[0].grid

    @property
    def header(self) -> PetHeader:
        return self.frames[0].header

    @property
    def is_static(self) -> bool:
        return len(self.frames) == 1

    @cached_property
    def times(self) -> FrameTimes:
        timed = [pet.header.frame for pet in self.frames if pet.header.frame]
        if len(timed) < len(self.frames):
            raise NeedsInput("The frames have no times. Give their schedule.")
        return FrameTimes.of(timed, self.header.inputs.need("uptake_min"))

    def curve(self, voi: Voi) -> np.ndarray:
        """The VOI's mean SUV in each frame."""
        return np.array([voi.values(frame.array).mean() for frame in self.frames]) * self._suv_factors

    def mean_image(self, window: Window | None = None) -> Pet:
        """In SUV, over the window or the whole scan."""
        if window not in self._images:
            weights = np.ones(1) if self.is_static else self.times.minutes_in(window or (-np.inf, np.inf))
            total = np.zeros(self.grid.shape, np.float32)
            for frame, weight in zip(self.frames, weights / weights.sum() * self._suv_factors, strict=True):
                if weight:
                    total += np.float32(weight) * frame.array
            image = replace(self.frames[-1], array=total, gain=self.frames[-1].header.suv_factor())
            image.suv_factor()  # checked here, as an early frame may rightly be empty
            self._images[window] = image
        return self._images[window]

    @cached_property
    def head(self) -> Head:
        """The summed image, which is what is registered."""
        return Head(Volume(self.mean_image().array, self.grid, Units.SUV_BW))

    @cached_property
    def _suv_factors(self) -> np.ndarray:
        return np.array([frame.header.suv_factor() / frame.gain for frame in self.frames])
