"""Simulated cases in the Sample Data module. They are computed here, not downloaded."""

from typing import Any

import slicer


def register_scan(name: str, thumbnail: str, extravasated_percent: float) -> None:
    import SampleData

    def load(_source: Any) -> None:
        with slicer.util.WaitCursor():
            load_scan(name, extravasated_percent)

    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="PETQuant (simulated)", sampleName=name, thumbnailFileName=thumbnail, customDownloader=load
    )


def load_scan(name: str, extravasated_percent: float) -> Any:
    from petquant.phantoms.body import simulate_scan
    from petquant.scene.pets import add_pet
    from petquant.ui.views import show_volume

    volume = add_pet(slicer.mrmlScene, simulate_scan(extravasated_percent).pet, name)
    show_volume(volume)
    return volume
