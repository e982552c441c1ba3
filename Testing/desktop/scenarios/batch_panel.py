import contextlib
import io

import slicer
import user
from user import answering, choose, click, near, settle, wait_until


def open_batch():
    panel = user.open_panel("SlicerPETQuant")
    for section in (panel.ui.inputsSection, panel.ui.voisSection, panel.ui.resultSection, panel.ui.exportSection):
        section.collapsed = True
    panel.ui.batchSection.collapsed = False
    settle()
    return panel.ui, panel.batch


def scenario_a_manifest_is_run_cancelled_and_resumed():
    import psutil

    from support.batch import done_cases, results, write_cohort

    manifest, output = write_cohort(user.home() / "study", 200), user.home() / "study" / "manifest-results"
    ui, batch = open_batch()
    assert "manifest first" in ui.runBatchButton.toolTip
    with answering(manifest):
        click(ui.manifestButton)
    click(ui.runBatchButton)
    wait_until(lambda: done_cases(output) >= 3)
    assert not ui.runBatchButton.enabled
    slicer.mrmlScene.Clear()
    assert batch.job.running
    processes = psutil.Process().children(recursive=True)
    click(batch.job.cancel_button)
    user.finish(batch.job)
    assert not psutil.wait_procs(processes, 20)[1]
    assert batch.result is None
    assert not ui.openIndexButton.enabled

    kept = done_cases(output)
    assert kept < 195
    click(ui.runBatchButton)
    user.finish(batch.job)
    assert (batch.result["done"], batch.result["failed"], batch.result["resumed"]) == (195, 5, kept)
    assert results(output)[1]["suv_max"] == "1.0"
    assert ui.openIndexButton.enabled
    user.screenshot("batch")

    manifest.write_text("case,analysis,pet,mask,weight\na,measure,p,m,70\n")
    click(ui.runBatchButton)
    assert "weight_kg" in user.read_message()
    assert batch.result is None


def scenario_drafts_from_a_folder_and_the_database_and_the_console():
    from DICOMLib import DICOMUtils

    from petquant.api.batch import run_batch
    from SlicerPETQuant import SlicerPETQuantLogic
    from support.archive import write_archive
    from support.batch import results

    archive = write_archive(user.home() / "archive")
    ui, batch = open_batch()
    click(ui.draftDatabaseButton)
    assert "database is empty" in user.read_message()
    choose(ui.draftAnalysisCombo, "bowel")
    with answering(archive, user.home() / "folder.csv"):
        click(ui.draftFolderButton)
    user.finish(batch.job)
    assert batch.result.headline == "3 PET scans of 2 patients"
    assert ui.manifestButton.text == "folder.csv"
    user.screenshot("batch-draft")

    with DICOMUtils.TemporaryDICOMDatabase() as database:
        DICOMUtils.importDicom(str(archive / "Doe Jane"), database, copyFiles=True)
        with answering(user.home() / "database.csv"):
            click(ui.draftDatabaseButton)
        user.finish(batch.job)
        assert batch.result.headline == "2 PET scans of 1 patient"
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            SlicerPETQuantLogic().draft_manifest(user.home() / "console.csv")
            summary = run_batch(user.home() / "console.csv", user.home() / "out")
    assert "Analysing" in printed.getvalue()
    assert summary["done"] == 1
    near(float(results(user.home() / "out")[0]["suv_mean"]), 3, 1e-3)
