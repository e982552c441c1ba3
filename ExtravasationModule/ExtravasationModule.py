"""Extravasation severity. Start-up must import nothing heavy."""

from typing import Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)


class ExtravasationModule(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Extravasation"
        parent.categories = ["PETQuant"]
        parent.dependencies = ["SlicerPETQuant"]
        parent.contributors = ["The PETQuant developers"]
        parent.helpText = (
            "Before the scan, load the arm detectors' curves to learn whether to image the injection site. "
            "On the PET, paint generously round the injection site, and the same part of the other arm. "
            "The grade follows the share of the dose that stayed in the arm."
        )
        parent.acknowledgementText = (
            "After Perrin et al., EJNMMI Physics 2022, doi:10.1186/s40658-022-00488-6. "
            "Research software, not a medical device."
        )
        slicer.app.connect("startupCompleted()", self._register_sample)

    def _register_sample(self) -> None:
        from ExtravasationModuleLib.sample import load_sample
        from petquant.ui.sample_data import register

        register("SimulatedExtravasation", self.resourcePath("Icons/ExtravasationModule.png"), load_sample)


class ExtravasationModuleWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from ExtravasationModuleLib.widget import ExtravasationPanel

        super().setup()
        self.panel = ExtravasationPanel(self)

    def enter(self) -> None:
        self.panel.enter()

    def exit(self) -> None:
        self.panel.exit()

    def cleanup(self) -> None:
        self.panel.close()


class ExtravasationModuleLogic:
    """Gives an `ExtravasationLogic`, imported on first use."""

    def __new__(cls) -> Any:
        from ExtravasationModuleLib.logic import ExtravasationLogic

        return ExtravasationLogic()


class ExtravasationModuleTest(ScriptedLoadableModuleTest):
    def test_grades_a_simulated_patient(self) -> None:
        from ExtravasationModuleLib.logic import INJECTION
        from ExtravasationModuleLib.sample import SAMPLE_PERCENT, load_sample
        from petquant.phantoms.body import INJECTION_SITE
        from petquant.scene.segments import add_segment, assign_role, new_segmentation

        slicer.mrmlScene.Clear()
        pet = load_sample("SimulatedExtravasation")
        slicer.util.selectModule("ExtravasationModule")
        panel = slicer.util.getModuleWidget("ExtravasationModule").panel
        self.assertEqual(panel.refresh().headline, "Image the injection site")

        vois = new_segmentation(pet)
        assign_role(vois, INJECTION, add_segment(vois, INJECTION_SITE, pet))
        panel.refresh()
        panel.ui.mirrorButton.click()
        result = panel.refresh()
        self.assertAlmostEqual(result["image_fraction_percent"], SAMPLE_PERCENT, delta=0.1)
        self.assertAlmostEqual(result["detector_fraction_percent"], SAMPLE_PERCENT, delta=0.5)
        self.assertEqual(result["image_severity"], "moderate")
        self.delayDisplay("Test passed")
