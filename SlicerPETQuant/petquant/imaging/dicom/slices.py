"""One image plane of a DICOM file, with the same attribute look-up for classic and enhanced files."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pydicom.datadict import keyword_for_tag
from pydicom.dataelem import DataElement, RawDataElement, convert_raw_data_element
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue
from pydicom.tag import BaseTag, Tag

from petquant.errors import InputError
from petquant.imaging.dicom.headers import parsing
from petquant.imaging.grid import check_size


@cache
def _tag(key: str | int) -> BaseTag:
    return Tag(key)


def describe(key: str | int) -> str:
    return f"{keyword_for_tag(_tag(key))} {_tag(key)}".strip()


@lru_cache(maxsize=4096)
def _convert(raw: RawDataElement) -> Any:
    # Most values repeat on every slice, and converting them is most of the cost of reading a series.
    return convert_raw_data_element(raw).value


@dataclass(frozen=True, eq=False)
class Attributes:
    """Values from the first of several datasets that has them. Absent and empty both read as None."""

    path: Path
    datasets: Sequence[Dataset]

    def get(self, key: str | int) -> Any:
        for dataset in self.datasets:
            element: RawDataElement | DataElement | None = dataset.get_item(_tag(key))
            if element is None:
                continue
            try:
                value = _convert(element) if isinstance(element, RawDataElement) else element.value
            except Exception:
                raise InputError(f"{self.path}: {describe(key)} is damaged.") from None
            if isinstance(value, bytes):  # a private tag in an implicit-VR file
                value = value.decode("ascii", "replace").strip("\0 ")
            if value is not None and value != "":
                return value
        return None

    def words(self, key: str | int) -> list[str]:
        value = self.get(key)
        values = [] if value is None else value if isinstance(value, MultiValue | list) else [value]
        return [str(word).strip() for word in values]

    def text(self, key: str | int) -> str:
        return "\\".join(self.words(key))

    def number(self, key: str | int) -> float | None:
        return None if self.get(key) is None else self.numbers(key, 1)[0]

    def numbers(self, key: str | int, count: int) -> list[float]:
        value = self.get(key)
        try:
            numbers = [float(item) for item in (value if isinstance(value, MultiValue | list) else [value])]
        except (TypeError, ValueError):
            numbers = []
        if len(numbers) != count or not all(map(math.isfinite, numbers)):
            raise InputError(f"{self.path}: {describe(key)} is missing or is not {count} number(s).")
        return numbers

    def item(self, sequence: str) -> Attributes:
        """The first item of a sequence."""
        return Attributes(self.path, list(self.get(sequence) or ())[:1])


@dataclass(frozen=True, eq=False)
class Slice(Attributes):
    frame_index: int = 0

    @property
    def file(self) -> Dataset:
        return self.datasets[-1]

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.numbers("Rows", 1)[0]), int(self.numbers("Columns", 1)[0])


def slices_of(file: Slice) -> list[Slice]:
    """The frames of an enhanced file, or else the file itself."""
    frame_count = int(file.number("NumberOfFrames") or 1)
    check_size((1, *file.shape))
    if "PerFrameFunctionalGroupsSequence" not in file.file:
        if frame_count > 1:
            raise InputError(f"{file.path} holds {frame_count} frames but does not say where they lie.")
        return [file]
    with parsing(file.path):
        groups = file.file.PerFrameFunctionalGroupsSequence
        if len(groups) != frame_count:
            raise InputError(f"{file.path} is damaged: it describes {len(groups)} of its {frame_count} frames.")
        shared = [macro for group in file.file.get("SharedFunctionalGroupsSequence", ()) for macro in _macros(group)]
        return [Slice(file.path, [*_macros(group), *shared, file.file], index) for index, group in enumerate(groups)]


def _macros(group: Dataset) -> list[Dataset]:
    return [element.value[0] for element in group if element.VR == "SQ" and element.value]
