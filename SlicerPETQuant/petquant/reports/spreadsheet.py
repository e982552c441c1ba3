"""Results as CSV."""

import csv
import io
from collections.abc import Mapping, Sequence

from petquant.result import RESULT_FORMAT, Result, Value
from petquant.tables.table import is_formula


def to_csv(result: Result) -> str:
    """One row for each row of the first table, or a single row; measures, features and findings are on each."""
    shared: dict[str, Value] = {measure.key: measure.value for measure in result.measures}
    shared |= result.features
    shared["findings"] = " ".join(finding.text for finding in result.findings)
    shared |= {"analysis": result.analysis, "format_version": RESULT_FORMAT.version}
    if not result.tables:
        return rows_to_csv([shared])
    table = result.tables[0]
    return rows_to_csv([{**row, "table": table.title, **shared} for row in table.rows])


def rows_to_csv(rows: Sequence[Mapping[str, Value]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(inert, rows[0]))
    writer.writerows([inert(row[key]) for key in rows[0]] for row in rows)
    return text.getvalue()


def inert(value: Value) -> Value:
    return f"'{value}" if is_formula(value) else value
