"""The nested search against scikit-learn's, and the default training."""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
from threadpoolctl import threadpool_limits
from timing import row

from petquant.analyses.glioma.protocol import GRIDS
from petquant.analyses.glioma.sample import draw_sample
from petquant.analyses.glioma.search import outer_splits, search
from petquant.api import glioma
from petquant.phantoms import glioma as phantom
from support.plain_search import plain_nested_search


def timed(action, clock=time.process_time):
    start = clock()
    return action(), clock() - start


def search_against_grid_search():
    """All seven classifiers with their whole grids, on three of the sets and in 11 outer folds."""
    settings = glioma.TrainingSettings(folds=11, permutations=0)
    sample = draw_sample(phantom.simulate_cohort(signal=0.5), settings)
    names = ("T2, texture", "Multimodal, all features", "Multimodal, 5 principal components")
    sample = replace(sample, members={each: rows for each, rows in sample.members.items() if each.name in names})
    splits = outer_splits(sample, settings)
    with threadpool_limits(1):
        found, ours = timed(lambda: search(sample, settings).validation)
        plain, theirs = timed(
            lambda: plain_nested_search(sample.x, sample.y, sample.members, ["variance"], GRIDS, splits)
        )
    row("Nested search, 44 patients, 3 sets, 62 points, 11 folds", ours, "GridSearchCV", theirs)
    choices = sum((*choice, point) == peer for (choice, point), (peer, _) in zip(found.chosen[::4], plain, strict=True))
    predictions = np.equal(found.nested.predicted, [label for _, labels in plain for label in labels]).sum()
    print(f"The same: {choices} of {len(splits)} choices, and {predictions} of 44 predictions")


def default_search():
    before = sum(os.times()[:4])
    with glioma.local_processes(2) as executor:
        (_, result), seconds = timed(lambda: glioma.train(phantom.simulate_cohort(), None, executor), time.monotonic)
    cpu = sum(os.times()[:4]) - before
    print(f"Default search, 44 patients, two processes: {seconds:.0f} s, and {cpu:.0f} s of CPU. {result.headline}")
    print({row["modality"]: round(row["nested"], 2) for row in result["modalities"]}, result["model"])


if __name__ == "__main__":
    search_against_grid_search()
    default_search()
