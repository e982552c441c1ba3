from datetime import datetime, timedelta

import numpy as np
import pytest

from petquant import api
from petquant.phantoms.detectors import simulate_curves
from support.curves import rows_of, write_rows

ROWS = rows_of(simulate_curves(2000, length_min=10).raw)
HEADER = ["time_s", "injection_cps", "reference_cps"]


def clocked(start, layout):
    return [[format(start + timedelta(seconds=t), layout), *rates] for t, *rates in ROWS]


MORNING, NIGHT = datetime(2025, 2, 1, 12, 55), datetime(2025, 2, 1, 23, 55)
SAVED = {
    "other names and order": (
        [["Ref. arm", "Time since injection (s)", "Inj arm (counts/s)"], *([r, t, i] for t, i, r in ROWS)],
        {},
    ),
    "minutes and kcps": (
        [["Time [min]", "Injection kcps", "Contralateral kcps"], *([t / 60, i / 1e3, r / 1e3] for t, i, r in ROWS)],
        {},
    ),
    "units in a second row": (
        [["Time", "Injection", "Reference"], ["min", "cpm", "cpm"], *([t / 60, 60 * i, 60 * r] for t, i, r in ROWS)],
        {},
    ),
    "no units": ([["time", "injection", "reference"], *ROWS], {}),
    "units stated": (
        [["t", "inj", "ref"], *([t / 60, i / 1e3, r / 1e3] for t, i, r in ROWS)],
        {"time_unit": "min", "rate_unit": "kcps"},
    ),
    "named by the user": (
        [["Zeit", "Left", "Right"], *ROWS],
        {"time_column": "zeit", "injection_column": "left", "reference_column": "RIGHT"},
    ),
    "newest first": ([HEADER, *ROWS[::-1]], {}),
    "clock": ([HEADER, *clocked(MORNING, "%H:%M:%S")], {"injection_time": "12:55"}),
    "twelve-hour clock": ([HEADER, *clocked(MORNING, "%m/%d/%Y %I:%M:%S %p")], {"injection_time": "12:55:00"}),
    "over midnight": ([HEADER, *clocked(NIGHT, "%Y-%m-%dT%H:%M:%S.%f")], {"injection_time": NIGHT}),
    "stopwatch": ([HEADER, *clocked(datetime(2025, 1, 1), "%H:%M:%S")], {}),
}


@pytest.mark.parametrize("way", SAVED)
def test_saved_ways_read_alike(tmp_path, way):
    rows, options = SAVED[way]
    assert np.allclose(rows_of(api.read_curves(write_rows(tmp_path / "curves.csv", rows), **options)), ROWS)


def test_a_workbook_with_clock_cells(tmp_path):
    book = pytest.importorskip("openpyxl", reason="Slicer does not bundle openpyxl").Workbook()
    for row in [
        ["Lara export"],
        ["Time", "Injection", "Reference"],
        *([(MORNING + timedelta(seconds=t)).time(), i, r] for t, i, r in ROWS),
    ]:
        book.active.append(row)
    book.save(tmp_path / "curves.xlsx")
    assert np.allclose(rows_of(api.read_curves(tmp_path / "curves.xlsx", injection_time="12:55")), ROWS)


def test_empty_cells_are_gaps(tmp_path):
    rows = [HEADER, ROWS[0], [1, "", 5], [2, 5, "NaN"], [3], *ROWS[4:]]
    assert rows_of(api.read_curves(write_rows(tmp_path / "curves.csv", rows))) == [ROWS[0], *ROWS[4:]]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (SAVED["named by the user"][0], "Which column holds the time.*Zeit, Left, Right"),
        (SAVED["clock"][0], "--injection-time"),
        (SAVED["units stated"][0], "--time-unit"),
        ([["time_s", "inj", "ref"], *([t, i / 1e3, r / 1e3] for t, i, r in ROWS)], "--rate-unit"),
        ([HEADER, *ROWS, *ROWS], "row 603, column time_s: the time starts again"),
        ([HEADER, *ROWS[:3], [3, -5, 7]], "row 5, column injection_cps: a count rate cannot be negative"),
        ([HEADER, *ROWS[:3], [3, 5, "err"]], "row 5, column reference_cps: 'err' is not a number"),
        ([HEADER, *clocked(MORNING, "%M:%S")], "row 2, column time_s: '55:00' is not a time with hours"),
        ([HEADER, *([t + 40_000, i, r] for t, i, r in ROWS)], "must count from the injection"),
    ],
)
def test_unclear_curves_are_refused(tmp_path, rows, cause):
    with pytest.raises(api.InputError, match=cause):
        api.read_curves(write_rows(tmp_path / "curves.csv", rows))
