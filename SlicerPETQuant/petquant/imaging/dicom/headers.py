"""Reading DICOM headers, with the pixels left on disk."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pydicom import dcmread
from pydicom.dataelem import DataElement, RawDataElement
from pydicom.dataset import Dataset, FileDataset
from pydicom.errors import InvalidDicomError
from pydicom.filereader import data_element_generator, read_partial
from pydicom.uid import DeflatedExplicitVRLittleEndian

from petquant.errors import InputError

_DEFER_OVER_BYTES = 4096
_HEAD_BYTES = 32_768
_UNDEFINED_LENGTH = 0xFFFFFFFF

_Element = RawDataElement | DataElement


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Report whatever pydicom raises on a broken file as bad input. Its warnings can quote patient data."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:
        raise InputError(f"{path} is truncated or damaged ({type(error).__name__}: {error}).") from None


class HeaderReader:
    """Slices repeat most of their header, so an element whose bytes match the last of its tag is not parsed again.

    That makes a series several times as fast to read, and lets its slices share memory.
    """

    def __init__(self) -> None:
        self._last: dict[tuple[bool, bool], dict[bytes, tuple[bytes, _Element]]] = defaultdict(dict)

    def read(self, path: Path) -> Dataset | None:
        """None if the file is not DICOM. A file that is cut short gives the elements that it has whole."""
        with parsing(path), path.open("rb") as file:
            try:
                start = read_partial(file, stop_when=lambda *_: True)
            except InvalidDicomError:
                return None
            if start.file_meta.get("TransferSyntaxUID") == DeflatedExplicitVRLittleEndian:
                return dcmread(path)
            implicit, little_endian = map(bool, start.original_encoding)
            elements = {element.tag: element for element in self._elements(file, implicit, little_endian)}
            return FileDataset(str(path), Dataset(elements), start.preamble, start.file_meta, implicit, little_endian)

    def _elements(self, file: BinaryIO, implicit: bool, little_endian: bool) -> Iterator[_Element]:
        last, position = self._last[implicit, little_endian], file.tell()
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        head = file.read(_HEAD_BYTES)
        parser = data_element_generator(file, implicit, little_endian, defer_size=_DEFER_OVER_BYTES)
        while True:
            tag = head[position : position + 4]
            known = last.get(tag)
            if known and head.startswith(known[0], position):
                position += len(known[0])
                yield known[1]
                continue
            file.seek(position)
            try:
                element = next(parser)
            except (StopIteration, EOFError):
                return
            end = file.tell()
            if isinstance(element, RawDataElement) and _UNDEFINED_LENGTH > element.length > size - element.value_tell:
                return
            if end <= len(head) and end - position <= _DEFER_OVER_BYTES:
                last[tag] = head[position:end], element
            position = end
            yield element
