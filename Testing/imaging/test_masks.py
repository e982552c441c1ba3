import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from pydicom.sr.codedict import codes as terms
from scipy.spatial.transform import Rotation

from petquant import api
from petquant.imaging.grid import Grid
from petquant.imaging.mask import Mask
from petquant.phantoms.dicom import write_datasets
from support import codes, dicom
from support.images import axial_grid, block, itk_image, save, suv_pet, whole

seeds = st.integers(0, 2**31)
TARGET = axial_grid((12, 14, 16), (3, 4, 4.5), (-30, -25, -15))


@given(seeds, st.booleans())
def test_placing_a_mask_equals_simpleitk_nearest_neighbour(seed, oblique):
    random = np.random.default_rng(seed)
    axes = (
        Rotation.random(rng=random).as_matrix()
        if oblique
        else np.eye(3)[random.permutation(3)] * random.choice([-1, 1], 3)
    )
    steps = axes * random.uniform(1, 6, (3, 1))
    grid = Grid.from_axes((9, 10, 11), random.uniform(-5, 5, 3) - np.array([4, 5, 5]) @ steps, steps)
    array = random.random(grid.shape) < 0.5
    expected = sitk.Resample(
        itk_image(array, grid), itk_image(np.zeros(TARGET.shape), TARGET), sitk.Transform(), sitk.sitkNearestNeighbor
    )
    different = whole(Mask(array, grid).on(TARGET)) != sitk.GetArrayFromImage(expected)
    # Only centres within the tie-breaking distance of a face may differ.
    indices = grid.to_indices(TARGET.to_points(np.argwhere(different)))
    assert (np.abs(indices % 1 - 0.5).min(axis=1) < 2e-3).all()


@pytest.mark.parametrize("orientation", ["RAS", "SPL", "AIR"])
def test_centres_on_a_boundary_do_not_depend_on_the_masks_orientation(tmp_path, orientation):
    fine = axial_grid((8, 8, 8), (2, 2, 2), (9, 9, 9))  # every face passes through PET voxel centres
    array = np.random.default_rng(0).random(fine.shape) < 0.5
    sitk.WriteImage(sitk.DICOMOrient(itk_image(array, fine), orientation), str(tmp_path / "mask.nii.gz"))
    pet = axial_grid((10, 10, 10))
    assert np.array_equal(whole(api.read_mask(tmp_path / "mask.nii.gz").on(pet)), whole(Mask(array, fine).on(pet)))


def test_a_mask_partly_outside_is_measured_and_says_how_much():
    pet = suv_pet(np.ones((10, 10, 10)))
    result = api.measure(pet, Mask(np.ones((4, 2, 2), bool), axial_grid((4, 2, 2), origin=(8, 8, -4))))
    assert (result["segments"][0]["voxels"], result["segments"][0]["outside_percent"]) == (12, 25)
    assert result.findings[0].text.startswith("25% of VOI lies outside")


def test_a_mask_that_does_not_overlap_is_refused_unless_another_does():
    pet, far = suv_pet(np.ones((10, 10, 10))), api.Ellipsoid((500, 0, 0), 20, name="Far")
    with pytest.raises(api.InputError, match="overlaps"):
        api.measure(pet, far)
    result = api.measure(pet, [far, block(pet, (1, 3), (1, 3), (1, 3))])
    assert [row["suv_max"] for row in result["segments"]] == [None, 1]
    assert codes(result) == ["voi-outside"]


def test_label_map_segments_can_be_chosen(tmp_path):
    labels = np.zeros(TARGET.shape, np.float32)
    labels[1:3], labels[5, 2:4, 3] = 1, 700
    path = save(labels, TARGET, tmp_path / "labels.nii.gz")
    assert [mask.name for mask in api.read_masks(path)] == ["Label 1", "Label 700"]
    assert np.array_equal(whole(api.read_mask(path, 700).on(TARGET)), labels == 700)
    with pytest.raises(api.InputError, match="Choose one of: Label 1, Label 700"):
        api.read_mask(path)


@pytest.mark.parametrize(
    ("value", "cause"), [(0.5, "whole numbers"), (-1, "whole numbers"), (np.nan, "whole numbers"), (0, "empty")]
)
def test_images_that_are_not_masks_are_refused(tmp_path, value, cause):
    with pytest.raises(api.InputError, match=cause):
        api.read_masks(save(np.full(TARGET.shape, float(value)), TARGET, tmp_path / "mask.nrrd"))


@pytest.mark.parametrize(
    ("name", "label_maps"),
    [("liver.dcm", ["liver_seg.nrrd"]), ("partial_overlaps.dcm", [f"partial_overlaps-{n}.nrrd" for n in (1, 2, 3)])],
)
def test_dicom_seg_equals_its_label_maps(data, name, label_maps):
    folder = data / "segmentation_formats" / "dcmqi"
    expected = {}
    for label_map in label_maps:
        labels = sitk.GetArrayFromImage(sitk.ReadImage(str(folder / label_map)))
        expected |= {label: labels == label for label in np.unique(labels)[1:]}
    grid = api.read_ct(folder / label_maps[0]).grid
    for label, mask in zip(sorted(expected), api.read_masks(folder / name), strict=True):
        assert np.array_equal(whole(mask.on(grid)), expected[label])


def test_overlapping_slicer_segments(data):
    path = data / "segmentation_formats" / "slicerio" / "SegmentationOverlapping.seg.nrrd"
    layers = sitk.GetArrayFromImage(sitk.ReadImage(str(path)))
    grid = api.read_ct(path.with_name("CTChest4.nrrd")).grid
    assert np.array_equal(whole(api.read_mask(path, "Right Lung").on(grid)), layers[..., 0] == 5)
    assert np.array_equal(whole(api.read_mask(path, "overlapping sphere").on(grid)), layers[..., 1] == 1)


