"""Past a stated limit, a command refuses with little memory and little work."""

import os
import re
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from petquant.imaging.grid import Grid
from petquant.imaging.image_files import write_image_file
from petquant.phantoms.body import simulate_scan
from petquant.phantoms.dicom import pet_datasets, write_datasets
from petquant.phantoms.pelvis import simulate_pelvis
from petquant.segmentation import store
from support import ROOT
from support.capped import run_capped
from support.models import band_model

NUMBER = r"\d+(?:,\d{3})*"
GRID = Grid.from_axes((20, 20, 20), (0, 0, 0), 4 * np.eye(3)[::-1])


def table(folder, header, row, count):
    (folder / "t.csv").write_text(
        "\n".join([header, *(row.format(n=n, odd=n % 2, x=n * 37 % 101) for n in range(count))])
    )


def images(folder, top=5.0, labels=1):
    values = np.linspace(0.1, top, 8000, dtype=np.float32).reshape(GRID.shape)
    write_image_file(folder / "pet.nii", values, GRID)
    write_image_file(folder / "mask.nii", (np.arange(8000, dtype=np.int32) % labels + 1).reshape(GRID.shape), GRID)


def header_only(folder, sizes):
    images(folder)
    (folder / "big.nrrd").write_text(
        f"NRRD0004\ntype: float\ndimension: 3\nsizes: {sizes}\nendian: little\nencoding: raw\n\n"
    )


def large_file(folder, megabytes=101):
    with (folder / "t.csv").open("wb") as file:
        file.truncate(megabytes * 10**6)


def many_files(folder):
    images(folder)
    (folder / "scans").mkdir()
    for number in range(200_001):  # links are much quicker to make than files
        if number % 50_000 == 0:
            (first := folder / "scans" / str(number)).touch()
        else:
            os.link(first, f"{folder}/scans/{number}")


def one_high_label(folder):
    images(folder)
    write_image_file(folder / "mask.nii", np.full(GRID.shape, 2**20 + 1, np.int32), GRID)


def many_frames(folder):
    """They would take 4 GB."""
    images(folder)
    header = "NRRD0004\ntype: float\ndimension: 4\nsizes: 100 100 100 1001\nendian: little\nencoding: raw\n\n"
    (folder / "big.nrrd").write_text(header)


def ct_and_model(folder, **changes):
    pytest.importorskip("torch")
    ct = simulate_pelvis().ct(8)
    write_image_file(folder / "ct.nii", ct.array, ct.grid)
    store.install(band_model({"colon": (20, 60)}, **changes))


def many_large_segments(folder):
    """1,600 rods, each through every slice."""
    pytest.importorskip("highdicom")
    grid = Grid.from_axes((40, 256, 256), (0, 0, 0), 2 * np.eye(3)[::-1])
    pet = replace(simulate_scan(voxel_mm=16).pet, array=np.ones(grid.shape, np.float32), grid=grid)
    write_datasets(pet_datasets(pet), folder / "pet")
    labels = np.zeros(grid.shape, np.int16)
    labels[:, :40, :40] = np.arange(1, 1601).reshape(40, 40)
    write_image_file(folder / "mask.nii", labels, grid)


def wide_table(folder, columns):
    values = np.random.default_rng(0).random((12, columns)).round(3).astype(str)
    rows = [
        ["label", *(f"f{n}" for n in range(columns))],
        *(["low" if n % 2 else "high", *row] for n, row in enumerate(values)),
    ]
    (folder / "t.csv").write_text("\n".join(map(",".join, rows)))


def archive_that_claims_to_be_huge(folder):
    with zipfile.ZipFile(folder / "model.zip", "w") as archive:
        archive.writestr("plans.json", "{}")
        archive.getinfo("plans.json").file_size = 21 * 10**9


def ct_of_absurd_voxels(folder):
    ct = simulate_pelvis().ct(8)
    write_image_file(folder / "ct.nii", ct.array, Grid(ct.grid.shape, ct.grid.matrix * [[1000], [1000], [1000], [1]]))


def whole_body(folder):
    images(folder)
    write_image_file(folder / "pet.nii", np.ones((200, 20, 20), np.float32), Grid((200, 20, 20), GRID.matrix))


def nothing(folder):
    """The command itself is past the limit."""


