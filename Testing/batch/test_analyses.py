"""Every analysis gives the numbers of its own command, in a table that the cohort tools read."""

import json

import numpy as np
import pytest

from petquant import api
from petquant.api import glioma, radiomics
from petquant.batch.analyses import ANALYSES
from petquant.imaging.mask_io import write_masks
from petquant.phantoms import glioma as brain
from petquant.phantoms.lesions import simulate_lesion
from petquant.phantoms.pelvis import simulate_pelvis
from support import bowel, codes
from support.batch import results, write_block_case, write_manifest
from support.examples import write_example_files
from support.glioma import write_bids
from support.images import save, save_region

pytestmark = pytest.mark.usefixtures("here")

TYPED = {
    "measure": ("pet lesion.nrrd --kind suv-lbm", {"pet": "pet", "mask": "lesion.nrrd", "kind": "suv-lbm"}),
    "extravasation": (
        "pet --injection site.nrrd --reference arm.nrrd",
        {"pet": "pet", "injection": "site.nrrd", "reference": "arm.nrrd", "corrected_suv": "yes"},
    ),
    "extravasation-detector": (
        "curves.csv --dose-mbq 320 --scan-start-min 60 --decay raw --model linear",
        {"curves": "curves.csv", "dose_mbq": 320, "scan_start_min": 60, "decay": "raw", "model": "linear"},
    ),
    "prostate": ("pet --mask lesion.nrrd --cut 6", {"pet": "pet", "mask": "lesion.nrrd", "cut": 6}),
    "bowel": ("pet1 --mask bowel.seg.nrrd --ct ct.nrrd", {"pet": "pet1", "mask": "bowel.seg.nrrd", "ct": "ct.nrrd"}),
    "bowel-compare": (
        "--baseline pet1 bowel.seg.nrrd --follow-up pet3 bowel.seg.nrrd",
        {"baseline_pet": "pet1", "follow_up_pet": "pet3"}
        | dict.fromkeys(["baseline_mask", "follow_up_mask"], "bowel.seg.nrrd"),
    ),
    "radiomics": ("pet lesion.nrrd --bin-width 0.5", {"pet": "pet", "mask": "lesion.nrrd", "bin_width": 0.5}),
    "radiomics-lesion": ("pet --at 70 10 165", {"pet": "pet", "at": "70 10 165"}),
    "glioma": (
        "fet_pet.nii --t2 t2.nii --tumour tumour.nrrd --weight-kg 70 --aligned",
        {"pet": "fet_pet.nii", "t2": "t2.nii", "tumour": "tumour.nrrd", "weight_kg": 70, "aligned": "yes"},
    ),
}


def write_brain(folder):
    t2 = brain.simulate_mri("t2", np.eye(4), 4)
    save(t2.array, t2.grid, folder / "t2.nii")
    write_bids(brain.simulate_fet(voxel_mm=4), folder / "fet_pet.nii")
    save_region(brain.TUMOUR, t2.grid, folder / "tumour.nrrd")
    return t2


def run_cohort(cli, folder, rows, *options):
    """With a case that fails, as most cohorts have."""
    rows = [*rows, rows[0] | {"case": "lost", "pet": "nowhere"}]
    summary = cli.json("batch", write_manifest(folder / "m.csv", rows), "-o", folder / "out", *options)
    assert [failure["case"] for failure in summary["failures"]] == ["lost"], summary["failures"]
    return folder / "out" / "results.csv"


