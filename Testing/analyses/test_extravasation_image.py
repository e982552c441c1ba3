import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st

from petquant import api
from petquant.analyses.extravasation.grading import grade, percent_text
from petquant.phantoms import body
from petquant.phantoms.dicom import write_datasets
from support import codes
from support.images import block, save_region, suv_pet

INPUTS = {"weight_kg": 64, "dose_mbq": 200, "half_life_s": 6000, "uptake_min": 100}


def arms(extra_suv, **inputs):
    """Arms of SUV 0.5 in air. Each unit of `extra_suv` is 1 kg-SUV per 1,000 mL: 0.0064 / 64 = 0.01% of the dose."""
    array = np.zeros((20, 20, 40))
    array[:, 7:13, 4:10] = array[:, 7:13, 30:36] = 0.5
    array[5:15, 8:10, 5:10] += extra_suv
    pet = suv_pet(array, **(inputs or INPUTS))
    return pet, block(pet, (2, 18), (4, 16), (2, 12)), block(pet, (6, 12), (4, 16), (28, 38))


@given(st.floats(0, 9000))
def test_activity_is_the_excess_over_the_other_arm(extra_suv):
    result = api.extravasation_from_image(*arms(extra_suv))
    assert result["fraction_percent"] == pytest.approx(extra_suv / 100, rel=1e-5, abs=1e-6)
    assert result["activity_mbq"] == pytest.approx(extra_suv / 100, rel=1e-5, abs=1e-6)  # 100 MBq are left
    assert result["suv_correction_factor"] == pytest.approx(100 / (100 - extra_suv / 100), rel=1e-4)
    assert result["injection_ml"] == pytest.approx(16 * 6 * 6 * 0.064)
    assert result.findings == []


@pytest.mark.parametrize(
    ("percent", "severity", "text"),
    [
        (-3, "none", "-3.0%"),
        (-0.01, "none", "0.0%"),
        (0.999, "none", "0.999%"),
        (1, "minor", "1.0%"),
        (4.96, "minor", "4.96%"),
        (5, "moderate", "5.0%"),
        (19.9, "moderate", "19.9%"),
        (20, "severe", "20.0%"),
    ],
)
def test_grades_and_a_rounding_that_never_contradicts_them(percent, severity, text):
    assert (grade(percent), percent_text(percent)) == (severity, text)


def test_a_negative_result_keeps_its_sign():
    pet, site, _ = arms(600)
    result = api.extravasation_from_image(pet, block(pet, (2, 18), (4, 16), (28, 38)), site)
    assert result["fraction_percent"] == pytest.approx(-6)
    assert (result["severity"], result["suv_correction_factor"]) == ("none", 1)
    assert codes(result) == ["reference-hotter"]


def test_refusals():
    pet, site, _ = arms(100)
    for reference, cause in [
        (block(pet, (0, 0), (0, 0), (0, 0)), "reference VOI is empty"),
        (block(pet, (5, 9), (0, 3), (18, 22)), "reference VOI holds no tissue"),
        (block(pet, (6, 12), (4, 16), (11, 38)), "overlap"),
    ]:
        with pytest.raises(api.InputError, match=cause):
            api.extravasation_from_image(pet, site, reference)
    with pytest.raises(api.InputError, match="105% of the dose"):
        api.extravasation_from_image(*arms(10_500))


def test_a_voi_at_the_edge_gives_a_lower_bound():
    pet, _, other = arms(800)
    result = api.extravasation_from_image(pet, block(pet, (0, 18), (4, 16), (2, 12)), other)
    assert codes(result) == ["cut-by-field-of-view"]
    assert result.headline == "Moderate extravasation: at least 8.0% of the dose"


def test_painting_one_slice_of_a_hot_spot_does_not_reassure():
    pet, _, other = arms(800)
    result = api.extravasation_from_image(pet, block(pet, (9, 10), (4, 16), (2, 12)), other)
    assert (codes(result), result["lower_bound"], result.tone) == (["cut-by-voi"], True, "caution")
    assert result.headline.startswith("Incomplete")


