"""The documented examples run, and the links lead somewhere."""

import re

import numpy as np
import pytest

from petquant import api
from petquant.phantoms import body, detectors
from petquant.phantoms.dicom import pet_datasets, write_datasets
from support import ROOT
from support.curves import write_curves, write_rows
from support.images import save, whole

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    pet, cases = body.simulate_scan(12, voxel_mm=8).pet, detectors.simulate_cohort(24)
    write_datasets(pet_datasets(pet), tmp_path / "pet")
    for name, region in {"lesion": body.LESION, "site": body.INJECTION_SITE, "arm": body.OTHER_ARM}.items():
        save(whole(region.on(pet.grid)), pet.grid, tmp_path / f"{name}.nrrd")
    write_curves(tmp_path / "curves.csv", detectors.simulate_curves(2000).raw)
    write_rows(
        tmp_path / "cases.csv", [["difference_cps", "activity_mbq"], *np.c_[cases.difference_cps, cases.activity_mbq]]
    )
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.usefixtures("example_files")
def test_python_examples():
    names = {}
    for code in blocks(ROOT / "docs" / "python.md", "python"):
        if "slicer" not in code:
            exec(code, names)
    assert names["image"]["severity"] == "moderate"
    assert api.load_result("lesion.json") == names["result"]


@pytest.mark.usefixtures("example_files")
def test_shell_examples(cli):
    lines = [line for page in PAGES for code in blocks(page, "sh") for line in code.splitlines()]
    commands = [line.split()[1:] for line in lines if line.startswith("petquant ")]
    assert len(commands) > 5
    for command in commands:
        assert cli.text(*command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_ci_runs_the_readmes_test_command():
    (command,) = (code.strip() for code in blocks(ROOT / "README.md", "sh") if "pytest" in code)
    assert command in (ROOT / ".ci" / "run").read_text()
