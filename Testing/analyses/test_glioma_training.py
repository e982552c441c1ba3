"""Training and using a grading model."""

import json
import pickle
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest

from petquant import api
from petquant.analyses.glioma.classes import classes_of
from petquant.analyses.glioma.feature_sets import feature_sets
from petquant.analyses.glioma.protocol import GRIDS
from petquant.analyses.glioma.sample import draw_sample
from petquant.analyses.glioma.search import outer_splits, search
from petquant.api import glioma
from petquant.phantoms.glioma import simulate_cohort
from support import ROOT, codes
from support.glioma import write_cohort

QUICK = glioma.TrainingSettings(classifiers=["knn"], folds=4, permutations=0)


def train(cohort, executor=None, **changes):
    pytest.importorskip("sklearn")
    return glioma.train(cohort, replace(QUICK, **changes), executor)


def patient(cohort, row):
    return dict(zip(cohort.names, cohort.values[row], strict=True))


def test_the_sets_and_grids_of_the_method():
    cohort = simulate_cohort()
    assert [len(feature_sets(cohort.names, cohort.values, single)) for single in (True, False)] == [62, 12]
    assert [len(grid) for grid in GRIDS.values()] == [1, 1, 5, 30, 18, 4, 3]


@pytest.mark.parametrize(
    ("labels", "task", "classes"),
    [
        (["I", "WHO 2", "grade III", "G4"], None, [0, 0, 1, 1]),
        (["IV", "2", "3", "WHO°II"], "grades", [2, 0, 1, 0]),
        (["HGG", "low grade"], None, [1, 0]),
        (["1", "0"], None, [1, 0]),
    ],
)
def test_labels(labels, task, classes):
    assert classes_of(labels, task)[1].tolist() == classes


