"""Every per-patient analysis through the shell, a batch run, the panel and the console, at three sizes."""

import os
import sys
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[1])]

import numpy as np

from benchmarks.timing import command, rows_from_slicer
from petquant.imaging.grid import Grid
from petquant.imaging.pet import Pet
from petquant.phantoms import body
from support.uses import USES, write_files

SIZES = {"Usual": (244, 111, 167), "Ten times": (533, 242, 364), "Total body": (650, 440, 440)}


def write_case(folder, shape):
    """One simulated patient, on voxels that give the shape."""
    coarse = body.simulate_scan(12, voxel_mm=3.6).pet
    picks = [np.arange(new) * old // new for old, new in zip(coarse.grid.shape, shape, strict=True)]
    steps = coarse.grid.steps * np.divide(coarse.grid.shape, shape)[:, None]
    pet = Pet(coarse.array[np.ix_(*picks)], Grid.from_axes(shape, coarse.grid.origin, steps), coarse.header)
    write_files(folder, pet)


def main(scratch):
    for size, shape in SIZES.items():
        folder = scratch / size
        write_case(folder, shape)
        os.chdir(folder)
        print(f"\n{size}: {np.prod(shape):,} voxels")
        for use in USES:
            print(f"| {use.manifest['analysis']} | {command(*use.command.split(), rounds=0)} |", flush=True)
        print(
            f"| batch of all six | {command('batch', 'manifest.csv', '-o', 'run', '--workers', 1, rounds=0)} |",
            flush=True,
        )
    print(*rows_from_slicer("every_panel", scratch), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
