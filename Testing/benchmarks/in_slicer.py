"""The panels' refresh after a stroke. Run by run.py, inside desktop Slicer."""

import time

import SegmentStatistics
import slicer
import user

from benchmarks.timing import medians, row
from ExtravasationModuleLib.logic import INJECTION, REFERENCE
from petquant import api
from petquant.phantoms import body
from petquant.scene import pets, segments
from petquant.scene.geometry import voxels


def stroke_on(segmentation, segment_id):
    def stroke():
        labels = segmentation.GetBinaryLabelmapInternalRepresentation(segment_id)
        array = voxels(labels)
        array[tuple(size // 2 for size in array.shape)] ^= (
            segmentation.GetSegmentation().GetSegment(segment_id).GetLabelValue()
        )
        labels.Modified()

    return stroke


def segment_statistics(pet, segmentation, *plugins):
    logic, table = SegmentStatistics.SegmentStatisticsLogic(), slicer.vtkMRMLTableNode()
    parameters = logic.getParameterNode()
    parameters.SetParameter("Segmentation", segmentation.GetID())
    parameters.SetParameter("ScalarVolume", pet.GetID())
    for name in (type(plugin).__name__ for plugin in logic.plugins):
        parameters.SetParameter(f"{name}.enabled", str(name.startswith(plugins)))
    return lambda: (logic.computeStatistics(), logic.exportToTable(table))


def compare(name, pet, module, regions):
    slicer.mrmlScene.Clear()
    volume = pets.add_pet(slicer.mrmlScene, pet, "PET")
    segmentation = segments.new_segmentation(volume)
    ids = [segments.add_segment(segmentation, region, volume) for region in regions]
    for role, segment_id in zip((INJECTION, REFERENCE), ids, strict=False):
        segments.assign_role(segmentation, role, segment_id)
    panel = user.open_panel(module)
    assert panel.result, panel.card.headline.text
    ours, default, scalar = medians(
        panel.refresh,
        segment_statistics(volume, segmentation, "Labelmap", "ScalarVolume", "ClosedSurface"),
        segment_statistics(volume, segmentation, "ScalarVolume"),
        clock=time.perf_counter,
        before=stroke_on(segmentation, ids[0]),
    )
    task = f"{name}, {sum(region.on(pet.grid).count for region in regions):,} voxels"
    row(task, ours, "Segment Statistics", default)
    row(task, ours, "its scalar volume plugin alone", scalar)


def strokes():
    real = api.read_pet(user.real_scan() / "pet")
    compare("Stroke, SUV and VOIs, real scan", real, "SlicerPETQuant", [api.Ellipsoid((0, 0, -450), 226)])
    arms = [api.Ellipsoid((side * 170, -10, -130), (170, 170, 200)) for side in (-1, 1)]
    compare("Stroke, Extravasation, real scan", real, "ExtravasationModule", arms)
    large = body.simulate_scan(12, voxel_mm=1.65).pet
    compare("Stroke, SUV and VOIs, 1.65 mm simulated scan", large, "SlicerPETQuant", [api.Ellipsoid((0, 0, 0), 194)])
    compare(
        "Stroke, Extravasation, 1.65 mm simulated scan",
        large,
        "ExtravasationModule",
        [body.INJECTION_SITE, body.OTHER_ARM],
    )
