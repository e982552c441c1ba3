import json

import slicer
import user
from user import answering, choose, click, near, settle, stroke

from petquant.phantoms import detectors
from support import ROOT
from support.curves import rows_of, write_rows


def paint_site(panel):
    click(panel.ui.injectionButton)
    stroke(*[(-225, 0, z) for z in range(-50, 40, 10)])


def scenario_real_scan_painted_saved_and_reopened():
    pet = user.load_from_browser(user.real_scan() / "pet")
    assert pet.GetVoxelValueUnits().GetCodeValue() == "g/ml{SUVbw}"
    assert "PET" in pet.GetDisplayNode().GetColorNodeID()
    panel = user.open_panel("ExtravasationModule")
    assert panel.pet is pet
    assert panel.card.headline.text == "Paint the injection site."

    click(panel.ui.injectionButton)
    stroke((-160, -10, -110), (-160, -10, -90))
    click(panel.ui.referenceButton)
    stroke((160, -10, -110), (160, -10, -90))
    before = panel.result
    assert panel.card.headline.text.startswith("No extravasation"), panel.card.headline.text
    assert min(before["injection_ml"], before["reference_ml"]) > 150
    user.screenshot("real-scan")

    user.save_close_and_reopen()
    assert panel.result == before
    assert panel.card.headline.text == before.headline


def scenario_sample_from_curves_to_export():
    user.load_sample("SimulatedExtravasation")
    panel = user.open_panel("ExtravasationModule")
    assert panel.card.headline.text == "Image the injection site"
    paint_site(panel)
    click(panel.ui.mirrorButton)
    near(panel.result["image_fraction_percent"], 12, 0.01)
    near(panel.result["detector_fraction_percent"], 12, 0.04)
    user.screenshot("extravasation")

    click(panel.ui.injectionButton)
    click(panel.painter.erase)
    stroke((-225, 0, 45))
    assert panel.result["image_lower_bound"]
    click(panel.painter.undo)
    near(panel.result["image_fraction_percent"], 12, 0.01)

    panel.ui.fitStartSlider.value = 30
    settle()
    assert panel.result["detector_fit_start_min"] == 30
    before = panel.result
    user.save_close_and_reopen()
    assert panel.result == before
    assert (panel.painter.segment_id, panel.painter.brush.value) == (None, 90)
    stroke((-225, 0, 150))
    assert panel.result == before
    click(panel.ui.injectionButton)
    stroke((-225, 0, 150))
    assert panel.result["image_injection_ml"] > before["image_injection_ml"] + 100
    click(panel.painter.undo)

    with answering(user.home() / "result"):
        click(panel.export.buttons[".json"])
    assert json.loads((user.home() / "result.json").read_text())["headline"] == before.headline
    pet = panel.pet
    click(panel.ui.correctButton)
    corrected = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")[-1]
    near(slicer.util.arrayFromVolume(corrected).max() / slicer.util.arrayFromVolume(pet).max(), 1 / 0.88, 0.002)
    assert panel.pet is pet


def scenario_no_result_outlives_its_inputs():
    first = user.load_sample("SimulatedExtravasation")
    panel = user.open_panel("ExtravasationModule")
    paint_site(panel)
    click(panel.ui.mirrorButton)

    panel.pet_inputs.group.collapsed = False
    user.type_into(panel.pet_inputs.fields["dose_mbq"], "160")
    near(panel.result["image_fraction_percent"], 24, 0.01)
    assert "different injections" in panel.card.headline.text
    user.type_into(panel.pet_inputs.fields["dose_mbq"], "lots")
    assert "'lots' is not a number" in panel.card.findings.text
    assert panel.result.analysis == "extravasation-detector"
    user.type_into(panel.pet_inputs.fields["dose_mbq"], "")
    near(panel.result["image_fraction_percent"], 12, 0.01)

    user.load_sample("SimulatedPET")
    user.open_panel("ExtravasationModule")
    assert (panel.result, panel.segmentation, panel.detectors.curves) == (None, None, None)
    panel.ui.petSelector.setCurrentNode(first)
    settle()
    near(panel.result["image_fraction_percent"], 12, 0.01)

    click(panel.ui.referenceButton)
    panel.segmentation.RemoveSegment(panel.painter.segment_id)
    settle()
    assert panel.painter.segment_id is None
    assert "Paint the other arm" in panel.card.findings.text
    click(panel.ui.injectionButton)
    slicer.mrmlScene.RemoveNode(first)
    settle()
    assert panel.painter.segment_id is None
    assert panel.result is None or panel.result.analysis == "extravasation-detector"
    slicer.mrmlScene.Clear()
    settle()
    assert panel.result is None
    assert not panel.export.buttons[".html"].enabled


