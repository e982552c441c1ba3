"""Each paper's network, trained on simulated cases, against the best HU threshold on cases that it has not seen."""

import os
import sys
import tempfile
import time
from functools import partial

import numpy as np

from petquant.cli.main import main
from petquant.imaging.voi import covered_by
from petquant.phantoms.contoured import simulate_contoured
from petquant.segmentation import store
from petquant.segmentation.training.cases import Contoured
from petquant.segmentation.training.train import evaluate

OPTIONS = {
    "prostate": "--simulate 10 --epochs 10 --steps 25 --batch 2 --patch 24 --spacing-mm 3",
    "bowel": "--simulate 10 --epochs 16 --steps 25 --batch 4 --patch 24",
}
UNSEEN_SEEDS = range(101, 106)


def best_threshold_dice(ct, regions):
    """The best of all bands of HU, chosen with the truth in hand."""
    truth, edges = covered_by(regions, ct.grid), np.arange(-1100, 1100, 2)
    hits, taken = (np.r_[0, np.histogram(values, edges)[0].cumsum()] for values in (ct.array[truth], ct.array))
    return (2 * np.subtract.outer(hits, hits) / (np.abs(np.subtract.outer(taken, taken)) + truth.sum())).max()


def run(organ, folder):
    started = time.process_time()
    assert (
        main(["train", "--organ", organ, "--name", organ, "--work", f"{folder}/{organ}", *OPTIONS[organ].split()]) == 0
    )
    minutes = (time.process_time() - started) / 60
    cases = [Contoured(str(seed), "", "", partial(simulate_contoured, organ, seed)) for seed in UNSEEN_SEEDS]
    rows = evaluate(store.load(store.store_folder() / organ), organ, cases)
    print(f"{organ}: {minutes:.1f} CPU minutes of training")
    print("  Dice", [round(row["dice"], 3) for row in rows])
    print("  Surface distance, mm", [row["assd_mm"] and round(row["assd_mm"], 2) for row in rows])
    print("  Best threshold's Dice", [round(float(best_threshold_dice(*case.read())), 3) for case in cases], flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PETQUANT_MODELS"] = f"{folder}/models"
        for organ in sys.argv[1:] or OPTIONS:
            run(organ, folder)
