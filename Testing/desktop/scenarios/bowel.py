import json
import sys

import qt
import slicer
import user
from user import answering, choose, click, near, settle, stroke, type_into, wait_until

from BowelHistogramModuleLib import visits
from BowelHistogramModuleLib.logic import BOWEL
from petquant.phantoms import bowel as simulated
from petquant.scene.geometry import grid_of
from petquant.scene.segments import role_region
from support import ROOT, codes
from support.bowel import COARSE, plain_visit, write_cohort, write_dicom, write_patient, write_phantoms
from support.images import save, whole
from support.surfaces import enclosed_voxels

MODULE = "BowelHistogramModule"


def click_visit(panel, row, tick=False):
    user.click_row(panel.ui.visitList, row, tick)


def press_in_dialog(text):
    next(button for button in slicer.app.activeModalWidget().buttons() if button.text == text).click()


def highlighted(panel):
    """The share of the open visit's bowel."""
    hot = enclosed_voxels(panel.highlight.models[0], panel.pet)
    return hot and hot / role_region(panel.segmentation, BOWEL, panel.pet).on(grid_of(panel.pet)).count


def assert_survives_reopening(panel):
    """Saving rounds the voxel size in its last digits."""
    before = panel.result
    user.save_close_and_reopen()
    for name in ("headline", "findings", "settings", "inputs"):
        assert getattr(panel.result, name) == getattr(before, name), getattr(panel.result, name)
    for old, new in zip(before["visits"], panel.result["visits"], strict=True):
        for key in ("suv_p95", "volume_ml", "liver_suv_mean"):
            near(new[key], old[key], 1e-9)


def scenario_sample_painted_saved_and_reopened():
    user.load_sample("SimulatedColitis")
    panel = user.open_panel(MODULE)
    assert panel.card.headline.text.startswith("Flagged: Bowel SUV95 rose by"), panel.card.headline.text
    assert panel.result["comparable"], panel.result.findings
    near(highlighted(panel), 0.05, 0.01)
    click(panel.ui.locateButton)
    assert slicer.util.getNode("vtkMRMLSliceNodeYellow").GetSliceToRAS().GetElement(0, 3) < -90  # the patient's left
    panel.ui.voisSection.collapsed = True
    user.screenshot("bowel")
    panel.ui.voisSection.collapsed = False

    before = panel.result
    click(panel.ui.bowelButton)
    click(panel.painter.erase)
    panel.painter.brush.value = 80
    stroke(*[(114, 10, z) for z in range(-90, 90, 20)])
    assert not panel.result["flagged"], panel.result.headline
    assert panel.result["visits"][0] == before["visits"][0]
    click(panel.painter.undo)
    assert panel.result == before

    click_visit(panel, 0)
    assert panel.pet.GetName().endswith("day -21")
    assert panel.painter.segment_id is None
    assert panel.result == before
    click_visit(panel, 2, tick=True)
    assert (len(panel.result["visits"]), panel.result["flagged"]) == (2, False)
    click_visit(panel, 2, tick=True)
    type_into(panel.ui.treatmentEdit, "2025-04-20")
    assert "old-baseline" in codes(panel.result)
    type_into(panel.ui.treatmentEdit, "3/4/25")
    assert "Cannot read the date" in user.read_message()
    panel.ui.percentileSpin.value, panel.ui.marginSpin.value = 80, 10
    settle()
    near(highlighted(panel), 0.2, 0.01)
    choose(panel.card.plot_combo, "Change over time")
    user.screenshot("bowel-time")

    assert_survives_reopening(panel)
    assert len(slicer.util.getNodesByClass("vtkMRMLSegmentationNode")) == 3
    with answering(user.home() / "result"):
        click(panel.export.buttons[".json"])
    assert json.loads((user.home() / "result.json").read_text())["flagged"]

    slicer.mrmlScene.RemoveNode(slicer.util.getNode("SimulatedColitis day 173"))
    settle()
    assert not panel.result["flagged"]
    slicer.mrmlScene.RemoveNode(panel.segmentation)
    settle()
    assert (panel.result, highlighted(panel)) == (None, 0), panel.card.headline.text
    slicer.mrmlScene.Clear()
    settle()
    assert (panel.result, panel.ui.visitList.count) == (None, 0)


def scenario_version_1_scene():
    """Two visits 90 days apart, the later with 1.5 times the uptake."""
    panel = user.open_panel(MODULE)
    slicer.util.loadScene(str(ROOT / "Testing" / "stored" / "v1" / "bowel-scene.mrb"))
    settle(0.5)
    near(panel.result["change_percent"], 50, 1e-5)
    assert [visit["day"] for visit in panel.result["visits"]] == [-10, 80]
    assert (panel.result.settings["percentile"], panel.result.settings["control_band"]) == (90, [-5, 9])