def test_each_result_is_that_of_the_command(cli, tmp_path, monkeypatch):
    pytest.importorskip("numba")
    write_example_files(tmp_path)
    bowel.write_patient(tmp_path)
    write_brain(tmp_path)
    table = run_cohort(cli, tmp_path, [{"case": "a", "analysis": each.name} | TYPED[each.name][1] for each in ANALYSES])
    monkeypatch.chdir(tmp_path)
    for analysis, row in zip(ANALYSES, results(table.parent), strict=False):
        alone = cli.json(*analysis.command, *TYPED[analysis.name][0].split())
        stored = json.loads((table.parent / row["batch_folder"] / "result.json").read_text())
        stored["findings"] = [finding for finding in stored["findings"] if finding["code"] != "extravasation"]
        assert stored == alone
        values = (
            alone.get("segments", [{}])[0] | {key: alone[key] for key in alone["measures"]} | alone.get("features", {})
        )
        numbers = {key: value for key, value in values.items() if isinstance(value, float)}
        assert numbers
        assert {key: float(row[key]) for key in numbers} == numbers
    cases = table.parent / "cases"
    gland, hot = (api.read_mask(cases / "prostate_a" / f"masks{n}.seg.nrrd").array.sum() for n in ("", "-layer2"))
    assert 100 * hot / gland == pytest.approx(float(results(table.parent)[3]["fraction_percent"]))
    assert api.read_pet(cases / "extravasation_a" / "corrected-suv.nii.gz").suv().max() > 9
    assert "mixes the analyses" in cli.refusal("glioma", "train", table, "--label", "case")


def test_an_extravasation_is_mentioned_in_the_other_rows_of_its_scan(cli, tmp_path):
    write_example_files(tmp_path)  # 12% of the dose stayed in the arm
    measure = {"analysis": "measure"} | TYPED["measure"][1]
    rows = [measure | {"case": "a"}, write_block_case(tmp_path, "other", 2)]
    run_cohort(cli, tmp_path, rows)
    rows.append({"case": "a", "analysis": "extravasation"} | TYPED["extravasation"][1])
    for _ in range(2):
        output = run_cohort(cli, tmp_path, rows).parent
        assert ["of this scan's dose" in row["findings"] for row in results(output)] == [True, False, False, False]
        assert codes(api.load_result(output / "cases" / "measure_a" / "result.json"))[0] == "extravasation"
        assert "so its SUVs are too low" in (output / "index.html").read_text()
    (output / "cases" / "extravasation_a" / "result.json").rename(tmp_path / "arm.json")
    run_cohort(cli, tmp_path, [measure | {"case": "b", "extravasation": "arm.json"}])
    assert "of this scan's dose" in results(output)[0]["findings"]


def test_reports_and_dicom_on_request(cli, tmp_path):
    pytest.importorskip("matplotlib")
    write_example_files(tmp_path)
    table = run_cohort(
        cli, tmp_path, [{"case": "a", "analysis": "measure"} | TYPED["measure"][1]], "--reports", "--dicom"
    )
    folder = table.parent / "cases" / "measure_a"
    (segment,) = cli.json("measure", tmp_path / "pet", folder / "report-seg.dcm")["segments"]
    assert segment["voxels"] == int(results(table.parent)[0]["voxels"])
    assert {"report.dcm", "report.html"} < {file.name for file in folder.iterdir()}


@pytest.mark.parametrize(("name", "cell"), [("bands", "bands"), ("totalsegmentator-3mm", "")])
def test_a_model_is_read_once_for_all_cases_and_counts_as_an_input(cli, tmp_path, model_store, monkeypatch, name, cell):
    from petquant.segmentation import choice, store
    from support.models import band_model

    pelvis, reads, read_models = simulate_pelvis(), [], choice.read_models
    ct = pelvis.ct(4)
    ct.array[pelvis.gland.covers(ct.grid)] = 900
    save(ct.array, ct.grid, tmp_path / "ct.nii")
    api.write_suv(pelvis.pet(4), tmp_path / "pet.nii")
    for each in (name, "totalsegmentator-1.5mm"):
        store.install(band_model({"prostate": (600, 1200)}, each, spacing_mm=[4] * 3))
    monkeypatch.setattr(choice, "read_models", lambda path: reads.append(path) or read_models(path))
    rows = [{"case": n, "analysis": "prostate", "pet": "pet.nii", "ct": "ct.nii", "model": cell} for n in "ab"]
    run_cohort(cli, tmp_path, rows)
    assert len(reads) == (1 if cell else 2)
    assert float(results(tmp_path / "out")[1]["gland_ml"]) == pytest.approx(pelvis.gland_ml, rel=0.05)
    store.install(band_model({"prostate": (700, 1200)}, name, spacing_mm=[4] * 3), overwrite=True)
    assert cli.json("batch", tmp_path / "m.csv", "-o", tmp_path / "out")["resumed"] == 0


