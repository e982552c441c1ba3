import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from petquant import api
from petquant.analyses.extravasation.cases import Cases
from petquant.phantoms import body
from petquant.phantoms.detectors import simulate_cohort
from support import codes
from support.curves import SETTINGS, SETTINGS_OPTIONS, clean_curves, write_curves, write_rows
from support.dicom import decay

QUICK = api.CalibrationSettings(bootstrap_samples=50)


def cohort(random, count):
    """A site whose detector gives ln Bq = 9.1 + 1.05 ln cps, with a scatter of 0.5."""
    cps = np.exp(random.uniform(4, 8.5, count))
    return Cases(cps, np.exp(9.1 + 1.05 * np.log(cps) + random.normal(0, 0.5, count)) / 1e6)


def test_known_coefficients_come_back(record_property):
    calibration, _ = api.calibrate(cohort(np.random.default_rng(0), 5000), QUICK)
    record_property(
        "intercept, exponent, sd", [calibration.log.intercept, calibration.log.slope, calibration.log.residual_sd]
    )
    assert [calibration.log.intercept, calibration.log.slope] == pytest.approx([9.1, 1.05], rel=0.012)
    assert calibration.log.residual_sd == pytest.approx(0.5, rel=0.03)
    cps = np.arange(100.0, 3000, 100)
    assert api.calibrate(Cases(cps, 0.0196 * cps), QUICK)[1]["linear_kbq_per_cps"] == pytest.approx(19.6)


@pytest.mark.parametrize("count", [6, 24])
def test_the_prediction_interval_covers_95_percent_of_new_cases(record_property, count):
    random, covered = np.random.default_rng(count), []
    for _ in range(400):
        calibration, new = api.calibrate(cohort(random, count), QUICK)[0], cohort(random, 20)
        for estimate, mbq in zip(map(calibration.estimate, new.difference_cps), new.activity_mbq, strict=True):
            covered.append(estimate.low <= mbq <= estimate.high)
    record_property("coverage", np.mean(covered))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.012)


def test_cases_at_or_under_zero_leave_the_log_fit_and_are_counted():
    cases = simulate_cohort(24)
    cases.difference_cps[0], cases.activity_mbq[1] = -40, -0.2
    calibration, result = api.calibrate(cases, QUICK)
    expected = stats.linregress(np.log(cases.difference_cps[2:]), np.log(1e6 * cases.activity_mbq[2:]))
    assert (result["cases"], result["cases_left_out_of_log_fit"], calibration.linear.count) == (24, 2, 24)
    assert [result["log_exponent"], result["log_r2"]] == pytest.approx([expected.slope, expected.rvalue**2])
    assert result["predictions"][0]["leave_one_out_mbq"] == 0


def test_grading_uses_leave_one_out_predictions():
    cases = simulate_cohort(24, seed=3)
    x, y, result = np.log(cases.difference_cps), np.log(cases.activity_mbq), api.calibrate(cases, QUICK)[1]
    refitted = np.exp([np.polyval(np.polyfit(np.delete(x, i), np.delete(y, i), 1), x[i]) for i in range(24)])
    truth, called = (
        np.digitize(100 * mbq / cases.dose_at_scan_start_mbq, [1, 5, 20]) for mbq in (cases.activity_mbq, refitted)
    )
    for key, grades in (("detector_confusion", called), ("reader_confusion", cases.reader_grades)):
        expected = np.histogram2d(truth, grades, bins=np.arange(5))[0]
        assert [list(row.values())[1:] for row in result[key]] == expected.tolist()
    assert result["mcc"] == pytest.approx(np.corrcoef(truth >= 2, called >= 2)[0, 1])
    assert result["binary"][1]["mcc"] >= result["mcc"]
    assert result["mcc_gain_over_reader"] == pytest.approx(
        result["mcc"] - np.corrcoef(truth >= 2, cases.reader_grades >= 2)[0, 1]
    )


def test_the_extrapolation_check_sees_a_shift_after_the_cut():
    recordings = [clean_curves(2000, minutes) for minutes in (45, 50, 39)]
    recordings[0].injection_cps[-400:] += 300
    result = api.calibrate(replace(simulate_cohort(24), curves=recordings), QUICK)[1]
    assert (result["extrapolation_curves"], result["extrapolation_bias_cps"]) == (2, pytest.approx(-150, abs=0.1))


def test_a_cohort_that_cannot_calibrate_is_refused():
    cps = np.arange(100.0, 700, 100)
    for cases, cause in ((Cases(cps[:4], cps[:4]), "needs 5"), (Cases(cps, 1 / cps), "does not rise")):
        with pytest.raises(api.InputError, match=cause):
            api.calibrate(cases)


