"""What all six panels must do alike."""

import importlib
import subprocess
import sys

import slicer
from user import click, home, near, open_panel, screenshot, settle, stroke

from petquant import api
from petquant.cli.main import main
from petquant.phantoms import body
from petquant.scene import pets, segments
from support.uses import REGIONS, USES, head_of, write_files


def scan(use, seed=0):
    pet = body.simulate_scan(12, voxel_mm=6, seed=seed).pet
    return pet if use.pet == "pet.nii" else head_of(pet)


def outline(use, pet, vois=None):
    logic, vois = importlib.import_module(f"{use.module}Lib.logic"), vois or segments.new_segmentation(pet)
    for role, name in use.roles.items():
        segment_id = segments.add_segment(vois, REGIONS[name], pet)
        if role:
            segments.assign_role(vois, getattr(logic, role), segment_id)
    settle()
    return vois


def logic_of(use):
    return getattr(importlib.import_module(use.module), f"{use.module}Logic")()


def numbers(result):
    rows = [row for table in result.tables for row in table.rows]
    values = [
        *(m.value for m in result.measures),
        *result.features.values(),
        *(v for row in rows for v in row.values()),
    ]
    return [value for value in values if isinstance(value, float)]


def same_numbers(found, expected):
    assert len(numbers(found)) == len(numbers(expected)) >= 4
    for value, wanted in zip(numbers(found), numbers(expected), strict=True):
        assert abs(value - wanted) <= 1e-5 * abs(wanted) + 1e-9, (found.analysis, value, wanted)


def scenario_panel_console_shell_and_batch_agree():
    write_files(home(), scan(USES[0]))
    library = sys.modules["petquant"].__path__[0] + "/.."
    subprocess.run(
        [sys.executable, "-m", "petquant", "batch", home() / "manifest.csv", "-o", home() / "run", "--workers", "1"],
        cwd=library,
        check=True,
    )
    for use in USES:
        assert main([*use.command.split(), "-o", f"{use.module}.json"]) == 0
        expected = api.load_result(f"{use.module}.json")
        (saved,) = (path for path in (home() / "run").rglob("result.json") if use.module.lower() in str(path).lower())
        same_numbers(api.load_result(saved), expected)
        slicer.mrmlScene.Clear()
        pet = slicer.util.loadVolume(str(home() / use.pet))
        panel = open_panel(use.module)
        vois = outline(use, pet)
        same_numbers(panel.result, expected)
        same_numbers(use.console(logic_of(use), pet, vois), expected)


def scenario_an_extravasation_shows_in_every_panel():
    pet = pets.add_pet(slicer.mrmlScene, scan(USES[1]), "PET")
    open_panel("ExtravasationModule")
    vois = outline(USES[1], pet)
    near(open_panel("ExtravasationModule").result["fraction_percent"], 12, 0.02)
    for use in (USES[0], *USES[2:-1]):
        panel = open_panel(use.module)
        outline(use, pet, vois)
        assert "extravasation" in [finding.code for finding in panel.result.findings], use.module
    assert open_panel("GliomaGradingModule").result is None  # a whole body is no head


def scenario_no_result_outlives_its_inputs():
    for use in USES:
        print(use.module, flush=True)
        slicer.mrmlScene.Clear()
        panel = open_panel(use.module)
        assert panel.result is None
        pet = pets.add_pet(slicer.mrmlScene, scan(use), "PET")
        settle()
        vois = outline(use, pet)
        first, segment_id = panel.result, vois.GetSegmentation().GetNthSegmentID(0)

        pet.SetName("<b>Renamed</b>")
        vois.GetSegmentation().GetSegment(segment_id).SetName("=1+1")
        settle()
        same_numbers(panel.result, first)

        panel.painter.start(pet, vois, segment_id)
        settle()
        click(panel.painter.erase)
        stroke(REGIONS[next(iter(use.roles.values()))].centre)
        assert panel.result is None or numbers(panel.result) != numbers(first)
        click(panel.painter.undo)
        same_numbers(panel.result, first)

        other = pets.add_pet(slicer.mrmlScene, scan(use, 1), "Another patient")
        settle()
        assert (panel.pet, panel.result, panel.painter.segment_id) == (other, None, None)
        slicer.mrmlScene.RemoveNode(other)
        settle()
        panel.ui.petSelector.setCurrentNode(pet)
        settle()
        same_numbers(panel.result, first)

        slicer.util.reloadScriptedModule(use.module)
        panel = open_panel(use.module)
        same_numbers(panel.result, first)
        vois.RemoveSegment(segment_id)
        settle()
        assert panel.result is None
        outline(use, pet, vois)
        assert panel.result
        slicer.mrmlScene.RemoveNode(pet)
        settle()
        assert panel.result is None


def scenario_dark_theme_on_a_laptop():
    window = slicer.util.mainWindow()
    slicer.app.setStyle("Dark Slicer")
    slicer.app.setPalette(slicer.app.style().standardPalette())
    window.resize(1366, 768)
    for use in USES:
        slicer.mrmlScene.Clear()
        pet = pets.add_pet(slicer.mrmlScene, scan(use), "PET")
        panel = open_panel(use.module)
        slicer.util.setSliceViewerLayers(background=pet, fit=True)
        outline(use, pet)
        assert not getattr(slicer.modules, use.module.lower()).icon.isNull()
        screenshot(f"dark-{use.module}")
        sections = sorted(panel.form.findChildren("ctkCollapsibleButton"), key=lambda section: section.y)
        titles = [section.text.split()[0] for section in sections if not section.collapsed]
        assert [title for title in titles if title != "Registration"] == ["Inputs", "VOIs", "Result", "Export"]
        assert all(section.collapsed for section in sections[len(titles) :])
        for section in panel.form.findChildren("ctkCollapsibleButton"):
            section.collapsed = False
        settle()
        assert panel.form.minimumSizeHint.width() <= 520, (use.module, panel.form.minimumSizeHint.width())
        assert window.width == 1366
