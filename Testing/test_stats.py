"""Against scikit-learn, SciPy and the extravasation paper's tables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from petquant.stats.agreement import BlandAltman
from petquant.stats.confusion import Binary, confusion_matrix
from petquant.stats.regression import Line, r_squared
from petquant.stats.resampling import bootstrap_interval, jackknife_t_test
from petquant.stats.roc import Roc

seeds = st.integers(0, 2**31)


@pytest.mark.parametrize(("counts", "mcc"), [((4, 1, 0, 19), 0.8718), ((4, 1, 2, 17), 0.6516), ((5, 0, 13, 6), 0.2962)])
def test_the_papers_mccs(counts, mcc):
    assert Binary(*counts).mcc == pytest.approx(mcc, abs=5e-5)


def test_the_papers_rates_for_the_radiologist():
    rates = {"sensitivity": 1, "specificity": 0.316, "accuracy": 0.458, "ppv": 0.278, "npv": 1}
    assert Binary(5, 0, 13, 6).rates() == pytest.approx(rates, abs=5e-4)


def test_the_paired_jackknife_on_the_papers_counts():
    truth = np.repeat([1, 0], [5, 19])
    detector, reader = np.repeat([1, 0, 1, 0], [4, 1, 2, 17]), np.repeat([1, 0], [18, 6])
    test = jackknife_t_test(lambda t, d, r: Binary.of(t, d).mcc - Binary.of(t, r).mcc, truth, detector, reader)
    assert test.p == pytest.approx(0.096, abs=5e-4)


@given(seeds)
def test_the_jackknife_of_a_mean_is_students_t_test(seed):
    values = np.random.default_rng(seed).integers(-3, 6, 15).astype(float)
    assert jackknife_t_test(np.mean, values).p == pytest.approx(stats.ttest_1samp(values, 0).pvalue)


@given(seeds)
def test_roc_and_confusion_equal_scikit_learn(seed):
    metrics = pytest.importorskip("sklearn.metrics", reason="Slicer does not bundle scikit-learn")
    random = np.random.default_rng(seed)
    truth = np.r_[0, 1, random.integers(2, size=20)]
    scores = random.integers(4, size=22) + truth * random.integers(3)
    roc, (fpr, tpr, _) = Roc.of(truth, scores), metrics.roc_curve(truth, scores, drop_intermediate=False)
    assert np.allclose([roc.false_positive_rate, roc.true_positive_rate], [fpr, tpr])
    assert roc.auc == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert np.array_equal(confusion_matrix(truth, scores, 6), metrics.confusion_matrix(truth, scores, labels=range(6)))
    best = max(metrics.matthews_corrcoef(truth, scores >= level) for level in np.unique(scores))
    low, high = roc.best_mcc_range() or (-2, -1)
    for level in (low + 1e-9, high):
        assert Binary.of(truth, scores >= level).mcc == pytest.approx(best)


def sample(seed, count=12):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 9, count)
    return x, 2 + 3 * x + random.normal(0, 4, count)


@given(seeds)
def test_a_line_equals_scipy(seed):
    x, y = sample(seed)
    line, expected = Line.fit(x, y), stats.linregress(x, y)
    assert [line.slope, line.intercept, r_squared(x, y)] == pytest.approx(
        [expected.slope, expected.intercept, expected.rvalue**2]
    )
    # At x = 0 a new case's variance is that of the intercept plus that of the residuals.
    variance = expected.intercept_stderr**2 + expected.stderr**2 * len(x) * x.var()
    assert line.prediction_interval(0) == pytest.approx(
        stats.t.interval(0.95, 10, expected.intercept, np.sqrt(variance))
    )


@given(seeds, st.booleans())
def test_leave_one_out_equals_refitting(seed, through_origin):
    x, y = sample(seed)
    design = x[:, None] if through_origin else np.c_[np.ones(12), x]
    refitted = [design[i] @ np.linalg.lstsq(np.delete(design, i, 0), np.delete(y, i))[0] for i in range(12)]
    assert Line.fit(x, y, through_origin).leave_one_out(x, y) == pytest.approx(refitted)
    assert r_squared(x, y, through_origin) == pytest.approx(1 - np.linalg.lstsq(design, y)[1][0] / (12 * y.var()))


def test_the_bootstrap_agrees_with_scipy():
    x, y = sample(0, 24)
    expected = stats.bootstrap(
        (x, y),
        lambda a, b, axis: stats.pearsonr(a, b, axis=axis).statistic ** 2,
        paired=True,
        method="percentile",
        rng=1,
    )
    assert bootstrap_interval(r_squared, x, y) == pytest.approx(tuple(expected.confidence_interval), abs=0.01)


def test_bland_altman():
    agreement = BlandAltman.of(np.array([11.0, 23, 35]), np.array([10.0, 20, 30]))
    assert (agreement.bias, agreement.means[0], *agreement.limits) == pytest.approx((3, 10.5, 3 - 3.92, 3 + 3.92))
