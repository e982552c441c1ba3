import contextlib
import io
import os
import sys
import zipfile

import slicer
import user
from user import answering, choose, click, near, settle, stroke


def scenario_start_up_imports_nothing_heavy():
    ours = {name for name in sys.modules if name.startswith("petquant.")}
    assert ours == {
        f"petquant.{name}" for name in ("errors", "ui", "ui.dicom_plugin", "ui.sample_data", "ui.statistics_plugin")
    }
    assert not {"SimpleITK", "matplotlib", "torch"} & sys.modules.keys()
    assert "PETQuantSUVPlugin" in slicer.modules.dicomPlugins


def scenario_paint_threshold_and_liver():
    from petquant.phantoms import body

    user.load_sample("SimulatedPET")
    panel = user.open_panel("SlicerPETQuant")
    panel.painter.brush.value = 60
    click(panel.ui.newButton)
    stroke(body.LESION.centre)
    near(panel.result["segments"][0]["suv_peak"], body.LESION_SUV, 0.02)

    panel.ui.thresholdGroup.collapsed = False
    choose(panel.ui.methodCombo, "Percent of SUVpeak")
    click(panel.ui.thresholdButton)
    near(panel.result["segments"][1]["volume_ml"], 33.5, 0.05)
    click(panel.ui.liverClickButton)
    stroke(body.LIVER.centre)
    near(panel.result["segments"][2]["suv_mean"], body.LIVER_SUV, 0.02)
    user.screenshot("measure")

    click(panel.ui.drawBoxButton)
    stroke(body.LESION.centre)
    stroke((105, 10, 200))
    panel.parameters.box.SetCenter(-70, -10, 165)
    panel.parameters.box.SetSize(60, 60, 60)
    click(panel.ui.thresholdButton)
    near(panel.result["segments"][3]["volume_ml"], 33.5, 0.05)

    choose(panel.ui.kindCombo, "SUV ideal weight")
    near(panel.result["segments"][2]["suv_mean"], body.LIVER_SUV * (45.5 + 0.91 * 23) / 70, 0.02)
    before = panel.result
    user.save_close_and_reopen()
    assert panel.result["segments"] == before["segments"]


def scenario_real_scan_from_the_stock_reader():
    import SegmentStatistics

    pet = user.load_from_browser(user.real_scan() / "pet", ["DICOMScalarVolumePlugin"])
    assert not pet.GetParentTransformNode().IsLinear()
    assert slicer.util.arrayFromVolume(pet).max() > 10_000
    panel = user.open_panel("SlicerPETQuant")
    with answering(user.real_scan() / "tumour_rtstruct.dcm"):
        click(panel.ui.importButton)
    for transform in (pet.GetTransformNodeID(), None):
        panel.segmentation.SetAndObserveTransformNodeID(transform)
        settle()
        mass = panel.result["segments"][0]
        assert mass["voxels"] == 5095
        near(mass["suv_max"], 7.9107, 1e-4)
        near(mass["suv_mean"], 2.555, 1e-3)

    statistics = SegmentStatistics.SegmentStatisticsLogic()
    statistics.getParameterNode().SetParameter("Segmentation", panel.segmentation.GetID())
    statistics.getParameterNode().SetParameter("ScalarVolume", pet.GetID())
    statistics.computeStatistics()
    table = statistics.getStatistics()
    for key in ("suv_peak", "tlg", "suv_p95"):
        near(table[table["SegmentIDs"][0], f"PETQuantStatisticsPlugin.{key}"], mass[key], 1e-9)
    user.save_close_and_reopen()
    near(panel.result["segments"][0]["suv_mean"], 2.555, 1e-3)


def scenario_units_and_weight_are_asked_for():
    from petquant.phantoms.dicom import write_datasets
    from support import dicom, images

    slicer.util.loadVolume(str(images.save(dicom.TRUE_SUV, dicom.GRID, user.home() / "bare.nrrd")))
    panel = user.open_panel("SlicerPETQuant")
    assert "State their units" in panel.card.headline.text
    user.screenshot("units")
    choose(panel.pet_inputs.units, "SUV body weight")
    assert panel.card.headline.text == "Paint a new VOI, or import some."

    pet = user.load_from_browser(
        write_datasets(dicom.series(PatientWeight=0), user.home() / "pet"), ["PETQuantSUVPlugin"]
    )
    user.open_panel("SlicerPETQuant")
    assert "PatientWeight (0010,1030)" in panel.card.headline.text
    user.screenshot("weight")
    user.type_into(panel.pet_inputs.fields["weight_kg"], "80,0")
    near(slicer.util.arrayFromVolume(pet).max(), dicom.TRUE_SUV.max(), 2e-4)
    user.type_into(panel.pet_inputs.fields["injection_time"], "9:00")
    near(slicer.util.arrayFromVolume(pet).max(), dicom.TRUE_SUV.max() / dicom.decay(3600), 2e-4)


