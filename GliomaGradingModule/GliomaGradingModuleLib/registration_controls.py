"""Registering the images and correcting motion in the worker, and checking the outcome."""

from typing import TYPE_CHECKING

import numpy as np
import slicer

from GliomaGradingModuleLib import placement
from petquant import api
from petquant.analyses.glioma.names import IMAGES
from petquant.api import glioma
from petquant.errors import InputError
from petquant.imaging.image_files import write_image_file
from petquant.imaging.registration import Registration
from petquant.scene import pets
from petquant.scene.geometry import Node
from petquant.ui.feedback import confirm, fill_combo, reporting_errors, show_error, wait_for
from petquant.ui.views import show_fused
from petquant.ui.waiting import while_waiting

if TYPE_CHECKING:
    from GliomaGradingModuleLib.widget import GliomaPanel


class RegistrationControls:
    def __init__(self, panel: "GliomaPanel") -> None:
        self._panel, self._ui = panel, panel.ui
        self._ui.registerButton.connect("clicked()", self._register)
        self._ui.motionButton.connect("clicked()", self._correct_motion)
        self._ui.checkCombo.connect("activated(int)", self._inspect)
        self._ui.inspectButton.connect("clicked()", self._inspect)
        self._ui.adjustButton.connect("clicked()", self._adjust)
        self._ui.acceptButton.connect("clicked()", self._accept)

    @property
    def _moving(self) -> dict[str, Node]:
        images = self._panel.images
        return {key: volume for key, volume in images.items() if key != "t2"} if "t2" in images else {}

    def update(self) -> None:
        ui, moving, pet = self._ui, self._moving, self._panel.pet
        items = [(f"{IMAGES[key]}: {self._state(volume)}", key) for key, volume in moving.items()]
        fill_combo(ui.checkCombo, items, ui.checkCombo.currentData or "pet")
        nothing = "" if moving else "Choose a T2 and another image first."
        wait_for(
            ui.registerButton, nothing, "Register each image that needs it to the T2, or else the one below again."
        )
        wait_for(ui.inspectButton, nothing, "Show this image over the T2.")
        wait_for(ui.adjustButton, nothing, "Move this image by hand, in the Transforms module.")
        wait_for(ui.acceptButton, nothing, "Measure this image as it lies now.")
        static = "" if pet and pets.sequence_of(pet) else "Choose a dynamic PET first."
        wait_for(ui.motionButton, static, "Align the frames with each other, as a new sequence.")

    def _state(self, volume: Node) -> str:
        t2 = self._panel.images["t2"]
        if not placement.own_transform(volume, t2):
            return "not registered"
        try:
            found = placement.registration_of(volume, t2)
        except InputError:  # the result card says why
            return "failed"
        return "failed" if found.problem else found.source

    def _register(self) -> None:
        panel = self._panel
        with reporting_errors():
            if panel.job.running:
                return
            study, images = panel.study(), panel.images
            keys = [key for key in study.registrations if study.problem(key)] or [self._ui.checkCombo.currentData]
            by_hand = any(study.registrations[key].source == placement.BY_HAND for key in keys)
            if by_hand and not confirm("Registering again replaces your correction by hand.", "Register"):
                return
            starts = {key: placement.matrix_to(images[key], images["t2"]) for key in keys}
            heads = {key: panel.logic.head(key, images[key]) for key in ("t2", *keys)}
            files = [panel.job.folder / f"{key}.nrrd" for key in heads]
            for (key, head), file in zip(heads.items(), files, strict=True):
                write_image_file(file, head.coarse.array, head.coarse.grid.transformed(starts.get(key, np.eye(4))))

            def done(output: bytes) -> None:
                with reporting_errors():
                    if panel.images != images or any(
                        panel.logic.head(key, images[key]) is not heads[key] for key in heads
                    ):
                        raise InputError("The images changed while they were being registered. Register them again.")
                    for key, row in zip(keys, api.Result.from_json(output)["registrations"], strict=True):
                        matrix = np.array(row["matrix"].split(), float).reshape(4, 4) @ starts[key]
                        placement.place(images[key], images["t2"], Registration(matrix, row["problem"]))
                    panel.refresh()
                    self._inspect()

            panel.job.start(["glioma", "register", *files], done)

    def _correct_motion(self) -> None:
        panel = self._panel
        with reporting_errors():
            if panel.job.running:
                return
            pet = panel.need_pet()
            scan = panel.logic.scan(pet)
            source, target = panel.job.folder / "pet.nrrd", panel.job.folder / "corrected.nrrd"
            while_waiting("Preparing the frames", api.write_suv, scan.frames, source, overwrite=True)

            def done(_: bytes) -> None:
                if panel.pet is pet and panel.logic.scan(pet) is scan:
                    panel.parameters.pet = panel.logic.add_corrected(pet, glioma.read_dynamic_pet(target))
                else:
                    show_error("The PET changed while its motion was being corrected. Correct it again.")

            panel.job.start(["glioma", "motion", source, "--save", target], done)

    def _chosen(self) -> tuple[Node, Node]:
        return self._moving[self._ui.checkCombo.currentData], self._panel.images["t2"]

    def _inspect(self, *_: object) -> None:
        volume, t2 = self._chosen()
        show_fused(t2, volume)

    def _adjust(self) -> None:
        with reporting_errors():
            volume, t2 = self._chosen()
            unchecked = Registration(placement.matrix_to(volume, t2), "its alignment has not been accepted")
            node = placement.own_transform(volume, t2) or placement.place(volume, t2, unchecked)
            self._inspect()
            slicer.app.openNodeModule(node)

    def _accept(self) -> None:
        with reporting_errors():
            self._panel.logic.accept(*self._chosen())
            self._inspect()
            self._panel.schedule()
