from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from petquant import api
from petquant.phantoms.detectors import simulate_curves
from support import codes
from support.curves import SETTINGS, SETTINGS_OPTIONS, clean_curves, write_curves
from support.dicom import decay

RAW = replace(SETTINGS, decay="raw")


def screen(curves, **changes):
    return api.extravasation_from_detectors(curves, replace(SETTINGS, **changes))


@pytest.mark.parametrize(("model", "mbq"), [("log", 47.92), ("linear", 62.72)])
def test_the_published_models_at_3200_cps(cli, tmp_path, model, mbq):
    path = write_curves(tmp_path / "curves.csv", clean_curves(3200))
    result = cli.json("extravasation", "detector", path, *SETTINGS_OPTIONS, "--model", model)
    assert result["difference_cps"] == pytest.approx(3200, rel=1e-6)
    assert result["activity_mbq"] == pytest.approx(mbq, abs=0.005)
    assert result["fraction_percent"] == pytest.approx(100 * mbq / (320 * decay(3600)), abs=0.005)
    assert (result["severity"], result["headline"]) == ("severe", "Image the injection site")
    assert "about 3 times either way" in result["findings"][0]["text"]


def test_extrapolating_15_minutes_on_200_simulated_curves(record_property):
    truths = np.exp(np.random.default_rng(7).uniform(np.log(500), np.log(8000), 200))
    results = [
        api.extravasation_from_detectors(simulate_curves(truth, 1000 + seed).raw, RAW)
        for seed, truth in enumerate(truths)
    ]
    errors = 100 * np.abs([result["difference_cps"] for result in results] / truths - 1)
    flagged = np.array(["step-in-fit" in codes(result) for result in results])
    record_property(
        "median, p90, flagged, flagged median, unflagged p95",
        [
            *np.percentile(errors, [50, 90]),
            flagged.sum(),
            np.median(errors[flagged]),
            np.percentile(errors[~flagged], 95),
        ],
    )
    assert np.median(errors) < 3
    assert np.percentile(errors[~flagged], 95) < 3


@given(st.integers(0, 2**31), st.floats(0, 8000))
def test_raw_and_corrected_curves_agree(seed, difference_cps):
    raw = simulate_curves(difference_cps, seed).raw
    corrected = api.Curves(raw.time_s, raw.injection_cps / decay(raw.time_s), raw.reference_cps / decay(raw.time_s))
    assert screen(corrected)["difference_cps"] == pytest.approx(
        screen(raw, decay="raw")["difference_cps"], rel=1e-5, abs=1e-3
    )


def test_the_fit_solves_the_papers_weighted_problem():
    from scipy.optimize import curve_fit

    curves = clean_curves(1500)
    curves.injection_cps[:] += np.random.default_rng(0).normal(0, 60, len(curves.time_s))
    curves.injection_cps[2600:2605] += 3000
    since, values = curves.time_s[1500:] - 1500, curves.difference_cps[1500:]
    fitted, bisquare = (3000, 1e-4), 1
    for _ in range(30):
        fitted, _ = curve_fit(
            lambda t, a, b: a * np.exp(-b * t), since, values, fitted, ((since + 1) * bisquare + 1e-30) ** -0.5
        )
        residuals = values - fitted[0] * np.exp(-fitted[1] * since)
        bisquare = np.clip(1 - (residuals / (4.685 * np.median(np.abs(residuals)) / 0.6745)) ** 2, 0, 1) ** 2
    expected = fitted[0] * np.exp(-fitted[1] * 2100) * decay(3600)
    assert screen(curves, fit_start_min=25)["difference_cps"] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("step_min", "start_min", "flagged"), [(15, 25, False), (31, 32, False), (41, 37, True)])
def test_the_start_moves_past_a_step_but_keeps_8_minutes(step_min, start_min, flagged):
    curves = clean_curves(2000)
    curves.injection_cps[: 60 * step_min] += 700
    result = screen(curves)
    assert result["fit_start_min"] == pytest.approx(start_min, abs=0.5)
    assert ("step-in-fit" in codes(result)) == flagged
    assert flagged or result["difference_cps"] == pytest.approx(2000, rel=1e-5)


def test_the_user_can_move_the_start():
    assert screen(clean_curves(2000), fit_start_min=10)["fit_start_min"] == 10
    with pytest.raises(api.InputError, match=r"must start by 37\.0 min"):
        screen(clean_curves(2000), fit_start_min=40)


def test_a_rising_difference_is_not_carried_upwards():
    rising = clean_curves(2000, clearance_min=-100)
    result = screen(rising)
    assert rising.difference_cps[-1200] < result["difference_cps"] / decay(3600) < rising.difference_cps[-1]


def test_gaps_sparse_samples_and_samples_outside_the_uptake_do_not_matter():
    curves = clean_curves(2000, minutes=70)
    curves.injection_cps[3601:] = 0
    kept = (curves.time_s % 10 == 0) & ~((curves.time_s > 2900) & (curves.time_s < 3200))
    result = screen(curves.where(kept))
    assert result["difference_cps"] == pytest.approx(2000, rel=1e-5)
    assert codes(result) == ["published-model"]


def test_a_dead_injection_detector_does_not_reassure():
    curves = clean_curves(0)
    curves.injection_cps[:] = 0
    assert screen(curves).headline == "Check the injection arm's detector"


def test_detectors_taken_off_before_the_recording_ends_do_not_reassure():
    curves = clean_curves(3000, minutes=55)
    curves.injection_cps[2700:] = curves.reference_cps[2730:] = 4
    result = screen(curves)
    assert result["difference_cps"] == pytest.approx(3000, rel=1e-5)
    assert "detector-off" in codes(result)


@pytest.mark.parametrize(
    "keep", [lambda t: t < 470, lambda t: (t < 1000) | (t > 2400), lambda t: t % 200 == 0, lambda t: t < 0]
)
def test_curves_too_short_to_fit_are_refused(keep):
    curves = clean_curves(2000)
    with pytest.raises(api.InputError, match="too short"):
        screen(curves.where(keep(curves.time_s)))


@pytest.mark.parametrize(
    ("difference_cps", "headline", "severity"),
    [
        (-900, "Check the detectors", "none"),
        (-100, "Imaging the injection site is not indicated", "none"),
        (300, "Imaging the injection site is not indicated", "minor"),
        (600, "Imaging not indicated, but 5%", "minor"),
        (1000, "Image the injection site", "moderate"),
    ],
)
def test_advice(difference_cps, headline, severity):
    result = screen(clean_curves(difference_cps))
    assert result.headline.startswith(headline)
    assert (result["severity"], result["activity_mbq"] == 0) == (severity, difference_cps < 0)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"dose_mbq": 10}, "mCi"),
        ({"dose_mbq": 3.2e8}, "cannot be right"),
        ({"scan_start_min": 3600}, "6 hours"),
        ({"decay": "yes"}, "corrected or raw"),
    ],
)
def test_impossible_settings_are_refused(changes, cause):
    with pytest.raises(api.InputError, match=cause):
        screen(clean_curves(2000), **changes)
