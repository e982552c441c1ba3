"""Loads PET from the DICOM browser as SUV. Imported at start-up, so the library is imported only when needed."""

from pathlib import Path
from typing import Any

import slicer
from DICOMLib import DICOMLoadable, DICOMPlugin

from petquant.errors import InputError

# Above the stock readers, which would load Bq/mL or stack the frames of a dynamic series.
_CONFIDENCE = 1.1


class PETQuantSUVPlugin(DICOMPlugin):
    def __init__(self) -> None:
        super().__init__()
        self.loadType = "PET as SUV (PETQuant)"

    def examineFiles(self, files: list[str]) -> list[Any]:
        if slicer.dicomDatabase.fileValue(files[0], self.tags["modality"]) != "PT":
            return []
        from petquant.imaging.dicom.pet_series import PetSeries
        from petquant.imaging.dicom.series import read_series

        try:
            series = PetSeries(read_series([Path(file) for file in files], ("PT",)))
        except InputError:  # the stock reader may still show it, and the panels say why it has no SUV
            return []
        loadable = DICOMLoadable()
        loadable.files, loadable.series = list(files), series
        loadable.name = self.defaultSeriesNodeName(
            slicer.dicomDatabase.fileValue(files[0], self.tags["seriesInstanceUID"])
        )
        loadable.tooltip, loadable.selected, loadable.confidence = "Body-weight SUV", True, _CONFIDENCE
        try:
            series.header.suv_factor()
        except InputError as error:
            loadable.warning = f"Not SUV until its inputs are complete, in the module 'SUV and VOIs'. {error}"
        return [loadable]

    def load(self, loadable: Any) -> Any:
        from petquant.scene import pets

        series = loadable.series
        if len(series) > 1:
            volume = pets.add_pet_sequence(slicer.mrmlScene, series, loadable.name)
            slicer.modules.sequences.showSequenceBrowser(
                slicer.modules.sequences.logic().GetFirstBrowserNodeForProxyNode(volume)
            )
        else:
            volume = pets.add_pet(slicer.mrmlScene, series[0], loadable.name)
            volume.SetAttribute("DICOM.instanceUIDs", " ".join(s.text("SOPInstanceUID") for s in series.slices(0)))
        self.addSeriesInSubjectHierarchy(loadable, volume)
        slicer.util.setSliceViewerLayers(background=volume, fit=True)
        return volume
