"""The bowel module's logic on slicer-core's real MRML scene."""

from dataclasses import replace
from datetime import date

import pytest

slicer = pytest.importorskip("slicer", reason="slicer-core is not installed")

import vtk

from BowelHistogramModuleLib import visits
from BowelHistogramModuleLib.logic import BOWEL, LIVER, BowelLogic
from petquant import api
from petquant.analyses.bowel.visit import BowelSettings
from petquant.api import bowel
from petquant.phantoms import bowel as simulated
from petquant.scene import pets, segments
from petquant.scene.geometry import voxels
from petquant.scene.highlight import Highlight
from petquant.scene.regions import LABELMAP, segment_masks
from petquant.scene.volumes import add_volume
from support import codes
from support.bowel import COARSE, plain_visit
from support.images import block
from support.surfaces import enclosed_voxels


@pytest.fixture
def logic(scene):
    return BowelLogic(scene)


def add(logic, *arguments, **options):
    visit = plain_visit(*arguments, **options)
    pet = pets.add_pet(logic.scene, visit.pet, "PET")
    logic.add_anatomy(pet, visit.anatomy)
    return pet


def test_the_scene_gives_what_the_library_does(logic):
    nodes = [add(logic, 1.5, day=90, liver=3), add(logic)]
    result, expected = logic.compare(nodes), bowel.compare_visits([plain_visit(1.5, day=90, liver=3), plain_visit()])
    assert (result.tables, result.findings) == (expected.tables, expected.findings)
    logic.set_visit(nodes[0], date=date(2024, 1, 1))
    assert logic.compare(nodes)["change_percent"] == pytest.approx(-100 / 3)


def test_a_result_follows_every_input(logic):
    pet = add(logic)
    vois = pet.GetNodeReference(visits.SEGMENTATION)
    first = logic.measured(pet, BowelSettings(), None)
    assert logic.measured(pet, BowelSettings(), None) is first

    segment = vois.GetSegmentation().GetSegment(segments.segment_with_role(vois, BOWEL))
    voxels(segment.GetRepresentation(LABELMAP))[5:] = 0
    segment.GetRepresentation(LABELMAP).Modified()
    assert logic.measure(pet)["suv_max"] == pytest.approx(1.5, abs=0.001)

    transform, matrix = logic.scene.AddNewNodeByClass("vtkMRMLLinearTransformNode"), vtk.vtkMatrix4x4()
    vois.SetAndObserveTransformNodeID(transform.GetID())
    matrix.SetElement(2, 3, 40)
    transform.SetMatrixTransformToParent(matrix)
    assert logic.measure(pet)["suv_max"] == pytest.approx(2)

    segments.take_role(vois, LIVER, block(plain_visit().pet, (20, 22), (2, 4), (2, 4)), pet)
    assert logic.measure(pet)["liver_suv_mean"] == pytest.approx(0.5)

    voxels(pet.GetImageData())[:] *= 2
    pet.GetImageData().Modified()
    with pytest.raises(api.InputError, match="values have changed"):
        logic.measure(pet)


def test_only_a_role_or_a_name_tells_the_bowel(logic):
    image = plain_visit().pet
    pet = pets.add_pet(logic.scene, image, "PET")
    vois = logic.need_segmentation(pet)
    segments.add_segment(vois, block(image, (15, 20), (2, 4), (2, 4), name="Lesion"), pet)
    with pytest.raises(api.InputError, match="Segment the bowel"):
        logic.measure(pet)
    for name, slices in (("colon", (2, 7)), ("small_bowel", (7, 12))):
        segments.add_segment(vois, block(image, slices, (2, 12), (2, 12), name=name), pet)
    by_name = logic.measure(pet)
    logic.merge_parts(pet)
    assert segments.segment_with_role(vois, BOWEL)
    assert logic.measure(pet).tables == by_name.tables
    assert by_name["volume_ml"] == pytest.approx(512)


def test_a_course_gathers_one_patients_scans_and_keeps_its_notes_to_itself(logic):
    first, second, again = (add(logic, day=day, patient_check="aaaa") for day in (0, 90, 90))
    other, unknown = add(logic, day=30, patient_check="bbbb"), add(logic, day=60)
    visits.preselect(second)
    assert visits.course_of(first) == [first, second]
    visits.change_course(first, treatment_start=date(2025, 1, 5))
    visits.leave(again)
    third = add(logic, day=200, patient_check="aaaa")
    for pet in (third, other, unknown):
        visits.preselect(pet)
    assert [len(visits.course_of(pet)) for pet in (third, other, unknown)] == [3, 1, 1]
    assert [visits.notes_of(pet).treatment_start for pet in (third, other)] == [date(2025, 1, 5), None]
    with pytest.raises(api.InputError, match="different patients"):
        logic.compare([first, other])


def test_version_1_visit_notes(logic):
    pet = add(logic)
    pet.SetAttribute(
        "PETQuant.Bowel.Visit",
        '{"format": "petquant-bowel-visit", "format_version": 1, "date": "2024-05-06", "scanner": "A", '
        '"post_filter": "5", "course": "1", "treatment_start": "2024-06-01", "one_patient": true}',
    )
    assert visits.notes_of(pet) == visits.VisitNotes(date(2024, 5, 6), "A", "5", "1", date(2024, 6, 1), True)


def test_segmenting_keeps_what_was_painted_and_checks_the_ct(logic, model_store):
    from petquant.segmentation import store
    from support.models import band_model

    image = simulated.simulate_ct()
    pet = pets.add_pet(logic.scene, simulated.simulate_visit(inflamed=3, scanner=COARSE), "PET")
    ct = add_volume(logic.scene, image, "CT")
    logic.add_anatomy(pet, bowel.anatomy_of(simulated.organs()))
    given = logic.measure(pet)
    store.install(band_model({"colon": (20, 30)}))
    logic.segment(pet, ct, "bands")
    assert logic.measure(pet)["suv_p95"] == pytest.approx(given["suv_p95"], rel=0.01)
    assert "Bowel (earlier)" in [mask.name for mask in segment_masks(pet.GetNodeReference(visits.SEGMENTATION))]
    assert "pet-ct-misaligned" not in codes(logic.measure(pet))
    shifted = replace(
        image, array=image.array[:, :, 10:], grid=image.grid.part((slice(0, 160), slice(0, 94), slice(0, 124)))
    )
    logic.set_visit(pet, ct=add_volume(logic.scene, shifted, "CT"))
    assert "pet-ct-misaligned" in codes(logic.measure(pet))


def test_the_highlight_is_the_top_twentieth_and_is_not_saved(logic):
    pet, highlight = add(logic), Highlight(logic.scene, "Hot")
    measured = logic.measured(pet, BowelSettings(), None)

    def shown():
        return [enclosed_voxels(model, pet) for model in highlight.models]

    highlight.show(pet, measured.hot.region, [measured.bowel.region])
    assert shown() == [50, 1000]
    assert not any(model.GetSaveWithScene() for model in highlight.models)
    highlight.hide()
    assert shown() == [0, 0]
    highlight.show(pet, measured.bowel.region)
    assert shown() == [1000, 0]
    assert highlight.models[0].GetPolyData().GetBounds()[4:] == pytest.approx((12, 92))
    highlight.remove()
    assert not logic.scene.GetFirstNodeByName("Hot")
