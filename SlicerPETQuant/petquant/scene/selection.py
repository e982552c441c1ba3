"""Choosing a panel's inputs from the scene."""

from collections.abc import Sequence

from petquant.scene.geometry import Node
from petquant.scene.pets import looks_like_pet
from petquant.scene.regions import painted_on

DERIVED_FROM = "PETQuant.DerivedFrom"  # a node reference from a volume that an analysis made to its source


def best_pet(fresh: Sequence[Node], current: Node | None, volumes: Sequence[Node]) -> Node | None:
    """A PET that has just been loaded; else the current choice; else the scene's only volume, once it appears."""
    loaded = [volume for volume in fresh if looks_like_pet(volume) and not volume.GetNodeReference(DERIVED_FROM)]
    if loaded:
        return loaded[-1]
    return current or (fresh[0] if fresh and len(volumes) == 1 else None)


def best_segmentation(pet: Node | None, segmentations: Sequence[Node]) -> Node | None:
    """Only one that was painted on this PET: any other might be another patient's."""
    own = [segmentation for segmentation in segmentations if pet and painted_on(segmentation) is pet]
    return own[-1] if own else None