def test_from_a_table_to_a_new_patient(cli, tmp_path):
    rows = [
        ["Case", "Difference (cps)", "Activity (MBq)", "Dose MBq", "Scan start min", "Reader grade", "Curves", "Decay"]
    ]
    for index, cps in enumerate((100, 300, 700, 1500, 2500, 4000)):
        write_curves(tmp_path / f"{index}.csv", clean_curves(cps))
        rows.append(
            [
                f"Smith {index}",
                "" if index % 2 else cps,
                0.01 * cps,
                320,
                60,
                ("None", "2")[index > 2],
                f"{index}.csv",
                "Corrected",
            ]
        )
    table, saved = write_rows(tmp_path / "cases.csv", rows, ";"), tmp_path / "site.json"
    result = cli.json("extravasation", "calibrate", table, "--save", saved, "-o", tmp_path / "report.html")
    assert [result["log_exponent"], result["linear_kbq_per_cps"], result["extrapolation_curves"]] == pytest.approx(
        [1, 10, 6], rel=1e-5
    )
    assert "Smith" not in (tmp_path / "report.html").read_text(encoding="utf-8") + saved.read_text()
    assert "already exists" in cli.refusal("extravasation", "calibrate", table, "--save", saved)

    new = write_curves(tmp_path / "new.csv", clean_curves(5000))
    result = cli.json("extravasation", "detector", new, *SETTINGS_OPTIONS, "--calibration", saved)
    assert result["fraction_percent"] == pytest.approx(100 * 50 / (320 * decay(3600)), rel=1e-5)
    assert [finding["code"] for finding in result["findings"]] == ["site-calibration", "outside-calibration"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["B", 200, "", 320, 60, ""], "row 3, column activity_mbq: the cell is empty"),
        (["B", "", 2, 320, 60, ""], "row 3, column difference_cps: the cell is empty"),
        (["B", 200, 2e6, 320, 60, ""], "row 3, column activity_mbq: this exceeds the dose"),
        (["B", 200, 2, 9, 60, ""], "row 3: A dose of 9 MBq"),
        (["B", 200, 2, 320, 60, "mild"], "row 3, column reader_grade: 'mild'"),
        (["A", 200, 2, 320, 60, ""], "row 3, column case: this case is also in row 2"),
    ],
)
def test_bad_cases_are_named(tmp_path, row, cause):
    header = ["case", "difference_cps", "activity_mbq", "dose_mbq", "scan_start_min", "reader_grade"]
    with pytest.raises(api.InputError, match=cause):
        api.read_cases(write_rows(tmp_path / "cases.csv", [header, ["A", 100, 1, 320, 60, "none"], row]))


@pytest.mark.parametrize("damage", [{"slope": -1}, {"count": 2}, {"slope": "1.2"}, {"x_squares": float("nan")}])
def test_a_damaged_calibration_is_refused(tmp_path, damage):
    stored = json.loads(api.calibrate(simulate_cohort(24), QUICK)[0].to_json())
    (tmp_path / "site.json").write_text(json.dumps(stored | {"log": stored["log"] | damage}))
    with pytest.raises(api.InputError, match="damaged"):
        api.load_calibration(tmp_path / "site.json")


@pytest.fixture(scope="module")
def image():
    return api.extravasation_from_image(body.simulate_scan(12, voxel_mm=8).pet, body.INJECTION_SITE, body.OTHER_ARM)


def add(path, image, cps, settings=SETTINGS, grade=""):
    return api.add_case(
        path, image, api.extravasation_from_detectors(clean_curves(cps), settings), clean_curves(cps), grade
    )


def test_added_cases_read_back(tmp_path, image):
    add(tmp_path / "cases.csv", image, 1000, grade="severe")
    add(tmp_path / "cases.csv", image, 2000)
    with pytest.raises(api.InputError, match="already in row 3"):
        add(tmp_path / "cases.csv", image, 2000, replace(SETTINGS, fit_start_min=30))
    cases = api.read_cases(tmp_path / "cases.csv")
    assert cases.difference_cps == pytest.approx([1000, 2000], rel=1e-6)
    assert cases.activity_mbq / cases.dose_at_scan_start_mbq == pytest.approx([0.12, 0.12], rel=0.01)
    assert (cases.reader_grades.tolist(), len(cases.curves)) == ([3, -1], 2)


def test_a_new_tsv_table_has_tabs(tmp_path, image):
    add(tmp_path / "cases.TSV", image, 1000)
    assert (tmp_path / "cases.TSV").read_text().startswith("case\tdifference_cps\t")


def test_curves_are_not_added_where_their_decay_cannot_be_stated(tmp_path, image):
    table = write_rows(tmp_path / "cases.csv", [["difference_cps", "activity_mbq", "curves"], [500, 4, ""]])
    with pytest.raises(api.InputError, match="no column decay"):
        add(table, image, 1000)
    assert api.read_cases(table).difference_cps.tolist() == [500]
    assert list(tmp_path.iterdir()) == [table]


def test_a_case_from_two_injections_or_a_cut_site_is_not_added(tmp_path, image):
    other = replace(SETTINGS, dose_mbq=250)
    assert (
        codes(api.side_by_side(image, api.extravasation_from_detectors(clean_curves(1000), other)))[0]
        == "inputs-differ"
    )
    with pytest.raises(api.InputError, match="same injection"):
        add(tmp_path / "cases.csv", image, 1000, other)
    cut = api.extravasation_from_image(
        body.simulate_scan(12, voxel_mm=8).pet, api.Ellipsoid((-225, 0, -10), 30), body.OTHER_ARM
    )
    with pytest.raises(api.InputError, match="no complete activity"):
        add(tmp_path / "cases.csv", cut, 1000)
    assert not list(tmp_path.iterdir())
