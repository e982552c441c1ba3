"""The Prostate uptake panel."""

import sys
import tempfile
from pathlib import Path

import slicer
from user import (
    answering,
    choose,
    click,
    home,
    load_sample,
    near,
    open_panel,
    read_message,
    save_close_and_reopen,
    screenshot,
    settle,
    stroke,
    type_into,
    wait_until,
    watching_the_window,
    write_page_files,
)

from petquant import api
from petquant.phantoms.pelvis import LESION_ML, simulate_pelvis
from petquant.segmentation import store
from support import ROOT
from support.examples import blocks
from support.surfaces import enclosed_voxels

PELVIS = simulate_pelvis()


def open_files():
    slicer.util.loadVolume(str(home() / "ct.nii.gz"))
    slicer.util.loadVolume(str(home() / "pet.nii.gz"))
    return open_panel("ProstateSegModule")


def scene_state():
    return [slicer.mrmlScene.GetNthNode(n).GetID() for n in range(slicer.mrmlScene.GetNumberOfNodes())]


def scenario_sample_paint_save_and_switch_patient():
    load_sample("SimulatedProstate")
    panel = open_panel("ProstateSegModule")
    near(panel.result["volume_ml"], LESION_ML, 0.03)
    assert panel.ct.GetName() == "SimulatedProstate CT"
    screenshot("prostate")

    click(panel.ui.glandButton)
    click(panel.painter.erase)
    stroke(PELVIS.lesion.centre)
    near(LESION_ML - panel.result["volume_ml"], 0.52, 0.5)  # a ball of 10 mm
    assert enclosed_voxels(panel.highlight.models[0], panel.pet) == round(panel.result["volume_ml"] / 0.008)
    type_into(panel.ui.cutEdit, "4,5")
    assert panel.result.headline == "No uptake above SUV 4.5 in the gland"
    assert not panel.highlight.models[0].GetDisplayVisibility()
    type_into(panel.ui.cutEdit, "high")
    assert panel.result is None
    type_into(panel.ui.cutEdit, "3")
    before = panel.result
    with answering(home() / "report.html"):
        click(panel.export.buttons[".html"])
    assert before.headline in (home() / "report.html").read_text()

    save_close_and_reopen()
    assert panel.result.measures == before.measures
    slicer.mrmlScene.RemoveNode(panel.ct)
    settle()
    assert (panel.ct, panel.result.inputs["checked_on_ct"]) == (None, False)
    second = load_sample("SimulatedProstate")
    open_panel("ProstateSegModule")
    assert panel.pet is second
    assert panel.ct is not None
    assert panel.result["gland_ml"] > before["gland_ml"]


def scenario_segment_cancel_and_segment_again():
    write_page_files("prostate")
    panel = open_files()
    assert (panel.pet.GetName(), panel.ct.GetName(), panel.result) == ("pet", "ct", None)
    job, before = panel.segmenter.job, scene_state()
    click(panel.segmenter.button)
    folder = job.folder
    wait_until(lambda: job.progress.format != "Starting")
    screenshot("prostate-segmenting")
    click(job.cancel_button)
    wait_until(lambda: not job.running, 10)
    assert (scene_state(), panel.result, folder.exists()) == (before, None, False)

    with watching_the_window() as pauses:
        click(panel.segmenter.button)
        wait_until(lambda: "1.5mm" in job.progress.format or not job.running)
    assert len(pauses) > 10
    wait_until(lambda: panel.result)
    near(panel.result["gland_ml"], PELVIS.gland_ml, 0.06)
    assert panel.result.inputs["segmentation"]["edited"] is False
    screenshot("prostate-segmented")
    click(panel.ui.glandButton)
    stroke([PELVIS.gland.centre[0] + 28, *PELVIS.gland.centre[1:]])
    edited = panel.result
    assert edited.inputs["segmentation"]["edited"] is True
    save_close_and_reopen()
    assert (panel.result.measures, panel.result.inputs["segmentation"]) == (
        edited.measures,
        edited.inputs["segmentation"],
    )

    click(panel.segmenter.button)
    slicer.mrmlScene.Clear()
    wait_until(lambda: not job.running, 30)
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    assert "torch" not in sys.modules
    assert not list(Path(tempfile.gettempdir()).glob(f"{folder.name}*"))


def scenario_no_model_a_supplied_mask_and_import():
    write_page_files("prostate")
    store.store_folder().rename(home() / "elsewhere")
    panel = open_files()
    with answering(None):
        click(panel.segmenter.button)
    assert not panel.segmenter.job.running
    with answering(home() / "gland.nii.gz"):
        click(panel.ui.loadButton)
    near(panel.result["gland_ml"], PELVIS.gland_ml, 0.06)

    panel.segmenter.import_from(home() / "readers.csv")
    wait_until(lambda: not panel.segmenter.job.running)
    assert "several models" in read_message()
    panel.segmenter.import_from(home() / "elsewhere" / "totalsegmentator-3mm")
    wait_until(lambda: not panel.segmenter.job.running)
    choose(panel.segmenter.models, "totalsegmentator-3mm")
    click(panel.segmenter.button)
    wait_until(lambda: panel.result.inputs["segmentation"])
    assert panel.ui.glandCombo.findText("Prostate (earlier)") > 0
    with answering("Delete"):
        panel.segmenter.manage.findChildren("QMenu")[-1].actions()[0].trigger()
    assert not store.installed_names()


def scenario_cohort_tools_and_console():
    write_page_files("prostate")
    panel = open_panel("ProstateSegModule")
    for section in (
        panel.ui.inputsSection,
        panel.ui.voisSection,
        panel.ui.resultSection,
        panel.ui.exportSection,
        panel.ui.cohortSection,
    ):
        section.collapsed = not section.collapsed
    for index, (tool, name) in enumerate(((panel.cohort.survival, "cohort"), (panel.cohort.agreement, "readers"))):
        panel.ui.cohortTabs.currentIndex = index
        settle()
        with answering(home() / f"{name}.csv"):
            click(tool.table_button)
        click(tool.run_button)
        wait_until(lambda tool=tool: not tool.job.running)
        screenshot(f"prostate-{name}")
    assert [row["name"] for row in panel.cohort.survival.result["covariates"]] == ["TLU", "PSA", "age"]
    assert panel.cohort.agreement.result["dice"][0]["cases"] == 5
    type_into(panel.cohort.cut, "3")
    assert panel.cohort.agreement.result is None

    names = {"slicer": slicer}
    exec(blocks(ROOT / "docs" / "prostate.md", "python")[-1], names)
    assert isinstance(names["logic"].measure(names["pet"], names["vois"]), api.Result)
    assert "torch" not in sys.modules
