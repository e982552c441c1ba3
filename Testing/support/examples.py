"""The examples in the docs, and the files that they name."""

import re

import numpy as np

from petquant.phantoms import body, detectors
from petquant.phantoms.dicom import pet_datasets, write_datasets
from support.curves import write_curves, write_rows
from support.images import save, whole


def write_example_files(folder):
    pet, cases = body.simulate_scan(12, voxel_mm=8).pet, detectors.simulate_cohort(24)
    write_datasets(pet_datasets(pet), folder / "pet")
    for name, region in {"lesion": body.LESION, "site": body.INJECTION_SITE, "arm": body.OTHER_ARM}.items():
        save(whole(region.on(pet.grid)), pet.grid, folder / f"{name}.nrrd")
    write_curves(folder / "curves.csv", detectors.simulate_curves(2000).raw)
    write_rows(
        folder / "cases.csv", [["difference_cps", "activity_mbq"], *np.c_[cases.difference_cps, cases.activity_mbq]]
    )


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
