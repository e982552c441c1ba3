"""Closing the scene during every job, changing a table under its result, and doing without the optional packages."""

import importlib
import re
import sys
from pathlib import Path

import qt
import slicer
import user
from user import answering, click, finish, home, load_sample, open_panel, settle, stroke, wait_until

OPTIONAL = re.compile(r"matplotlib|numba|scikit_learn|sklearn|statsmodels|torch|openpyxl|filelock|joblib|psutil")


def expanded(module):
    panel = open_panel(module)
    for section in panel.form.findChildren("ctkCollapsibleButton"):
        section.collapsed = False
    settle()
    return panel


def close_the_scene_during(job, panel):
    """From another module, where the panel does not follow the scene."""
    assert job.running
    slicer.util.selectModule("Data")
    slicer.mrmlScene.Clear()
    finish(job)
    assert panel.result is None
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    assert not slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")


def start(tool, table, *answers):
    with answering(home() / table):
        click(tool.table_button)
    with answering(*answers):
        click(tool.run_button)


def scenario_the_scene_closes_during_a_patients_job():
    user.install_band_model("totalsegmentator-3mm")
    load_sample("SimulatedColitis")
    panel = open_panel("BowelHistogramModule")
    click(panel.segmenter.button)
    close_the_scene_during(panel.segmenter.job, panel)
    for button in ("motionButton", "registerButton"):
        load_sample("SimulatedGlioma")
        panel = open_panel("GliomaGradingModule")
        click(getattr(panel.ui, button))
        close_the_scene_during(panel.job, panel)


def scenario_a_cohorts_job_outlasts_the_scene():
    from support.bowel import write_phantoms
    from support.examples import write_example_files

    panel = expanded("BowelHistogramModule")
    for row, phantom in enumerate(write_phantoms(home())):
        with answering(phantom):
            click(panel.ui.phantomFolderButton)
        panel.ui.phantomTable.setItem(row, 0, qt.QTableWidgetItem("10"))
    with answering(home() / "profile.json"):
        click(panel.harmonisation.tool.run_button)
    close_the_scene_during(panel.harmonisation.tool.job, panel)
    assert len(open_panel("BowelHistogramModule").harmonisation.profile.entries) == 2

    user.write_page_files("glioma")
    panel = expanded("GliomaGradingModule")
    start(panel.cohort.training, "cohort.csv", home() / "model.json")
    close_the_scene_during(panel.cohort.training.job, panel)
    assert open_panel("GliomaGradingModule").cohort.model().patients == 12

    write_example_files(home())
    panel = expanded("ExtravasationModule")
    with answering(home() / "cases.csv"):
        click(panel.ui.tableButton)
    with answering(home() / "site.json"):
        click(panel.ui.calibrateButton)
    close_the_scene_during(panel.calibration.job, panel)
    assert "24 cases" in open_panel("ExtravasationModule").ui.inUseLabel.text


def scenario_a_cohorts_result_goes_with_its_table_and_its_job_with_the_module():
    import psutil

    user.write_page_files("radiomics")
    panel, table = expanded("RadiomicsFactorModule"), home() / "cohort.csv"
    tool = panel.models.tool
    start(tool, "cohort.csv")
    close_the_scene_during(tool.job, panel)
    open_panel("RadiomicsFactorModule")
    assert tool.result["lesions"] == 15

    table.write_bytes(table.read_bytes())
    wait_until(lambda: tool.result is None, 5)
    click(tool.run_button)
    table.write_bytes(table.read_bytes() + b"\n")
    finish(tool.job)
    assert tool.card.headline.text.startswith("Of the table before it was changed.")

    click(tool.run_button)
    workers = psutil.Process().children(recursive=True)
    slicer.util.reloadScriptedModule("RadiomicsFactorModule")
    settle()
    assert workers
    assert not psutil.wait_procs(workers, 10)[1]
    assert open_panel("RadiomicsFactorModule").models.tool.result is None


def hide_optional_packages():
    """Put a copy of each folder of packages in its place, without those that Slicer does not bundle."""
    for index, folder in enumerate(map(Path, sys.path)):
        if folder.is_dir() and any(OPTIONAL.match(entry.name) for entry in folder.iterdir()):
            (bare := home() / f"packages{index}").mkdir()
            for entry in folder.iterdir():
                if not OPTIONAL.match(entry.name):
                    (bare / entry.name).symlink_to(entry)
            sys.path[index] = str(bare)
    importlib.invalidate_caches()
    assert not any(map(OPTIONAL.match, sys.modules))


def decline(button, *answers):
    """The last question is whether to install."""
    with answering(*answers, None):
        click(button)
    assert slicer.app.activeModalWidget() is None
    assert not any(process.state() for process in slicer.util.mainWindow().findChildren("QProcess"))


def scenario_every_package_is_declined():
    hide_optional_packages()
    (home() / "t.csv").write_text("label,time,event,a\nlow,1,1,0.5\nhigh,2,0,0.7\n")
    (home() / "m.csv").write_text("case,analysis,pet,mask\na,measure,p,m\n")

    load_sample("SimulatedProstate")
    panel = expanded("ProstateSegModule")
    before = panel.result
    decline(panel.segmenter.button, "Download")
    decline(panel.export.buttons[".html"], home() / "report.html")
    assert "Matplotlib is not installed" in (home() / "report.html").read_text()
    (home() / "t.xlsx").touch()
    decline(panel.cohort.survival.table_button, home() / "t.xlsx")
    start(panel.cohort.survival, "t.csv", None)
    assert (panel.result, panel.cohort.survival.job.running) == (before, False)

    load_sample("SimulatedLesion")
    panel = expanded("RadiomicsFactorModule")
    decline(panel.ui.clickButton)
    stroke((5, 0, 5))
    assert (panel.result, panel.card.headline.text) == (
        None,
        "The features need the Python package numba. Press Install.",
    )
    decline(panel.ui.installButton)
    user.screenshot("declined")
    for tool in (panel.models.tool, expanded("GliomaGradingModule").cohort.training):
        tool.open_table(home() / "t.csv")
        open_panel("RadiomicsFactorModule" if tool is panel.models.tool else "GliomaGradingModule")
        decline(tool.run_button)

    panel = expanded("SlicerPETQuant")
    decline(panel.ui.demoButton)
    with answering(home() / "m.csv"):
        click(panel.ui.manifestButton)
    decline(panel.ui.runBatchButton)

    load_sample("SimulatedColitis")
    assert open_panel("BowelHistogramModule").result["flagged"]
    load_sample("SimulatedExtravasation")
    assert open_panel("ExtravasationModule").result["positive"]
