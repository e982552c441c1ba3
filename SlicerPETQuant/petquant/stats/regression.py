"""Least squares with one predictor."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


def _centre(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=-1, keepdims=True)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i", first, second)


def r_squared(x: np.ndarray, y: np.ndarray, through_origin: bool = False) -> np.ndarray:
    """Along the last axis. Against the mean of y in both cases, so a line through the origin can score below 0."""
    spread = _centre(y)
    varies = np.ptp(y, axis=-1) > 0
    x, y = (x, y) if through_origin else (_centre(x), spread)
    residual = _dot(y, y) - _dot(x, y) ** 2 / _dot(x, x)
    return np.where(varies, 1 - residual / _dot(spread, spread), np.nan)


@dataclass(frozen=True)
class Line:
    intercept: float
    slope: float
    through_origin: bool
    count: int
    x_centre: float
    x_squares: float  # summed about the centre
    residual_sd: float

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, through_origin: bool = False) -> "Line":
        x_centre, y_centre = (0.0, 0.0) if through_origin else (float(x.mean()), float(y.mean()))
        dx, dy = x - x_centre, y - y_centre
        slope = float(dx @ dy / (dx @ dx))
        residual_sd = float(np.sqrt(((dy - slope * dx) ** 2).sum() / (len(x) - 2 + through_origin)))
        return cls(y_centre - slope * x_centre, slope, through_origin, len(x), x_centre, float(dx @ dx), residual_sd)

    def predict(self, x: ArrayLike) -> np.ndarray:
        return self.intercept + self.slope * np.asarray(x)

    def leave_one_out(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """For each fitted case, what a line through the others predicts."""
        return y - (y - self.predict(x)) / (1 - self._leverage(x))

    def prediction_interval(self, x: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Holds 95% of new cases."""
        from scipy.special import stdtrit

        half = stdtrit(self.count - 2 + self.through_origin, 0.975) * self.residual_sd * np.sqrt(1 + self._leverage(x))
        return self.predict(x) - half, self.predict(x) + half

    def _leverage(self, x: ArrayLike) -> np.ndarray:
        return (0 if self.through_origin else 1 / self.count) + (np.asarray(x) - self.x_centre) ** 2 / self.x_squares
