"""From a classifier's evidence to probabilities, with one number that is fitted on cases it has not seen."""

import numpy as np
from scipy.special import softmax

_STEEPEST = 20.0


def probabilities(evidence: np.ndarray, slope: float) -> np.ndarray:
    return softmax(slope * evidence, axis=-1)


def calibrated_slope(evidence: np.ndarray, truth: np.ndarray, cases: int) -> float:
    """0 if the evidence is worthless. As in Platt's method, the targets fall short of certainty by what so few
    distinct `cases` can show.
    """
    from scipy.optimize import minimize_scalar

    classes = evidence.shape[1]
    targets = (np.eye(classes)[truth] * cases / classes + 1) / (cases / classes + classes)

    def cross_entropy(slope: float) -> float:
        return -float((targets * np.log(probabilities(evidence, slope))).sum())

    return float(minimize_scalar(cross_entropy, bounds=(0, _STEEPEST), method="bounded").x)
