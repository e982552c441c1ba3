"""Extravasation on the scene. No Qt."""

from dataclasses import replace
from typing import Any

import slicer

from ExtravasationModuleLib import curves_node
from petquant import api
from petquant.colours import nth_colour
from petquant.files import StrPath
from petquant.scene import extravasated, pets, segments
from petquant.scene.geometry import Node
from petquant.scene.segments import Role, painted_region
from petquant.scene.selection import DERIVED_FROM

INJECTION = Role("Injection", "Injection site", nth_colour(0))
REFERENCE = Role("Reference", "Other arm", nth_colour(1))


class ExtravasationLogic:
    """Give a segment by its name or ID, or leave it out to use the one that the panel uses."""

    def __init__(self, scene: Any = None) -> None:
        self.scene = scene or slicer.mrmlScene

    def from_image(
        self,
        pet: Node,
        segmentation: Node | None,
        injection: str | None = None,
        reference: str | None = None,
        settings: api.ImageSettings | None = None,
    ) -> api.Result:
        """The PET keeps the outcome, for other results from it to mention."""
        image = pets.pet_from_node(pet)
        image.suv_factor()
        try:
            site = painted_region(segmentation, INJECTION, pet, injection, "Paint the injection site.")
            arm = painted_region(
                segmentation, REFERENCE, pet, reference, "Paint the other arm, or mirror the injection site."
            )
            result = api.extravasation_from_image(image, site, arm, settings)
        except api.InputError:
            extravasated.clear_note(pet)
            raise
        extravasated.store_note(pet, image, result)
        return result

    def load_curves(self, path: StrPath, **options: Any) -> Node:
        """A node that holds the curves. The options are those of `api.read_curves`."""
        return curves_node.add_curves(self.scene, api.read_curves(path, **options))

    def set_detector_inputs(self, curves: Node, **inputs: Any) -> None:
        """Change any of dose_mbq, scan_start_min, decay, fit_start_min, model and calibration."""
        curves_node.store_inputs(curves, replace(curves_node.inputs_of(curves), **inputs))

    def from_detectors(self, curves: Node) -> api.Result:
        inputs = curves_node.inputs_of(curves)
        return api.extravasation_from_detectors(curves_node.curves_of(curves), inputs.settings(), inputs.calibration)

    def add_case(self, table: StrPath, pet: Node, segmentation: Node, curves: Node, reader_grade: str = "") -> str:
        """Add this patient to the site's calibration table, and return the case's name there."""
        image, detector = self.from_image(pet, segmentation), self.from_detectors(curves)
        return api.add_case(table, image, detector, curves_node.curves_of(curves), reader_grade)

    def mirror(self, pet: Node, segmentation: Node, injection: str | None = None) -> str:
        """Make the reference from the injection VOI, and return its ID. One painted earlier is hidden, not lost."""
        site = painted_region(segmentation, INJECTION, pet, injection, "Paint the injection site first.")
        mirrored = replace(api.mirror(pets.pet_from_node(pet), site, REFERENCE.name), colour=REFERENCE.colour)
        return segments.take_role(segmentation, REFERENCE, mirrored, pet)

    def add_corrected_volume(self, pet: Node, result: api.Result) -> Node:
        """A new SUV volume, multiplied by the result's correction factor."""
        corrected = api.corrected_for_extravasation(pets.pet_from_node(pet), result)
        volume = pets.add_pet(
            self.scene, corrected, f"{pet.GetName()} corrected x{result['suv_correction_factor']:.3f}"
        )
        volume.SetAndObserveTransformNodeID(pet.GetTransformNodeID())
        volume.SetNodeReferenceID(DERIVED_FROM, pet.GetID())
        return volume
