"""The figures of glioma grading in docs/validation.md. Name a part to run only that: all take about 15 minutes."""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np

from petquant.api import glioma
from petquant.imaging.head import Head
from petquant.imaging.registration import register
from petquant.phantoms import glioma as phantom
from support import ROOT, brains


def registration():
    """Every trial has the largest misalignment, 15 degrees and 20 mm."""
    brain = brains.real_brain(Path(os.environ.get("PETQUANT_TEST_DATA", ROOT.parent / "shared" / "data")))
    fixed, random = Head(brain), np.random.default_rng(2024)
    for kind, limit_mm in brains.LIMITS_MM.items():
        errors = []
        for _ in range(20):
            truth = brains.misalignment(random)
            moving = Head(brains.rescanned(brain, kind, truth, random))
            found = register(fixed, moving)
            errors.append(np.inf if found.problem else brains.largest_error_mm(brain, found.matrix, truth))
        within = f"{np.less(errors, limit_mm).sum()} of 20 within {limit_mm} mm"
        print(f"{kind}: {within}, median {np.median(errors):.2f}, worst {max(errors):.2f}")


def slopes():
    t2 = phantom.simulate_mri("t2", np.eye(4))
    for uptake in (phantom.rising, phantom.washing_out):
        scans = [phantom.simulate_fet(uptake, frames, seed=len(frames)) for frames in (phantom.BIOGRAPH, phantom.ECAT)]
        found = [glioma.measure_glioma(glioma.register_study(t2, scan), phantom.CORE) for scan in scans]
        print(
            uptake.__name__, f"true {phantom.true_slope(uptake):.3f}", *(f"{r['slope_suv_per_h']:.3f}" for r in found)
        )


def _short_searches(cohorts, **changes):
    """Leave-one-out over the default sets, with the three quickest classifiers."""
    settings = glioma.TrainingSettings(classifiers=["lda", "bayes", "knn"], **changes)
    with glioma.local_processes() as executor:
        return [glioma.train(cohort, settings, executor)[1] for cohort in cohorts]


def noise():
    results = _short_searches(phantom.simulate_cohort(signal=0, seed=seed) for seed in range(30))
    for key in ("nested_accuracy", "optimistic_accuracy"):
        values = [result[key] for result in results]
        print(f"{key} on 30 tables of noise: mean {np.mean(values):.3f}, SD {np.std(values, ddof=1):.3f}")
    print({key: sum(result[key] <= 0.05 for result in results) for key in ("kappa_p", "permutation_p")}, "at 0.05")


def cohort():
    results = _short_searches((phantom.simulate_cohort(signal=1.5, seed=seed) for seed in range(10)), permutations=0)
    nested = np.array([[row["nested"] for row in result["modalities"]] for result in results])
    print(
        dict(
            zip(
                [row["modality"] for row in results[0]["modalities"]],
                nested.mean(axis=0).round(3).tolist(),
                strict=True,
            )
        )
    )
    print(f"A multimodal set was chosen in {sum(r['model'].startswith('Multimodal') for r in results)} of 10 cohorts")


PARTS = {
    "registration": registration,
    "slopes": slopes,
    "noise": noise,
    "cohort": cohort,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
