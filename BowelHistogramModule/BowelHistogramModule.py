"""Bowel SUV percentiles over time. Start-up must import nothing heavy."""

from typing import Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)


class BowelHistogramModule(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Bowel histogram"
        parent.categories = ["PETQuant"]
        parent.dependencies = ["SlicerPETQuant"]
        parent.contributors = ["The PETQuant developers"]
        parent.helpText = (
            "Load a patient's baseline and later FDG PET/CT scans, and segment the bowel at each visit. "
            "A rise of 40% or more in the 95th percentile of bowel SUV is flagged. "
            "The green outline shows where the uptake is, so that you can tell it from urine."
        )
        parent.acknowledgementText = (
            "After 'Image intensity histograms as imaging biomarkers: application to immune-related colitis'. "
            "Research software, not a medical device."
        )
        slicer.app.connect("startupCompleted()", self._register_sample)

    def _register_sample(self) -> None:
        from BowelHistogramModuleLib.sample import load_sample
        from petquant.ui.sample_data import register

        register("SimulatedColitis", self.resourcePath("Icons/BowelHistogramModule.png"), load_sample)


class BowelHistogramModuleWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from BowelHistogramModuleLib.widget import BowelPanel

        super().setup()
        self.panel = BowelPanel(self)

    def enter(self) -> None:
        self.panel.enter()

    def exit(self) -> None:
        self.panel.exit()

    def cleanup(self) -> None:
        self.panel.close()


class BowelHistogramModuleLogic:
    """Gives a `BowelLogic`, imported on first use."""

    def __new__(cls) -> Any:
        from BowelHistogramModuleLib.logic import BowelLogic

        return BowelLogic()


class BowelHistogramModuleTest(ScriptedLoadableModuleTest):
    def test_flags_a_simulated_patient(self) -> None:
        from BowelHistogramModuleLib.sample import load_sample
        from petquant.phantoms.bowel import BOWEL_SUV, COURSE

        slicer.mrmlScene.Clear()
        load_sample("SimulatedColitis")
        slicer.util.selectModule("BowelHistogramModule")
        visits = slicer.util.getModuleWidget("BowelHistogramModule").panel.refresh()["visits"]
        self.assertEqual([visit["day"] for visit in visits], [day for day, _ in COURSE])
        self.assertEqual([visit["flagged"] for visit in visits], [None, False, True])
        self.assertAlmostEqual(visits[-1]["suv_p95"], COURSE[-1][1] * BOWEL_SUV, delta=0.2)
        self.delayDisplay("Test passed")
