"""Collecting measured patients in a cohort table."""

import hashlib

import numpy as np

from petquant.analyses.glioma.classes import low_or_high
from petquant.analyses.glioma.measure import NOT_MEASURED
from petquant.analyses.glioma.names import FEATURES
from petquant.errors import InputError
from petquant.files import StrPath
from petquant.result import Result
from petquant.tables.append import (
    add_row,
    open_collection,
    require_columns,
    require_new,
)

_NUMBER_FORMAT = ".6e"


def add_case(path: StrPath, result: Result, grade: str | int = "", case: str = "") -> str:
    """Add the result's features as a row, and return the case's name: by default a digest that names no patient."""
    grade = str(grade).strip()
    if grade and not low_or_high(grade):
        raise InputError(f"The grade must be a WHO grade from 1 to 4, low or high, not {grade!r}.")
    if failures := [finding.text for finding in result.findings if finding.code == NOT_MEASURED]:
        raise InputError(f"{failures[0]} Correct that, or leave the image out, before adding the case.")
    features = {name: value for name, value in result.features.items() if value is not None}
    case = case or f"case-{hashlib.sha256(repr(features).encode()).hexdigest()[:8]}"
    if table := open_collection(path, ["case", "grade"]):
        require_columns(table, ["case", "grade", *features])
        same = [np.isclose(table.numbers(table.column(key)), value, rtol=1e-5) for key, value in features.items()]
        require_new(table, np.all(same, axis=0) | (np.array(table.texts(table.column("case"))) == case), "case")
    add_row(path, table, {"case": case, "grade": grade, **dict.fromkeys(FEATURES), **features}, _NUMBER_FORMAT)
    return case