@pytest.mark.parametrize("classes", [2, 4])
def test_the_choices_are_those_of_plain_nested_grid_search(classes):
    pytest.importorskip("sklearn")
    from support.plain_search import plain_nested_search

    grids = {name: grid[len(grid) // 2 :][:2] for name, grid in GRIDS.items()} | {"adaboost": GRIDS["adaboost"][:1]}
    scaling, task = ("variance", None) if classes == 2 else ("range", "grades")
    settings = glioma.TrainingSettings(task, scaling=scaling, grids=grids, folds=4, permutations=0)
    sample = draw_sample(simulate_cohort(32, classes, 0.5, seed=classes), settings)
    sample = replace(sample, members=dict(list(sample.members.items())[4::4]))
    splits, found = outer_splits(sample, settings)[:2], search(sample, settings).validation
    expected = plain_nested_search(sample.x, sample.y, list(sample.members), [scaling], grids, splits)
    assert [(*choice, point) for choice, point in found.chosen[:16:8]] == [choice for choice, _ in expected]
    assert found.nested.predicted[:16] == [label for _, labels in expected for label in labels]


def test_on_noise_only_the_optimistic_accuracy_beats_chance():
    results = [train(simulate_cohort(32, signal=0, seed=seed))[1] for seed in range(12)]
    assert np.mean([result["nested_accuracy"] for result in results]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([result["optimistic_accuracy"] for result in results]) > 0.5 + 0.06


def test_the_multimodal_set_wins_when_the_signal_is_split():
    cohort = simulate_cohort(160, signal=1.2)
    model, result = train(cohort)
    nested = {row["modality"]: row["nested"] for row in result["modalities"]}
    assert nested.pop("Multimodal") > max(nested.values()) + 0.03
    assert result["model"].startswith("Multimodal")
    assert [row["predicted_1"] + row["predicted_2"] for row in result["confusion"]] == [80, 80]

    new = simulate_cohort(600, signal=1.2, seed=1)
    grades = [model.grade(patient(new, row)) for row in range(600)]
    right = np.mean(
        [(grade.name == "High grade") == (label == "4") for grade, label in zip(grades, new.labels, strict=True)]
    )
    assert right == pytest.approx(result["nested_accuracy"], abs=0.07)
    assert np.mean([grade.probabilities[grade.name] for grade in grades]) == pytest.approx(right, abs=0.07)


def test_permutations_tell_signal_from_noise():
    noise, signal = (simulate_cohort(24, signal=signal, images=["pet"]) for signal in (0, 3))
    assert train(signal, permutations=19)[1]["permutation_p"] == 0.05
    model, result = train(noise, permutations=19)
    assert result["permutation_p"] > 0.05
    assert codes(result)[0] == "model-at-chance"
    assert not model.grade(patient(noise, 0)).reliable


def test_a_missing_modality_costs_only_the_sets_that_need_it():
    cohort = simulate_cohort(40, signal=2.5, images=["t2", "pet", "adc", "ct"])
    image = np.array([name.split("_")[0] for name in cohort.names])
    for key, rows in (("adc", slice(21, None)), ("ct", slice(6, None)), ("pet", slice(36, None))):
        cohort.values[rows, image == key] = np.nan
    model, result = train(cohort, folds=5, repeats=2)
    assert {row["modality"]: row["patients"] for row in result["modalities"]} == {
        "T2": 40,
        "PET": 36,
        "ADC": 20,
        "T2 + PET": 36,
    }
    assert (result["patients"], "sets-skipped" in codes(result)) == (40, True)
    grade = model.grade(patient(cohort, 39))
    assert (grade.name, grade.grader.name[:3]) == ("High grade", "T2,")
    with pytest.raises(api.InputError, match="lacks"):
        model.grade({"ct_mean": 30})
    assert not model.grade(patient(cohort, 0) | dict.fromkeys(model.graders[0].features, 1000.0)).reliable


def test_classes_are_balanced_by_the_seed():
    cohort = simulate_cohort(40)
    cohort = replace(cohort, labels=np.array(["2"] * 12 + ["4"] * 28))
    first, again, other = (draw_sample(cohort, replace(QUICK, seed=seed)) for seed in (0, 0, 1))
    assert np.bincount(first.y).tolist() == [12, 12]
    assert np.array_equal(first.x, again.x)
    assert not np.array_equal(first.x, other.x)


def test_a_patient_with_two_rows_counts_once():
    sample = draw_sample(replace(simulate_cohort(40), patients=np.arange(40) % 20), QUICK)
    assert (len(sample.y), "one-row-a-patient" in codes(sample)) == (20, True)


@pytest.mark.parametrize("classifier", GRIDS)
def test_a_saved_model_grades_the_same(tmp_path, classifier):
    cohort = simulate_cohort(24, 4, 2, ["pet"])
    model, _ = train(
        cohort, task="grades", classifiers=[classifier], grids={classifier: GRIDS[classifier][:1]}, folds=3
    )
    glioma.save_model(model, tmp_path / "model.json")
    before, after = (m.grade(patient(cohort, 5)) for m in (model, glioma.load_model(tmp_path / "model.json")))
    assert after.probabilities == pytest.approx(before.probabilities)
    assert (after.name, sum(after.probabilities.values())) == (before.name, pytest.approx(1))


def test_version_1_model(tmp_path):
    """Trained on a simulated cohort whose PET and T2 features are 0 in low grades and 3 in high ones, with noise."""
    path = ROOT / "Testing" / "stored" / "v1" / "glioma-model.json"
    model = glioma.load_model(path)
    names = [name for grader in model.graders for name in grader.features]
    assert [model.grade(dict.fromkeys(names, value)).name for value in (0, 3)] == ["Low grade", "High grade"]
    stored = json.loads(path.read_text())
    stored["graders"][0]["tuned"]["projection"]["centre"].pop()
    (tmp_path / "damaged.json").write_text(json.dumps(stored))
    with pytest.raises(api.InputError, match="damaged"):
        glioma.load_model(tmp_path / "damaged.json")


def test_work_goes_through_any_executor_in_pickled_form():
    class Elsewhere:
        def submit(self, function, unit):
            function, unit = pickle.loads(pickle.dumps((function, unit)))
            future = Future()
            future.set_result(pickle.loads(pickle.dumps(function(unit))))
            return future

    cohort = simulate_cohort(16, images=["pet"])
    assert train(cohort, Elsewhere())[1] == train(cohort)[1]


def test_the_command_line(cli, tmp_path):
    pytest.importorskip("sklearn")
    table = write_cohort(simulate_cohort(14, signal=6, images=["pet"]), tmp_path / "cohort.csv")
    command = ["glioma", "train", table, "--label", "grade", "--classifiers", "knn"]
    assert "looks like an identifier" in cli.refusal(*command)
    command += ["--id", "case"]
    result = cli.json(*command, "--save", tmp_path / "model.json", "--workers", 2, "-o", tmp_path / "report.html")
    assert (result["nested_accuracy"], result["optimistic_accuracy"], result["kappa"]) == (1, 1, 1)
    assert glioma.load_model(tmp_path / "model.json").patients == 14
    assert "already exists" in cli.refusal(*command, "--save", tmp_path / "model.json")
    assert "two purposes" in cli.refusal(*command, "--save", table, "--overwrite")
    assert "give a number of folds" in cli.refusal(*command, "--repeats", 3)
    write_cohort(simulate_cohort(10), table)
    assert "6 patients a class" in cli.refusal(*command)
