"""The radiomics rows, for the peer that is named. A file named radiomics.py would hide PyRadiomics."""

import os
import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
os.environ.update(OMP_NUM_THREADS="1", PICTOLOGICS_NUM_THREADS="1", PICTOLOGICS_DISABLE_WARMUP="1")

import numpy as np
from scipy.ndimage import gaussian_filter

from benchmarks.timing import medians, row
from petquant.api import radiomics
from petquant.imaging.mask import Mask
from petquant.imaging.units import Units
from petquant.imaging.volume import Volume
from support import ROOT
from support.images import axial_grid, itk_image

R_FIVE_FOLDS_S, R_SHAM_S = 0.38, 38  # FMradio 1.1.1, measured on another machine


def pyradiomics(image, mask):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    extractor = RadiomicsFeatureExtractor(binWidth=0.5, additionalInfo=False)
    return partial(extractor.execute, itk_image(image.array, image.grid), itk_image(mask.array, image.grid))


def pictologics(image, mask):
    from pictologics import Image, RadiomicsPipeline

    families = {"families": ["intensity", "morphology", "texture", "histogram"]}
    steps = [
        {"step": "discretise", "params": {"method": "FBS", "bin_width": 0.5, "min_val": 0.0}},
        {
            "step": "extract_features",
            "params": families | {"include_spatial_intensity": False, "include_local_intensity": False},
        },
    ]
    images = (Image(array, (2.0,) * 3, (0.0,) * 3) for array in (image.array.astype(float), mask.array.view(np.uint8)))
    return partial(RadiomicsPipeline().add_config("own", steps).run, *images, config_names=["own"])


def features(name, peer):
    for radius in (6, 20, 50):
        inside = ((np.indices((2 * radius + 1,) * 3) - radius) ** 2).sum(axis=0) < radius**2
        texture = gaussian_filter(np.random.default_rng(0).standard_normal(inside.shape, np.float32), 1)
        image = Volume(10 + 2 * texture / texture.std(), axial_grid(inside.shape, (2, 2, 2)), Units.ARBITRARY)
        mask = Mask(inside, image.grid)
        ours, theirs = medians(
            partial(radiomics.extract_features, image, mask, radiomics.PET_PRESET), peer(image, mask), rounds=5
        )
        row(f"107 features, sphere of {inside.sum():,} voxels", ours, name, theirs)


def factor_model(table):
    lesions = radiomics.read_lesions(table, id="id", exclude=["outer_fold", "penalty_fold"])
    runs = (partial(radiomics.compare_models, lesions, radiomics.ModelSettings(shuffles=count)) for count in (0, 100))
    once, with_sham = medians(*runs, rounds=5)
    row("Five folds of 40 x 105, two models, the final fit and its figures' data", once, "R", R_FIVE_FOLDS_S)
    row("The same, with 100 shuffles", with_sham, "R", R_SHAM_S)


if __name__ == "__main__":
    (peer,) = sys.argv[1:]
    if peer == "FMradio":
        data = Path(os.environ.get("PETQUANT_TEST_DATA", ROOT.parent / "shared" / "data"))
        factor_model(data / "factor_model" / "a_40x105" / "input.csv")
    else:
        features(peer, {"PyRadiomics": pyradiomics, "Pictologics": pictologics}[peer])
