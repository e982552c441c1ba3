"""The logic classes on slicer-core's real MRML scene."""

import numpy as np
import pytest

slicer = pytest.importorskip("slicer", reason="slicer-core is not installed")

import vtk

from ExtravasationModuleLib.logic import INJECTION, REFERENCE, ExtravasationLogic
from petquant import api
from petquant.phantoms import body
from petquant.phantoms.detectors import simulate_cohort, simulate_curves
from petquant.phantoms.dicom import write_datasets
from petquant.scene import pets, segments
from petquant.scene.geometry import fill_image, ijk_to_ras, voxels
from petquant.scene.regions import segment_masks
from petquant.scene.selection import best_pet, best_segmentation
from SlicerPETQuantLib.logic import MeasureLogic
from support import ROOT, codes, dicom, images
from support.curves import write_curves
from support.dicom import BQML_PER_SUV, GRID, TRUE_SUV

SPOT = api.box_region((-32, -20, 101), (-8, 0, 110), "Spot")
IN_SPOT = np.s_[1:4, 3:8, 4:9]


@pytest.fixture
def logic(scene):
    return MeasureLogic(scene)


def load(logic, folder, datasets=None):
    return logic.load_pet(write_datasets(datasets or dicom.series(), folder))


def plain_volume(scene, array, file=None):
    volume = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode")
    volume.SetAndObserveImageData(fill_image(vtk.vtkImageData(), array))
    volume.SetIJKToRASMatrix(ijk_to_ras(GRID))
    if file:
        volume.AddDefaultStorageNode()
        volume.GetStorageNode().SetFileName(str(file))
    return volume


def with_spot(pet):
    segmentation = segments.new_segmentation(pet)
    segments.add_segment(segmentation, SPOT, pet)
    return segmentation


def spot_mean(logic, pet, segmentation=None):
    return logic.measure(pet, segmentation or with_spot(pet))["segments"][0]["suv_mean"]


def true_mean(where=IN_SPOT, scale=1):
    return pytest.approx(scale * TRUE_SUV[where].mean(), rel=2e-4)


def translation(scene, ras, linear=True):
    transform = vtk.vtkTransform()
    transform.Translate(ras)
    if not linear:
        corners = np.random.default_rng(0).uniform(-30, 30, (12, 3)) + np.array([20, 10, 105])
        transform = vtk.vtkThinPlateSplineTransform()
        transform.SetBasisToR()
        moved = corners + ras
        corners[0], moved[0] = (20, 10, 105), np.add((20.5, 10, 105), ras)  # a bulge of under half a voxel
        for setter, points in ((transform.SetSourceLandmarks, corners), (transform.SetTargetLandmarks, moved)):
            landmarks = vtk.vtkPoints()
            for point in points:
                landmarks.InsertNextPoint(point)
            setter(landmarks)
    node = scene.AddNewNodeByClass("vtkMRMLTransformNode")
    node.SetAndObserveTransformToParent(transform)
    return node.GetID()


def reopened(scene, folder):
    for index in range(scene.GetNumberOfNodes()):
        node = scene.GetNthNode(index)
        if any(node.IsA(f"vtkMRML{kind}Node") for kind in ("Volume", "Segmentation", "Text")):
            node.AddDefaultStorageNode()
    assert scene.WriteToMRB(str(folder / "scene.mrb"))
    return opened(scene, folder / "scene.mrb", folder)


def opened(scene, path, scratch):
    cache, io = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
    cache.SetRemoteCacheDirectory(str(scratch / "cache"))
    io.SetCacheManager(cache)
    scene.SetCacheManager(cache)
    scene.SetDataIOManager(io)
    scene.Clear(True)
    assert scene.ReadFromMRB(str(path), True)
    return [scene.GetFirstNodeByClass(name) for name in ("vtkMRMLScalarVolumeNode", "vtkMRMLSegmentationNode")]


