"""A fitted model as plain numbers, which need only NumPy to be saved, opened and used."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from petquant.files import Format, StrPath, read_stored, write_text
from petquant.result import Finding
from petquant.stats import multinomial

MODEL_FORMAT = Format("petquant-radiomics-model", 1)


@dataclass(frozen=True, eq=False)
class Projection:
    """From named columns to a regression's predictors: fill the gaps, take z-scores, and weight them."""

    names: Sequence[str]
    fill: np.ndarray
    mean: np.ndarray
    scale: np.ndarray
    weights: np.ndarray  # names by predictors

    def z_scores(self, values: np.ndarray) -> np.ndarray:
        return (np.where(np.isnan(values), self.fill, values) - self.mean) / self.scale

    def predictors(self, values: np.ndarray) -> np.ndarray:
        return self.z_scores(values) @ self.weights


@dataclass(frozen=True, eq=False)
class FittedModel:
    title: str
    classes: Sequence[str]
    projection: Projection
    coefficients: np.ndarray  # the intercepts, then one row a predictor; one column a class
    clinical: Sequence[str]
    extraction: dict[str, str]
    lesions: int
    mean_auc: float
    findings: Sequence[Finding]

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """`values` has a column for each of the projection's names."""
        return multinomial.probabilities(self.projection.predictors(values), self.coefficients)

    def to_json(self) -> str:
        stored = asdict(self)
        stored["projection"] = {key: np.asarray(part).tolist() for key, part in stored["projection"].items()}
        return MODEL_FORMAT.dumps(stored | {"coefficients": self.coefficients.tolist()}, indent=None)

    @classmethod
    def from_json(cls, text: str | bytes) -> "FittedModel":
        with MODEL_FORMAT.loads(text) as stored:
            names, classes = list(map(str, stored["projection"]["names"])), list(map(str, stored["classes"]))
            fill, mean, scale, weights = (
                np.array(stored["projection"][key], float) for key in ("fill", "mean", "scale", "weights")
            )
            coefficients = np.array(stored["coefficients"], float)
            fitting = (
                fill.shape == mean.shape == scale.shape == (len(names),)
                and coefficients.shape[1:] == (len(classes),)
                and weights.shape == (len(names), len(coefficients) - 1)
            )
            if not (fitting and all(np.isfinite(part).all() for part in (fill, mean, scale, weights, coefficients))):
                raise ValueError("its numbers do not fit together")
            if not (scale > 0).all():
                raise ValueError("a feature has no spread")
            return cls(
                str(stored["title"]),
                classes,
                Projection(names, fill, mean, scale, weights),
                coefficients,
                list(map(str, stored["clinical"])),
                dict(stored["extraction"]),
                int(stored["lesions"]),
                float(stored["mean_auc"]),
                [Finding(**finding) for finding in stored["findings"]],
            )


def save_model(model: FittedModel, path: StrPath, overwrite: bool = False) -> None:
    write_text(path, model.to_json(), overwrite)


def load_model(path: StrPath) -> FittedModel:
    return read_stored(path, FittedModel.from_json)
