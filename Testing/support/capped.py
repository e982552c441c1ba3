"""A command under a cap on its memory and its work."""

import os
import subprocess
import sys

import pytest

from petquant.worker import LIBRARY_FOLDER

resource = pytest.importorskip("resource")


def run_capped(command, folder, gigabytes=1.5, cpu_seconds=30):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 1e9),) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds,) * 2)

    variables = {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(LIBRARY_FOLDER)}  # each thread reserves memory
    line = [sys.executable, "-m", "petquant", *command.split()]
    return subprocess.run(line, cwd=folder, env=os.environ | variables, preexec_fn=cap, capture_output=True, text=True)
