"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null"}

_NORMAL = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"} | dict.fromkeys("\xa0\u2009\u202f", " ")
)


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+)"
    return re.compile(rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def read_number(text: str, decimal: str) -> float | None:
    """None if the text is not a number with this decimal mark."""
    if text.isascii() and text.isdigit():
        return float(text)
    text = text.translate(_NORMAL)
    if not _PATTERNS[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^\deE+\-{decimal}]", "", text).replace(decimal, "."))


def readings(text: str) -> set[float]:
    """What the text could mean: nothing, one number, or two, as 1,234 can."""
    return {number for decimal in _PATTERNS if (number := read_number(text, decimal)) is not None}


def proven_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in one way only."""
    for cell in cells:
        if "." in cell or "," in cell:
            fitting = [decimal for decimal in _PATTERNS if read_number(cell, decimal) is not None]
            if len(fitting) == 1:
                return fitting[0]
    return None
