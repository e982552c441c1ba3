"""Adding a lesion to a cohort's table."""

from hashlib import sha256

import numpy as np

from petquant.analyses.radiomics import columns
from petquant.analyses.radiomics.columns import CASE, CT, EXTRACTION, LABEL, PATIENT, VOXELS
from petquant.errors import InputError, naming
from petquant.features.names import NOT_IN_PAPER
from petquant.files import StrPath
from petquant.result import Result
from petquant.tables.append import (
    add_row,
    case_names,
    next_case,
    open_collection,
    require_columns,
    require_new,
)
from petquant.tables.table import InputTable

_ALL_DIGITS = ".16e"  # so that a row gives the same probabilities as its lesion


def lesion_values(lesion: Result) -> dict[str, float | None]:
    """What a model may use."""
    return dict(lesion.features) | {measure.key: lesion["tlg"] for measure in lesion.measures if measure.key == "tlg"}


def lesion_extraction(lesion: Result) -> dict[str, str]:
    return {m.key: str(m.value) for m in lesion.measures if m.key in (EXTRACTION, CT + EXTRACTION)}


def add_lesion(path: StrPath, lesion: Result, label: str = "", case: str = "", patient: str = "") -> str:
    """Returns the case's name. A new table gets the paper's features: all but SumAverage and MCC.

    Without `patient`, the lesions of one PET share a code that is made from its voxels.
    """
    if not (extraction := lesion_extraction(lesion)):
        raise InputError("This result holds no radiomic features.")
    values, table = lesion_values(lesion), open_collection(path, [CASE, LABEL, EXTRACTION])
    in_paper = {name: value for name, value in values.items() if not name.endswith(NOT_IN_PAPER)}
    case = case.strip() or next_case(table, "case-{:03d}")
    if case.casefold() in case_names(table):
        raise InputError(f"{path} already has the case {case}.")
    about = {CASE: case, PATIENT: patient.strip() or _scan_code(lesion) or case, LABEL: label.strip()}
    about |= {**extraction, VOXELS: str(lesion[VOXELS])}
    if table:
        require_columns(table, [name for name in about if name != CT + EXTRACTION])
        require_columns(table, extraction, "Leave out the CT, or start a new table.")
        _check_fits(table, extraction, in_paper)
    add_row(path, table, {**about, **(values if table else in_paper)}, _ALL_DIGITS)
    return case


def _scan_code(lesion: Result) -> str:
    """From where the voxels rise and fall, so that a corrected weight or dose leaves it as it is."""
    if lesion.view is None:
        return ""
    middle = lesion.view.pet.array[len(lesion.view.pet.array) // 2]
    return "scan-" + sha256(np.packbits(middle[1:] > middle[:-1]).tobytes()).hexdigest()[:10]


def _check_fits(table: InputTable, extraction: dict[str, str], values: dict[str, float | None]) -> None:
    stated = columns.extraction_of(table)
    with naming(table.path):
        columns.check_same_extraction(stated, extraction, [key for key in extraction if key in stated], "the table")
    shared = {column: value for name, value in values.items() if (column := table.find(name)) is not None}
    if not shared:
        raise InputError(f"{table.path} has no column for any of these features. Start a new table.")
    same = np.ones(len(table.rows), bool)
    for column, value in shared.items():
        if value is not None and not columns.is_ct(table.headers[column]):
            same &= np.isclose(table.numbers(column), value, rtol=0.01, atol=1e-9)  # a spreadsheet may round them
    require_new(table, same, "lesion")
