"""Prostate uptake on the scene. No Qt."""

from dataclasses import replace

from petquant.analyses.prostate.uptake import GLAND_COLOUR, ProstateSettings, prostate_uptake
from petquant.files import StrPath
from petquant.imaging.voi import Region
from petquant.result import Result
from petquant.scene import pets, segments
from petquant.scene.cts import ct_from_node
from petquant.scene.found import Origin, add_found, origin_of
from petquant.scene.geometry import Node
from petquant.scene.segmenting import segment_node
from petquant.segmentation.organs import Segmented

GLAND = segments.Role("Prostate", "Prostate", GLAND_COLOUR)


class ProstateLogic:
    """A method that makes the gland returns its segmentation, and hides a gland that was there before."""

    def segment(
        self,
        pet: Node,
        ct: Node,
        segmentation: Node | None = None,
        model: StrPath | None = None,
        download: bool = False,
    ) -> Node:
        return self.set_found(pet, ct, segment_node(ct, "prostate", model, download), segmentation)

    def set_found(self, pet: Node, ct: Node, found: Segmented, segmentation: Node | None = None) -> Node:
        segmentation = segmentation or segments.new_segmentation(pet)
        add_found(segmentation, pet, ct, found.mask, GLAND, Origin(found.provenance, found.findings))
        return segmentation

    def set_gland(self, pet: Node, gland: Region, segmentation: Node | None = None) -> Node:
        """`gland` is in the PET's own coordinates."""
        gland.on(pets.pet_from_node(pet).grid)  # refuses one that lies elsewhere
        segmentation = segmentation or segments.new_segmentation(pet)
        segments.take_role(segmentation, GLAND, replace(gland, name=GLAND.name, colour=GLAND.colour), pet)
        return segmentation

    def measure(
        self,
        pet: Node,
        segmentation: Node | None,
        ct: Node | None = None,
        segment: str | None = None,
        settings: ProstateSettings | None = None,
    ) -> Result:
        """Give a segment by its name or ID, or leave it out to use the one that the panel uses."""
        image = pets.pet_from_node(pet)
        segment_id = segments.chosen_segment(segmentation, GLAND, segment)
        request = "Segment the prostate, paint it, or load its mask."
        gland = segments.painted_region(segmentation, GLAND, pet, segment_id, request)
        assert segment_id
        origin = origin_of(segmentation, segment_id)
        anatomy = ct_from_node(ct, seen_from=pet) if ct else None
        return prostate_uptake(image, gland, anatomy, settings, provenance=origin.provenance, findings=origin.findings)