def scenario_dicom_visits_and_another_patient():
    home = write_patient(user.home())
    first = user.load_from_browser(home / "pet1")
    user.open_panel(MODULE)
    last = user.load_from_browser(home / "pet3")
    panel = user.open_panel(MODULE)
    assert (panel.pet, visits.course_of(last)) == (last, [first, last])
    assert panel.card.headline.text.startswith("Segment the bowel")
    with answering(home / "bowel.seg.nrrd"):
        click(panel.ui.importButton)
    assert "Open visit 2025-01-13" in panel.card.findings.text
    click_visit(panel, 0)
    with answering(home / "bowel.seg.nrrd"):
        click(panel.ui.importButton)
    assert panel.result["flagged"]
    type_into(panel.ui.treatmentEdit, "2025-02-03")
    click(panel.ui.liverButton)
    stroke((140, 0, 150))
    assert "liver-moved" in codes(panel.result)
    user.screenshot("bowel-not-comparable")

    scan = simulated.simulate_visit(300, scanner=COARSE)
    other = user.load_from_browser(write_dicom(scan, home / "other", PatientID="OTHER"))
    user.open_panel(MODULE)
    assert (panel.pet, panel.result, panel.ui.treatmentEdit.text) == (other, None, "")
    with answering(None):
        click_visit(panel, 0, tick=True)
    assert (visits.course_of(other), visits.course_of(first)) == ([other], [first, last])
    assert panel.ui.visitList.item(0).checkState() == qt.Qt.Unchecked

    with answering(home / "bowel.seg.nrrd"):
        click(panel.ui.importButton)
    qt.QTimer.singleShot(1500, lambda: press_in_dialog("They are one patient"))
    click_visit(panel, 0, tick=True)
    assert "patient-asserted" in codes(panel.result)


def scenario_segmenting_goes_to_the_visit_that_asked():
    user.install_band_model("bands")
    user.load_sample("SimulatedColitis")
    panel = user.open_panel(MODULE)
    before = panel.result
    slicer.mrmlScene.RemoveNode(panel.segmentation)
    settle()
    choose(panel.segmenter.models, "bands")
    click(panel.segmenter.button)
    click_visit(panel, 0)
    wait_until(lambda: not panel.segmenter.job.running)
    settle()
    near(panel.result["change_percent"], before["change_percent"], 0.02)
    assert ["models" in visit["bowel"] for visit in panel.result.inputs.values()] == [False, False, True]
    shown = [pet.GetNodeReference(visits.SEGMENTATION).GetDisplayVisibility() for pet in visits.course_of(panel.pet)]
    assert shown == [1, 0, 0]
    assert "torch" not in sys.modules


def scenario_bare_files_and_unnamed_labels():
    panel, home = user.open_panel(MODULE), user.home()
    for name, scale in (("before", 1), ("after", 1.5)):
        visit = plain_visit(scale)
        grid = visit.pet.grid
        labels = 20 * whole(visit.anatomy.bowel[0].on(grid)) + 5 * whole(visit.anatomy.liver.on(grid))
        panel.ui.petSelector.setCurrentNode(
            slicer.util.loadVolume(str(save(visit.pet.array, grid, home / f"{name}.nii")))
        )
        settle()
        choose(panel.pet_inputs.units, "SUV body weight")
        with answering(save(labels.astype("uint8"), grid, home / "labels.nii"), "The labels are TotalSegmentator's"):
            click(panel.ui.importButton)
        near(panel.result["suv_mean"], 1.5 * scale, 1e-6)
    click_visit(panel, 0, tick=True)
    near(panel.result["change_percent"], 50, 1e-5)
    type_into(panel.ui.dateEdit, "2024-01-01")
    click_visit(panel, 1)
    type_into(panel.ui.dateEdit, "2024-06-01")
    near(panel.result["change_percent"], -100 / 3, 1e-5)


def scenario_harmonisation_cohort_and_reference_objects():
    user.load_sample("SimulatedColitis")
    panel, home = user.open_panel(MODULE), user.home()
    ui, tool, studies = panel.ui, panel.harmonisation.tool, panel.studies
    for section in (ui.inputsSection, ui.voisSection, ui.resultSection, ui.exportSection):
        section.collapsed = True

    ui.harmonisationSection.collapsed = False
    for row, phantom in enumerate(write_phantoms(home)):
        with answering(phantom):
            click(ui.phantomFolderButton)
        ui.phantomTable.setItem(row, 0, qt.QTableWidgetItem("10,0"))
    with answering(home / "site.json"):
        click(tool.run_button)
    wait_until(lambda: not tool.job.running)
    settle()
    assert tool.result["spread_reduction_percent"] > 70
    assert "none of the profile's scanners" in panel.card.headline.text
    for row in range(3):
        panel.parameters.pet = visits.course_of(panel.pet)[row]
        settle()
        choose(ui.scannerCombo, "PETQuant Smooth")
    assert "refiltered" in codes(panel.result)
    user.screenshot("bowel-harmonisation")
    ui.harmonisationSection.collapsed, ui.cohortSection.collapsed = True, False

    choose(ui.labelCombo, "colitis")
    with answering(home / "mine.csv"):
        click(ui.addPatientButton)
    assert (home / "mine.csv").read_text().splitlines()[1].startswith("Case 1,colitis,")
    with answering(write_cohort(home / "cohort.csv")):
        click(studies.cohort.table_button)
    click(studies.cohort.run_button)
    wait_until(lambda: not studies.cohort.job.running)
    settle()
    click(ui.bandCheck)
    assert panel.result.settings["control_band"][0] == studies.cohort.result["control_band_low"]
    user.screenshot("bowel-cohort")
    ui.cohortSection.collapsed, ui.objectsSection.collapsed = True, False

    click(studies.objects.run_button)
    wait_until(lambda: not studies.objects.job.running)
    assert "Hot P94-100" in studies.objects.card.headline.text
    user.screenshot("bowel-objects")
    assert_survives_reopening(panel)
