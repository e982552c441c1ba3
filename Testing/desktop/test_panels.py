"""The panels in desktop Slicer. Each scenario in scenarios/ runs in a Slicer of its own."""

import os
import re

import pytest

from support import ROOT
from support.desktop import MODULES, run_in_slicer

pytestmark = pytest.mark.skipif(
    not os.environ.get("SLICER_EXECUTABLE"),
    reason="The panels are not tested: set SLICER_EXECUTABLE to desktop Slicer.",
)

SCENARIOS = [
    (path.stem, name)
    for path in sorted((ROOT / "Testing" / "desktop" / "scenarios").glob("*.py"))
    for name in re.findall(r"^def (scenario_\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
]


@pytest.mark.parametrize("module", MODULES)
def test_self_test(tmp_path, module):
    code = f"import slicer.testing; slicer.testing.runUnitTest([{str(ROOT / module)!r}], {module!r})"
    exit_code, output = run_in_slicer(code, tmp_path, testing=True)
    assert exit_code == 0, output
    assert re.search(r"Ran [1-9]\d* tests?", output), output


@pytest.mark.parametrize(("file", "name"), SCENARIOS)
def test_scenario(request, tmp_path, file, name):
    variables = {"PETQUANT_TEST_DATA": request.getfixturevalue("data")} if "real" in name else {}
    exit_code, output = run_in_slicer(f"import user; user.run({file!r}, {name!r})", tmp_path, **variables)
    assert exit_code == 0, output
    assert "SCENARIO PASSED" in output, output
    assert "Traceback" not in output, output
