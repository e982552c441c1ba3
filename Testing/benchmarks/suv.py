"""SUV, measures and extravasation. Needs the benchmark extra, the public test scans and, for the panels,
SLICER_EXECUTABLE.
"""

import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
import SimpleITK as sitk
from scipy.stats import linregress
from zrad.image import Image

from benchmarks.timing import medians, row, rows_from_slicer
from petquant import api
from petquant.phantoms import body, detectors
from petquant.phantoms.dicom import pet_datasets, write_datasets
from support import ROOT

DATA = Path(os.environ.get("PETQUANT_TEST_DATA", ROOT.parent / "shared" / "data"))


def dicom_to_suv(name, folder, rounds):
    times = medians(lambda: api.read_pet(folder).suv(), lambda: Image.from_dicom(str(folder), "PET"), rounds=rounds)
    row(f"DICOM to SUV, {name}", times[0], "Z-Rad", times[1])


def calibration():
    cases = detectors.simulate_cohort(24)
    x, y = np.log(cases.difference_cps), np.log(cases.activity_mbq)

    def plain_loop():
        draws = np.random.default_rng(0).integers(24, size=(10_000, 24))
        np.percentile([linregress(x[drawn], y[drawn]).rvalue ** 2 for drawn in draws], [2.5, 97.5])

    ours, theirs = medians(lambda: api.calibrate(cases), plain_loop, rounds=3)
    row("Calibration of 24 cases, both models and the evaluation", ours, "`linregress` loop, one model", theirs)


def write_large_scan(folder):
    datasets = pet_datasets(body.simulate_scan(12, 1.65).pet)
    for dataset in datasets:
        dataset.Manufacturer = "GE"  # Z-Rad warns on every slice of an unknown maker's
    return write_datasets(datasets, folder)


if __name__ == "__main__":
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    with tempfile.TemporaryDirectory() as scratch:
        print("| Task | PETQuant | Peer | Times as fast |\n|---|---|---|---|")
        dicom_to_suv("real scan, 4.4 million voxels", DATA / "wholebody_pet" / "pet", 7)
        dicom_to_suv("simulated scan, 47 million voxels", write_large_scan(Path(scratch, "pet")), 3)
        calibration()
        print(*rows_from_slicer("strokes", Path(scratch), PETQUANT_TEST_DATA=DATA), sep="\n")
