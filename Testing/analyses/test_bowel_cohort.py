"""The cohort tools, and the digital reference objects."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from petquant import api
from petquant.analyses.bowel.percentile_names import percentile_in
from petquant.analyses.bowel.reference_objects import Design, classify
from petquant.api import bowel
from petquant.stats.best_score import BestScore, leave_pair_out_auroc
from petquant.stats.roc import aurocs
from petquant.tables.cohort import Cohort
from support import codes
from support.bowel import plain_visit, write_cohort


def cohort(truth, **columns):
    return Cohort(list(columns), np.column_stack(list(columns.values())).astype(float), np.where(truth, "yes", "no"))


def test_the_papers_figures():
    """Its four cases, and controls placed so that the AUROC is its 0.86 and four of them pass 40%."""
    controls = [*np.linspace(-30, 20, 20), *np.linspace(22, 38, 9), 45, 50, 55, 70]
    result = bowel.analyse_cohort(cohort(np.arange(37) < 4, change_p95=[21, 40, 59, 61, *controls]))
    assert (round(result["auroc"], 2), round(result["p"], 3)) == (0.86, 0.023)
    assert (result["threshold"], result["sensitivity"], round(result["specificity"], 2)) == (40, 0.75, 0.88)
    margin = 1.96 * np.std(controls, ddof=1) / np.sqrt(33)
    assert bowel.control_band(result) == pytest.approx(np.mean(controls) + np.array([-margin, margin]))
    assert "small-cohort" in codes(result)


@given(st.integers(0, 10_000))
def test_aurocs_and_cross_validation_against_plain_loops(seed):
    random = np.random.default_rng(seed)
    truth, scores = random.permutation(np.arange(9) < 4), random.integers(0, 5, (9, 4)).astype(float)

    def leads(cases, controls):
        return sum(np.sign(scores[case] - scores[control]) for case, control in product(cases, controls))

    cases, controls = set(np.flatnonzero(truth)), set(np.flatnonzero(~truth))
    np.testing.assert_allclose(aurocs(truth, scores), 0.5 + leads(cases, controls) / 40)
    votes = []
    for case, control in product(cases, controls):
        rest = leads(cases - {case}, controls - {control})
        votes.append((np.sign(rest) * leads([case], [control]))[np.abs(rest) == np.abs(rest).max()].mean())
    assert leave_pair_out_auroc(truth, scores) == pytest.approx(0.5 + np.mean(votes) / 2)


def test_on_noise_only_the_cross_validated_auroc_is_chance():
    truth, tables = np.arange(37) < 8, np.random.default_rng(0).normal(size=(150, 37, 101))
    assert np.mean([BestScore.of(truth, table).auroc for table in tables]) > 0.75
    assert np.mean([leave_pair_out_auroc(truth, table) for table in tables]) == pytest.approx(0.5, abs=0.05)


def test_the_best_percentile_lies_between_the_lesion_and_the_urine(tmp_path):
    result = bowel.analyse_cohort(bowel.read_percentile_table(write_cohort(tmp_path / "cohort.csv"), "colitis"))
    assert 89 <= result["best_percentile"] <= 98
    assert result["cross_validated_auroc"] > 0.9 > 0.7 > result["tests"][100]["auroc"]
    assert (result["measure"], len(result.plots[0].series[0].x)) == ("change_p95", 101)


def test_any_voi_with_a_cold_lesion_tied_percentiles_and_gaps():
    truth, noise = np.arange(24) % 2 == 0, np.random.default_rng(1).random((4, 24))
    columns = {"P5": noise[0] - truth, "P10": noise[1] - truth, "P50": noise[2], "P90": [np.nan, *noise[3, 1:]]}
    result = bowel.analyse_cohort(cohort(truth, **columns, age=noise[3]))
    assert (result["best_percentiles"], result["best_direction"], result["best_auroc"]) == ("P5-10", "lower", 1)
    assert (result["sensitivity"], result["specificity"]) == (1, 1)
    assert result["threshold"] == columns["P10"][truth].max()
    assert codes(result) == ["search-incomplete"]
    with pytest.raises(api.InputError, match="change in SUV95"):
        bowel.control_band(result)


@pytest.mark.parametrize(
    ("name", "percent"),
    [
        ("change_p95", 95),
        ("SUV95%", 95),
        ("ΔSUV_95% (%)", 95),
        ("suv_p97_5", 97.5),
        ("5th percentile", 5),
        ("50", 50),
        ("group2", None),
        ("suv_max", None),
        ("P101", None),
        ("3d diameter", None),
    ],
)
def test_percentile_names(name, percent):
    assert (percentile_in(name) or [None])[-1] == percent


@pytest.mark.parametrize(
    ("labels", "patients", "cause"),
    [
        ("aabb", None, "--positive"),
        ("1000", None, "At least 2 cases"),
        ("0112", None, "must have 2 values"),
        ("0011", [0, 0, 1, 2], "several rows"),
    ],
)
def test_cohort_refusals(labels, patients, cause):
    with pytest.raises(api.InputError, match=cause):
        bowel.analyse_cohort(
            Cohort(["p95"], np.arange(4.0)[:, None], np.array(list(labels)), patients and np.array(patients))
        )


def test_adding_patients_to_a_table(tmp_path):
    table, scales = tmp_path / "cohort.csv", {1.5: "colitis", 1.1: "control", 1.7: "colitis", 0.9: "control"}
    for scale, label in scales.items():
        result = bowel.compare_visits([plain_visit(), plain_visit(scale, day=90)])
        bowel.add_to_table(table, result, label)
    with pytest.raises(api.InputError, match="already in row 5"):
        bowel.add_to_table(table, result, "control")
    read = bowel.read_percentile_table(table, "label")
    assert read.with_features(["change_p95"]).values[:, 0] == pytest.approx([50, 10, 70, -10], abs=1e-3)
    assert bowel.analyse_cohort(read)["best_percentiles"] == "P0-100"


def test_a_new_table_is_never_a_workbook_in_name_only_and_holds_no_formula(tmp_path):
    result = bowel.measure_bowel(plain_visit())
    with pytest.raises(api.InputError, match="only to CSV or TSV"):
        bowel.add_to_table(tmp_path / "cohort.xlsx", result, "control")
    with pytest.raises(api.InputError, match="formula"):
        bowel.add_to_table(tmp_path / "cohort.csv", result, "=1+1")
    assert not list(tmp_path.iterdir())


def test_table_1():
    paper = [(0.68, 1, 0.51, 1), (1 - 0.44, 0.51, 0.96, 0.97), (0.68, 0.51, 0.51, 1)]  # the cold mean as "lower"
    rows = bowel.reference_study(bowel.StudySettings(sweeps=False))["table_1"]
    for row, expected in zip(rows, paper, strict=True):
        assert [row[f"auroc_{name}"] for name in ("mean", "max", "min", "best")] == pytest.approx(expected, abs=0.06)
    assert [row["direction"] for row in rows] == ["higher", "lower", "higher"]
    hot, cold, spoiled = ([int(end) for end in row["best_percentiles"][1:].split("-")] for row in rows)
    assert (hot, spoiled) == (pytest.approx([94, 100], abs=1), pytest.approx([87, 92], abs=1))
    assert cold[0] <= 3 <= cold[1]


def test_the_sweeps_saturate_where_predicted():
    result = bowel.reference_study(bowel.StudySettings(objects=100))
    assert (len(result["sweeps"]), len(result.plots)) == (3 * (12 + 16), 3 + 3 * 7)
    for plot in (plot for plot in result.plots if plot.title.startswith("Hot: size")):
        for curve, predicted in zip(plot.series[::2], plot.series[1::2], strict=True):
            assert curve.y.index(max(curve.y)) == pytest.approx(predicted.x[0], abs=1.5)
    assert Design(2, spoiler=5).saturation == (87.5, 93.75)
    assert Design(0.1, 16, 4).saturation == (12.5,)


def test_noise_in_every_voxel_follows_the_normal_law():
    design = Design(1.01, k=1)
    (_, _), (rest, insert) = design.cylinders(True)
    shift_in_sds = insert / (rest + insert) / (10 / np.sqrt(rest + insert))
    areas = classify(design, 300, bowel.Noise.VOXEL, np.random.default_rng(0))
    assert areas[-1] == pytest.approx(norm.cdf(shift_in_sds / np.sqrt(2)), abs=0.04)
