"""Folders as archives and people leave them."""

import shutil

import numpy as np
import pydicom
import pytest
from pydicom import uid

from petquant import api
from petquant.imaging.dicom.headers import HeaderReader
from petquant.phantoms.dicom import write_datasets
from support import dicom
from support.dicom import TRUE_SUV, edit, series


def test_stray_files_and_other_series_are_passed_over(tmp_path):
    write_datasets(series(), tmp_path / "study" / "ac")
    write_datasets(series(scale=0.1, CorrectedImage=["DECY"]), tmp_path / "study" / "nac")
    write_datasets(series(ImageType=["DERIVED", "SECONDARY", "MIP"]), tmp_path / "mip")
    write_datasets(series(SOPClassUID=uid.CTImageStorage, Modality="CT"), tmp_path / "ct")
    dicom.structure_set({"a": [[(0, 0, 0)]]}, tmp_path / "rs.dcm")
    shutil.copy(tmp_path / "study" / "ac" / "0002.dcm", tmp_path / "0002 - Copy.dcm")
    (tmp_path / "notes.txt").write_text("not DICOM")
    (tmp_path / ".DS_Store").touch()
    assert api.read_pet(tmp_path).suv() == pytest.approx(TRUE_SUV, rel=2e-4)


def test_several_series_are_listed_and_can_be_chosen(tmp_path):
    write_datasets(series(SeriesNumber=3, SeriesDescription="Early"), tmp_path / "a")
    write_datasets(series(scale=2, SeriesNumber=4, SeriesDescription="Late"), tmp_path / "b")
    with pytest.raises(api.InputError, match=r"(?s)several PET series.*3: Early.*4: Late"):
        api.read_pet(tmp_path)
    for choice in ("4", "late"):
        assert api.read_pet(tmp_path, series=choice).suv() == pytest.approx(2 * TRUE_SUV, rel=2e-4)


def test_one_file_stands_for_its_series(tmp_path):
    write_datasets(series() + series(scale=2), tmp_path)
    assert api.read_pet(tmp_path / "0008.dcm").suv() == pytest.approx(2 * TRUE_SUV, rel=2e-4)


@pytest.mark.parametrize("datasets", [series, dicom.dynamic])
@pytest.mark.parametrize("lost", [1, 3])
def test_a_missing_slice_is_refused(tmp_path, datasets, lost):
    kept = datasets()
    del kept[lost]
    with pytest.raises(api.InputError, match="slice is missing"):
        api.read_pet_frames(write_datasets(kept, tmp_path))


def test_slices_missing_from_one_end_are_a_finding(tmp_path):
    (finding,) = api.read_pet(write_datasets(series()[:-1], tmp_path)).header.findings
    assert "5 of the scan's 6 slices" in finding.text


def test_uneven_slices_are_refused(tmp_path):
    datasets = series()
    datasets[2].ImagePositionPatient[2] += 1
    with pytest.raises(api.InputError, match="unevenly spaced"):
        api.read_pet(write_datasets(datasets, tmp_path))


def test_repeated_positions_with_one_time_are_refused(tmp_path):
    with pytest.raises(api.InputError, match="share a position"):
        api.read_pet(write_datasets(edit(series() + series(), SeriesInstanceUID="1.2.3"), tmp_path))


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("name", ["0001.dcm", "0006.dcm"])
def test_a_file_cut_at_any_length_is_refused(tmp_path, name, compress):
    datasets = series()
    for dataset in datasets if compress else ():
        dataset.compress(uid.RLELossless)
    path = write_datasets(datasets, tmp_path) / name
    content = path.read_bytes()
    for length in range(133, len(content) - 8, 11):
        path.write_bytes(content[:length])
        with pytest.raises(api.InputError, match=f"{name} is truncated"):
            api.read_pet(tmp_path)


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(api.InputError, match="No PET DICOM"):
        api.read_pet(tmp_path)


def test_oblique_mr_series(tmp_path):
    row, column = np.array([0, 0.8, 0.6]), np.array([0, 0.6, -0.8])
    datasets = series(SOPClassUID=uid.MRImageStorage, Modality="MR", ImageOrientationPatient=[*row, *column])
    for index, dataset in enumerate(datasets):
        dataset.ImagePositionPatient = [-3 * index, 1, 2]
        del dataset.RescaleSlope, dataset.RescaleIntercept
    mr = api.read_mr(write_datasets(datasets, tmp_path))
    assert np.array_equal(mr.array, [dataset.pixel_array for dataset in datasets])
    assert mr.grid.to_points((2, 3, 7)) == pytest.approx(np.array([-6, 1, 2]) + 3 * 4 * column + 7 * 5 * row)


def test_reusing_elements_gives_the_same_headers_as_pydicom(data):
    reader = HeaderReader()
    for path in (
        sorted((data / "wholebody_pet" / "pet").iterdir())[::20]
        + sorted((data / "abdomen_ct" / "dicom_slab").iterdir())[:3]
    ):
        assert list(reader.read(path)) == list(pydicom.dcmread(path))
