"""The panels' refresh after a stroke, and their tools. Run inside desktop Slicer."""

import json
import time
from functools import partial

import product
import slicer
import user

from benchmarks.timing import medians, row
from BowelHistogramModuleLib import visits
from BowelHistogramModuleLib.logic import BOWEL
from ExtravasationModuleLib.logic import INJECTION, REFERENCE
from petquant import api
from petquant.phantoms import body
from petquant.scene import pets, segments
from petquant.scene.geometry import grid_of, voxels
from petquant.ui.cohort_tool import CohortTool


def stroke_on(segmentation, segment_id):
    """Each stroke erases another voxel, so that no earlier result can be reused."""

    def stroke():
        labels = segmentation.GetBinaryLabelmapInternalRepresentation(segment_id)
        array, label = voxels(labels), segmentation.GetSegmentation().GetSegment(segment_id).GetLabelValue()
        array.flat[(array == label).argmax()] = 0
        labels.Modified()

    return stroke


def segment_statistics(pet, segmentation):
    """Its Apply button and its bare computation, with its own plugins at their defaults."""
    widget = slicer.util.getModuleWidget("SegmentStatistics")
    widget.enter()
    widget.segmentationSelector.setCurrentNode(segmentation)
    widget.scalarSelector.setCurrentNode(pet)
    widget.outputTableSelector.setCurrentNode(slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode"))
    widget.parameterNode.SetParameter("PETQuantStatisticsPlugin.enabled", "False")
    return widget.onApply, widget.logic.computeStatistics


def compare(name, volume, module, regions):
    segmentation = segments.new_segmentation(volume)
    ids = [segments.add_segment(segmentation, region, volume) for region in regions]
    for role, segment_id in zip((INJECTION, REFERENCE), ids, strict=False):
        segments.assign_role(segmentation, role, segment_id)
    apply, compute = segment_statistics(volume, segmentation)
    panel = user.open_panel(module)
    assert panel.result, panel.card.headline.text
    stroke = stroke_on(segmentation, ids[0])
    times = medians(panel.refresh, apply, panel.analyse, compute, rounds=15, clock=time.perf_counter, before=stroke)
    task = f"{name}, {sum(region.on(grid_of(volume)).count for region in regions):,} voxels"
    row(f"{task}: panel", times[0], "Segment Statistics' Apply", times[1])
    row(f"{task}: logic alone", times[2], "its logic alone", times[3])
    slicer.mrmlScene.Clear()


def strokes():
    folder, belly = user.real_scan() / "pet", [api.Ellipsoid((0, 0, -450), 226)]
    arms = [api.Ellipsoid((side * 170, -10, -130), (170, 170, 200)) for side in (-1, 1)]
    real, large = api.read_pet(folder), body.simulate_scan(12, voxel_mm=1.65).pet

    def loaded(pet):
        return pets.add_pet(slicer.mrmlScene, pet, "PET")

    stock = user.load_from_browser(folder, ["DICOMScalarVolumePlugin"])
    compare("Measure, real scan from the stock reader", stock, "SlicerPETQuant", belly)
    compare("Measure, real scan as SUV", loaded(real), "SlicerPETQuant", belly)
    compare("Extravasation, real scan as SUV", loaded(real), "ExtravasationModule", arms)
    compare("Measure, large scan", loaded(large), "SlicerPETQuant", [api.Ellipsoid((0, 0, 0), 194)])
    compare("Extravasation, large scan", loaded(large), "ExtravasationModule", [body.INJECTION_SITE, body.OTHER_ARM])


def every_panel():
    """The folders under the home folder each hold one scan."""
    for folder in sorted(path.parent for path in user.home().glob("*/pet.nii")):
        slicer.mrmlScene.Clear()
        loaded = {}
        for use in product.USES:
            if use.pet not in loaded:
                loaded[use.pet] = slicer.util.loadVolume(str(folder / use.pet), {"show": False})
            pet = loaded[use.pet]
            panel = user.open_panel(use.module)
            vois, logic = product.outline(use, pet), product.logic_of(use)
            stroke = stroke_on(vois, vois.GetSegmentation().GetNthSegmentID(0))
            actions = (panel.refresh, partial(use.console, logic, pet, vois))
            times = medians(*actions, rounds=3, clock=time.perf_counter, before=stroke)
            assert panel.result
            print(f"| {folder.name} | {use.module} | {1000 * times[0]:.0f} ms | {1000 * times[1]:.0f} ms |", flush=True)
            slicer.mrmlScene.RemoveNode(vois)


def timed_row(name, action):
    """Its seconds, and the longest for which the window did not answer."""
    start = time.perf_counter()
    with user.watching_the_window() as pauses:
        action()
    print(f"| {name} | {time.perf_counter() - start:.1f} s | {max(pauses):.2f} s |", flush=True)


def run_tool(arguments):
    tool = CohortTool(arguments, "Run", columns=None)
    tool.widget.show()
    tool.run_button.click()
    user.wait_until(lambda: not tool.job.running, 500)
    assert tool.result, user.read_message()
    tool.widget.hide()
    tool.close()


def every_tool():
    """From the button to the result on its card."""
    user.open_panel("SlicerPETQuant")
    for name, arguments in json.loads((user.home() / "jobs.json").read_text()):
        timed_row(name, partial(run_tool, arguments))
    for folder in sorted(user.home().glob("suv-*")):
        user.open_panel("SlicerPETQuant")  # so that the browser opens anew
        timed_row(f"{folder.name}, imported and loaded", partial(user.load_from_browser, folder / "pet"))
    panel = user.open_panel("ExtravasationModule")
    for folder in sorted(user.home().glob("detector-*")):
        slicer.mrmlScene.Clear()
        timed_row(folder.name, partial(screen, panel, folder / "curves.csv"))
    panel = user.open_panel("BowelHistogramModule")
    for folder in sorted(user.home().glob("compare-*")):
        slicer.mrmlScene.Clear()
        timed_row(f"{folder.name}, loaded and compared", partial(compare_visits, panel, folder))
        vois = panel.segmentation
        stroke = stroke_on(vois, segments.segment_with_role(vois, BOWEL))
        (seconds,) = medians(panel.refresh, rounds=3, clock=time.perf_counter, before=stroke)
        print(f"| {folder.name}, after a stroke in the whole bowel | {seconds:.2f} s | |", flush=True)


def screen(panel, path):
    panel.logic.set_detector_inputs(panel.logic.load_curves(path), dose_mbq=320, scan_start_min=60, decay="raw")
    assert panel.refresh()


def compare_visits(panel, folder):
    scans = [slicer.util.loadVolume(str(folder / name)) for name in ("before.nii", "after.nii")]
    for scan in scans:
        panel.logic.import_mask(scan, folder / "bowel.seg.nrrd")
    visits.join(*scans)
    assert panel.refresh()["flagged"]
