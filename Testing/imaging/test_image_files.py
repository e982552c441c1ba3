import gzip
import json

import numpy as np
import pytest
import SimpleITK as sitk

from petquant import api
from petquant.phantoms.dicom import write_datasets
from support import dicom, images
from support.dicom import BQML_PER_SUV, GRID, TRUE_SUV

INPUTS = api.Overrides(weight_kg=80, dose_mbq=300, half_life_s=dicom.HALF_LIFE_S, uptake_min=60)


@pytest.fixture
def pet(tmp_path):
    return api.read_pet(write_datasets(dicom.series(), tmp_path / "dicom"))


@pytest.mark.parametrize("name", ["suv.nii", "suv.nii.gz", "suv.nrrd", "suv.mha"])
def test_a_written_suv_reads_back_without_stating_units(tmp_path, pet, name):
    api.write_suv(pet, tmp_path / name)
    written = sitk.ReadImage(str(tmp_path / name))
    assert sitk.GetArrayFromImage(written) == pytest.approx(TRUE_SUV, rel=2e-4)
    assert written.TransformIndexToPhysicalPoint((1, 2, 3)) == pytest.approx((-45, -22, 109))
    assert json.loads((tmp_path / f"{name}.json").read_text())["units"] == "suv"
    again = api.read_pet(tmp_path / name)
    assert again.header == pet.header
    assert again.suv() == pytest.approx(TRUE_SUV, rel=2e-4)


def test_a_written_lean_suv_can_be_corrected_and_keeps_earlier_corrections(tmp_path, pet):
    api.write_suv(pet.with_overrides(api.Overrides(dose_mbq=150)), tmp_path / "sul.nrrd", "suv-lbm")
    again = api.read_pet(tmp_path / "sul.nrrd", overrides=api.Overrides(weight_kg=40))
    assert again.suv() == pytest.approx(TRUE_SUV, rel=2e-4)
    with pytest.raises(api.InputError, match="sidecar says"):
        api.read_pet(tmp_path / "sul.nrrd", units="suv")


@pytest.mark.parametrize("name", ["dynamic.nii.gz", "dynamic.nrrd"])
def test_dynamic_round_trip(tmp_path, name):
    api.write_suv(api.read_pet_frames(write_datasets(dicom.dynamic(), tmp_path / "dicom")), tmp_path / name)
    last = api.read_pet(tmp_path / name, frame=3)
    assert (last.header.frame.start_s, last.header.frame.duration_s) == (180, 600)
    assert last.suv() == pytest.approx(3 * TRUE_SUV, rel=2e-4)
    assert last.grid.matrix == pytest.approx(GRID.matrix)


def test_a_sidecar_is_not_trusted_for_a_changed_image(tmp_path, pet):
    api.write_suv(pet, tmp_path / "suv.nrrd")
    images.save(TRUE_SUV * 1.1, GRID, tmp_path / "suv.nrrd")
    with pytest.raises(api.InputError, match="changed since"):
        api.read_pet(tmp_path / "suv.nrrd")


def test_a_bare_file_needs_its_units(tmp_path):
    path = images.save(TRUE_SUV * BQML_PER_SUV, GRID, tmp_path / "pet.nii.gz")
    with pytest.raises(api.InputError, match="State its units"):
        api.read_pet(path)
    with pytest.raises(api.InputError, match="weight"):
        api.read_pet(path, units="bqml")
    assert api.read_pet(path, units="bqml", overrides=INPUTS).suv() == pytest.approx(TRUE_SUV, rel=1e-6)
    at_injection = api.read_pet(path, units="bqml-at-injection", overrides=INPUTS)
    assert at_injection.suv() == pytest.approx(TRUE_SUV * dicom.decay(3600), rel=1e-6)


@pytest.mark.parametrize(("scale", "units"), [(BQML_PER_SUV, "suv"), (1, "bqml")])
def test_wrongly_stated_units_are_refused(tmp_path, scale, units):
    with pytest.raises(api.InputError, match="units right"):
        api.read_pet(images.save(TRUE_SUV * scale, GRID, tmp_path / "pet.nrrd"), units=units, overrides=INPUTS)


def test_values_that_are_not_numbers_are_refused(tmp_path):
    with pytest.raises(api.InputError, match="NaN"):
        api.read_pet(images.save(np.where(TRUE_SUV > 20, np.nan, TRUE_SUV), GRID, tmp_path / "pet.nrrd"), units="suv")


@pytest.mark.parametrize("name", ["pet.nii", "pet.nii.gz", "pet.nrrd", "pet.mha"])
def test_a_truncated_image_is_refused(tmp_path, name):
    path = images.save(TRUE_SUV, GRID, tmp_path / name)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(api.InputError, match="truncated"):
        api.read_pet(path, units="suv")


def test_the_size_limit_is_judged_from_the_header(tmp_path):
    header = b"NRRD0004\ntype: float\ndimension: 3\nsizes: 2000 2000 2000\nendian: little\nencoding: gzip\n\n"
    (tmp_path / "huge.nrrd").write_bytes(header + gzip.compress(bytes(100)))
    for read in (lambda path: api.read_pet(path, units="suv"), api.read_masks, api.read_ct):
        with pytest.raises(api.InputError, match="size limit"):
            read(tmp_path / "huge.nrrd")


@pytest.mark.parametrize("existing", ["suv.nii", "suv.nii.json"])
def test_nothing_is_overwritten_unasked(tmp_path, pet, existing):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / existing).write_text("mine")
    with pytest.raises(api.InputError, match="already exists"):
        api.write_suv(pet, folder / "suv.nii")
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(existing, "mine")]
