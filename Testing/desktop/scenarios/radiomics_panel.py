"""The Radiomics panel. A file named radiomics.py would pass for PyRadiomics."""

import math

import qt
import slicer
import user
from user import answering, choose, click, near, settle, stroke

from petquant.api import radiomics
from petquant.scene.regions import segment_masks
from support import ROOT, codes
from support.lesions import collect_cohort, read_columns, write_columns


def open_sample():
    user.load_sample("SimulatedLesion")
    return user.open_panel("RadiomicsFactorModule")


def click_lesion(panel, point=(5, 0, 5)):
    click(panel.ui.clickButton)
    stroke(point)
    settle(0.5)


def scenario_clicked_boxed_painted_saved_and_reopened():
    panel = open_sample()
    assert panel.card.headline.text.startswith("Click on the lesion")
    assert panel.parameters.ct.GetName().endswith("CT")
    click_lesion(panel)
    clicked = panel.result
    near(clicked["volume_ml"], math.pi / 6 * 4.4**3, 0.1)
    assert len(clicked["features"]) == 214
    user.type_into(panel.ui.percentSpin, "70")
    assert panel.result["volume_ml"] < 0.8 * clicked["volume_ml"]
    assert [mask.array.sum() for mask in segment_masks(panel.segmentation)] == [panel.result["voxels"]]
    user.type_into(panel.ui.percentSpin, "41")

    click(panel.ui.boxButton)
    stroke((-35, 0, -35))
    stroke((35, 0, 35))
    assert panel.result["features"] == clicked["features"], panel.card.headline.text
    user.screenshot("radiomics-box")
    user.save_close_and_reopen()
    assert panel.result["threshold_suv"] == clicked["threshold_suv"]

    click(panel.ui.lesionButton)
    stroke((30, 0, 0))
    painted = panel.result["voxels"]
    assert painted > clicked["voxels"]
    user.type_into(panel.ui.percentSpin, "70")
    assert panel.result["voxels"] == painted
    assert "as painted" in panel.ui.stateLabel.text

    click(panel.ui.copyButton)
    copied = panel.result["ct_volume_ml"]
    stroke((-40, 0, 0))
    near(panel.result["ct_volume_ml"] - copied, math.pi / 6 * 1.2**3, 0.3)
    assert panel.result["voxels"] == painted
    user.screenshot("radiomics-ct")
    before = panel.result
    user.save_close_and_reopen()
    assert panel.result == before

    slicer.mrmlScene.RemoveNode(panel.parameters.ct)
    settle()
    assert len(panel.result["features"]) == 107
    first = panel.pet
    open_sample()
    assert (panel.pet is first, panel.result, panel.parameters.marker) == (False, None, None)
    click_lesion(panel)
    slicer.mrmlScene.RemoveNode(panel.pet)
    settle()
    assert panel.result is None


def scenario_cohort_collected_modelled_and_used():
    table = collect_cohort(user.home() / "cohort.csv", 12, with_ct=True)
    write_columns(table, read_columns(table) | {"adrenergic": ["yes", "no"] * 18})
    panel = open_sample()
    ui, tool = panel.ui, panel.models.tool
    click_lesion(panel)
    ui.cohortSection.collapsed = ui.modelSection.collapsed = False
    ui.classCombo.setEditText("patchy")
    with answering(table):
        click(ui.addButton)
    assert read_columns(table)["label"][-1] == "patchy"
    click(ui.addButton)
    assert "this lesion is already in row" in user.read_message()

    clinical = tool.combos["--clinical"]
    clinical.setCheckState(clinical.model().index(clinical.findText("adrenergic"), 0), qt.Qt.Checked)
    choose(panel.models.use_combo, "PET factors + clinical")
    click(tool.run_button)
    user.wait_until(lambda: not tool.job.running)
    assert len(tool.result["models"]) == 9
    ui.inputsSection.collapsed = ui.voisSection.collapsed = ui.resultSection.collapsed = ui.cohortSection.collapsed = (
        True
    )
    for index in (0, 3, 5, 6):
        choose(tool.card.plot_combo, tool.card.plot_combo.itemText(index))
        slicer.util.findChild(slicer.util.mainWindow(), "ScrollArea").ensureWidgetVisible(panel.models.save_button)
        user.screenshot(f"radiomics-model-{index}")
    with answering(user.home() / "model"):
        click(panel.models.save_button)
    assert radiomics.load_model(user.home() / "model.json").lesions == 37
    choose(panel.models.use_combo, "SUVmax")
    assert tool.result is None

    ui.inputsSection.collapsed = ui.voisSection.collapsed = ui.resultSection.collapsed = False
    settle()
    assert "needs adrenergic" in panel.card.findings.text
    user.type_into(ui.clinicalEdit, "adrenergic=yes")
    assert panel.card.headline.text.startswith("Most likely")
    user.screenshot("radiomics")
    before = panel.result
    user.save_close_and_reopen()
    assert panel.result == before

    slicer.mrmlScene.Clear()
    open_sample()
    click_lesion(panel)
    assert "needs adrenergic" in panel.card.findings.text  # the model stays, and the last patient's values do not
    with answering(ROOT / "Testing" / "stored" / "v1" / "radiomics-model.json"):
        click(ui.openModelButton)
    assert "not-classified" not in codes(panel.result)
    click(ui.dropModelButton)
    assert panel.card.headline.text.startswith("Lesion of")


def scenario_real_tumour_by_one_click():
    from petquant import api
    from petquant.scene.pets import pet_from_node

    pet = user.load_from_browser(user.real_scan() / "pet")
    image = pet_from_node(pet)
    tumour = api.read_mask(user.real_scan() / "tumour_rtstruct.dcm", "GTV_Mass")
    inside = radiomics.delineate(image, tumour).mask.on(image.grid)
    point = image.grid.part(inside.box).to_points([axis[len(axis) // 2] for axis in inside.inside.nonzero()])
    panel = user.open_panel("RadiomicsFactorModule")
    click_lesion(panel, point)
    near(panel.result["suv_max"], 7.9107, 1e-4)
    user.screenshot("radiomics-real")


def scenario_version_1_scene():
    """A simulated sphere of 40 mm and SUV 12 in a box, at 50%, with the stored model."""
    slicer.util.loadScene(str(ROOT / "Testing" / "stored" / "v1" / "radiomics-scene.mrb"))
    result = user.open_panel("RadiomicsFactorModule").result
    near(result["volume_ml"], math.pi / 6 * 4**3, 0.1)
    near(result["threshold_suv"], 1 + 0.5 * (12 - 1), 0.02)
    assert len(result["probabilities"]) == 3
