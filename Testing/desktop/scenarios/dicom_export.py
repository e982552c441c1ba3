"""Every panel's DICOM button, on series from the DICOM browser."""

from pathlib import Path

import numpy as np
import qt
import slicer
import user
from pydicom import dcmread
from user import answering, click, home, near, settle

from petquant import api
from petquant.phantoms import body, glioma
from petquant.phantoms.dicom import pet_datasets, write_datasets
from petquant.scene import segments
from support import ROOT
from support.dicom_results import STATISTICS, VOLUME, read_groups, read_segment, write_volume
from support.examples import blocks
from support.images import whole


def exported(panel, name):
    with answering(home() / name):
        click(panel.export.buttons[".dcm"])
    assert slicer.app.activeModalWidget() is None, user.read_message()
    return read_groups(home() / f"{name}.dcm")


def paint(panel, role, region):
    segments.take_role(panel.need_segmentation(), role, region, panel.canvas)
    settle()


def assert_segment_is(name, group, region, grid):
    assert np.array_equal(read_segment(home() / f"{name}.dcm", group, grid), whole(region.on(grid)))


def scenario_dicom_from_the_panels_of_one_pet():
    from ExtravasationModuleLib.logic import INJECTION, REFERENCE
    from ProstateSegModuleLib.logic import GLAND
    from RadiomicsFactorModuleLib.logic import LESION

    scan = body.simulate_scan(12, voxel_mm=8).pet
    user.load_from_browser(write_datasets(pet_datasets(scan), home() / "pet"))
    panel = user.open_panel("ExtravasationModule")
    assert not panel.export.buttons[".dcm"].enabled
    paint(panel, INJECTION, body.INJECTION_SITE)
    paint(panel, REFERENCE, body.OTHER_ARM)
    site = exported(panel, "arm")[0]
    near(site.numbers["extravasation.fraction_percent"], 12, 0.05)
    assert_segment_is("arm", site, body.INJECTION_SITE, scan.grid)
    user.screenshot("dicom-export")

    panel = user.open_panel("RadiomicsFactorModule")
    paint(panel, LESION, body.LESION)
    lesion = exported(panel, "lesion")[0]
    assert lesion.numbers["radiomics.original_glcm_Contrast"] == panel.result["features"]["original_glcm_Contrast"]

    panel = user.open_panel("ProstateSegModule")
    panel.parameters.cut = "3"
    paint(panel, GLAND, body.LESION)
    assert exported(panel, "gland")[1].numbers[VOLUME] == panel.result["volume_ml"]

    panel = user.open_panel("SlicerPETQuant")
    user.save_close_and_reopen()
    assert [group.name for group in exported(panel, "all")[:-1]] == [row["name"] for row in panel.result["segments"]]
    (example,) = (code for code in blocks(ROOT / "docs" / "dicom.md", "python") if "slicer" in code)
    exec(example, {})
    assert len(read_groups(home() / "measures.dcm")) == len(panel.result["segments"]) + 1
    assert "Phantom" not in Path(slicer.app.errorLogModel().filePath).read_text(errors="replace")


def scenario_dicom_of_two_visits_and_of_a_glioma():
    from BowelHistogramModuleLib.logic import BOWEL
    from GliomaGradingModuleLib.logic import TUMOUR
    from support.bowel import COARSE, simulated, write_dicom
    from support.glioma import write_dynamic_dicom

    for day, inflamed in simulated.COURSE[::2]:
        user.load_from_browser(write_dicom(simulated.simulate_visit(day, inflamed, COARSE), home() / f"day{day}"))
        panel = user.open_panel("BowelHistogramModule")
        paint(panel, BOWEL, body.Ellipsoid((100, 10, 0), 80))
    before, after = (group for group in exported(panel, "course") if group.name == "Bowel")
    assert [before.numbers["p95"], after.numbers["p95"]] == [row["suv_p95"] for row in panel.result["visits"]]

    slicer.mrmlScene.Clear()
    pet = write_dynamic_dicom(glioma.simulate_fet(schedule=[5] * 8, poses=[np.eye(4)], voxel_mm=6), home() / "fet")
    t2 = glioma.simulate_mri("t2", np.eye(4), 4)
    volume = user.load_from_browser(write_volume(t2, home() / "t2", "MR", dcmread(pet / "0001.dcm")))
    volume.SetName("T2")
    user.open_panel("GliomaGradingModule")
    user.load_from_browser(pet)
    panel = user.open_panel("GliomaGradingModule")
    panel.logic.accept(panel.pet, volume)
    paint(panel, TUMOUR, glioma.TUMOUR)
    click(panel.ui.mirrorButton)
    groups = {group.name: group for group in exported(panel, "glioma")}
    assert groups["Tumour"].numbers["glioma.tbr_max"] == panel.result["tbr_max"]
    assert_segment_is("glioma", groups["Tumour (T2)"], glioma.TUMOUR, t2.grid)


def scenario_dicom_of_a_real_scan_from_the_stock_reader_and_refusals():
    user.load_sample("SimulatedPET")
    panel = user.open_panel("SlicerPETQuant")
    segments.add_segment(panel.need_segmentation(), body.LESION, panel.pet)
    settle()
    click(panel.export.buttons[".dcm"])
    assert "not read from DICOM" in user.read_message()

    slicer.mrmlScene.Clear()
    source, contours = user.real_scan() / "pet", user.real_scan() / "tumour_rtstruct.dcm"
    user.load_from_browser(source, ["DICOMScalarVolumePlugin"])
    panel = user.open_panel("SlicerPETQuant")
    with answering(contours):
        click(panel.ui.importButton)
    mass = exported(panel, "real")[0]
    near(mass.numbers[STATISTICS["suv_max"]], 7.9107, 1e-4)
    assert_segment_is("real", mass, api.read_mask(contours, "GTV_Mass"), api.read_pet(source).grid)

    slicer.dicomDatabase.removeSeries(mass.words["121232"][0])
    click(panel.export.buttons[".dcm"])
    assert "not in Slicer's DICOM database" in user.read_message()


def scenario_a_long_export_keeps_the_window_alive_and_can_be_cancelled():
    user.load_from_browser(write_datasets(pet_datasets(body.simulate_scan().pet), home() / "pet"))
    panel = user.open_panel("SlicerPETQuant")
    for centre in np.random.default_rng(0).uniform(-100, 100, (100, 3)):
        segments.add_segment(panel.need_segmentation(), api.Ellipsoid(centre, 20), panel.pet)
    settle()

    def cancel():
        dialog = slicer.app.activeModalWidget()
        if dialog and dialog.inherits("QProgressDialog") and "Coding the measures" in dialog.labelText:
            dialog.findChild("QPushButton").click()

    timer = qt.QTimer()
    timer.connect("timeout()", cancel)
    timer.start(20)
    with answering(home() / "cancelled"):
        click(panel.export.buttons[".dcm"])
    timer.stop()
    assert not list(home().glob("*cancelled*"))
    with user.watching_the_window() as pauses, answering(home() / "all"):
        click(panel.export.buttons[".dcm"])
    print(f"The export took {sum(pauses):.1f} s, and the window's longest pause was {max(pauses):.2f} s")
    assert len(pauses) > 30
    assert len(read_groups(home() / "all.dcm")) == 101
