"""Drafting a manifest from DICOM files: one row for each PET, paired with its CT."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from petquant.batch.analyses import Analysis
from petquant.batch.command import Command
from petquant.batch.series import MASKS, Series, scan
from petquant.errors import InputError
from petquant.files import StrPath, files_under, require_free, write_text
from petquant.reports.spreadsheet import rows_to_csv
from petquant.result import Finding, Measure, Result
from petquant.tables.batch_table import ANALYSIS, CASE, PATIENT
from petquant.tables.table import listed

MAX_FILES = 5_000_000
NOTE = "draft_note"

_WELL_COVERED = 0.9


def files_in(folders: Sequence[Path], listing: Path | None = None) -> list[Path]:
    """`listing` is a text file that names a file on each line."""
    files: list[Path] = []
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder.")
        files += files_under(folder.resolve(), MAX_FILES)
    if listing:
        with listing.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = [line.rstrip("\n") for line in islice(file, MAX_FILES + 1)]
        if len(lines) > MAX_FILES:
            raise InputError(f"{listing} lists more than the limit of {MAX_FILES:,} files.")
        files += sorted(Path(line).resolve() for line in lines if line)
    return files


def draft(files: Sequence[Path], path: StrPath, analysis: Analysis, command: Command, overwrite: bool) -> Result:
    """Cases and patients get numbers for names."""
    if "pet" not in command.columns:
        raise InputError(f"A draft lists single PET scans, which the analysis {analysis.name} does not take.")
    if Path(path).suffix.lower() != ".csv":
        raise InputError(f"{path}: a manifest's name must end in .csv.")
    require_free(path, overwrite)
    found, damaged = scan(files)
    by_patient = defaultdict(list)
    for series in found:
        by_patient[series.patient].append(series)
    patients = [own for own in by_patient.values() if any(map(_is_pet, own))]
    if not patients:
        raise InputError(f"No attenuation-corrected PET was found among {len(files):,} files.")
    scans = [
        (number, pet, own)
        for number, own in enumerate(patients, 1)
        for pet in sorted(filter(_is_pet, own), key=lambda pet: pet.start)
    ]
    rows = [
        {CASE: f"case-{number:03d}", ANALYSIS: analysis.name, PATIENT: f"patient-{patient:03d}"}
        | _cells(pet, own, analysis, command, Path(path).parent.resolve())
        for number, (patient, pet, own) in enumerate(scans, 1)
    ]
    write_text(path, rows_to_csv(rows), overwrite, "utf-8-sig")
    noted = [row[CASE] for row in rows if row[NOTE]]
    empty = [name for name in command.required if not all(row[name] for row in rows)]
    uncorrected = sum(series.modality == "PT" and not series.corrected for series in found)
    notes = {
        "to-fill-in": empty and f"Before the run, fill in the column {' and the column '.join(empty)}.",
        "to-check": noted and f"Read the column {NOTE} for {listed(noted)}.",
        "uncorrected": uncorrected and f"Left out: {uncorrected} PET series without attenuation correction.",
        "one-folder": len({(row["pet"], row[PATIENT]) for row in rows}) > len({row["pet"] for row in rows})
        and "Several patients share a folder, which each case must read whole. Sort them, and the run is much faster.",
        "damaged-files": damaged and f"{_counted(damaged, 'file')} could not be read.",
    }
    return Result(
        analysis="manifest",
        title="Drafted manifest",
        headline=f"{_counted(len(rows), 'PET scan')} of {_counted(len(patients), 'patient')}",
        tone="caution" if empty or noted or damaged else "neutral",
        measures=[Measure("cases", "Cases", len(rows), detail=True), Measure("patients", "Patients", len(patients))],
        findings=[Finding(code, str(text)) for code, text in notes.items() if text],
    )


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _is_pet(series: Series) -> bool:
    return series.modality == "PT" and series.corrected


def _cells(pet: Series, own: Sequence[Series], analysis: Analysis, command: Command, base: Path) -> dict[str, str]:
    """`own` holds the patient's series."""
    cells, notes = {"pet": _cell(pet.folder, base), "series": pet.uid}, []
    if (siblings := sum(_is_pet(series) and series.study == pet.study for series in own)) > 1:
        notes.append(f"This is series {pet.number} of {siblings} PET series in one study.")
    aligned = [s for s in own if s.frame_of_reference == pet.frame_of_reference != "" and s.study == pet.study]
    if "ct" in command.columns:
        ct, note = _ct_for(pet, [series for series in aligned if series.modality == "CT"])
        cells |= {"ct": _cell(ct.folder, base) if ct else "", "ct_series": ct.uid if ct else ""}
        notes.append(note)
    cells |= {name: "" for name in ("mask", *command.required) if name in command.columns and name not in cells}
    if analysis.name == "measure":  # which names each segment; another analysis would take any mask for its own VOI
        masks = [s for s in own if s.modality in MASKS and s.frame_of_reference == pet.frame_of_reference != ""]
        cells["mask"] = _cell(masks[0].first_file, base) if len(masks) == 1 else ""
        notes.append(f"{len(masks)} masks fit this PET." if len(masks) > 1 else "")
    return cells | {NOTE: " ".join(filter(None, notes))}


def _ct_for(pet: Series, cts: Sequence[Series]) -> tuple[Series | None, str]:
    """The CT that covers most of the PET, and of those the one with the thinnest slices."""
    low, high = pet.range_mm

    def covered(ct: Series) -> float:
        return max(0, min(high, ct.range_mm[1]) - max(low, ct.range_mm[0])) / (high - low)

    def rank(ct: Series) -> tuple[float, float]:
        return min(covered(ct), _WELL_COVERED), (len(ct.heights_mm) - 1) / (ct.range_mm[1] - ct.range_mm[0])

    if not (cts := list(filter(covered, cts))):
        return None, "No CT of its study shares its frame of reference and its range."
    best = max(cts, key=rank)
    notes = [f"Of {len(cts)} CT series, series {best.number} is chosen."] * (len(cts) > 1)
    notes += [f"The CT covers {covered(best):.0%} of the PET's length."] * (covered(best) < _WELL_COVERED)
    return best, " ".join(notes)


def _cell(path: Path, base: Path) -> str:
    """With ./ in front, no folder's name can pass for a formula or a missing value."""
    return f"./{path.relative_to(base).as_posix()}" if path.is_relative_to(base) else str(path)
