"""A table as people save it gives the same numbers as a clean one, or a message that says where it is unclear."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from petquant.errors import InputError
from petquant.tables import read
from petquant.tables.append import add_row, open_collection
from petquant.tables.read import read_table

NAMES = ["case", "dose_mbq", "activity_mbq"]
SAVED = {
    "clean": "case,dose_mbq,activity_mbq\nA,1320.5,-0.25\nB,280,12\n",
    "semicolons and decimal commas": "case;dose_mbq;activity_mbq\r\nA;1320,5;-0,25\r\nB;280;12\r\n",
    "tabs": "case\tdose_mbq\tactivity_mbq\nA\t1320.5\t-0.25\nB\t280\t12",
    "old Mac line ends": "case,dose_mbq,activity_mbq\rA,1320.5,-0.25\rB,280,12\r",
    "byte-order mark": "\ufeffcase,dose_mbq,activity_mbq\nA,1320.5,-0.25\nB,280,12\n",
    "separator hint": "sep=;\ncase;dose_mbq;activity_mbq\nA;1320.5;-0.25\nB;280;12\n",
    "titles": "Cases, North, new\nSaved;2025\nYear,2025,\n\ncase,dose_mbq,activity_mbq\nA,1320.5,-0.25\nB,280,12\n",
    "empty rows and columns": ",,,,\n,case,dose_mbq,activity_mbq,\n\n,A,1320.5,-0.25,\n,,,,\n,B,280,12,\n\n",
    "other spellings": ' Case , "Dose (MBq)", ACTIVITY MBQ\nA , 1320.5 , \N{MINUS SIGN}0.25\nB, 2.8E2, +12\n',
    "a row of units": "case,dose,activity\n,MBq,MBq\nA,1320.5,-0.25\nB,280,12\n",
    "units twice": "case,dose_mbq,activity_mbq\n-,(MBq),(MBq)\nA,1320.5,-0.25\nB,280,12\n",
    "thousands": 'case,dose_mbq,activity_mbq\nA,"1,320.5",-.25\nB,280,12\n',
    "German thousands": "case;dose_mbq;activity_mbq\nA;1.320,5;-0,25\nB;280;12,000\n",
    "French thousands": "case;dose_mbq;activity_mbq\nA;1\u202f320,5;-0,25\nB;280;12\n",
    "quoted decimal commas": 'case,dose_mbq,activity_mbq\nA,"1320,5","-0,25"\nB,280,12\n',
    "an index and notes": ",case,dose_mbq,activity_mbq,notes\n0,A,1320.5,-0.25,left; sore\n1,B,280,12\n"
    "Total:,,1600.5,11.75\nEnd of report\n",
}


def content(table):
    return [table.texts(table.column("case")), *(table.numbers(table.column(name)).tolist() for name in NAMES[1:])]


def table_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "table.csv", NAMES)


@pytest.mark.parametrize("way", SAVED)
def test_saved_ways_read_alike(tmp_path, way):
    assert content(table_of(tmp_path, SAVED[way])) == [["A", "B"], [1320.5, 280], [-0.25, 12]]


def test_an_sd_under_a_mean_is_a_summary(tmp_path):
    assert content(table_of(tmp_path, SAVED["clean"] + "Mean,800.25,5.875\nSD,735.7,8.66\n"))[0] == ["A", "B"]


def test_a_windows_title_does_not_matter(tmp_path):
    assert content(table_of(tmp_path, "Fälle\n" + SAVED["clean"], "cp1252"))[1] == [1320.5, 280]


def test_a_workbook_with_a_cover_sheet(tmp_path):
    book = pytest.importorskip("openpyxl", reason="Slicer does not bundle openpyxl").Workbook()
    for row in (["Site", "Year"], ["North", 2025]):
        book.active.append(row)
    sheet = book.create_sheet("Cases")
    for row in (["Our cases"], [], NAMES, ["A", 1.234, "-0,25"], [], ["B", 280, "twelve"]):
        sheet.append(row)
    book.save(tmp_path / "cases.xlsx")
    table = read_table(tmp_path / "cases.xlsx", NAMES)
    assert table.numbers(table.column("dose_mbq")).tolist() == [1.234, 280]
    with pytest.raises(InputError, match="row 6, column activity_mbq: 'twelve' is not a number"):
        table.numbers(table.column("activity_mbq"))
    book.copy_worksheet(sheet)
    book.save(tmp_path / "cases.xlsx")
    with pytest.raises(InputError, match="Several sheets"):
        read_table(tmp_path / "cases.xlsx", NAMES)
    (tmp_path / "cases.xlsx").write_text("not a workbook")
    with pytest.raises(InputError, match="not a readable xlsx"):
        read_table(tmp_path / "cases.xlsx")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("case;dose_mbq;activity_mbq\nA;320;1,234\n", "row 2, column activity_mbq: 1,234 could be 1.234 or 1234"),
        ("case;dose_mbq;activity_mbq\nA;320;1.234\n", "row 2, column activity_mbq: 1.234 could be"),
        ("case;dose_mbq;activity_mbq\nA;320,5;1\nB;280.5;1\n", "row 3, column dose_mbq: .* decimal mark"),
        (
            "Title\n\ncase,dose_mbq,activity_mbq\nA,320,1\n\nB,3 mCi,1\n",
            "row 6, column dose_mbq: '3 mCi' is not a number",
        ),
        ("case,dose_mbq,activity_mbq\nA,320,1e999\n", "row 2, column activity_mbq"),
        ("case,dose_mbq,activity_mbq\nA,320,1\nB,320,1\nC,320,5,1\n", "Row 4 has 4 cells"),
        ("case,dose_mbq,activity_mbq\nA,320,5,1\nC,320,5,1\n", "Row 2 has 4 cells"),
        ("case,dose_mbq,Dose MBq\nA,320,1\n", "2 columns are named dose_mbq"),
        ("case,dose,activity_mbq\nA,320,1\n", "no column dose_mbq. The columns are: case, dose, activity_mbq"),
        ("case,dose_mbq,activity_mbq\nAB,320,1\nSD,280,2\n", "Row 3 .* a case or a standard deviation"),
        ("case,dose_mbq,activity_mbq\nAB,320,1\nSD,280,2\nMean,300,1.5\n", "Row 3 .* a case or a standard deviation"),
        ("1,320,1\n2,280,2\n", "No table"),
        ("", "No table"),
    ],
)
def test_unclear_tables_say_where(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        content(table_of(tmp_path, text))
    assert "table.csv" in str(refusal.value)


def test_utf_16_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(InputError, match="Save it as CSV UTF-8"):
        table_of(tmp_path, SAVED["tabs"], "utf-16")


def test_size_limit(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(read.MAX_BYTES + 1)
    with pytest.raises(InputError, match="size limit"):
        read_table(tmp_path / "huge.csv")


@given(
    values=st.lists(st.floats(-1e7, 1e7), min_size=1, max_size=8),
    style=st.sampled_from([(",", ",."), (";", ".,"), ("\t", " ,"), (";", "'.")]),
    layout=st.sampled_from(["{:.3f}", "{:,.0f}", "{:,.2f}", "{:e}"]),
)
def test_a_number_is_read_rightly_or_refused(tmp_path_factory, values, style, layout):
    separator, marks = style
    cells = [layout.format(value).translate(str.maketrans(",.", marks)) for value in values]
    text = f"case{separator}dose_mbq\n" + "".join(f'A{separator}"{cell}"\n' for cell in cells)
    try:
        outcome = table_of(tmp_path_factory.mktemp("table"), text).numbers(1).tolist()
    except InputError as error:
        outcome = "ambiguous" if "could be" in str(error) else str(error)
    assert outcome in ("ambiguous", [float(layout.format(value).replace(",", "")) for value in values])


@pytest.mark.parametrize("way", [way for way in SAVED if way != "an index and notes"])
def test_a_row_is_added_in_the_tables_own_style(tmp_path, way):
    table = table_of(tmp_path, SAVED[way])
    add_row(table.path, table, {"case": "C", "dose_mbq": 1.234, "other": 5})
    names, doses, activities = content(read_table(tmp_path / "table.csv", NAMES))
    assert (names, doses) == (["A", "B", "C"], [1320.5, 280, 1.234])
    assert np.isnan(activities[-1])
    assert (tmp_path / "table.csv").read_bytes().startswith(SAVED[way].encode())


def test_a_table_is_marked_as_utf_8_once_it_needs_that(tmp_path):
    for label in ("plain", "Entzündung", "Müller"):
        add_row(tmp_path / "t.csv", open_collection(tmp_path / "t.csv", ["label"]), {"label": label, "x": 1})
    assert (
        tmp_path / "t.csv"
    ).read_bytes().decode() == "\ufefflabel,x\r\nplain,1.0000\r\nEntzündung,1.0000\r\nMüller,1.0000\r\n"
