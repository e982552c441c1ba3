"""Bland-Altman agreement."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class BlandAltman:
    means: np.ndarray
    differences: np.ndarray

    @classmethod
    def of(cls, measured: np.ndarray, reference: np.ndarray) -> "BlandAltman":
        """For two pairs or more."""
        return cls((measured + reference) / 2, measured - reference)

    @property
    def bias(self) -> float:
        return float(self.differences.mean())

    @property
    def sd(self) -> float:
        return float(self.differences.std(ddof=1))

    @property
    def limits(self) -> tuple[float, float]:
        return self.bias - 1.96 * self.sd, self.bias + 1.96 * self.sd