def test_a_pet_loads_as_suv_with_units_and_geometry(logic, tmp_path):
    pet = load(logic, tmp_path)
    matrix = vtk.vtkMatrix4x4()
    pet.GetIJKToRASMatrix(matrix)
    assert voxels(pet.GetImageData()) == pytest.approx(TRUE_SUV, rel=2e-4)
    assert matrix.MultiplyPoint((1, 2, 3, 1)) == pytest.approx((45, 22, 109, 1))
    assert pet.GetVoxelValueUnits().GetCodeValue() == "g/ml{SUVbw}"
    assert "PET" in pet.GetDisplayNode().GetColorNodeID()


def test_the_scene_gives_the_command_lines_numbers(logic, cli, data):
    scan = data / "wholebody_pet"
    pet = logic.load_pet(scan / "pet")
    rows = logic.measure(pet, logic.import_vois(pet, scan / "tumour_rtstruct.dcm"))["segments"]
    for row, expected in zip(
        rows, cli.json("measure", scan / "pet", scan / "tumour_rtstruct.dcm")["segments"], strict=True
    ):
        assert row.pop("name") == expected.pop("name")
        assert row == pytest.approx(expected, rel=1e-6)


def test_overrides_rescale_the_volume_and_can_be_taken_back(logic, tmp_path):
    pet = load(logic, tmp_path)
    segmentation = with_spot(pet)
    for overrides, scale in [
        (api.Overrides(dose_mbq=150), 2),
        (api.Overrides(weight_kg=40), 0.5),
        (api.Overrides(), 1),
    ]:
        logic.set_overrides(pet, overrides)
        assert spot_mean(logic, pet, segmentation) == true_mean(scale=scale)
        assert voxels(pet.GetImageData()) == pytest.approx(scale * TRUE_SUV, rel=2e-4)


def test_a_volume_stays_in_bqml_while_its_weight_is_missing(logic, scene, tmp_path):
    complete = api.read_pet(
        write_datasets(dicom.series(PatientWeight=None), tmp_path), overrides=api.Overrides(weight_kg=9)
    )
    pet = pets.add_pet(scene, complete.with_overrides(api.Overrides()), "PET")
    for overrides, units, scale in [
        (api.Overrides(weight_kg=80), "g/ml{SUVbw}", 1),
        (api.Overrides(), "Bq/ml", BQML_PER_SUV),
    ]:
        logic.set_overrides(pet, overrides)
        assert pet.GetVoxelValueUnits().GetCodeValue() == units
        assert voxels(pet.GetImageData()) == pytest.approx(scale * TRUE_SUV, rel=2e-4)
    with pytest.raises(api.InputError, match="PatientWeight"):
        spot_mean(logic, pet)


@pytest.mark.parametrize("scale", [BQML_PER_SUV, 0.77], ids=["Bq/mL", "another extension's SUV"])
def test_a_volume_from_dicom_is_recognised_and_left_untouched(logic, scene, tmp_path, scale):
    pet = plain_volume(scene, TRUE_SUV * scale, write_datasets(dicom.series(), tmp_path) / "0001.dcm")
    assert spot_mean(logic, pet) == true_mean()
    logic.set_overrides(pet, api.Overrides(dose_mbq=100))
    assert spot_mean(logic, pet) == true_mean(scale=3)
    assert np.array_equal(voxels(pet.GetImageData()), TRUE_SUV * scale)


def test_a_volume_that_is_not_decay_corrected_is_corrected_slice_by_slice(logic, scene, tmp_path):
    datasets = dicom.series(DecayCorrection="NONE")
    decays = np.array([dicom.mean_decay(600 * index, 120) for index in range(6)])
    for index, dataset in enumerate(datasets):
        dicom.edit([dataset], scale=decays[index], AcquisitionTime=f"11{index}000")
    stored = np.array([dataset.pixel_array * float(dataset.RescaleSlope) for dataset in datasets])
    assert spot_mean(logic, plain_volume(scene, stored, write_datasets(datasets, tmp_path) / "0001.dcm")) == true_mean()


def test_stacked_frames_are_refused(logic, scene, tmp_path):
    pet = plain_volume(scene, np.tile(TRUE_SUV, (3, 1, 1)), write_datasets(dicom.dynamic(), tmp_path) / "0001.dcm")
    with pytest.raises(api.InputError, match="stacks the frames"):
        spot_mean(logic, pet)


