"""A table's cells, with errors that give the row and column as a spreadsheet shows them."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from pathlib import Path
from unicodedata import normalize

import numpy as np

from petquant.errors import InputError
from petquant.tables.numbers import MISSING, proven_decimal, read_number, readings

_PLAIN = re.compile(r"[0-9.eE+-]*")


def words(name: str) -> list[str]:
    """`Time (s)`, `TIME_S` and `timeS` all give time, s."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFC", name)).casefold())


def name_key(name: str) -> str:
    return "".join(words(name))


def is_formula(cell: object) -> bool:
    """Whether a spreadsheet would run it. A lone sign is a label."""
    return isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and cell not in ("+", "-")


def listed(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


@dataclass(frozen=True)
class InputTable:
    path: Path
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]  # each as long as the headers
    row_numbers: Sequence[int]
    separator: str | None  # None for a workbook
    has_footer: bool = False

    def find(self, name: str) -> int | None:
        """Case, spaces and punctuation do not matter."""
        found = self._columns_by_key.get(name_key(name), [])
        if len(found) > 1:
            raise InputError(f"{self.path}: {len(found)} columns are named {name}.")
        return found[0] if found else None

    def column(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            raise self.unknown_column(f"There is no column {name}.")
        return index

    def unknown_column(self, problem: str) -> InputError:
        names = list(filter(None, self.headers))
        return InputError(f"{self.path}: {problem} The columns are: {listed(names, 30)}.")

    def texts(self, column: int) -> list[str]:
        """A missing value is empty."""
        return ["" if row[column].casefold() in MISSING else row[column] for row in self.rows]

    def numbers(self, column: int, required: bool = False) -> np.ndarray:
        """A missing value is NaN."""
        texts = self.texts(column)
        decimal = proven_decimal(texts) or self.decimal
        if decimal == "." and _PLAIN.fullmatch("".join(texts)):  # as programs write them: all at once
            with suppress(ValueError):
                plain = np.array([text or "nan" for text in texts], float)
                if not np.isinf(plain).any() and (all(texts) or not required):
                    return plain
        values = np.full(len(texts), np.nan)
        for index, text in enumerate(texts):
            if text:
                values[index] = self._number(text, decimal, index, column)
            elif required:
                raise self.error(index, column, "the cell is empty")
        return values

    def require_at_most(self, count: int, what: str) -> None:
        if len(self.rows) > count:
            raise InputError(f"{self.path} is past the size limit of {count:,} {what}.")

    def with_rows(self, indices: Sequence[int]) -> "InputTable":
        return replace(self, rows=[self.rows[i] for i in indices], row_numbers=[self.row_numbers[i] for i in indices])

    def rows_listed(self, marked: np.ndarray) -> str:
        return listed([str(number) for number in compress(self.row_numbers, marked)])

    def error(self, index: int, column: int, problem: str) -> InputError:
        return InputError(f"{self.path}, row {self.row_numbers[index]}, column {self.headers[column]}: {problem}.")

    @contextmanager
    def in_row(self, index: int) -> Iterator[None]:
        """Put the row in front of any error that using its values raises."""
        try:
            yield
        except (InputError, OSError) as error:
            raise InputError(f"{self.path}, row {self.row_numbers[index]}: {error}") from None

    @cached_property
    def decimal(self) -> str | None:
        """The mark that the table as a whole uses, if that can be told."""
        return proven_decimal(chain.from_iterable(self.rows))

    @cached_property
    def _columns_by_key(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for index, header in enumerate(self.headers):
            if header:
                columns.setdefault(name_key(header), []).append(index)
        return columns

    def _number(self, text: str, decimal: str | None, index: int, column: int) -> float:
        # Where commas part the cells, and in a workbook's own numbers, a point is the decimal mark.
        if decimal is None and "," not in text and self.separator in (",", None):
            decimal = "."
        possible = {read_number(text, decimal)} if decimal else readings(text)
        if len(possible) > 1:
            choices = " or ".join(f"{number:g}" for number in sorted(readings(text)))
            raise self.error(
                index, column, f"{text} could be {choices}. Save it as xlsx, or with another number of decimals"
            )
        number = next(iter(possible), None)
        if number is None or not math.isfinite(number):
            mixed = f" with the decimal mark {decimal!r} that other cells use" if decimal and readings(text) else ""
            raise self.error(index, column, f"{text[:40]!r} is not a number{mixed}")
        return number
