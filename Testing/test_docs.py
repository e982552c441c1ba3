"""The documented examples run, and the links lead somewhere."""

import re

import pytest

from petquant import api
from support import ROOT
from support.examples import blocks, write_example_files

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    write_example_files(tmp_path)
    monkeypatch.chdir(tmp_path)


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
