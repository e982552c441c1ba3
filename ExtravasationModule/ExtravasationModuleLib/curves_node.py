"""Detector curves as a node. The node also holds its patient's inputs, so they cannot pass to the next."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from petquant import api
from petquant.analyses.extravasation.curves import COLUMNS
from petquant.analyses.extravasation.models import Model
from petquant.errors import NeedsInput
from petquant.files import Format
from petquant.scene.geometry import Node

NODE_CLASS = "vtkMRMLTextNode"  # a table node would be saved with only six digits
ATTRIBUTE = "PETQuant.DetectorInputs"
_CURVES = Format("petquant-detector-curves", 1)
_INPUTS = Format("petquant-detector-inputs", 1)


@dataclass(frozen=True)
class DetectorInputs:
    """None means not yet given."""

    dose_mbq: float | None = None
    scan_start_min: float | None = None
    decay: str | None = None
    fit_start_min: float | None = None
    model: str = Model.LOG
    calibration: api.Calibration | None = None

    def settings(self) -> api.DetectorSettings:
        if self.decay is None:
            raise NeedsInput("Say whether the curves are decay-corrected.")
        if self.dose_mbq is None or self.scan_start_min is None:
            raise NeedsInput("Enter the injected dose, and when the scan starts.")
        return api.DetectorSettings(self.dose_mbq, self.scan_start_min, self.decay, self.fit_start_min, self.model)


def add_curves(scene: Any, curves: api.Curves, name: str = "Detector curves") -> Node:
    node = scene.AddNewNodeByClass(NODE_CLASS, scene.GenerateUniqueName(name))
    node.SetText(_CURVES.dumps({column: values.tolist() for column, values in curves.columns().items()}, indent=None))
    store_inputs(node, DetectorInputs())
    return node


def curves_of(node: Node) -> api.Curves:
    with _CURVES.loads(node.GetText()) as stored:
        return api.Curves(*(np.array(stored[column], float) for column in COLUMNS))


def inputs_of(node: Node) -> DetectorInputs:
    with _INPUTS.loads(node.GetAttribute(ATTRIBUTE)) as stored:
        calibration = stored.pop("calibration")
        return DetectorInputs(**stored, calibration=calibration and api.Calibration.from_json(calibration))


def store_inputs(node: Node, inputs: DetectorInputs) -> None:
    """The calibration is stored whole, so a reopened scene gives the same result after the site recalibrates."""
    calibration = inputs.calibration and inputs.calibration.to_json()
    node.SetAttribute(ATTRIBUTE, _INPUTS.dumps(vars(inputs) | {"calibration": calibration}, indent=None))