DETECTOR = "extravasation detector t.csv --dose-mbq 300 --scan-start-min 60 --decay raw"
SURVIVAL, EXTRACT = "prostate survival t.csv --time time --event event", "radiomics extract pet.nii mask.nii"
LIMITS = [
    ("4,096 along an axis", lambda f: header_only(f, "5000 8 8"), "measure big.nrrd mask.nii --units suv"),
    ("2,000,000,000 in all", lambda f: header_only(f, "2000 2000 2000"), "measure pet.nii big.nrrd --units suv"),
    ("2,000 labels", lambda f: images(f, labels=2001), "measure pet.nii mask.nii --units suv"),
    ("100 MB", large_file, SURVIVAL),
    ("1,000,000 rows", lambda f: table(f, "time,event", "1,1", 1_000_001), SURVIVAL),
    ("20,000 patients", lambda f: table(f, "time,event,x", "{n},{odd},{x}", 20_001), SURVIVAL),
    ("10,000 cases", lambda f: table(f, "gland_a,gland_b", "a,b", 10_001), "prostate agreement t.csv"),
    ("10,000 cases", lambda f: table(f, "ct,mask", "a,b", 10_001), "train t.csv --organ bowel --name a"),
    ("10,000", lambda f: table(f, "difference_cps,activity_mbq", "1{n},2{x}", 10_001), "extravasation calibrate t.csv"),
    ("20,000", lambda f: table(f, "case,analysis,pet,mask", "{n},measure,a,b", 20_001), "batch t.csv -o out"),
    ("2,000", lambda f: images(f, top=50_000), f"{EXTRACT} --bin-width 0.5"),
    ("100,000,000", images, f"{EXTRACT} --bin-width 0.5 --resample-mm 0.1"),
    ("10,000", lambda f: wide_table(f, 10_001), "radiomics model t.csv --label label"),
    ("2,000", lambda f: wide_table(f, 2001), "glioma train t.csv --label label"),
    ("1,000", lambda f: table(f, "label,a,b", "{odd},0.{x},1.{n}", 1001), "glioma train t.csv --label label"),
    ("600 mm", whole_body, "glioma measure pet.nii --units suv --tumour mask.nii"),
    ("20 GB", archive_that_claims_to_be_huge, "models import model.zip"),
    ("3,000 mm", ct_of_absurd_voxels, "segment ct.nii --organ bowel -o out.nii"),
    (
        "600,000,000",
        lambda f: ct_and_model(f, spacing_mm=[0.1] * 3),
        "segment ct.nii --organ bowel --model bands -o o.nii",
    ),
    ("16,777,216", nothing, "train --simulate 2 --organ prostate --name a --patch 260"),
    ("1,048,576", one_high_label, "measure pet.nii mask.nii --units suv"),
    ("200,000 files", many_files, "measure scans mask.nii"),
    (
        "5,000,000 files",
        lambda f: (f / "list").write_text("a.dcm\n" * 5_000_001),
        "manifest --files-from list -o m.csv",
    ),
    ("1,000 frames", many_frames, "glioma measure big.nrrd --units suv --schedule 1001x1s --tumour mask.nii"),
    ("30 scanners", nothing, f"bowel harmonise {'nema ' * 31} --ratio 10"),
    ("20,000 objects", nothing, "bowel reference-objects --objects 20001"),
    ("6 hours", lambda f: table(f, "time_s,injection_cps,reference_cps", "{n},900,600", 21_700), DETECTOR),
    (
        "10,000 rows",
        lambda f: table(f, "label,a,b", "{odd},0.{x},1.{n}", 10_001),
        "radiomics model t.csv --label label",
    ),
    ("12 classes", lambda f: table(f, "label,a,b", "c{x},0.{x},1.{n}", 200), "radiomics model t.csv --label label"),
    ("6 classes", lambda f: table(f, "label,a,b", "c{x},0.{x},1.{n}", 200), "glioma train t.csv --label label"),
    ("500 MB", lambda f: large_file(f, 2000), "radiomics predict t.csv new.csv"),
    ("4,000,000,000", many_large_segments, "measure pet mask.nii --dicom out.dcm"),
]


@pytest.mark.parametrize(("limit", "write", "command"), LIMITS)
def test_refusal_under_a_cap(tmp_path, limit, write, command):
    if command.startswith(("radiomics", "glioma")):
        pytest.importorskip("numba")
    write(tmp_path)
    run = run_capped(command, tmp_path)
    assert run.returncode == 2, run.stderr
    assert limit in run.stderr


def test_every_limit_in_the_docs_is_tested():
    section = (ROOT / "docs" / "files.md").read_text(encoding="utf-8").partition("## Size limits")[2]
    stated = set(re.findall(NUMBER, " ".join(line.split("|")[2] for line in section.splitlines() if "|" in line)))
    assert stated == {number for limit, _, _ in LIMITS for number in re.findall(NUMBER, limit)}
