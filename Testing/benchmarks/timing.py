"""Timing in turns, so that a slow moment of the machine hits both sides."""

import statistics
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