def test_units_come_from_a_sidecar_or_a_code_or_the_user(logic, scene, tmp_path):
    lean = api.read_pet(write_datasets(dicom.series(), tmp_path / "dicom")).as_suv(api.Units.SUV_LBM_JANMA)
    api.write_suv(lean, tmp_path / "sul.nrrd", "suv-lbm")
    assert spot_mean(logic, plain_volume(scene, lean.array, tmp_path / "sul.nrrd")) == true_mean()

    coded, code = plain_volume(scene, TRUE_SUV), slicer.vtkCodedEntry()
    code.SetValueSchemeMeaning("{SUVbw}g/ml", "UCUM", "Standardized Uptake Value body weight")
    coded.SetVoxelValueUnits(code)
    assert spot_mean(logic, coded) == true_mean()

    bare = plain_volume(scene, TRUE_SUV)
    with pytest.raises(pets.UnknownUnits):
        spot_mean(logic, bare)
    logic.state_units(bare, "suv")
    assert spot_mean(logic, bare) == true_mean()


def test_a_volume_changed_by_another_module_needs_its_units_again(logic, tmp_path):
    pet = load(logic, tmp_path)
    spot_mean(logic, pet)
    voxels(pet.GetImageData())[:] *= 2
    pet.GetImageData().GetPointData().GetScalars().Modified()
    with pytest.raises(pets.UnknownUnits, match="changed"):
        spot_mean(logic, pet)


@pytest.mark.parametrize("linear", [True, False])
def test_transforms_on_either_node(logic, scene, tmp_path, linear):
    pet = load(logic, tmp_path)
    segmentation = with_spot(pet)
    shift = translation(scene, (-10, 0, 3), linear)  # two columns and one slice
    segmentation.SetAndObserveTransformNodeID(shift)
    assert spot_mean(logic, pet, segmentation) == true_mean(np.s_[2:5, 3:8, 6:11])
    pet.SetAndObserveTransformNodeID(shift)
    assert spot_mean(logic, pet, segmentation) == true_mean()
    segmentation.SetAndObserveTransformNodeID(None)
    assert spot_mean(logic, pet, segmentation) == true_mean(np.s_[0:3, 3:8, 2:7])
    segments.add_segment(segmentation, SPOT, pet)
    assert logic.measure(pet, segmentation)["segments"][1]["suv_mean"] == true_mean()


def test_only_changed_segments_change_in_the_table(logic, tmp_path):
    pet = load(logic, tmp_path)
    segmentation = with_spot(pet)
    second = segments.add_segment(segmentation, SPOT, pet)
    logic.measure(pet, segmentation)
    voxels(segmentation.GetBinaryLabelmapInternalRepresentation(second))[0] = 0
    rows = logic.measure(pet, segmentation)["segments"]
    assert [row["suv_mean"] for row in rows] == [true_mean(), true_mean(np.s_[2:4, 3:8, 4:9])]


def test_thresholding_a_box_adds_a_segment_and_keeps_the_others(logic, scene, tmp_path):
    pet = load(logic, tmp_path)
    segmentation, box = with_spot(pet), scene.AddNewNodeByClass("vtkMRMLMarkupsROINode")
    box.SetCenter(20, 10, 105.5)
    box.SetSize(24, 20, 9)
    logic.threshold(pet, segmentation, box, "fixed", 8)
    logic.threshold(pet, segmentation, "Spot", "fixed", 8)
    expected = np.count_nonzero(TRUE_SUV[IN_SPOT] >= 8)
    assert [row["voxels"] for row in logic.measure(pet, segmentation)["segments"]] == [75, expected, expected]


def test_an_imported_voi_keeps_the_part_outside_the_image(logic, tmp_path):
    pet, taller = load(logic, tmp_path / "pet"), images.axial_grid((12, 2, 2), GRID.spacing, GRID.origin)
    segmentation = logic.import_vois(pet, images.save(np.ones(taller.shape, bool), taller, tmp_path / "mask.nrrd"))
    assert logic.measure(pet, segmentation)["segments"][0]["outside_percent"] == 50


