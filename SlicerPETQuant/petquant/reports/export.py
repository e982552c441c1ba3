"""Saving and opening results."""

from collections.abc import Callable
from pathlib import Path

from petquant.errors import InputError
from petquant.files import StrPath, read_stored, write_text
from petquant.reports.html import to_html
from petquant.reports.spreadsheet import to_csv
from petquant.result import Result

# Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
_WRITERS: dict[str, tuple[Callable[[Result], str], str]] = {
    ".html": (lambda result: to_html([result]), "utf-8"),
    ".csv": (to_csv, "utf-8-sig"),
    ".json": (Result.to_json, "utf-8"),
}


def check_result_name(path: StrPath) -> None:
    if Path(path).suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: a result's name must end in one of {', '.join(_WRITERS)}.")


def save_result(result: Result, path: StrPath, overwrite: bool = False) -> None:
    """The format follows the name: .html, .csv or .json."""
    check_result_name(path)
    render, encoding = _WRITERS[Path(path).suffix.lower()]
    write_text(path, render(result), overwrite, encoding)


def load_result(path: StrPath) -> Result:
    """Open a result that was saved as JSON."""
    return read_stored(path, Result.from_json)
