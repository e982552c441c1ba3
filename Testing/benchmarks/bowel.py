"""The bowel analysis against plain NumPy and scikit-learn. Run it alone: python Testing/benchmarks/bowel.py"""

from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score
from timing import medians, row

from petquant.analyses.bowel.reference_study import TABLE_1
from petquant.api import bowel

OBJECTS = 500


def plain_table_1(noise):
    random, truth, table = np.random.default_rng(0), np.repeat([0, 1], OBJECTS), []
    for design in TABLE_1.values():
        measures = []
        for with_insert in (False, True):
            intensities, sizes = design.cylinders(with_insert)
            means = np.repeat(intensities, sizes)
            deviations = np.sqrt(means)
            for _ in range(OBJECTS):
                if noise == "voxel":
                    voxels = random.normal(means, deviations)
                else:
                    voxels = np.repeat(random.normal(intensities, np.sqrt(intensities)), sizes)
                measures.append([*np.percentile(voxels, range(101), method="hazen"), voxels.mean()])
        table.append([roc_auc_score(truth, column) for column in np.transpose(measures)])
    return table


if __name__ == "__main__":
    print("| Task | PETQuant | Peer | Ratio |\n|---|---|---|---|")
    for noise in bowel.Noise:
        study = partial(bowel.reference_study, bowel.StudySettings(noise, OBJECTS, sweeps=False))
        ours, theirs = medians(study, partial(plain_table_1, noise), rounds=1)
        row(f"Table 1, one draw a {noise}", ours, "a loop over np.percentile and roc_auc_score", theirs)
