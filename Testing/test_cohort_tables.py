"""Which columns of a cohort's table become features."""

import numpy as np
import pytest

from petquant.errors import InputError
from petquant.tables.cohort import read_cohort
from support import codes
from support.lesions import write_columns

SIZES = [3.5, 1.25, 8.0, 2.5, 9.75, 4.0, 0.5, 6.25, 7.5, 5.5]


@pytest.fixture
def read(tmp_path):
    def read(columns, **options):
        table = {"grade": ["High", "low"] * 5, "size": SIZES, **columns}
        return read_cohort(write_columns(tmp_path / "t.csv", table), "grade", **options)

    return read


@pytest.mark.parametrize(
    "name", ["id", "Patient ID", "PatientID", "pat_nr", "MRN", "Unnamed: 0", "subject", "Lesion #"]
)
def test_identifier_by_name(read, name):
    with pytest.raises(InputError, match="looks like an identifier"):
        read({name: SIZES[::-1]})
    assert read({name: SIZES[::-1]}, id=name).names == ["size"]


@pytest.mark.parametrize(
    "numbers",
    [range(10), [4, 2, 9, 1, 7, 3, 10, 5, 8, 6], range(100, 170, 7), 4_000_000 + 7919 * (np.arange(10) * 3 % 10)],
)
def test_identifier_by_values(read, numbers):
    with pytest.raises(InputError, match="x looks like an identifier"):
        read({"x": numbers})
    assert read({"x": numbers}, include=["x"]).names == ["size", "x"]


def test_measurements_are_not_taken_for_identifiers(read):
    columns = {"original_glcm_Id": SIZES, "age": [61, 45, 70, 38, 52, 66, 59, 73, 48, 55], "lesion_volume": SIZES}
    assert read(columns | {"original_shape_VoxelVolume": range(100, 110)}).names[1:4] == list(columns)


def test_other_columns_are_left_out_by_name_or_with_a_finding(read):
    cohort = read(
        {"note": list("abcdefghij"), "k": [1] * 10, "none": [""] * 10, "a": SIZES, "b": SIZES}, exclude=["a,b"]
    )
    assert (cohort.names, codes(cohort)) == (["size"], ["text-columns", "constant-columns", "empty-columns"])


def test_spellings_of_one_label_and_of_yes_and_no(read):
    labels = ["High", "high ", "HIGH", "1", "1.0", "", "low", "Low", "low", "low"]
    cohort = read({"grade": labels, "smoker": ["Yes", "no", "", "TRUE", "n"] * 2}, include=["smoker"])
    assert cohort.labels.tolist() == ["High"] * 3 + ["1"] * 2 + ["low"] * 4
    assert cohort.values[:5, 1] == pytest.approx([1, 0, np.nan, 1, 0], nan_ok=True)
    assert cohort.findings[0].text == "Rows without grade are left out: 7."


def test_patients_are_numbered_and_repeated_ids_refused(read):
    who = {"who": ["Ann", "Bo", "ann", "Cy", "Bo"] * 2}
    assert read(who, patient="who").patients.tolist() == [0, 1, 0, 2, 1] * 2
    with pytest.raises(InputError, match=r"rows 2 and 4 have the same who.*--patient"):
        read(who, id="who")


def test_an_accent_is_the_same_however_it_is_encoded(tmp_path):
    (tmp_path / "t.csv").write_text("label,x\nbénin,1.5\nbe\u0301nin,2.5\nmalin,4\n", encoding="utf-8")
    assert read_cohort(tmp_path / "t.csv", "label").labels.tolist() == ["bénin", "bénin", "malin"]
