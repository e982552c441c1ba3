"""ROC curves. A case is called positive when its score is at or above the threshold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from petquant.stats.confusion import mcc


@dataclass(frozen=True)
class Roc:
    thresholds: np.ndarray  # falling, from infinity
    tp: np.ndarray
    fp: np.ndarray

    @classmethod
    def of(cls, truth: ArrayLike, scores: ArrayLike) -> "Roc":
        """Both classes must be present."""
        positive = np.asarray(truth, bool)
        levels, level_of_case = np.unique(scores, return_inverse=True)
        tp, fp = (
            np.bincount(level_of_case[cases], minlength=len(levels))[::-1].cumsum() for cases in (positive, ~positive)
        )
        return cls(np.r_[np.inf, levels[::-1]], np.r_[0, tp], np.r_[0, fp])

    @property
    def true_positive_rate(self) -> np.ndarray:
        return self.tp / self.tp[-1]

    @property
    def false_positive_rate(self) -> np.ndarray:
        return self.fp / self.fp[-1]

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))

    def best_youden(self) -> int:
        """The index of the threshold with the most sensitivity plus specificity; of ties, the most specific."""
        return 1 + int(np.argmax((self.tp * self.fp[-1] - self.fp * self.tp[-1])[1:]))

    def best_mcc_range(self) -> tuple[float, float] | None:
        """Any threshold above the first value, up to the second, gives the best MCC. None if none beats chance.

        Of separate ranges that tie, this is the most sensitive.
        """
        scores = mcc(self.tp, self.tp[-1] - self.tp, self.fp, self.fp[-1] - self.fp)
        if scores.max() <= 0:
            return None
        best = np.flatnonzero(np.isclose(scores, scores.max()))[-1]
        return float(self.thresholds[best + 1]), float(self.thresholds[best])


def auroc(positive: np.ndarray, negative: np.ndarray) -> float:
    """From the two classes' scores: the share of pairs that are rightly ranked, with a tie as half."""
    positive, negative = np.sort(positive), np.sort(negative)  # sorted keys are found much sooner
    beaten = negative.searchsorted(positive, "left") + negative.searchsorted(positive, "right")
    return int(beaten.sum()) / (2 * len(positive) * len(negative))


def aurocs(truth: ArrayLike, scores: np.ndarray) -> np.ndarray:
    """Of each column of `scores`, which has one row a case."""
    positive = np.asarray(truth, bool)
    return np.array(list(map(auroc, scores[positive].T, scores[~positive].T)))
