"""The percentile bootstrap and the jackknife."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_VALUES_AT_ONCE = 2_000_000


def bootstrap_interval(
    statistic: Callable[..., np.ndarray], *columns: np.ndarray, samples: int = 10_000, seed: int = 0
) -> tuple[float, float]:
    """The 95% interval, resampling whole cases. `statistic` works along the last axis.

    Unlike SciPy's, it leaves out the resamples for which the statistic is undefined, as small cohorts have some.
    """
    random, count = np.random.default_rng(seed), len(columns[0])
    batch = max(1, _VALUES_AT_ONCE // count)
    values = []
    with np.errstate(divide="ignore", invalid="ignore"):
        for done in range(0, samples, batch):
            cases = random.integers(count, size=(min(batch, samples - done), count))
            values.append(statistic(*(column[cases] for column in columns)))
    drawn = np.concatenate(values)
    low, high = np.percentile(drawn[np.isfinite(drawn)], [2.5, 97.5])
    return float(low), float(high)


@dataclass(frozen=True)
class JackknifeTest:
    estimate: float
    standard_error: float
    p: float | None  # two-sided, against zero; None if the statistic does not vary


def jackknife_t_test(statistic: Callable[..., float], *columns: np.ndarray) -> JackknifeTest:
    from scipy.special import stdtr

    count, estimate = len(columns[0]), statistic(*columns)
    # Identical cases leave the same sample behind, so a table of grades needs only a few evaluations.
    _, firsts, repeats = np.unique(np.column_stack(columns), axis=0, return_index=True, return_counts=True)
    left_out = np.repeat([statistic(*(np.delete(column, case) for column in columns)) for case in firsts], repeats)
    error = float(np.sqrt((count - 1) * left_out.var()))
    return JackknifeTest(
        estimate, error, float(2 * stdtr(count - 1, -abs(estimate) / error)) if error > 1e-12 else None
    )
