"""A site's table of cases: reading it, and adding a case to it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from petquant.analyses.extravasation.comparison import mismatches
from petquant.analyses.extravasation.curves import COLUMNS, Curves, read_curves
from petquant.analyses.extravasation.detector import Decay, DetectorSettings, physical_rate, usable_part
from petquant.analyses.extravasation.fit import fit_difference
from petquant.analyses.extravasation.grading import GRADES
from petquant.errors import InputError
from petquant.files import StrPath, write_text
from petquant.progress import tracked
from petquant.result import Result
from petquant.tables.append import (
    add_row,
    open_collection,
    require_columns,
    require_new,
    rows_text,
)
from petquant.tables.file_list import optional_texts, resolve_cell
from petquant.tables.read import read_table
from petquant.tables.table import InputTable

MAX_CASES = 10_000
NO_GRADE = -1

_COLUMNS = ("case", "difference_cps", "activity_mbq", "dose_mbq", "scan_start_min", "reader_grade", "curves", "decay")


@dataclass(frozen=True, eq=False)
class Cases:
    """Rates and activities are at the start of each scan."""

    difference_cps: np.ndarray
    activity_mbq: np.ndarray
    dose_at_scan_start_mbq: np.ndarray | None = None
    reader_grades: np.ndarray | None = None  # indices into GRADES, or NO_GRADE
    curves: Sequence[Curves] = field(default=(), repr=False)  # decay-corrected, for the cases that have them


def read_cases(path: StrPath) -> Cases:
    table = read_table(path, _COLUMNS)
    table.require_at_most(MAX_CASES, "cases")
    _require_distinct_cases(table)
    activity = table.numbers(table.column("activity_mbq"), required=True)
    doses = _doses_at_scan_start(table) if table.find("dose_mbq") is not None else None
    if doses is not None and (activity >= doses).any():
        raise table.error(
            int(np.argmax(activity >= doses)), table.column("activity_mbq"), "this exceeds the dose. Is it in MBq?"
        )
    curves = _curves(table)
    return Cases(_differences(table, curves), activity, doses, _reader_grades(table), list(curves.values()))


def add_case(path: StrPath, image: Result, detector: Result, curves: Curves, reader_grade: str = "") -> str:
    """Add a row, and keep a copy of the curves beside the table. Returns the case's name, which names no patient."""
    path = Path(path)
    if image["lower_bound"] or image["activity_mbq"] is None:
        raise InputError("The image gives no complete activity in MBq, so this case cannot calibrate the detectors.")
    if problems := mismatches(image, detector):
        raise InputError(f"{problems[0].text} Are they from the same injection?")
    if reader_grade not in ("", *GRADES):
        raise InputError(f"The reader's grade must be one of {', '.join(GRADES)}.")
    curves_text = rows_text([COLUMNS, *zip(*curves.columns().values(), strict=True)])
    name = f"case-{hashlib.sha256(curves_text.encode()).hexdigest()[:8]}"
    row = {"case": name, "difference_cps": detector["difference_cps"], "activity_mbq": image["activity_mbq"]}
    row |= {key: detector.settings[key] for key in ("dose_mbq", "scan_start_min")}
    row |= {
        "reader_grade": reader_grade,
        "curves": f"calibration-curves/{name}.csv",
        "decay": detector.settings["decay"],
    }

    if table := open_collection(path, _COLUMNS):
        _require_room(table, row)
    if not table or table.find("curves") is not None:
        write_text(path.parent / row["curves"], curves_text, overwrite=True)  # its name is its content's digest
    add_row(path, table, row)
    return name


def _require_room(table: InputTable, row: dict[str, float | str]) -> None:
    require_columns(table, ["difference_cps", "activity_mbq"])
    if row["reader_grade"] and table.find("reader_grade") is None:
        raise table.unknown_column("There is no column reader_grade for the reader's grade.")
    if table.find("curves") is not None and table.find("decay") is None:
        raise table.unknown_column("There is no column decay, to say whether the curves are decay-corrected.")
    same = np.isclose(table.numbers(table.column("difference_cps")), float(row["difference_cps"]), rtol=0, atol=1e-4)
    if (names := table.find("case")) is not None:
        same |= np.array(table.texts(names)) == row["case"]
    require_new(table, same, "case")


def _require_distinct_cases(table: InputTable) -> None:
    first_rows: dict[str, int] = {}
    for index, name in enumerate(optional_texts(table, "case")):
        if name and first_rows.setdefault(name, index) != index:
            raise table.error(
                index, table.column("case"), f"this case is also in row {table.row_numbers[first_rows[name]]}"
            )


def _doses_at_scan_start(table: InputTable) -> np.ndarray:
    doses, starts = (table.numbers(table.column(name), required=True) for name in ("dose_mbq", "scan_start_min"))
    for index, (dose, start) in enumerate(zip(doses, starts, strict=True)):
        with table.in_row(index):
            doses[index] = DetectorSettings(dose, start, Decay.CORRECTED).dose_at_scan_start_mbq
    return doses


def _curves(table: InputTable) -> dict[int, Curves]:
    files, decays, clocks = (optional_texts(table, name) for name in ("curves", "decay", "injection_time"))
    curves = {}
    for index in tracked([index for index, file in enumerate(files) if file], "Reading curves"):
        if decays[index].lower() not in list(Decay):
            raise table.error(index, table.column("decay"), f"say whether the curves are {' or '.join(Decay)}")
        with table.in_row(index):
            recorded = read_curves(resolve_cell(table, files[index]), injection_time=clocks[index] or None)
            curves[index] = usable_part(recorded, Decay(decays[index].lower()))[0]
    return curves


def _differences(table: InputTable, curves: dict[int, Curves]) -> np.ndarray:
    """As stated, or else extrapolated from the case's curves."""
    if table.find("difference_cps") is None and len(curves) == len(table.rows):
        differences = np.full(len(curves), np.nan)
    else:
        differences = table.numbers(table.column("difference_cps"))
    missing = np.flatnonzero(np.isnan(differences)).tolist()
    if unknown := [index for index in missing if index not in curves]:
        raise table.error(unknown[0], table.column("difference_cps"), "the cell is empty, and the case has no curves")
    starts_s = 60 * table.numbers(table.column("scan_start_min"), required=True) if missing else []
    for index in missing:
        with table.in_row(index):
            before = curves[index].where(curves[index].time_s <= starts_s[index])
            differences[index] = physical_rate(fit_difference(before.time_s, before.difference_cps), starts_s[index])
    return differences


def _reader_grades(table: InputTable) -> np.ndarray | None:
    known = {"": NO_GRADE} | {text: rank for rank, name in enumerate(GRADES) for text in (name, str(rank), f"{rank}.0")}
    texts = [text.lower() for text in optional_texts(table, "reader_grade")]
    for index, text in enumerate(texts):
        if text not in known:
            raise table.error(
                index, table.column("reader_grade"), f"{text[:40]!r} is not {', '.join(GRADES)} or 0 to 3"
            )
    return np.array([known[text] for text in texts]) if any(texts) else None
