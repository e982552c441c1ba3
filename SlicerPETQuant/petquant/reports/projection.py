"""Maximum intensity projections with the VOIs outlined."""

import io

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from petquant.colours import nth_colour
from petquant.imaging.grid import Grid
from petquant.result import View

WINDOW_SUV = 5.0
_LONGEST_SIDE_PIXELS = 620


def voi_colours(view: View) -> list[str]:
    return [voi.region.colour or nth_colour(index) for index, voi in enumerate(view.vois)]


def projection_png(view: View, through_axis: int) -> bytes:
    """Seen from the front (through patient axis 1) or from the left (0), with the head at the top."""
    pet, grid = view.pet, view.pet.grid
    down = grid.axis_along(2)
    level = [axis for axis in range(3) if axis != down]
    sideways = 1 - through_axis
    across, depth = sorted(level, key=lambda axis: -abs(grid.steps[axis, sideways]) / grid.spacing[axis])
    extent_mm = grid.spacing * grid.shape
    size = [max(1, round(extent_mm[axis] / extent_mm.max() * _LONGEST_SIDE_PIXELS)) for axis in (across, down)]

    def picture(plane: np.ndarray, resample: Image.Resampling) -> Image.Image:
        upright = _upright(plane, grid, down, across, sideways)
        return Image.fromarray(np.ascontiguousarray(upright, np.uint8)).resize((size[0], size[1]), resample)

    darkness = np.clip(pet.array.max(axis=depth) * (pet.suv_factor() / WINDOW_SUV), 0, 1)
    image = picture(255 * (1 - darkness), Image.Resampling.BICUBIC).convert("RGB")
    for voi, colour in zip(view.vois, voi_colours(view), strict=True):
        shadow = np.zeros(darkness.shape, np.uint8)
        shadow[voi.box[:depth] + voi.box[depth + 1 :]] = 255 * voi.inside.any(axis=depth)
        filled = picture(shadow, Image.Resampling.NEAREST)
        if bounds := filled.getbbox():
            bounds = (bounds[0] - 2, bounds[1] - 2, bounds[2] + 2, bounds[3] + 2)
            filled = filled.crop(bounds)
            image.paste(colour, bounds, ImageChops.subtract(filled.filter(ImageFilter.MaxFilter(5)), filled))
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


def _upright(plane: np.ndarray, grid: Grid, down: int, across: int, sideways: int) -> np.ndarray:
    plane = plane if down < across else plane.T
    return plane[:: -1 if grid.steps[down, 2] > 0 else 1, :: 1 if grid.steps[across, sideways] > 0 else -1]
