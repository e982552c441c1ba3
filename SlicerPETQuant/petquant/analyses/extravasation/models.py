"""From the detectors' difference in cps to an activity, by the published models or a site's calibration."""

import math
from dataclasses import asdict, dataclass
from enum import StrEnum

from petquant.errors import InputError
from petquant.files import Format, StrPath, read_stored, write_text
from petquant.stats.regression import Line

CALIBRATION_FORMAT = Format("petquant-detector-calibration", 1)

# In the paper, 3,200 cps was 152 MBq on PET and 4,100 cps was 26 MBq.
PUBLISHED_ERROR_FACTOR = 3.0


class Model(StrEnum):
    LOG = "log"
    LINEAR = "linear"


@dataclass(frozen=True)
class Estimate:
    """In MBq at the start of the scan."""

    activity: float
    low: float | None = None
    high: float | None = None


def published_estimate(difference_cps: float, model: str) -> Estimate:
    if difference_cps <= 0:
        return Estimate(0.0)
    bq = math.exp(8.0) * difference_cps**1.2 if model == Model.LOG else 19_600 * difference_cps
    return Estimate(bq / 1e6, bq / 1e6 / PUBLISHED_ERROR_FACTOR, bq / 1e6 * PUBLISHED_ERROR_FACTOR)


@dataclass(frozen=True)
class Calibration:
    log: Line  # ln Bq against ln cps
    linear: Line  # Bq against cps
    lowest_cps: float
    highest_cps: float
    created: str

    def estimate(self, difference_cps: float, model: str = Model.LOG) -> Estimate:
        """With its 95% prediction interval."""
        if difference_cps <= 0:
            return Estimate(0.0)
        line, x = (self.log, math.log(difference_cps)) if model == Model.LOG else (self.linear, difference_cps)
        values = map(float, (line.predict(x), *line.prediction_interval(x)))
        return Estimate(*((math.exp(value) if model == Model.LOG else max(value, 0)) / 1e6 for value in values))

    def to_json(self) -> str:
        return CALIBRATION_FORMAT.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Calibration":
        with CALIBRATION_FORMAT.loads(text) as stored:
            calibration = cls(Line(**stored.pop("log")), Line(**stored.pop("linear")), **stored)
            for line in (calibration.log, calibration.linear):
                finite = all(
                    map(math.isfinite, [*asdict(line).values(), calibration.lowest_cps, calibration.highest_cps])
                )
                if not (finite and line.count > 2 and min(line.slope, line.x_squares) > 0 and line.residual_sd >= 0):
                    raise InputError("This calibration is damaged: its coefficients are not those of a fit.")
            return calibration


def save_calibration(calibration: Calibration, path: StrPath, overwrite: bool = False) -> None:
    write_text(path, calibration.to_json(), overwrite)


def load_calibration(path: StrPath) -> Calibration:
    return read_stored(path, Calibration.from_json)
