"""What the slice views show."""

import slicer

from petquant.scene.geometry import Node


def show_volume(volume: Node) -> None:
    """Show the volume, unless it is already on screen, alone or fused with a CT."""
    layers = slicer.app.applicationLogic().GetSliceLogicByLayoutName("Red").GetSliceCompositeNode()
    in_front = layers.GetForegroundVolumeID() == volume.GetID() and layers.GetForegroundOpacity() > 0
    if layers.GetBackgroundVolumeID() != volume.GetID() and not in_front:
        slicer.util.setSliceViewerLayers(background=volume, foreground=None, fit=True)
