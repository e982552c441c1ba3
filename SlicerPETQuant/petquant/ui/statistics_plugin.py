"""SUVpeak, TLG and percentiles in Segment Statistics. Imported at start-up, so the library comes only when needed."""

import logging
from typing import Any

import slicer
from SegmentStatisticsPlugins import SegmentStatisticsPluginBase

from petquant.errors import InputError

_PERCENTILES = (5, 25, 50, 75, 90, 95, 99)
_MEASURES = {
    "suv_max": ("SUVmax", "g/mL"),
    "suv_mean": ("SUVmean", "g/mL"),
    "suv_peak": ("SUVpeak", "g/mL"),
    "tlg": ("TLG", "g"),
    **{f"suv_p{percent}": (f"SUV{percent}", "g/mL") for percent in _PERCENTILES},
}


class PETQuantStatisticsPlugin(SegmentStatisticsPluginBase):
    def __init__(self) -> None:
        super().__init__()
        self.name = self.title = "PETQuant"
        self.keys = list(_MEASURES)
        self.defaultKeys = ["suv_max", "suv_mean", "suv_peak", "tlg", "suv_p95"]

    def computeStatistics(self, segmentID: str) -> dict[str, Any]:
        from petquant.analyses.measure import MeasureSettings, measure_segment
        from petquant.scene.pets import looks_like_pet, pet_from_node
        from petquant.scene.regions import segment_region

        segmentation, volume = (
            slicer.mrmlScene.GetNodeByID(self.getParameterNode().GetParameter(name))
            for name in ("Segmentation", "ScalarVolume")
        )
        if not (self.getRequestedKeys() and volume and looks_like_pet(volume)):
            return {}
        try:
            region = segment_region(segmentation, segmentID, volume)
            row = measure_segment(pet_from_node(volume), region, MeasureSettings(percentiles=_PERCENTILES)).row
        except InputError as error:
            logging.warning("PETQuant has no SUV for this volume. Choose it in the module 'SUV and VOIs' to see why.")
            slicer.util.showStatusMessage(str(error), 10_000)
            return {}
        return {key: row[key] for key in self.getRequestedKeys() if row[key] is not None}

    def getMeasurementInfo(self, key: str) -> Any:
        if key not in _MEASURES:
            return None
        title, unit = _MEASURES[key]
        return self.createMeasurementInfo(title, title, f"{title}, by body weight, on the PET's own grid", unit)
