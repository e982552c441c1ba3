"""Making a cohort's table from its patients' scans."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from petquant.analyses.bowel.anatomy import read_anatomy
from petquant.analyses.bowel.comparison import compare_visits, require_baseline_first
from petquant.analyses.bowel.profile import Profile, harmonise
from petquant.analyses.bowel.visit import BowelSettings, Visit, measure_bowel
from petquant.errors import InputError
from petquant.files import StrPath
from petquant.imaging.dicom.series import is_dicom
from petquant.imaging.pet_io import read_pet
from petquant.progress import listening, tracked
from petquant.result import Column, Finding, Result, Table, Value
from petquant.tables.append import (
    add_row,
    next_case,
    open_collection,
    require_columns,
    require_new,
)
from petquant.tables.file_list import optional_texts, paths_in
from petquant.tables.read import read_table
from petquant.tables.table import InputTable, listed

_SUMMARIES = ("mean", "max", "total")


@dataclass(frozen=True)
class _Scan:
    pet: Path
    mask: Path
    units: str | None
    scanner: str | None


def tabulate(
    path: StrPath,
    label: str,
    settings: BowelSettings | None = None,
    *,
    units: str | None = None,
    segments: Sequence[str] = (),
    totalsegmentator: bool = False,
    profile: Profile | None = None,
) -> Result:
    """Every percentile of each patient: its change if the table lists follow-up scans, or else its SUV."""
    table = read_table(path, [label, "pet", "mask", "baseline_pet", "follow_up_pet"], textual=True)
    prefixes = ("",) if table.find("pet") is not None else ("baseline_", "follow_up_")
    labels = table.texts(table.column(label))
    patients = list(zip(*(_scans(table, prefix, units) for prefix in prefixes), strict=True))
    _require_distinct(table, patients)

    def visit(scan: _Scan) -> Visit:
        pet = read_pet(scan.pet, units=None if is_dicom(scan.pet) else scan.units)
        anatomy = read_anatomy(scan.mask, segments, totalsegmentator)
        return Visit(harmonise(pet, profile, scan.scanner) if profile else pet, anatomy)

    rows: list[dict[str, Value]] = []
    rows_with: dict[str, list[str]] = {}
    for index in tracked(range(len(patients)), "Measuring patients"):
        with table.in_row(index), listening(None):
            visits = [visit(scan) for scan in patients[index]]
            require_baseline_first([each.start for each in visits])
            result = compare_visits(visits, settings) if len(visits) > 1 else measure_bowel(visits[0], settings)
        number = str(table.row_numbers[index])
        rows.append({"case": f"Row {number}", "label": labels[index], **cohort_row(result)})
        for code in dict.fromkeys(finding.code for finding in result.findings):
            rows_with.setdefault(code, []).append(number)
    rows_with.pop("flag-not-diagnosis", None)
    return Result(
        analysis="bowel-table",
        title="A cohort's percentiles",
        headline=f"{len(rows)} patients measured",
        tables=[Table("patients", "Patients", [Column(key, key) for key in rows[0]], rows)],
        findings=[
            Finding(code, f"Rows with the finding {code}: {listed(own, 20)}.") for code, own in rows_with.items()
        ],
        settings={**vars(settings or BowelSettings()), "profile": profile and profile.created},
    )


def add_to_table(path: StrPath, result: Result, label: str) -> str:
    """Add a patient to a CSV table, which is made if need be. Returns the case's name there."""
    values, table = cohort_row(result), open_collection(path, ["case", "label"])
    if table:
        require_columns(table, ["case", "label", *values])
        summaries = list(values)[: len(_SUMMARIES)]
        same = [np.isclose(table.numbers(table.column(key)), values[key] or 0, rtol=0, atol=1e-4) for key in summaries]
        require_new(table, np.all(same, axis=0), "patient")
    case = next_case(table, "Case {}")
    add_row(path, table, {"case": case, "label": label, **values})
    return case


def cohort_row(result: Result) -> dict[str, float | None]:
    """Of one visit, or of the change at a comparison's first follow-up on treatment."""
    if result.analysis == "bowel":
        values = {f"suv_{name}": result[f"suv_{name}"] for name in _SUMMARIES}
        return values | {f"suv_p{row['percentile']}": row["suv"] for row in result["percentiles"]}
    number = next((n for n, visit in enumerate(result["visits"]) if n and (visit["day"] or 0) >= 0), None)
    if number is None:
        raise InputError("No visit follows the start of treatment.")
    visit = result["visits"][number]
    values = {f"change_{name}": visit[f"suv_{name}_change_percent"] for name in _SUMMARIES}
    return values | {f"change_p{row['percentile']}": row[f"change_percent_{number}"] for row in result["percentiles"]}


def _scans(table: InputTable, prefix: str, units: str | None) -> list[_Scan]:
    pets, masks = (paths_in(table, table.column(prefix + name)) for name in ("pet", "mask"))
    stated, scanners = (optional_texts(table, prefix + name) for name in ("units", "scanner"))
    return [
        _Scan(pet, mask, own.lower() or units, scanner or None)
        for pet, mask, own, scanner in zip(pets, masks, stated, scanners, strict=True)
        if pet and mask
    ]


def _require_distinct(table: InputTable, patients: Sequence[Sequence[_Scan]]) -> None:
    first_rows: dict[Path, int] = {}
    for number, scans in zip(table.row_numbers, patients, strict=True):
        if (first := first_rows.setdefault(scans[0].pet.resolve(), number)) != number:
            raise InputError(f"{table.path}: rows {first} and {number} have the same scan. Keep one row a patient.")