def square(half, z, centre=(0, 0)):
    return [(centre[0] + x * half, centre[1] + y * half, z) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]


def test_contours_with_a_hole_and_a_gap(tmp_path):
    ring = [square(half, z) for z in (0, 2, 4, 12, 14) for half in (10, 4)]
    path = dicom.structure_set({"Ring": ring, "Isocentre": [[(0, 0, 0)]]}, tmp_path / "rs.dcm")
    (structure,) = api.read_masks(path)
    fine = axial_grid((60, 60, 60), (0.5, 0.5, 0.5), (-14.75, -14.75, -9.75))
    assert structure.on(fine).volume_ml == pytest.approx((20**2 - 8**2) * 2 * 5 / 1000)


def test_a_single_contour_is_one_slice_thick(tmp_path):
    structure = api.read_mask(dicom.structure_set({"One": [square(9, 0.2)]}, tmp_path / "rs.dcm"))
    assert structure.on(axial_grid((9, 11, 11), origin=(-20, -20, -16))).inside.shape == (1, 5, 5)


def test_two_lesions_of_one_slice_each_are_not_joined(tmp_path):
    structure = api.read_mask(dicom.structure_set({"Two": [square(9, -12), square(9, 12)]}, tmp_path / "rs.dcm"))
    assert structure.on(axial_grid((9, 11, 11), origin=(-20, -20, -16))).count == 2 * 25


@given(seed=seeds)
def test_a_sphere_contoured_in_any_plane_has_its_volume_on_any_grid(tmp_path_factory, seed):
    tilt, turn = Rotation.random(2, rng=np.random.default_rng(seed)).as_matrix()
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    circles = [
        np.c_[np.sqrt(400 - z * z) * np.cos(angles), np.sqrt(400 - z * z) * np.sin(angles), np.full(60, z)] @ tilt
        for z in np.arange(-19, 20, 2)
    ]
    structure = api.read_mask(dicom.structure_set({"Sphere": circles}, tmp_path_factory.mktemp("rs") / "rs.dcm"))
    grid = Grid.from_axes((40, 40, 40), np.full(3, -29.3) @ turn, 1.5 * turn)
    voi = structure.on(grid)
    assert voi.volume_ml == pytest.approx(4 / 3 * np.pi * 2**3, rel=0.015)
    assert np.linalg.norm(grid.to_points(np.argwhere(whole(voi))), axis=1).max() < 21.1


def test_contours_from_another_frame_of_reference_are_flagged(tmp_path):
    pet = api.read_pet(write_datasets(dicom.series(), tmp_path / "pet"))
    structure = api.read_mask(dicom.structure_set({"Other": [square(10, 106)]}, tmp_path / "rs.dcm"))
    assert codes(api.measure(pet, structure)) == ["other-frame-of-reference"]


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
def test_dicom_seg_with_empty_slices_left_out_on_a_scan_whose_slices_jitter(data, tmp_path, kind):
    scan = data / "wholebody_pet" / "pet"
    sources = [pydicom.dcmread(path) for path in sorted(scan.iterdir())]
    labels = np.zeros((267, 128, 128), np.uint8)
    labels[40:52, 60:70, 50:64] = labels[200:203, 30:33, 90:99] = 1
    labels[130, 5:9, 7:8] = 2
    descriptions = [
        highdicom.seg.SegmentDescription(number, name, terms.SCT.Tissue, terms.SCT.Tissue, "MANUAL")
        for number, name in enumerate(("Two parts", "One slice"), 1)
    ]
    pixels = np.stack([labels == 1, labels == 2], axis=-1) * 0.6 if kind == "FRACTIONAL" else labels
    uids = {"series_instance_uid": "1.2.3", "series_number": 1, "sop_instance_uid": "1.2.4", "instance_number": 1}
    device = dict.fromkeys(
        ("manufacturer", "manufacturer_model_name", "software_versions", "device_serial_number"), "test"
    )
    highdicom.seg.Segmentation(sources, pixels, kind, descriptions, **uids, **device).save_as(tmp_path / "seg.dcm")
    grid, masks = api.read_pet(scan).grid, api.read_masks(tmp_path / "seg.dcm")
    assert [mask.name for mask in masks] == ["Two parts", "One slice"]
    for label, mask in enumerate(masks, 1):
        assert np.array_equal(whole(mask.on(grid))[::-1], labels == label)


def test_two_distant_frames_of_a_dicom_seg_are_not_joined(data, tmp_path):
    file = pydicom.dcmread(data / "segmentation_formats" / "dcmqi" / "liver.dcm")
    del file.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].SpacingBetweenSlices
    for index, frame in enumerate(file.PerFrameFunctionalGroupsSequence):
        frame.PlanePositionSequence[0].ImagePositionPatient[2] = 40 * index
    file.save_as(tmp_path / "seg.dcm")
    original, spread = (api.read_mask(path) for path in (file.filename, tmp_path / "seg.dcm"))
    assert spread.array.sum() * spread.grid.voxel_ml == pytest.approx(original.array.sum() * original.grid.voxel_ml)


def test_truncated_dicom_masks_are_refused(tmp_path):
    path = dicom.structure_set({name: [square(9, z) for z in (0, 2, 4)] for name in "AB"}, tmp_path / "rs.dcm")
    content = path.read_bytes()
    for length in range(content.index(b"CLOSED_PLANAR"), len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(api.InputError, match="truncated"):
            api.read_masks(path)
