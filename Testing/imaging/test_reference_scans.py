"""Public scans with published answers."""

import numpy as np
import pytest
import SimpleITK as sitk

from petquant import api

OBJECTS = [
    "0_0",
    "1_0",
    "2_0",
    "2_1",
    "2_2",
    "2_3",
    "2_4",
    "2_5",
    "3_0",
    "3_1",
    "3_2",
    "3_3",
    "3_4",
    "4_0",
    "4_1",
    "4_2",
    "5_0",
]


@pytest.mark.parametrize("mask", ["mask/DRO_mask.nii.gz", "RS"])
@pytest.mark.parametrize("name", OBJECTS)
def test_suv_reference_objects(cli, reference_objects, name, mask):
    folder = reference_objects / f"DRO_{name}"
    (row,) = cli.json("measure", folder / "PT", folder / mask)["segments"]
    tolerance = 0.03 if name == "2_3" else 0.005
    assert [row["suv_min"], row["suv_median"], row["suv_max"]] == pytest.approx([0.2, 1, 4], abs=tolerance)


def test_whole_body_tumour(cli, data):
    scan = data / "wholebody_pet"
    result = cli.json("measure", scan / "pet", scan / "tumour_rtstruct.dcm")
    mass = next(row for row in result["segments"] if row["name"] == "GTV_Mass")
    assert [mass["suv_max"], mass["suv_mean"]] == pytest.approx([7.9107, 2.555], rel=2e-4)
    assert mass["voxels"] == 5095
    assert result["findings"] == []
    assert "STS_001" not in str(result)


def test_whole_body_suv_equals_the_ibsi_crop(data):
    pet = api.read_pet(data / "wholebody_pet" / "pet")
    crop = sitk.ReadImage(str(data / "sarcoma" / "STS_001" / "PET_image.nii.gz"))
    mask = api.read_mask(data / "sarcoma" / "STS_001" / "PET_mask.nii.gz")
    theirs = sitk.GetArrayFromImage(crop)[
        sitk.GetArrayFromImage(sitk.ReadImage(str(data / "sarcoma" / "STS_001" / "PET_mask.nii.gz"))) > 0
    ]
    assert np.sort(mask.on(pet.grid).values(pet.suv())) == pytest.approx(np.sort(theirs), rel=1e-3, abs=3e-4)


def test_ct_series_equals_simpleitk(data):
    folder = data / "abdomen_ct" / "dicom_slab"
    expected = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    ct = api.read_ct(folder)
    assert ct.units is api.Units.HU
    assert np.array_equal(ct.array, sitk.GetArrayFromImage(expected))
    assert ct.grid.to_points((19, 7, 3)) == pytest.approx(expected.TransformIndexToPhysicalPoint((3, 7, 19)), abs=1e-3)
