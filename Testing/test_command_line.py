import subprocess
import sys

import numpy as np
import pytest

from petquant import api
from petquant.phantoms import body
from petquant.phantoms.dicom import pet_datasets, write_datasets
from petquant.progress import parse_line
from support import ROOT, dicom
from support.images import save, whole


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder, pet = tmp_path_factory.mktemp("case"), body.simulate_scan(12).pet
    write_datasets(pet_datasets(pet), folder / "pet")
    regions = [body.INJECTION_SITE, body.OTHER_ARM, body.LIVER, api.Ellipsoid(body.LESION.centre, 60)]
    labels = sum(label * whole(region.on(pet.grid)).astype(np.uint8) for label, region in enumerate(regions, 1))
    save(labels, pet.grid, folder / "labels.nrrd")
    return folder


def python(*arguments):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=ROOT / "SlicerPETQuant", capture_output=True, text=True
    )


def test_help_imports_nothing_heavy():
    run = python("-X", "importtime", "-m", "petquant", "--help")
    imported = {line.split("|")[-1].strip().split(".")[0] for line in run.stderr.splitlines()}
    assert "extravasation" in run.stdout
    assert "petquant" in imported
    assert not imported & {"numpy", "scipy", "pydicom", "SimpleITK", "highdicom", "matplotlib", "PIL", "torch"}


def test_demo_finds_the_truth_and_keeps_an_earlier_report(cli, tmp_path):
    pytest.importorskip("numba")
    assert cli.json("demo", "-o", tmp_path)["worst_error_percent"] < 5
    assert "Moderate extravasation" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "already exists" in cli.refusal("demo", "-o", tmp_path)


def test_extravasation_from_dicom_and_from_the_written_suv(cli, case, tmp_path):
    vois = [
        "--injection",
        case / "labels.nrrd",
        "--injection-segment",
        1,
        "--reference",
        case / "labels.nrrd",
        "--reference-segment",
        2,
    ]
    cli.text("suv", case / "pet", "-o", tmp_path / "suv.nii.gz")
    for pet in (case / "pet", tmp_path / "suv.nii.gz"):
        result = cli.json("extravasation", "image", pet, *vois)
        assert result["activity_mbq"] == pytest.approx(0.12 * 320 * dicom.decay(3600), rel=0.005)
        assert result["severity"] == "moderate"
    cli.text("extravasation", "image", case / "pet", *vois, "--corrected-suv", tmp_path / "corrected.nii")
    liver = cli.json("measure", tmp_path / "corrected.nii", case / "labels.nrrd", "--liver-in", 3)["segments"][-1]
    assert liver["suv_mean"] == pytest.approx(body.LIVER_SUV, rel=0.01)


def test_measure_with_a_threshold_and_every_export(cli, case, tmp_path):
    outputs = [part for suffix in ("html", "csv", "json") for part in ("-o", tmp_path / f"result.{suffix}")]
    threshold = ["--segment", 4, "--threshold", "background-corrected", "--threshold-value", 50]
    text = cli.text("measure", case / "pet", case / "labels.nrrd", *threshold, "--percentile", 97.5, *outputs)
    (row,) = api.load_result(tmp_path / "result.json")["segments"]
    assert row["volume_ml"] == pytest.approx(4 / 3 * np.pi * 2**3, rel=0.05)
    assert row["suv_median"] < row["suv_p97_5"] < row["suv_max"]
    assert "SUV97.5" in text
    for path in tmp_path.iterdir():
        assert "Phantom" not in path.read_text(encoding="utf-8")  # the patient's name


def test_overrides(cli, case):
    def suv_max(*options):
        return cli.json("measure", case / "pet", case / "labels.nrrd", "--segment", 4, *options)["segments"][0][
            "suv_max"
        ]

    corrected = suv_max("--weight-kg", 35, "--dose-mbq", 400, "--injection-time", "9:00")
    assert corrected == pytest.approx(suv_max() * 0.4 / dicom.decay(3600))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere", "labels.nrrd"], "nowhere: There is no such file"),
        (["labels.nrrd", "labels.nrrd"], "labels.nrrd: This file does not say"),
        (["pet", "pet"], "SEG or RTSTRUCT"),
        (["pet", "labels.nrrd", "--injection-time", "01/02/2025"], "Cannot read the injection time"),
        (["pet", "labels.nrrd", "--percentile", "101"], "between 0 and 100"),
        (["pet", "labels.nrrd", "-o", "result.pdf"], "must end in"),
        (["pet", "labels.nrrd", "--threshold", "fixed"], "go together"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, case, monkeypatch, arguments, cause):
    monkeypatch.chdir(case)
    assert cause in cli.refusal("measure", *arguments)


def test_progress_goes_to_standard_error(case, tmp_path):
    run = python("-m", "petquant", "suv", case / "pet", "-o", tmp_path / "suv.nrrd", "--json", "--progress")
    assert run.stdout.startswith("{")
    assert (50, "Reading pixels") in map(parse_line, run.stderr.splitlines())


@pytest.mark.parametrize(
    "command",
    [
        "prostate survival t.csv --time a --event b -o t.csv",
        "prostate agreement t.csv -o t.csv",
        "bowel cohort t.csv --label a -o t.csv",
        "extravasation detector t.csv --dose-mbq 300 --scan-start-min 60 --decay raw -o t.csv",
        "extravasation calibrate cases.csv --save t.csv -o t.csv",
        "glioma measure pet --tumour mask --add-to t.csv -o t.csv",
        "suv t.csv -o t.csv",
        "bowel refilter t.csv --to 6 -o t.csv",
        "manifest --files-from t.csv -o t.csv",
    ],
)
def test_no_output_replaces_an_input_or_another_output(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("mine")
    assert "two purposes" in cli.refusal(*command.split(), "--overwrite")
    assert (tmp_path / "t.csv").read_text() == "mine"
