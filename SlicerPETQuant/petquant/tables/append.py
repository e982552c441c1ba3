"""Collecting cases in a user's table: a row is added in the table's own style."""

import codecs
import csv
import io
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

import numpy as np

from petquant.errors import InputError
from petquant.files import StrPath, atomic_path
from petquant.tables.read import WORKBOOK_SUFFIXES, read_table
from petquant.tables.table import InputTable, is_formula, listed


def open_collection(path: StrPath, expected: Iterable[str]) -> InputTable | None:
    """The table that a row is to be added to, or None if it has yet to be made."""
    if Path(path).suffix.lower() in WORKBOOK_SUFFIXES:  # rewriting a workbook would drop its charts and pictures
        raise InputError(f"{path}: rows are added only to CSV or TSV files. Save the workbook as CSV.")
    table = read_table(path, list(expected)) if Path(path).exists() else None
    if table and table.has_footer:
        raise InputError(
            f"{path}: move the notes or totals under the table to above its header, so that rows can be added."
        )
    return table


def require_columns(table: InputTable, names: Iterable[str], advice: str = "Start a new table.") -> None:
    if missing := [name for name in names if table.find(name) is None]:
        raise InputError(f"{table.path} has no column {listed(missing)}. {advice}")


def require_new(table: InputTable, same: np.ndarray, what: str) -> None:
    """`same` marks the rows that hold what is being added."""
    if same.any():
        raise InputError(f"{table.path}: this {what} is already in row {table.rows_listed(same)}.")


def case_names(table: InputTable | None) -> set[str]:
    return {name.casefold() for name in table.texts(table.column("case"))} if table else set()


def next_case(table: InputTable | None, pattern: str) -> str:
    """A name that no row has. `pattern` has a place for its number."""
    taken = case_names(table)
    return next(name for number in count(len(taken) + 1) if (name := pattern.format(number)).casefold() not in taken)


def add_row(
    path: StrPath, table: InputTable | None, values: Mapping[str, float | str | None], number_format: str = ".4f"
) -> None:
    """`table` is what `open_collection` gave. Values without a column are left out, and every byte of it stays."""
    row = {name: "" if value is None else value for name, value in values.items()}
    if formulas := list(filter(is_formula, row.values())):
        raise InputError(f"A spreadsheet would take {formulas[0]!r} for a formula. Start it with a letter or a digit.")
    if table is None:
        separator = "\t" if Path(path).suffix.lower() == ".tsv" else ","
        content, added = b"", rows_text([row, row.values()], separator, number_format=number_format)
    else:
        by_column = {table.find(name): value for name, value in row.items()}
        cells, content = [by_column.get(column, "") for column in range(len(table.headers))], table.path.read_bytes()
        ending = "\r\n" if b"\r\n" in content else "\n"
        added = "" if content.endswith((b"\n", b"\r")) else ending
        added += rows_text([cells], table.separator or ",", table.decimal or ".", ending, number_format)
    mark = codecs.BOM_UTF8 if content.isascii() and not added.isascii() else b""  # or Excel would garble it
    with atomic_path(path, overwrite=table is not None) as scratch:
        scratch.write_bytes(mark + content + added.encode())


def rows_text(
    rows: Iterable[Iterable[float | str]],
    separator: str = ",",
    decimal: str = ".",
    ending: str = "\r\n",
    number_format: str = ".4f",
) -> str:
    """A number never gets three decimals, which a reader could take for thousands."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(
        [cell if isinstance(cell, str) else format(cell, number_format).replace(".", decimal) for cell in row]
        for row in rows
    )
    return text.getvalue()
