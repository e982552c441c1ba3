"""Timing in turns, so that a slow moment of the machine hits both sides."""

import os
import statistics
import subprocess
import sys
import time


def medians(*actions, rounds=7, clock=time.process_time, before=lambda: None):
    """Each action's median seconds, after one round of warming up."""
    times = [[] for _ in actions]
    for _ in range(rounds + 1):
        for action, own in zip(actions, times, strict=True):
            before()
            start = clock()
            action()
            own.append(clock() - start)
    return [statistics.median(own[1:]) for own in times]


def row(task, ours, peer, theirs):
    against = f"{peer}, {1000 * theirs:.1f} ms | {theirs / ours:.1f}"
    print(f"| {task} | {1000 * ours:.1f} ms | {against} |", flush=True)


def command(*arguments, rounds=3):
    """Wall seconds and peak memory of a whole command, imports included. With no rounds, it runs just once."""
    measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    line, times = [sys.executable, "-c", measure, sys.executable, "-m", "petquant", *map(str, arguments)], []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        peak_kb = int(subprocess.check_output(line))
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times[1:] or times):.2f} s, {peak_kb / 1024:.0f} MB"


def rows_from_slicer(function, home, **variables):
    """The table rows that a function of in_slicer.py prints."""
    from support.desktop import run_in_slicer

    if not os.environ.get("SLICER_EXECUTABLE"):
        print("The panels are not timed: set SLICER_EXECUTABLE to desktop Slicer.")
        return []
    _, output = run_in_slicer(f"import user; user.run('benchmarks.in_slicer', {function!r})", home, **variables)
    assert "SCENARIO PASSED" in output, output
    return [line for line in output.splitlines() if line.startswith("| ")]
