"""Every other feature from Python, the shell and a panel, at its usual size and at ten times that."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.timing import command, rows_from_slicer
from benchmarks.tool_cases import TOOLS

SCALES = (1, 10)


def seconds(tool, scale):
    start = time.perf_counter()
    tool.call(scale)
    return f"{time.perf_counter() - start:.2f} s"


def main(scratch, keys):
    print("| Feature | Python | Ten times | Command | Ten times |\n|---|---|---|---|---|")
    jobs = []
    for key in keys:
        tool, calls, commands = TOOLS[key], [], []
        for scale in SCALES:
            (folder := scratch / f"{key}-{scale}").mkdir()
            tool.write(folder, scale)
            os.chdir(folder)
            if scale == 1:
                tool.call(scale)  # pays for the imports
            calls.append(seconds(tool, scale))
            commands.append(command(*tool.arguments(scale), rounds=0))
            if tool.in_a_panels_worker:
                jobs.append([f"{key}, {scale}", [_located(word, folder) for word in tool.arguments(scale)]])
        print(f"| {tool.name} | {' | '.join(calls + commands)} |", flush=True)
    (scratch / "jobs.json").write_text(json.dumps(jobs))
    print(*rows_from_slicer("every_tool", scratch), sep="\n")


def _located(word, folder):
    """A panel's worker runs in another folder."""
    return str(folder / word) if (folder / word).exists() else word


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), sys.argv[1:] or TOOLS)
