"""A trained grading model. It is stored as JSON, and grades with NumPy and SciPy alone."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from petquant.errors import NeedsInput
from petquant.files import Format, StrPath, read_stored, write_text
from petquant.result import Finding
from petquant.stats.classifiers import CLASSIFIERS
from petquant.stats.classifiers.calibration import probabilities
from petquant.stats.classifiers.tuning import Projection, Tuned
from petquant.tables.table import listed, name_key

MODEL_FORMAT = Format("petquant-glioma-model", 1)
SIGNIFICANT_P = 0.05


@dataclass(frozen=True, eq=False)
class Grader:
    """One set of features with its classifier."""

    name: str
    features: Sequence[str]
    lowest: Sequence[float]  # of each feature, in training
    highest: Sequence[float]
    tuned: Tuned
    slope: float  # of the calibration
    nested_accuracy: float
    p: float  # for grading no better than chance

    def probabilities(self, values: np.ndarray) -> tuple[int, np.ndarray]:
        scores = self.tuned.scores(values[None])
        return int(scores.argmax()), probabilities(self.tuned.evidence(scores), self.slope)[0]


@dataclass(frozen=True)
class Grade:
    name: str
    probabilities: dict[str, float]
    reliable: bool
    grader: Grader
    findings: Sequence[Finding]


@dataclass(frozen=True, eq=False)
class GradingModel:
    classes: Sequence[str]
    patients: int
    graders: Sequence[Grader]  # the best first; the others serve patients who lack its features
    simulated: bool = False

    def grade(self, features: Mapping[str, float | None]) -> Grade:
        known = {name_key(name): value for name, value in features.items() if value is not None and np.isfinite(value)}
        lacking = [[name for name in grader.features if name_key(name) not in known] for grader in self.graders]
        if all(lacking):
            raise NeedsInput(f"The model needs features that this patient lacks: {listed(min(lacking, key=len))}.")
        grader = self.graders[lacking.index([])]
        values = np.array([known[name_key(name)] for name in grader.features])
        best, shares = grader.probabilities(values)

        doubts, notes = [], []
        if grader.p > SIGNIFICANT_P:
            text = f"Validation did not show the model to be better than chance ({grader.nested_accuracy:.0%} right)."
            doubts.append(Finding("model-at-chance", text))
        low, high = np.array(grader.lowest), np.array(grader.highest)
        if (far := (high > low) & (np.abs(values - (low + high) / 2) > 1.5 * (high - low))).any():
            names = listed([grader.features[index] for index in np.flatnonzero(far).tolist()], 4)
            doubts.append(Finding("outside-training", f"Far outside the range that the model was trained on: {names}."))
        if lacking[0]:
            text = f"The model's best set needs {listed(lacking[0], 3)}. Graded instead with: {grader.name}."
            notes.append(Finding("model-fallback", text))
        if self.simulated:
            notes.append(Finding("simulated-model", "The model was trained on simulated data, not on patients."))
        by_class = dict(zip(self.classes, shares.tolist(), strict=True))
        return Grade(self.classes[best], by_class, not doubts, grader, doubts + notes)

    def to_json(self) -> str:
        return MODEL_FORMAT.dumps(_plain(asdict(self)), indent=None)

    @classmethod
    def from_json(cls, text: str | bytes) -> "GradingModel":
        with MODEL_FORMAT.loads(text) as stored:
            model = cls(**{**stored, "graders": [_grader(grader) for grader in stored["graders"]]})
            try:
                tried = [grader.probabilities(np.add(grader.lowest, grader.highest) / 2)[1] for grader in model.graders]
            except IndexError as error:
                raise ValueError(error) from None
            if np.shape(tried)[1:] != (len(model.classes),) or not np.isfinite(tried).all():
                raise ValueError("it does not give a probability for each class")
            return model


def save_model(model: GradingModel, path: StrPath, overwrite: bool = False) -> None:
    write_text(path, model.to_json(), overwrite)


def load_model(path: StrPath) -> GradingModel:
    return read_stored(path, GradingModel.from_json)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def _grader(stored: dict[str, Any]) -> Grader:
    def arrays(part: str) -> dict[str, Any]:
        return {key: None if item is None else np.array(item, float) for key, item in stored["tuned"][part].items()}

    tuned = Tuned(**{**stored["tuned"], "projection": Projection(**arrays("projection")), "fitted": arrays("fitted")})
    if tuned.classifier not in CLASSIFIERS or len(stored["features"]) != len(stored["lowest"]):
        raise ValueError("its classifier or its features are unknown")
    return Grader(
        **{**stored, "tuned": tuned, **{key: float(stored[key]) for key in ("slope", "nested_accuracy", "p")}}
    )
