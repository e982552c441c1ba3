"""The module's simulated patient. Imported at start-up, so the library is imported only when needed."""

from typing import Any

import slicer

SAMPLE_PERCENT = 12


def load_sample(name: str) -> Any:
    """Add a PET and the detector curves of the same injection, and return the PET."""
    from ExtravasationModuleLib.curves_node import DetectorInputs, add_curves, store_inputs
    from petquant.phantoms import body, detectors
    from petquant.ui.sample_data import load_scan

    activity_mbq = SAMPLE_PERCENT / 100 * body.INPUTS.dose_at_scan_start_mbq()
    curves = add_curves(
        slicer.mrmlScene, detectors.simulate_curves(detectors.rate_for(activity_mbq)).raw, f"{name} curves"
    )
    store_inputs(curves, DetectorInputs(body.INPUTS.dose_mbq, body.INPUTS.uptake_min, "raw"))
    return load_scan(name, SAMPLE_PERCENT)
