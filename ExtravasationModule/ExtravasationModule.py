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
            "Paint generously round the injection site, and the same part of the other arm. "
            "The grade follows the share of the dose that stayed in the arm."
        )
        parent.acknowledgementText = (
            "After Perrin et al., EJNMMI Physics 2022, doi:10.1186/s40658-022-00488-6. "
            "Research software, not a medical device."
        )
        slicer.app.connect("startupCompleted()", self._register_sample)

    def _register_sample(self) -> None:
        from petquant.ui.sample_data import register_scan

        register_scan("SimulatedExtravasation", self.resourcePath("Icons/ExtravasationModule.png"), 12)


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
    def test_grades_a_simulated_scan(self) -> None:
        from ExtravasationModuleLib.logic import INJECTION
        from petquant.phantoms.body import INJECTION_SITE
        from petquant.scene.segments import add_segment, assign_role, new_segmentation
        from petquant.ui.sample_data import load_scan

        slicer.mrmlScene.Clear()
        pet = load_scan("SimulatedExtravasation", 12)
        vois = new_segmentation(pet)
        assign_role(vois, INJECTION, add_segment(vois, INJECTION_SITE, pet))
        slicer.util.selectModule("ExtravasationModule")
        panel = slicer.util.getModuleWidget("ExtravasationModule").panel
        panel.refresh()
        panel.ui.mirrorButton.click()

        result = panel.refresh()
        self.assertAlmostEqual(result["fraction_percent"], 12, delta=0.1)
        self.assertEqual(result["severity"], "moderate")
        self.delayDisplay("Test passed")
