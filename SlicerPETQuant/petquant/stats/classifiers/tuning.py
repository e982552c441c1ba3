"""Grid search on one set of features: scaling, principal components and classifier, all fitted inside each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from petquant.stats.classifiers import CLASSIFIERS
from petquant.stats.classifiers.types import Fitted, Parameters
from petquant.stats.parallel import one_thread

Grids = Mapping[str, Sequence[Parameters]]  # by classifier

SCALINGS = {"variance": "unit variance", "range": "the range -1 to 1"}
INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Projection:
    """A scaling, and then perhaps principal components."""

    centre: np.ndarray
    scale: np.ndarray
    axes: np.ndarray | None

    @classmethod
    def fit(cls, x: np.ndarray, scaling: str, components: int | None) -> "Projection":
        low, high = x.min(axis=0), x.max(axis=0)
        centre = x.mean(axis=0) if scaling == "variance" or components else (high + low) / 2
        scale = np.where(high > low, x.std(axis=0) if scaling == "variance" else (high - low) / 2, 1)
        if not components:
            return cls(centre, scale, None)
        from sklearn.decomposition import PCA

        return cls(centre, scale, PCA(components, svd_solver="full").fit((x - centre) / scale).components_)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        scaled = (x - self.centre) / self.scale
        return scaled if self.axes is None else scaled @ self.axes.T


@dataclass(frozen=True, eq=False)
class Tuned:
    """One classifier at the best point of its grid, refitted on all the training cases."""

    classifier: str
    parameters: Parameters
    accuracy: float  # the mean over the inner folds
    usual_score: float  # the size of its scores for cases that it has not seen
    projection: Projection
    fitted: Fitted

    def scores(self, x: np.ndarray) -> np.ndarray:
        return CLASSIFIERS[self.classifier].scores(self.fitted, self.projection(x))

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        """Scores between -1 and 1, on a scale that all classifiers share."""
        return np.tanh(_centred(scores) / self.usual_score)


@dataclass(frozen=True, eq=False)
class Tuning:
    """A unit of work, which can be pickled."""

    x: np.ndarray
    y: np.ndarray
    scaling: str
    components: int | None
    grids: Grids
    seed: int


def tune(task: Tuning) -> list[Tuned]:
    """Of equally accurate points of a grid, the first wins."""
    from sklearn import config_context
    from sklearn.model_selection import StratifiedKFold

    x, y = task.x, task.y
    folds = list(
        StratifiedKFold(min(INNER_FOLDS, np.bincount(y).min()), shuffle=True, random_state=task.seed).split(x, y)
    )
    unseen = {name: np.empty((len(grid), len(y), y.max() + 1)) for name, grid in task.grids.items()}
    with config_context(assume_finite=True, skip_parameter_validation=True), one_thread():
        for training, validation in folds:
            projection = Projection.fit(x[training], task.scaling, task.components)
            known, new = projection(x[training]), projection(x[validation])
            for name, grid in task.grids.items():
                classifier = CLASSIFIERS[name]
                fits = classifier.fit(known, y[training], grid)
                unseen[name][:, validation] = [classifier.scores(fitted, new) for fitted in fits]

        projection, tuned = Projection.fit(x, task.scaling, task.components), []
        for name, scores in unseen.items():
            right = scores.argmax(axis=2) == y
            accuracies = np.column_stack([right[:, validation].mean(axis=1) for _, validation in folds]).mean(axis=1)
            best = accuracies.argmax()
            point, usual = task.grids[name][best], float(np.abs(_centred(scores[best])).mean())
            (fitted,) = CLASSIFIERS[name].fit(projection(x), y, [point])
            tuned.append(Tuned(name, point, float(accuracies[best]), usual or 1.0, projection, fitted))
    return tuned


def _centred(scores: np.ndarray) -> np.ndarray:
    return scores - scores.mean(axis=1, keepdims=True)
