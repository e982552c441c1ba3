"""Simulated cases in the Sample Data module. They are computed here, not downloaded."""

from collections.abc import Callable
from typing import Any

import slicer


def register(name: str, thumbnail: str, add_to_scene: Callable[[str], object]) -> None:
    import SampleData

    def load(_source: Any) -> None:
        with slicer.util.WaitCursor():
            add_to_scene(name)

    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="PETQuant (simulated)", uris="", sampleName=name, thumbnailFileName=thumbnail, customDownloader=load
    )


def load_scan(name: str, extravasated_percent: float = 0) -> Any:
    from petquant.phantoms.body import simulate_scan
    from petquant.scene.pets import add_pet
    from petquant.ui.views import show_volume

    volume = add_pet(slicer.mrmlScene, simulate_scan(extravasated_percent).pet, name)
    show_volume(volume)
    return volume
