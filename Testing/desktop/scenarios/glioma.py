import time

import numpy as np
import slicer
import user
from user import answering, choose, click, near, settle, stroke, wait_until

from petquant import api
from petquant.imaging.registration import rigid
from petquant.imaging.volume import Volume
from petquant.phantoms import glioma as phantom
from petquant.scene.volumes import add_volume
from petquant.ui.views import look_at
from support import codes
from support.glioma import write_bids, write_cohort, write_dynamic_dicom

SLOPE = phantom.true_slope(phantom.washing_out)


def run_job(job, button):
    click(button)
    user.finish(job)
    settle(0.4)


def paint_and_mirror(panel):
    click(panel.ui.tumourButton)
    stroke((34, -10, 24), (38, -10, 28))
    click(panel.ui.mirrorButton)


def add_t2():
    return add_volume(slicer.mrmlScene, phantom.simulate_mri("t2", np.eye(4), 2.5), "t2_flair")


def scenario_sample_registered_grown_saved_and_reopened():
    user.load_sample("SimulatedGlioma")
    panel = user.open_panel("GliomaGradingModule")
    assert list(panel.images) == ["t1", "t2", "pet"]
    assert panel.card.headline.text == "Register the T1 and the PET to the T2."
    user.screenshot("glioma-start")
    run_job(panel.job, panel.ui.registerButton)
    assert (panel.ui.checkCombo.currentText, panel.card.headline.text) == ("PET: registered", "Paint the tumour.")
    paint_and_mirror(panel)
    near(panel.result["slope_suv_per_h"], SLOPE, 0.08)
    click(panel.ui.growButton)
    click(panel.ui.mirrorButton)
    near(panel.result["tumour_ml"], panel.result["btv_ml"], 0.05)
    click(panel.ui.referenceButton)
    look_at(panel.canvas, phantom.TUMOUR.centre)
    panel.ui.inputsSection.collapsed = True
    user.screenshot("glioma")
    panel.ui.inputsSection.collapsed = False

    before = panel.result
    panel.ui.thresholdSpin.value = 2.4
    settle()
    assert panel.result["btv_ml"] < before["btv_ml"]
    before = panel.result
    with answering(user.home() / "result"):
        click(panel.export.buttons[".json"])
    assert api.load_result(user.home() / "result.json")["features"] == before["features"]

    user.save_close_and_reopen()
    assert (panel.result.headline, panel.result["registrations"][1]["state"]) == (before.headline, "registered")
    near(panel.result["slope_suv_per_h"], before["slope_suv_per_h"], 1e-3)

    click(panel.ui.adjustButton)
    assert slicer.util.selectedModule() == "Transforms"
    sliders = slicer.util.findChild(slicer.util.getModuleGui("Transforms"), "TranslationSliders")
    slicer.util.findChild(sliders, "LRSlider").value += 8
    user.open_panel("GliomaGradingModule")
    assert panel.ui.checkCombo.currentText == "PET: corrected by hand"
    assert panel.result["features"]["pet_mean"] < 0.95 * before["features"]["pet_mean"]

    slicer.mrmlScene.RemoveNode(panel.images["t1"])
    settle()
    assert (list(panel.images), len(panel.result["features"])) == (["t2", "pet"], 31)
    slicer.mrmlScene.RemoveNode(panel.images["t2"])
    settle()
    assert (panel.result, panel.segmentation) == (None, None)


def scenario_dicom_and_a_registration_that_fails():
    t2 = add_t2()
    pet = user.load_from_browser(write_dynamic_dicom(phantom.simulate_fet(voxel_mm=4), user.home() / "pet"))
    noise = np.random.default_rng(0).random((50, 50, 50), np.float32)
    add_volume(slicer.mrmlScene, Volume(noise, phantom.centred_grid((200,) * 3, 4), api.Units.ARBITRARY), "ADC")
    panel = user.open_panel("GliomaGradingModule")
    assert (panel.pet, panel.canvas) == (pet, t2)
    run_job(panel.job, panel.ui.registerButton)
    assert panel.card.headline.text.startswith("The ADC will not be measured.")
    paint_and_mirror(panel)
    near(panel.result["slope_suv_per_h"], SLOPE, 0.15)
    assert panel.result.findings[0].text.startswith("The ADC is not measured.")
    assert "adc_mean" not in panel.result["features"]
    user.screenshot("glioma-failed")
    choose(panel.ui.checkCombo, "ADC: failed")
    click(panel.ui.acceptButton)
    near(panel.result["features"]["adc_mean"], 0.5, 0.2)

    click(panel.ui.registerButton)
    slicer.mrmlScene.Clear()
    wait_until(lambda: not panel.job.running)
    assert (panel.result, slicer.app.activeModalWidget()) == (None, None)


