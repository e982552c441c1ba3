"""Colours that a VOI, its curve and its outline in a report share."""

# Cool hues first: they stand out on the hot PET colour scale.
_PALETTE = ("#1f9be0", "#2ca02c", "#b061d6", "#17becf", "#e377c2", "#8c9c1d", "#ff7f0e", "#7f7fe0", "#a0694b")

GUIDE = "#707a84"
TONES = {"neutral": "#4a5a6a", "good": "#2e7d32", "caution": "#a86400", "alert": "#c62828"}


def nth_colour(index: int) -> str:
    return _PALETTE[index % len(_PALETTE)]


def to_rgb(colour: str) -> tuple[float, ...]:
    return tuple(channel / 255 for channel in bytes.fromhex(colour[1:]))


def from_rgb(rgb: tuple[float, ...]) -> str:
    return "#" + bytes(round(255 * channel) for channel in rgb).hex()
