"""Glioma grading on the scene. No Qt."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import slicer

from GliomaGradingModuleLib import placement
from petquant import api
from petquant.analyses.glioma.names import IMAGES
from petquant.analyses.glioma.study import anchor_of
from petquant.analyses.glioma.vois import REFERENCE_COLOUR, TUMOUR_COLOUR
from petquant.api import glioma
from petquant.errors import InputError, naming
from petquant.files import StrPath
from petquant.imaging.brain import Brain
from petquant.imaging.dynamic_io import read_frames
from petquant.imaging.head import Head
from petquant.imaging.pet import Pet
from petquant.imaging.registration import Registration, register
from petquant.scene import pets, segments
from petquant.scene.geometry import Node
from petquant.scene.segments import Role, painted_region
from petquant.scene.volumes import ancestor, hierarchy_item, volume_from_node

TUMOUR = Role("Tumour", "Tumour", TUMOUR_COLOUR)
REFERENCE = Role("HealthyBrain", "Reference", REFERENCE_COLOUR)

Images = Mapping[str, Node]  # by any of t2, pet, t1, adc and ct
T = TypeVar("T")

_FET_WINDOW_SUV = 4.0


class GliomaLogic:
    """Give a segment by its name or ID, or leave it out to use the one that the panel uses."""

    def __init__(self, scene: Any = None) -> None:
        self.scene = scene or slicer.mrmlScene
        self._kept: dict[str, tuple[object, Any]] = {}

    def load_pet(self, path: StrPath, **options: Any) -> Node:
        """The options are those of `read_dynamic_pet`. Returns the volume that shows the selected frame."""
        return self.add_pet(*read_named(path, **options))

    def add_pet(self, frames: Sequence[Pet], name: str) -> Node:
        if len(frames) > 1:
            volume = pets.add_pet_sequence(self.scene, frames, name)
        else:
            volume = pets.add_pet(self.scene, frames[0], name)
        if not volume.GetDisplayNode().GetAutoWindowLevel():
            volume.GetDisplayNode().SetWindowLevelMinMax(0, _FET_WINDOW_SUV)
        return volume

    def scan(self, pet: Node) -> glioma.DynamicPet:
        pets.pet_from_node(pet)  # which first works out what a volume from elsewhere holds
        return self._keep("pet", pets.frames_state(pet), lambda: glioma.DynamicPet(pets.frames_from_node(pet)))

    def head(self, key: str, volume: Node) -> Head:
        if key == "pet":
            return self.scan(volume).head
        image = volume_from_node(volume, api.Units.HU if key == "ct" else api.Units.ARBITRARY)
        state = (volume.GetImageData(), volume.GetImageData().GetMTime(), image.grid.matrix.tobytes())
        return self._keep(key, state, lambda: Head(image))

    def study(self, images: Images) -> glioma.Study:
        """The images as they lie now."""
        anchor = anchor_of(images)
        if unknown := images.keys() - IMAGES.keys():
            raise InputError(f"An image is one of {', '.join(IMAGES)}, not {min(unknown)}.")
        if len(set(images.values())) < len(images):
            raise InputError("One volume is chosen as two of the images.")
        if len({ancestor(volume, "Patient") for volume in images.values()} - {0}) > 1:
            raise InputError("These images belong to different patients. If not, join them in the Data module.")
        heads = {key: self.head(key, volume) for key, volume in images.items()}
        with naming(IMAGES[anchor]):
            heads[anchor].require()
        return glioma.Study(
            self._keep("brain", heads[anchor], lambda: Brain(heads[anchor])),
            {key: head for key, head in heads.items() if key != "pet"},
            self.scan(images["pet"]) if "pet" in images else None,
            {key: placement.registration_of(node, images[anchor]) for key, node in images.items() if key != anchor},
        )

    def register(self, images: Images) -> None:
        """Register every image to the T2, from where it lies. Each goes under a transform, also if it failed."""
        study = self.study(images)
        for key in study.registrations:
            volume, t2 = images[key], images["t2"]
            found = register(study.brain.head, self.head(key, volume), placement.matrix_to(volume, t2))
            placement.place(volume, t2, found)

    def accept(self, volume: Node, t2: Node) -> None:
        """Measure the volume as it lies on the T2 now."""
        placement.place(volume, t2, Registration(placement.matrix_to(volume, t2), source="accepted"))

    def correct_motion(self, pet: Node) -> Node:
        """A new sequence, which has yet to be registered."""
        return self.add_corrected(pet, glioma.correct_motion(self.scan(pet)))

    def add_corrected(self, pet: Node, corrected: glioma.DynamicPet) -> Node:
        volume = self.add_pet(corrected.frames, f"{pet.GetName()} motion-corrected")
        (hierarchy, source), (_, item) = map(hierarchy_item, (pet, volume))
        if source and item:
            hierarchy.SetItemParent(item, hierarchy.GetItemParent(source))
        return volume

    def measure(
        self,
        images: Images,
        segmentation: Node | None,
        tumour: str | None = None,
        reference: str | None = None,
        model: glioma.GradingModel | None = None,
        settings: glioma.GliomaSettings | None = None,
    ) -> api.Result:
        study = self.study(images)
        lesion = painted_region(segmentation, TUMOUR, _canvas(images), tumour, "Paint the tumour.")
        healthy = painted_region(
            segmentation, REFERENCE, _canvas(images), reference, "Paint the reference, or mirror the tumour."
        )
        return glioma.measure_glioma(study, lesion, healthy, model, settings)

    def mirror(self, images: Images, segmentation: Node, tumour: str | None = None) -> str:
        """Make the reference from the tumour, and return its ID. One painted earlier is hidden, not lost."""
        lesion = painted_region(segmentation, TUMOUR, _canvas(images), tumour, "Paint the tumour first.")
        mirrored = glioma.mirrored_reference(self.study(images), lesion)
        return segments.take_role(segmentation, REFERENCE, mirrored, _canvas(images))

    def grow(self, images: Images, segmentation: Node, settings: glioma.GliomaSettings | None = None) -> str:
        """Grow the tumour on the PET, and return its ID. The seed is only hidden. A missing reference is made."""
        seed = painted_region(segmentation, TUMOUR, _canvas(images), None, "Paint a seed in the tumour first.")
        reference = segments.role_region(segmentation, REFERENCE, _canvas(images))
        grown = glioma.grow_tumour(self.study(images), seed, reference, settings)
        segment_id = segments.take_role(segmentation, TUMOUR, grown, _canvas(images))
        if reference is None:
            self.mirror(images, segmentation)
        return segment_id

    def forget(self) -> None:
        self._kept.clear()

    def _keep(self, key: str, state: object, make: Callable[[], T]) -> T:
        """What is found in an image is too slow to find again after each stroke."""
        if key not in self._kept or self._kept[key][0] != state:
            self._kept[key] = state, make()
        return self._kept[key][1]


def _canvas(images: Images) -> Node:
    return images[anchor_of(images)]


def read_named(path: StrPath, **options: Any) -> tuple[list[Pet], str]:
    """A dynamic PET's frames, and a name for its node."""
    with naming(path):
        return read_frames(Path(path), **options), Path(path).name.split(".")[0]