def test_an_suv_image_needs_only_the_weight_for_a_grade():
    result = api.extravasation_from_image(*arms(800, weight_kg=64))
    assert (result["severity"], result["activity_mbq"], codes(result)) == ("moderate", None, ["activity-unknown"])
    with pytest.raises(api.InputError, match="weight"):
        api.extravasation_from_image(*arms(800, dose_mbq=200))


def test_correction_restores_the_suv_and_cannot_be_applied_twice(tmp_path):
    pet = body.simulate_scan(25).pet
    result = api.extravasation_from_image(pet, body.INJECTION_SITE, body.OTHER_ARM)
    api.write_suv(api.corrected_for_extravasation(pet, result), tmp_path / "corrected.nrrd")
    corrected, liver = api.read_pet(tmp_path / "corrected.nrrd"), api.liver_sphere_in(body.LIVER, pet.grid)
    assert api.measure(pet, liver)["segments"][0]["suv_mean"] == pytest.approx(0.75 * body.LIVER_SUV, rel=0.01)
    assert api.measure(corrected, liver)["segments"][0]["suv_mean"] == pytest.approx(body.LIVER_SUV, rel=0.01)
    assert "extravasation-corrected" in codes(api.measure(corrected, liver))
    with pytest.raises(api.InputError, match="already corrected"):
        api.extravasation_from_image(corrected, body.INJECTION_SITE, body.OTHER_ARM)


REAL_DECAY = 2 ** (-2711 / 6588)  # injected at 10:35:00, scanned from 11:20:11
REAL_DOSE_MBQ = 388.777472 * REAL_DECAY
RIGHT_ARM = (-160, -10, -95)


@pytest.mark.parametrize("correction", ["START", "ADMIN"])
@pytest.mark.parametrize(("percent", "severity"), [(0.6, "none"), (3, "minor"), (10, "moderate"), (30, "severe")])
def test_activity_added_to_a_real_arm_comes_back(cli, data, tmp_path, record_property, correction, percent, severity):
    datasets = [pydicom.dcmread(path) for path in sorted((data / "wholebody_pet" / "pet").iterdir())[:70]]
    rows, columns = 4.6875 * np.indices((128, 128)) - 297.65625
    added_mbq, sigma = REAL_DOSE_MBQ * percent / 100, 8
    for dataset in datasets:
        x, y, z = columns - RIGHT_ARM[0], rows - RIGHT_ARM[1], dataset.ImagePositionPatient[2] - RIGHT_ARM[2]
        per_ml = 1000 * np.exp(-(x**2 + y**2 + z**2) / (2 * sigma**2)) / (2 * np.pi * sigma**2) ** 1.5
        bqml = dataset.pixel_array * float(dataset.RescaleSlope) + 1e6 * added_mbq * per_ml
        bqml /= REAL_DECAY if correction == "ADMIN" else 1
        dataset.RescaleSlope, dataset.DecayCorrection = f"{bqml.max() / 32000:.7g}", correction
        dataset.PixelData = np.rint(bqml / float(dataset.RescaleSlope)).astype("<i2").tobytes()
    folder = write_datasets(datasets, tmp_path / "pet")
    pet, site = api.read_pet(folder), api.Ellipsoid(RIGHT_ARM, 100)
    injection = save_region(site, pet.grid, tmp_path / "injection.nii.gz")
    reference = save_region(api.mirror(pet, site), pet.grid, tmp_path / "reference.nii.gz")

    result = cli.json("extravasation", "image", folder, "--injection", injection, "--reference", reference)
    record_property("error_percent", 100 * (result["activity_mbq"] / added_mbq - 1))
    assert [result["activity_mbq"], result["fraction_percent"]] == pytest.approx([added_mbq, percent], rel=0.03)
    assert (result["severity"], result["lower_bound"]) == (severity, False)


def test_the_real_streak_at_the_rim_of_the_field_of_view_is_a_lower_bound(data):
    pet = api.read_pet(data / "wholebody_pet" / "pet")
    elbow = api.box_region((200, -220, -45), (295, -60, -20))
    assert "cut-by-field-of-view" in codes(api.extravasation_from_image(pet, elbow, api.Ellipsoid(RIGHT_ARM, 100)))