def test_a_dynamic_series_is_a_sequence_and_overrides_reach_every_frame(logic, scene, tmp_path):
    pet = load(logic, tmp_path, dicom.dynamic())
    browser = scene.GetFirstNodeByClass("vtkMRMLSequenceBrowserNode")
    logic.set_overrides(pet, api.Overrides(dose_mbq=150))
    assert spot_mean(logic, pet) == true_mean(scale=6)
    browser.SetSelectedItemNumber(0)
    assert spot_mean(logic, pet) == true_mean(scale=2)
    assert [browser.GetMasterSequenceNode().GetNthIndexValue(index) for index in range(3)] == ["0", "60", "180"]


def test_another_scans_vois_are_never_preselected_and_are_flagged(logic, tmp_path):
    first, second = load(logic, tmp_path / "a"), load(logic, tmp_path / "b")
    segmentation = with_spot(first)
    assert best_pet([second], first, [first, second]) is second
    assert [best_segmentation(pet, [segmentation]) for pet in (first, second)] == [segmentation, None]
    assert codes(logic.measure(second, segmentation)) == ["other-frame-of-reference"]


def test_extravasation_from_painting_to_a_reopened_scene(scene, tmp_path):
    logic, pet = ExtravasationLogic(scene), pets.add_pet(scene, body.simulate_scan(8).pet, "PET")
    segmentation = segments.new_segmentation(pet)
    with pytest.raises(api.InputError, match="Paint the injection site"):
        logic.from_image(pet, segmentation)
    segments.assign_role(segmentation, INJECTION, segments.add_segment(segmentation, body.INJECTION_SITE, pet))
    segments.assign_role(segmentation, REFERENCE, segments.add_segment(segmentation, body.LESION, pet))
    logic.mirror(pet, segmentation)
    assert [(mask.name, mask.array.any()) for mask in segment_masks(segmentation)[1:]] == [
        ("Lesion (earlier)", True),
        ("Other arm", True),
    ]
    pets.set_overrides(pet, api.Overrides(dose_mbq=160))
    before = logic.from_image(pet, segmentation)
    assert before["fraction_percent"] == pytest.approx(16, rel=0.005)
    corrected = logic.add_corrected_volume(pet, before)
    assert voxels(corrected.GetImageData()).max() == pytest.approx(voxels(pet.GetImageData()).max() / 0.84, rel=0.002)

    after = logic.from_image(*reopened(scene, tmp_path))
    assert (after.headline, after.findings, after.inputs) == (before.headline, before.findings, before.inputs)
    assert after["activity_mbq"] == pytest.approx(before["activity_mbq"], rel=1e-9)


def test_curves_keep_their_inputs_and_calibration_in_a_reopened_scene(scene, tmp_path):
    logic = ExtravasationLogic(scene)
    curves = logic.load_curves(write_curves(tmp_path / "curves.csv", simulate_curves(2000).curves("corrected")))
    with pytest.raises(api.InputError, match="decay-corrected"):
        logic.from_detectors(curves)
    logic.set_detector_inputs(curves, dose_mbq=320, scan_start_min=60, decay="corrected")
    logic.set_detector_inputs(curves, fit_start_min=35, calibration=api.calibrate(simulate_cohort(24))[0])
    before = logic.from_detectors(curves)
    assert before["difference_cps"] == pytest.approx(2000, rel=0.03)
    reopened(scene, tmp_path)
    assert logic.from_detectors(scene.GetFirstNodeByClass("vtkMRMLTextNode")) == before


def test_a_version_1_scene_opens_whole(scene, tmp_path):
    """test_stored_formats.py describes the case."""
    logic = ExtravasationLogic(scene)
    image = logic.from_image(*opened(scene, ROOT / "Testing" / "stored" / "v1" / "scene.mrb", tmp_path))
    detector = logic.from_detectors(scene.GetFirstNodeByClass("vtkMRMLTextNode"))
    assert [image["fraction_percent"], detector["activity_mbq"], detector["fit_start_min"]] == pytest.approx(
        [8, 20, 30], rel=1e-5
    )