def test_radiomics_models_read_the_table_as_one_that_was_collected(cli, tmp_path):
    pytest.importorskip("numba")
    pytest.importorskip("sklearn")
    rows = []
    for number in range(20):
        scan, label = simulate_lesion(4 + 5 * (number % 2) + number / 10, 24 + number, 0.2, number), "ab"[number % 2]
        api.write_suv(scan.pet, tmp_path / f"{number}.nii")
        write_masks([scan.truth], scan.pet.grid, tmp_path / f"{number}.nrrd")
        files = {"pet": f"{number}.nii", "mask": f"{number}.nrrd"}
        rows.append({"case": number, "analysis": "radiomics", "label": label, "patient": f"p{number}", **files})
        cli.json(
            "radiomics",
            "extract",
            *(tmp_path / f for f in files.values()),
            "--add-to",
            tmp_path / "own.csv",
            "--class",
            label,
        )
    table = run_cohort(cli, tmp_path, rows)
    ours, theirs = radiomics.read_lesions(table), radiomics.read_lesions(tmp_path / "own.csv")
    assert sorted(ours.names) == sorted(theirs.names)
    assert np.array_equal(ours.columns_of(theirs.names), theirs.values)
    assert cli.json("radiomics", "model", table, "--label", "label", "--shuffles", 0)["mean_auc"] > 0.9


def test_glioma_training_takes_the_features_and_the_histology(cli, tmp_path):
    pytest.importorskip("sklearn")
    t2, rows = write_brain(tmp_path), []
    save_region(api.Ellipsoid((-36, -10, 26), 30), t2.grid, tmp_path / "healthy.nrrd")
    for number in range(12):
        centre = np.add(brain.TUMOUR.centre, (0, 50 * (number % 2), 0))
        save_region(api.Ellipsoid(centre, 16 + number), t2.grid, tmp_path / f"{number}.nrrd")
        rows.append(
            {
                "case": number,
                "reference": "healthy.nrrd",
                "analysis": "glioma",
                "grade": 4 - 2 * (number % 2),
                "t2": "t2.nii",
                "tumour": f"{number}.nrrd",
            }
        )
    table = run_cohort(cli, tmp_path, rows)
    cohort = glioma.read_cohort(table, "grade")
    assert all(name.startswith("t2_") for name in cohort.names)
    assert (cohort.labels.tolist(), codes(cohort)[0]) == (["4", "2"] * 6, "failed-cases")
    options = ["--classifiers", "knn", "--folds", 3, "--permutations", 0, "--workers", 1]
    assert cli.json("glioma", "train", table, "--label", "grade", *options)["nested_accuracy"] > 0.6


def test_survival_and_the_bowel_cohort_read_the_table(cli, tmp_path):
    pytest.importorskip("statsmodels")
    months = np.random.default_rng(0).exponential(40, 12).round(1)
    cases = [write_block_case(tmp_path, f"c{number}", 3 + number / 7) for number in range(12)]
    rows = [
        row | {"analysis": "prostate", "cut": 2, "time": t, "status": "dead"}
        for row, t in zip(cases, months, strict=True)
    ]
    found = cli.json("prostate", "survival", run_cohort(cli, tmp_path, rows), "--time", "time", "--event", "status")
    assert {row["name"]: row["patients"] for row in found["covariates"]} == dict.fromkeys(
        ["suv_max", "suv_mean", "tlu"], 12
    )

    rows = [row | {"analysis": "bowel", "colitis": "+" if n > 5 else "-"} for n, row in enumerate(cases)]
    found = cli.json("bowel", "cohort", run_cohort(cli, tmp_path, rows), "--label", "colitis")
    assert (found["measure"], found["auroc"], found["cases"], found["controls"]) == ("suv_p95", 1, 6, 6)
    assert all(row["measure"].startswith("suv_") for row in found["tests"])
