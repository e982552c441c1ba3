import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from petquant import api
from petquant.imaging.edges import touches_field_of_view
from petquant.imaging.mask import Mask
from petquant.imaging.peak import ONE_ML_DIAMETER_MM, sphere_weights
from support.images import block, suv_pet, whole

seeds = st.integers(0, 2**31)
spacings = st.tuples(*[st.floats(1, 7)] * 3)


def random_case(seed, spacing):
    random = np.random.default_rng(seed)
    pet = suv_pet(random.gamma(2, size=(9, 10, 11)), spacing)
    inside = random.random(pet.grid.shape) < random.uniform(0.002, 0.6)
    inside[4, 5, 6] = True
    return pet, inside


@given(seeds, spacings, st.floats(0, 100))
def test_statistics_equal_numpy(seed, spacing, percent):
    pet, inside = random_case(seed, spacing)
    percent = round(percent, 1)
    (row,) = api.measure(pet, Mask(inside, pet.grid), api.MeasureSettings(percentiles=[percent]))["segments"]
    values, volume_ml = pet.array[inside].astype(float), inside.sum() * np.prod(spacing) / 1000
    expected = {
        "volume_ml": volume_ml,
        "suv_min": values.min(),
        "suv_max": values.max(),
        "suv_mean": values.mean(),
        "suv_median": np.median(values),
        "suv_sd": values.std(ddof=1) if values.size > 1 else None,
        "tlg": values.mean() * volume_ml,
        f"suv_p{percent:g}".replace(".", "_"): np.percentile(values, percent, method="hazen"),
    }
    assert {key: row[key] for key in expected} == pytest.approx(expected, rel=1e-9)


@given(spacings)
def test_the_peak_sphere_holds_one_millilitre(spacing):
    assert pytest.approx(6.204, abs=5e-4) == ONE_ML_DIAMETER_MM / 2
    assert sphere_weights(spacing, ONE_ML_DIAMETER_MM).sum() * np.prod(spacing) == pytest.approx(1000, rel=1e-3)


def test_sphere_weights_equal_random_sampling():
    points = np.random.default_rng(0).uniform(-6, 6, (1_000_000, 3))
    points = points[np.linalg.norm(points, axis=1) <= 6]
    weights = sphere_weights((3.0, 4.5, 2.0), 12)
    counts = np.zeros(weights.shape)
    np.add.at(counts, tuple((np.rint(points / (3, 4.5, 2)).astype(int) + np.array(weights.shape) // 2).T), 1)
    assert weights / weights.sum() == pytest.approx(counts / counts.sum(), abs=8e-4)


@given(seeds, spacings)
def test_peak_equals_direct_filtering(seed, spacing):
    pet, inside = random_case(seed, spacing)
    weights = sphere_weights(spacing, ONE_ML_DIAMETER_MM)
    sums, covered = (
        ndimage.correlate(a, weights, mode="constant") for a in (pet.array.astype(float), np.ones(inside.shape))
    )
    (row,) = api.measure(pet, Mask(inside, pet.grid))["segments"]
    assert row["suv_peak"] == pytest.approx((sums / covered)[inside].max(), rel=1e-5)


def test_peak_of_one_hot_voxel_reaches_outside_the_voi():
    array = np.ones((9, 9, 9))
    array[4, 4, 4] = 101
    pet = suv_pet(array)
    assert api.measure(pet, block(pet, (4, 5), (4, 5), (4, 5)))["segments"][0]["suv_peak"] == pytest.approx(
        1 + 100 * 0.064, rel=1e-3
    )


def test_liver_sphere_sits_deep_in_the_liver():
    pet = suv_pet(np.random.default_rng(0).normal(2.2, 0.2, (50, 50, 50)), (2, 2, 2))
    sphere = api.liver_sphere_in(api.Ellipsoid((40, 50, 60), 50), pet.grid)
    (row,) = api.measure(pet, sphere)["segments"]
    assert sphere.centre == pytest.approx((40, 50, 60))
    assert [row["volume_ml"], row["suv_mean"], row["suv_sd"]] == pytest.approx([14.14, 2.2, 0.2], rel=0.04)
    with pytest.raises(api.InputError, match="does not fit"):
        api.liver_sphere_in(api.Ellipsoid((40, 50, 60), 24), pet.grid)


@pytest.fixture
def lesion():
    """SUV 11 with a cold centre, a rim of 5 and a second spot of 6, on a background of 1."""
    array = np.ones((50, 50, 50))
    array[19:31, 19:31, 19:31] = 5
    array[20:30, 20:30, 20:30] = 11
    array[22, 22, 22] = 0.5
    array[34, 25, 25] = 6
    return suv_pet(array, (3, 3, 3))


@pytest.mark.parametrize(
    ("method", "value", "level", "voxels"),
    [
        ("fixed", 5, 5, 12**3),
        ("percent-of-max", 50, 5.5, 1000),
        ("percent-of-peak", 100, 11, 999),
        ("ratio", 1.6, 1.6, 12**3),
        ("background-corrected", 41, 5.1, 999),
    ],
)
def test_thresholds(lesion, method, value, level, voxels):
    box = api.box_region((46, 46, 46), (110, 110, 110))
    reference = block(lesion, (0, 5), (0, 5), (0, 5)) if method == "ratio" else None
    found = api.threshold(lesion, box, method, value, reference)
    assert found.threshold_suv == pytest.approx(level)
    assert found.mask.on(lesion.grid).count == voxels
    assert not whole(found.mask.on(lesion.grid))[22, 22, 22]


def test_the_background_shell_leaves_out_air_and_hot_organs(lesion):
    lesion.array[:14], lesion.array[:, 36:] = 0, 9
    box = api.box_region((46, 46, 46), (100, 100, 100))
    assert api.threshold(lesion, box, "background-corrected", 41).threshold_suv == pytest.approx(5.1)
    of_sum = api.threshold(lesion, box, "background-corrected", 41, background=api.BackgroundSettings(of_sum=True))
    assert of_sum.threshold_suv == pytest.approx(0.41 * 12)


def test_a_threshold_that_keeps_nothing_is_refused(lesion):
    with pytest.raises(api.InputError, match="No voxel"):
        api.threshold(lesion, api.Ellipsoid((75, 75, 75), 40), "fixed", 50)


def test_mirroring_is_about_the_body_and_ignores_a_hot_spot():
    array = np.zeros((20, 20, 61))
    array[:, 5:15, 14:35] = array[:, 8:12, 4:9] = array[:, 8:12, 40:45] = 1  # symmetric about column 24
    array[10, 10, 6] = 900
    pet = suv_pet(array)
    mirrored = api.mirror(pet, block(pet, (5, 15), (7, 13), (3, 10)))
    assert mirrored.on(pet.grid).box == (slice(5, 15), slice(7, 13), slice(39, 46))


def test_the_rim_of_a_round_field_of_view_is_an_edge_but_air_is_not():
    rows, columns = np.indices((40, 40)) - 19.5
    pet = suv_pet(np.ones((10, 1, 1)) * (np.hypot(rows, columns) <= 20))
    pet.array[:, 18:22, 14] = 0
    assert touches_field_of_view(pet.array, block(pet, (3, 6), (5, 10), (6, 10)).on(pet.grid))
    assert not touches_field_of_view(pet.array, block(pet, (3, 6), (18, 22), (10, 14)).on(pet.grid))
