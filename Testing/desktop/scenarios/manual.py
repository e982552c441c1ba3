"""Each page of the docs, step by step from an empty scene to a report, and its example for Slicer's console."""

import contextlib
import html
import io

import slicer
import user
from user import answering, choose, click, home, near, open_panel, stroke, type_into

from petquant import api
from petquant.phantoms import body, glioma
from petquant.phantoms.dicom import pet_datasets, write_datasets
from support import ROOT
from support.examples import blocks


def export_report(panel, name, headline):
    assert panel.card.headline.text.startswith(headline), panel.card.headline.text
    user.screenshot(f"manual-{name}")
    for suffix in (".html", ".csv", ".json"):
        with answering(home() / name):
            click(panel.export.buttons[suffix])
    report = (home() / f"{name}.html").read_text(encoding="utf-8")
    assert html.escape(panel.card.headline.text) in report
    assert "data:image/svg+xml" in report
    assert "data:image/png" in report
    assert "Phantom" not in report  # the patient's name
    assert api.load_result(home() / f"{name}.json").measures == list(panel.result.measures)
    assert panel.result.analysis in (home() / f"{name}.csv").read_text(encoding="utf-8")


def console_example(page):
    """Its names, and what it printed."""
    names = {"slicer": slicer}
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(blocks(ROOT / "docs" / f"{page}.md", "python")[-1], names)
    return names, printed.getvalue()


def load_file(name, called=None):
    return slicer.util.loadVolume(str(home() / name), {"name": called} if called else {})


def scenario_suv_and_vois():
    user.load_from_browser(write_datasets(pet_datasets(body.simulate_scan().pet), home() / "pet"))
    panel = open_panel("SlicerPETQuant")
    panel.pet_inputs.group.collapsed = False
    type_into(panel.pet_inputs.fields["weight_kg"], "77")
    panel.pet_inputs.group.collapsed = True
    click(panel.ui.newButton)
    stroke(body.LESION.centre)
    panel.ui.thresholdGroup.collapsed = False
    click(panel.ui.thresholdButton)
    click(panel.ui.liverClickButton)
    stroke(body.LIVER.centre)
    near(panel.result["segments"][-1]["suv_mean"], 1.1 * body.LIVER_SUV, 0.02)
    export_report(panel, "suv", "SUVmax")


def scenario_extravasation():
    user.load_from_browser(write_datasets(pet_datasets(body.simulate_scan(12).pet), home() / "pet"))
    panel = open_panel("ExtravasationModule")
    click(panel.ui.injectionButton)
    stroke(*[(-225, 0, z) for z in range(-50, 40, 10)])
    click(panel.ui.mirrorButton)
    click(panel.ui.correctButton)
    export_report(panel, "extravasation", "Moderate extravasation: 12.0%")


def scenario_prostate():
    user.write_page_files("prostate")
    load_file("ct.nii.gz")
    load_file("pet.nii.gz")
    panel = open_panel("ProstateSegModule")
    click(panel.segmenter.button)
    user.finish(panel.segmenter.job)
    click(panel.ui.glandButton)
    stroke(panel.result.view.vois[0].region.extent().mean(axis=0))
    export_report(panel, "prostate", f"{panel.result['volume_ml']:.1f} mL above SUV 2.65")


def scenario_bowel():
    user.write_page_files("bowel")
    user.install_band_model("totalsegmentator-3mm")
    before = user.load_from_browser(home() / "pet1")
    open_panel("BowelHistogramModule")
    after = user.load_from_browser(home() / "pet3")
    ct = load_file("ct.nrrd", "Later CT")
    panel = open_panel("BowelHistogramModule")
    for row in (0, 1):
        user.click_row(panel.ui.visitList, row)
        with answering(home() / "bowel.seg.nrrd"):
            click(panel.ui.importButton)
    type_into(panel.ui.treatmentEdit, "2025-02-03")
    choose(panel.card.plot_combo, "Change over time")
    click(panel.ui.locateButton)
    export_report(panel, "bowel", "Flagged: Bowel SUV95 rose")

    before.SetName("Baseline PET")
    after.SetName("Later PET")
    assert console_example("bowel")[1].startswith("Flagged")
    assert after.GetNodeReference("PETQuant.Bowel.CT") is ct


def scenario_radiomics():
    user.write_page_files("radiomics")
    load_file("ct.nii.gz", "CT")
    load_file("suv.nii.gz", "PET")
    panel = open_panel("RadiomicsFactorModule")
    click(panel.ui.boxButton)
    stroke((-35, 0, -35))
    stroke((35, 0, 35))
    click(panel.ui.copyButton)
    export_report(panel, "radiomics", "Lesion of")

    panel.parameters.marker.SetName("R")
    names, _ = console_example("radiomics")
    assert names["result"]["volume_ml"] == panel.result["volume_ml"]


def scenario_glioma():
    user.write_page_files("glioma")
    t2 = load_file("flair.nii.gz", "FLAIR")
    panel = open_panel("GliomaGradingModule")
    with answering(home() / "fet_pet.nii"):
        click(panel.ui.loadButton)
    type_into(panel.pet_inputs.fields["weight_kg"], "70")
    click(panel.ui.registerButton)
    user.finish(panel.job)
    click(panel.ui.inspectButton)
    click(panel.ui.tumourButton)
    stroke(glioma.TUMOUR.centre)
    click(panel.ui.growButton)
    click(panel.ui.mirrorButton)
    export_report(panel, "glioma", "TBRmax")

    shown = panel.result
    assert panel.canvas is t2
    near(console_example("glioma")[0]["result"]["tbr_max"], shown["tbr_max"], 0.02)
