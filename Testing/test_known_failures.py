"""The ways in which comparable tools fail their users, and the tests that keep each out of PETQuant."""

import json
import multiprocessing.process
import subprocess
import sys

import numpy as np
import pytest

from petquant.api import batch, glioma
from petquant.imaging.grid import Grid
from petquant.imaging.image_files import write_image_file
from petquant.imaging.mask import Mask
from petquant.phantoms.glioma import simulate_cohort
from petquant.segmentation import store
from support import ROOT
from support.batch import write_cohort
from support.capped import run_capped
from support.models import band_model

SUV, MASKS, HERE = "imaging/test_dicom_suv.py", "imaging/test_masks.py", "test_known_failures.py"
FEATURES, STORE = "analyses/radiomics/test_features.py", "segmentation/test_store.py"
# Each failure's tests: a file, and the names of its tests or of their cases.
TESTS = {
    "the injection's date is ignored": {SUV: ["over midnight", "injected three days before"]},
    "one of the two injection tags is absent": {SUV: ["only the injection's time", "only the injection's date-time"]},
    "decay is corrected twice": {SUV: ["corrected to injection"]},
    "a time zone stops the SUV": {SUV: ["zone on the injection alone", "injection in another zone"]},
    "no weight or dose": {
        SUV: ["test_refusals_name_the_cause", "test_missing_values_can_be_supplied_and_are_recorded"]
    },
    "counts pass for SUV": {SUV: ["Philips SUV factor", "PROPCNTS", "test_zero_philips_factor_is_refused"]},
    "a correction changes nothing": {
        SUV: ["test_a_correction_changes_the_suv_however_it_is_stored"],
        "scene/test_logic.py": ["test_overrides_rescale_the_volume_and_can_be_taken_back"],
        "desktop/scenarios/extravasation.py": ["scenario_no_result_outlives_its_inputs"],
    },
    "frames are stacked": {SUV: ["test_dynamic_series_gives_frames_with_their_times"]},
    "a mask on another grid": {
        MASKS: [
            "test_placing_a_mask_equals_simpleitk_nearest_neighbour",
            "test_a_mask_that_does_not_overlap_is_refused_unless_another_does",
        ],
        HERE: ["test_a_mask_whose_geometry_was_rounded"],
    },
    "a mask is cropped in silence": {MASKS: ["test_a_mask_partly_outside_is_measured_and_says_how_much"]},
    "Bq/mL in bins meant for SUV": {FEATURES: ["test_pet_is_measured_in_suv_with_its_tlg", "test_refusals"]},
    "one grey level": {FEATURES: ["test_a_bin_wider_than_the_range_is_flagged"]},
    "a firewall or a stalled download": {
        STORE: [
            "test_a_failed_download_installs_nothing_and_can_be_repeated",
            "test_a_model_is_downloaded_with_consent_and_only_once",
            "test_totalsegmentators_folder_gives_the_defaults",
        ]
    },
    "a long CT fills the memory": {HERE: ["test_a_ct_of_800_slices_under_a_memory_cap"]},
    "Slicer freezes": {
        "desktop/scenarios/prostate.py": ["scenario_segment_cancel_and_segment_again"],
        "desktop/scenarios/dicom_export.py": ["scenario_a_long_export_keeps_the_window_alive_and_can_be_cancelled"],
    },
    "a bundled package is replaced": {
        "desktop/scenarios/measure.py": ["scenario_packages_need_consent_and_change_nothing_bundled"]
    },
    "torch loads in Slicer's process": {HERE: ["test_the_scene_segments_without_loading_torch"]},
    "a process pool starts in Slicer": {HERE: ["test_the_console_starts_no_process_pool"]},
    "no batch mode": {"batch/test_processes.py": ["test_a_run_that_is_killed_at_random_resumes_to_the_same_table"]},
}


@pytest.mark.parametrize("failure", TESTS)
def test_each_has_its_tests(failure):
    for file, names in TESTS[failure].items():
        source = (ROOT / "Testing" / file).read_text(encoding="utf-8")
        for name in names:
            assert (f"def {name}(" if name.startswith(("test_", "scenario_")) else f'"{name}"') in source


def test_a_mask_whose_geometry_was_rounded():
    turn = np.array([[1, 0, 0], [0, np.cos(0.3), np.sin(0.3)], [0, -np.sin(0.3), np.cos(0.3)]])
    grid = Grid.from_axes((30, 40, 50), (-101.23456, 7.65432, 999.99949), 4.07283 * turn)
    inside = np.random.default_rng(0).random(grid.shape) < 0.5
    voi = Mask(inside, Grid(grid.shape, grid.matrix.round(3))).on(grid)
    assert np.array_equal(voi.within(grid.whole), inside)
    assert not voi.outside_share


def test_a_ct_of_800_slices_under_a_memory_cap(tmp_path, model_store):
    """A rod of 40 by 40 voxels through a body."""
    plane = np.full((512, 512), -1000, np.int16)
    plane[100:400, 60:450], plane[200:240, 200:240] = 0, 900
    grid = Grid.from_axes((800, 512, 512), (0, 0, 0), np.eye(3)[::-1])
    write_image_file(tmp_path / "ct.nrrd", np.broadcast_to(plane, grid.shape), grid)
    store.install(band_model({"colon": (450, 1200)}, spacing_mm=[4] * 3))
    run = run_capped("segment ct.nrrd --organ bowel --model bands -o bowel.nrrd --json", tmp_path, 2, 120)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout)["volume_ml"] == pytest.approx(40 * 40 * 800 / 1000, rel=0.02)


def test_the_scene_segments_without_loading_torch(model_store):
    pytest.importorskip("slicer")
    store.install(band_model({"prostate": (20, 60)}, spacing_mm=[8] * 3))
    script = """
import sys, slicer
from petquant.phantoms.pelvis import simulate_pelvis
from petquant.scene.segmenting import segment_node
from petquant.scene.volumes import add_volume
scene = slicer.vtkMRMLScene()
found = segment_node(add_volume(scene, simulate_pelvis().ct(8), "CT"), "prostate", "bands")
print(found.mask.name, "torch" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "SlicerPETQuant", capture_output=True, text=True)
    assert run.stdout.split()[-2:] == ["Prostate", "False"], run.stderr


def test_the_console_starts_no_process_pool(tmp_path, monkeypatch):
    pytest.importorskip("sklearn")
    pytest.importorskip("filelock")
    monkeypatch.delattr(multiprocessing.process.BaseProcess, "start")
    assert batch.run_batch(write_cohort(tmp_path, 8), tmp_path / "out", workers=2, progress=None)["done"] >= 3
    settings = glioma.TrainingSettings(classifiers=["lda"], folds=3, permutations=0)
    assert glioma.train(simulate_cohort(20, signal=3, images=["pet"]), settings)[1]["nested_accuracy"] > 0.7