def load_curves(panel, seed):
    simulated = detectors.simulate_curves(1500, seed)
    rows = [[f"10:{int(t) // 60:02d}:{int(t) % 60:02d}", *rates] for t, *rates in rows_of(simulated.raw)]
    path = write_rows(user.home() / "curves.csv", [["Export"], ["Time", "Right", "Left"], *rows], ";")
    with answering(path, "Right", "Left", "10:00"):
        click(panel.ui.loadCurvesButton)


def scenario_curves_before_the_scan_then_calibration():
    panel = user.open_panel("ExtravasationModule")
    load_curves(panel, 0)
    assert "decay-corrected" in panel.card.headline.text
    choose(panel.ui.decayCombo, "Not corrected (raw)")
    user.type_into(panel.ui.doseSpin, "320")
    user.type_into(panel.ui.scanStartSpin, "60")
    near(panel.result["difference_cps"], 1500, 0.03)
    user.screenshot("detectors")

    user.load_sample("SimulatedPET")
    user.open_panel("ExtravasationModule")
    paint_site(panel)
    click(panel.ui.mirrorButton)
    cohort = detectors.simulate_cohort(24)
    rows = [
        [f"{cps:.1f}", f"{mbq:.4f}", 350, 60]
        for cps, mbq in zip(cohort.difference_cps, cohort.activity_mbq, strict=True)
    ]
    table = write_rows(
        user.home() / "cases.csv", [["difference_cps", "activity_mbq", "dose_mbq", "scan_start_min"], *rows]
    )
    panel.ui.calibrationSection.collapsed = False
    with answering(table):
        click(panel.ui.addCaseButton)
    assert len(table.read_text().splitlines()) == 26
    click(panel.ui.addCaseButton)
    assert "already in row 26" in user.read_message()

    declined = [] if slicer.packaging.pip_check("matplotlib") else [None]
    with answering(user.home() / "site.json", *declined):
        click(panel.ui.calibrateButton)
    user.wait_until(lambda: not panel.calibration.job.running)
    settle()
    assert "site cases" in panel.card.findings.text
    assert len(list(user.home().glob("site-report-*.html"))) == 1
    assert "image shows none" in panel.card.findings.text
    panel.ui.inputsSection.collapsed = panel.ui.voisSection.collapsed = True
    user.screenshot("calibration")
    panel.ui.inputsSection.collapsed = False

    slicer.mrmlScene.Clear()
    settle()
    load_curves(panel, 1)
    assert "Enter the injected dose" in panel.card.headline.text
    user.type_into(panel.ui.doseSpin, "320")
    user.type_into(panel.ui.scanStartSpin, "60")
    assert "site cases" in panel.card.findings.text


def scenario_a_version_1_scene_opens_whole():
    slicer.util.loadScene(str(ROOT / "Testing" / "stored" / "v1" / "scene.mrb"))
    result = user.open_panel("ExtravasationModule").result
    near(result["image_fraction_percent"], 8, 1e-5)
    near(result["detector_activity_mbq"], 20, 1e-5)
    assert user.open_panel("SlicerPETQuant").result.settings["percentiles"] == [90]


def scenario_deleting_an_input_never_brings_in_another_patients():
    for _ in range(2):
        user.load_sample("SimulatedExtravasation")
        panel = user.open_panel("ExtravasationModule")
        paint_site(panel)
        click(panel.ui.mirrorButton)
    assert panel.result.analysis == "extravasation"
    for node in (panel.segmentation, panel.detectors.curves):
        slicer.mrmlScene.RemoveNode(node)
        settle()
    assert (panel.result, panel.segmentation, panel.detectors.curves) == (None, None, None)


def scenario_real_scan_painted_alike_under_the_stock_readers_transform():
    from DICOMLib import DICOMUtils

    results = []
    user.load_from_browser(user.real_scan() / "pet", ["PETQuantSUVPlugin"])
    for plugin in ("PETQuantSUVPlugin", "DICOMScalarVolumePlugin"):
        slicer.mrmlScene.Clear()
        DICOMUtils.loadSeriesByUID(DICOMUtils.allSeriesUIDsInDatabase(), enabledPluginClassNames=[plugin])
        panel = user.open_panel("ExtravasationModule")
        click(panel.ui.injectionButton)
        stroke((-160, -10, -110), (-160, -10, -90))
        click(panel.ui.mirrorButton)
        results.append(panel.result)
    for key in ("injection_ml", "injection_suv_mean", "reference_suv_mean"):
        near(results[1][key], results[0][key], 0.005)