def scenario_bids_with_motion():
    add_t2()
    panel = user.open_panel("GliomaGradingModule")
    assert panel.pet is None
    moved = phantom.simulate_fet(poses=[rigid((0, 0, 0.1), (9, 5, 0))] * 8 + [np.eye(4)], voxel_mm=3.5)
    with answering(write_bids(moved, user.home() / "sub-01_pet.nii.gz")):
        click(panel.ui.loadButton)
    assert "weight" in panel.card.headline.text
    user.type_into(panel.pet_inputs.fields["weight_kg"], "70")
    run_job(panel.job, panel.ui.motionButton)
    assert panel.pet.GetName() == "sub-01_pet motion-corrected"
    run_job(panel.job, panel.ui.registerButton)
    paint_and_mirror(panel)
    near(panel.result["slope_suv_per_h"], SLOPE, 0.15)
    assert "motion-corrected" in codes(panel.result)

    next_patient = add_t2()
    settle()
    assert (panel.images, panel.segmentation, panel.result) == ({"t2": next_patient}, None, None)


def scenario_a_sequence_from_elsewhere():
    scan = phantom.simulate_fet(poses=[np.eye(4)], voxel_mm=3)
    sequence = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSequenceNode")
    for index, frame in enumerate(scan.frames):
        volume = add_volume(slicer.mrmlScene, Volume(frame.suv(), frame.grid, api.Units.ARBITRARY), "frame")
        sequence.SetDataNodeAtValue(volume, str(index))
    path = str(user.home() / "dynamic.seq.nrrd")
    assert slicer.util.saveNode(sequence, path)
    slicer.mrmlScene.Clear()
    slicer.util.loadSequence(path)
    panel = user.open_panel("GliomaGradingModule")
    choose(panel.pet_inputs.units, "SUV body weight")
    assert "no times" in panel.card.headline.text
    user.type_into(panel.ui.scheduleEdit, "5 x 1 min, 7 x 5 min")
    assert "uptake_min" in panel.card.headline.text
    user.screenshot("glioma-sequence")
    user.type_into(panel.pet_inputs.fields["uptake_min"], "0")
    paint_and_mirror(panel)
    near(panel.result["slope_suv_per_h"], SLOPE, 0.1)
    user.save_close_and_reopen()
    near(panel.result["slope_suv_per_h"], SLOPE, 0.1)


def scenario_training_cancelled_then_used():
    add_t2()
    panel = user.open_panel("GliomaGradingModule")
    panel.logic.add_pet(phantom.simulate_fet(poses=[np.eye(4)]).frames, "FET")
    settle()
    click(panel.ui.acceptButton)
    paint_and_mirror(panel)
    panel.ui.cohortSection.collapsed = False
    choose(panel.ui.gradeCombo, "WHO grade 4")
    with answering(user.home() / "cohort.csv"):
        click(panel.ui.addCaseButton)
    assert ",WHO grade 4," in (user.home() / "cohort.csv").read_text()

    pet_features = {name: panel.result["features"][name] for name in ("pet_slope", "pet_time_to_peak", "pet_max_ratio")}
    tool = panel.cohort.training
    with answering(write_cohort(phantom.simulate_cohort_like(pet_features, 20), user.home() / "simulated.csv")):
        click(tool.table_button)
    choose(panel.cohort.options["Search"], "Full protocol (slow)")
    with answering(model := user.home() / "model.json"):
        click(tool.run_button)
    wait_until(lambda: " left" in tool.job.progress.format)
    for section in ("inputs", "registration", "vois", "result"):
        getattr(panel.ui, f"{section}Section").collapsed = True
    user.screenshot("glioma-progress")
    click(tool.job.cancel_button)
    started = time.monotonic()
    wait_until(lambda: not tool.job.running)
    assert time.monotonic() - started < 5
    assert (tool.result, model.exists()) == (None, False)

    choose(panel.cohort.options["Search"], "Default")
    with answering(model):
        run_job(tool.job, tool.run_button)
    assert tool.result["nested_accuracy"] > 0.7
    user.screenshot("glioma-training")
    assert panel.card.headline.text.startswith("High grade, probability"), panel.card.headline.text
    panel.ui.cohortSection.collapsed, panel.ui.resultSection.collapsed = True, False
    user.screenshot("glioma-graded")
    model.unlink()
    assert (panel.refresh()["grade"], codes(panel.result)[0]) == (None, "no-grade")
