"""Adding a row to a user's table, in the table's own style."""

import csv
import io
from collections.abc import Mapping

from petquant.errors import InputError
from petquant.files import atomic_path
from petquant.tables.table import InputTable


def check_appendable(table: InputTable) -> str:
    """Returns the separator."""
    if table.separator is None:  # rewriting a workbook would drop its charts and pictures
        raise InputError(f"{table.path}: rows are added only to CSV or TSV files. Save the workbook as CSV.")
    if table.has_footer:
        raise InputError(
            f"{table.path}: move the notes or totals under the table to above its header, so that rows can be added."
        )
    return table.separator


def append_row(table: InputTable, values: Mapping[str, float | str]) -> None:
    """Values without a column are left out. Every byte that the file has stays."""
    separator = check_appendable(table)
    cells = [""] * len(table.headers)
    for name, value in values.items():
        if (column := table.find(name)) is not None:
            cells[column] = value if isinstance(value, str) else number_text(value).replace(".", table.decimal or ".")
    content, line = table.path.read_bytes(), io.StringIO()
    ending = "\r\n" if b"\r\n" in content else "\n"
    csv.writer(line, delimiter=separator, lineterminator=ending).writerow(cells)
    with atomic_path(table.path, overwrite=True) as scratch:
        scratch.write_bytes(content + (("" if content.endswith((b"\n", b"\r")) else ending) + line.getvalue()).encode())


def number_text(value: float) -> str:
    """With four decimals, which no reader can take for thousands."""
    return f"{value:.4f}"