def scenario_a_dynamic_series_survives_saving():
    from petquant import api
    from petquant.phantoms.dicom import write_datasets
    from petquant.scene.segments import add_segment, new_segmentation
    from support import dicom

    datasets = dicom.dynamic()
    dicom.edit(datasets, StudyInstanceUID="1.2.3", FrameOfReferenceUID="1.2.5")
    pet = user.load_from_browser(write_datasets(datasets, user.home() / "pet"))
    add_segment(new_segmentation(pet), api.box_region((-60, -40, 98.5), (50, 40, 116.5)), pet)
    panel = user.open_panel("SlicerPETQuant")
    near(panel.result["segments"][0]["suv_max"], 3 * dicom.TRUE_SUV.max(), 2e-4)
    user.save_close_and_reopen()
    slicer.util.getNodesByClass("vtkMRMLSequenceBrowserNode")[0].SetSelectedItemNumber(0)
    settle()
    near(panel.result["segments"][0]["suv_max"], dicom.TRUE_SUV.max(), 2e-4)
    assert panel.result.inputs["pet"]["frame"] == {"number": 1, "start_s": 0, "duration_s": 60}


def scenario_the_worker_reports_progress_fails_aloud_and_can_be_cancelled():
    panel = user.open_panel("SlicerPETQuant")
    job, finished, seen = panel.job, [], set()
    job.start(["demo", "-o", user.home() / "whole"], finished.append)
    user.wait_until(lambda: seen.add(job.progress.value) or not job.running)
    assert b"worst_error_percent" in finished[0]
    assert len(seen) > 2

    job.start(["measure", user.home() / "nowhere", "mask"], finished.append)
    user.wait_until(lambda: not job.running)
    assert "no such file" in user.read_message()

    panel.ui.toolsSection.collapsed = False
    job.start(["demo", "-o", user.home() / "cancelled"], finished.append)
    user.wait_until(lambda: job.progress.value > 0)
    click(job.cancel_button)
    user.wait_until(lambda: not job.running, seconds=5)
    settle(4)
    assert len(finished) == 1
    assert not (user.home() / "cancelled").exists()


def write_wheel(name, release, *requirements):
    about = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {release}", *(f"Requires-Dist: {r}" for r in requirements)]
    with zipfile.ZipFile(user.home() / f"{name}-{release}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}-{release}.dist-info/METADATA", "\n".join(about))
        wheel.writestr(
            f"{name}-{release}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
        )
        wheel.writestr(f"{name}-{release}.dist-info/RECORD", "")


def scenario_packages_need_consent_and_change_nothing_bundled():
    """pip is given wheels of this scenario's own, and a folder of its own to install them in."""
    from petquant.ui.packages import ensure_packages

    write_wheel("harmless", 1)
    write_wheel("demanding", 1, "pydicom>=99")
    write_wheel("pydicom", 99)
    (target := user.home() / "installed").mkdir()
    sys.path.append(str(target))
    settings = user.home() / ".config" / "pip" / "pip.conf"
    settings.parent.mkdir(parents=True)
    settings.write_text(f"[install]\nno-index = true\nfind-links = {user.home()}\ntarget = {target}\n")

    assert ensure_packages("numpy")
    with answering(None):
        assert not ensure_packages("harmless")
    with answering("OK"):
        assert ensure_packages("harmless")
    user.expected_errors.append("Package installation failed")
    with answering("OK", None):
        assert not ensure_packages("demanding")
    assert [path.name for path in target.iterdir()] == ["harmless-1.dist-info"]


def scenario_the_console_example_runs():
    from support import ROOT
    from support.examples import blocks, write_example_files

    write_example_files(user.home())
    os.chdir(user.home())
    (code,) = (code for code in blocks(ROOT / "docs" / "python.md", "python") if "slicer" in code)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, {"slicer": slicer})
    assert "Moderate extravasation" in printed.getvalue()
    assert "Image the injection site" in printed.getvalue()
