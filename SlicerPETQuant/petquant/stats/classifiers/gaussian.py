"""Linear discriminant analysis and naive Bayes."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from petquant.stats.classifiers.types import Fitted, Parameters, both_sides

_SMALLEST_VARIANCE = 1e-12  # of scaled features


def fit_lda(x: np.ndarray, y: np.ndarray, grid: Sequence[Parameters]) -> list[Fitted]:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    means = np.array([x[y == label].mean(axis=0) for label in range(y.max() + 1)])
    if (x - means[y]).var(axis=0).max() < _SMALLEST_VARIANCE:  # LDA has no spread to work with: the nearest mean
        return [{"weights": means, "offsets": -(means**2).sum(axis=1) / 2}] * len(grid)
    lda = LinearDiscriminantAnalysis().fit(x, y)
    return [{"weights": lda.coef_, "offsets": lda.intercept_}] * len(grid)


def lda_scores(fitted: Fitted, x: np.ndarray) -> np.ndarray:
    return both_sides(x @ fitted["weights"].T + fitted["offsets"])


def fit_bayes(x: np.ndarray, y: np.ndarray, grid: Sequence[Parameters]) -> list[Fitted]:
    from sklearn.naive_bayes import GaussianNB

    bayes = GaussianNB().fit(x, y)
    variances = np.maximum(bayes.var_, _SMALLEST_VARIANCE)
    return [{"means": bayes.theta_, "variances": variances, "priors": bayes.class_prior_}] * len(grid)


def bayes_scores(fitted: Fitted, x: np.ndarray) -> np.ndarray:
    """Probabilities: their logarithms have tails that would swamp a calibration."""
    variances = fitted["variances"]
    misfit = ((x[:, None] - fitted["means"]) ** 2 / variances + np.log(variances)).sum(axis=2)
    return softmax(np.log(fitted["priors"]) - misfit / 2, axis=1)
