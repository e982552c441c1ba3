"""A cohort table: one row a case, and a feature in every numeric column that has no other part to play."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from unicodedata import normalize

import numpy as np

from petquant.errors import InputError
from petquant.files import StrPath
from petquant.result import Finding
from petquant.tables.batch_table import bookkeeping, naming_columns, without_failed
from petquant.tables.identifiers import is_radiomic, named_as_identifier, numbered_as_identifier
from petquant.tables.numbers import read_number, readings
from petquant.tables.read import read_table
from petquant.tables.table import InputTable, listed

_YES_NO = {
    **dict.fromkeys(("yes", "y", "true", "positive", "pos", "present"), 1.0),
    **dict.fromkeys(("no", "n", "false", "negative", "neg", "absent"), 0.0),
}


@dataclass(frozen=True, eq=False)
class Cohort:
    names: Sequence[str]  # of the features
    values: np.ndarray  # cases by features; NaN where missing
    labels: np.ndarray | None = None  # of str
    patients: np.ndarray | None = None  # a number for each patient, which identifies nobody
    findings: Sequence[Finding] = ()
    table: InputTable | None = field(default=None, repr=False)  # the cases' own rows, for any other column

    def with_features(self, names: Sequence[str]) -> "Cohort":
        position = {name: index for index, name in enumerate(self.names)}
        return replace(self, names=list(names), values=self.values[:, [position[name] for name in names]])


def read_cohort(
    path: StrPath,
    label: str | None = None,
    *,
    id: str | None = None,
    patient: str | None = None,
    exclude: Sequence[str] = (),
    include: Sequence[str] = (),
) -> Cohort:
    """`include` names columns that are features whatever they look like: yes/no text, or numbers like identifiers."""
    table = read_table(path, [name for name in (label, id, patient) if name])
    return cohort_of(table, label, id=id, patient=patient, exclude=exclude, include=include)


def cohort_of(
    table: InputTable,
    label: str | None = None,
    *,
    id: str | None = None,
    patient: str | None = None,
    exclude: Sequence[str] = (),
    include: Sequence[str] = (),
) -> Cohort:
    id, patient = naming_columns(table, id, patient)
    named = {table.column(name) for name in (label, id, patient) if name} | set(named_columns(table, exclude))
    included = set(named_columns(table, include))
    if both := sorted(named & included):
        raise InputError(f"{table.path}: {table.headers[both[0]]} cannot be a feature and have another part too.")
    named |= bookkeeping(table) - included
    labels, findings = None, list[Finding]()
    if label:
        table, findings = without_failed(table)
        labels = categories(table, table.column(label))
        if unlabelled := table.rows_listed(labels == ""):
            findings.append(Finding("no-label", f"Rows without {label} are left out: {unlabelled}."))
            table, labels = table.with_rows(np.flatnonzero(labels != "").tolist()), labels[labels != ""]
        if not len(labels):
            raise InputError(f"{table.path}: the column {label} is empty.")
    patients = _patients(table, id, patient)
    features, left_out = _features(table, named, included)
    findings += [
        Finding(f"{kind}-columns", f"Left out as {kind}: {listed(names)}.") for kind, names in left_out.items()
    ]
    if not features:
        raise InputError(" ".join([f"{table.path}: no column is left as a feature.", *(f.text for f in findings)]))
    return Cohort(list(features), np.column_stack(list(features.values())), labels, patients, findings, table)


def named_columns(table: InputTable, names: Sequence[str]) -> list[int]:
    """A name that is no column may be several, parted by commas."""
    names = [names] if isinstance(names, str) else names
    parts = [part for name in names for part in ([name] if table.find(name) is not None else name.split(","))]
    return [table.column(part.strip()) for part in parts if part.strip()]


def categories(table: InputTable, column: int) -> np.ndarray:
    """Spellings that differ in case or spacing, such as High and high, or 1 and 1.0, are one category."""
    cells = [row[column] for row in table.rows]
    texts = [
        cell if cell == "-" and "+" in cells else text for cell, text in zip(cells, table.texts(column), strict=True)
    ]
    spelling: dict[str, str] = {}
    for index, text in enumerate(texts):
        if len(numbers := readings(text)) == 1 and abs(number := numbers.pop()) < 1e15:
            text = f"{number:.15g}"
        texts[index] = spelling.setdefault("".join(normalize("NFC", text).casefold().split()), text)
    return np.array(texts, str)


def _patients(table: InputTable, id: str | None, patient: str | None) -> np.ndarray | None:
    if patient:
        names = categories(table, table.column(patient))
        for index in np.flatnonzero(names == "").tolist():
            raise table.error(index, table.column(patient), "the patient is missing")
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(name, len(numbers)) for name in names])
    if id:
        first_row: dict[str, int] = {}
        for number, name in zip(table.row_numbers, categories(table, table.column(id)), strict=True):
            if name and first_row.setdefault(name, number) != number:
                raise InputError(
                    f"{table.path}: rows {first_row[name]} and {number} have the same {id}. If they are one "
                    "patient's, name the column with --patient, so that they are never split."
                )
    return None


def _features(
    table: InputTable, named: set[int], included: set[int]
) -> tuple[dict[str, np.ndarray], dict[str, list[str]]]:
    """The features by name, and the columns left out, by cause."""
    features: dict[str, np.ndarray] = {}
    left_out: dict[str, list[str]] = {}
    for column, header in enumerate(table.headers):
        if column in named or not (header or any(table.texts(column))):
            continue
        if not header:
            raise InputError(f"{table.path}: column {column + 1} has no name. Name it, or remove it if it counts rows.")
        if header in features:
            raise InputError(f"{table.path}: 2 columns are named {header}.")
        if column not in included and named_as_identifier(header) and any(table.texts(column)):
            raise _identifier(table, header)
        values = feature_values(table, column, column in included)
        if values is None:
            left_out.setdefault("text", []).append(header)
        elif np.isnan(values).all() or np.nanmin(values) == np.nanmax(values):
            left_out.setdefault("empty" if np.isnan(values).all() else "constant", []).append(header)
        elif column not in included and numbered_as_identifier(values) and not is_radiomic(header):
            raise _identifier(table, header)
        else:
            features[header] = values
    return features, left_out


def feature_values(table: InputTable, column: int, required: bool = True) -> np.ndarray | None:
    """None for text. A column that is mostly numbers is numeric, so that one slip does not drop it."""
    try:
        return numbers_or_yes_no(table, column) if required else table.numbers(column)
    except InputError:
        texts = table.texts(column)
        if required or 2 * sum(bool(readings(text)) for text in texts) > sum(map(bool, texts)):
            raise
        return None


def numbers_or_yes_no(table: InputTable, column: int) -> np.ndarray:
    texts = [text.casefold() for text in table.texts(column)]
    if set(texts) <= {"", *_YES_NO}:
        return np.array([_YES_NO.get(text, np.nan) for text in texts])
    return table.numbers(column)


def number_or_yes_no(text: str) -> float:
    """One typed value, read as in a table."""
    text = text.strip().casefold()
    number = _YES_NO[text] if text in _YES_NO else read_number(text, ".")
    if number is None or not np.isfinite(number):
        raise InputError(f"{text[:40]!r} is neither a number nor yes or no.")
    return number


def _identifier(table: InputTable, header: str) -> InputError:
    return InputError(
        f"{table.path}: the column {header} looks like an identifier. Name it with --id, --patient or --exclude, "
        "or with --include if it is a measurement."
    )
