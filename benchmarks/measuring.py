"""Fair timings, and the table rows that show them."""

import os
import platform
import re
import subprocess
import sys
import time
import warnings
from importlib.metadata import version
from pathlib import Path

# A child's peak starts at its parent's size, so a small process stands between.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def race(*calls, turns=3, repeat=1):
    """Each call's best seconds. They take turns, so a busy spell hurts all alike."""
    best = [float("inf")] * len(calls)
    for _ in range(turns):
        for index, call in enumerate(calls):
            start = time.perf_counter()
            for _ in range(repeat):
                call()
            best[index] = min(best[index], (time.perf_counter() - start) / repeat)
    return best


def compared(ours, theirs, **how):
    """The cells for our time, the peer's, and their ratio."""
    mine, peer = race(ours, theirs, **how)
    return seconds(mine), seconds(peer), times(peer / mine)


def on_every_core(function, cases):
    """`function(*case)` for each, in order, in processes of one thread. Not for timings."""
    from joblib import Parallel, delayed

    return Parallel(-1, return_as="generator")(delayed(_quietly)(function, case) for case in cases)


def _quietly(function, arguments):
    with warnings.catch_warnings(action="ignore"):
        return function(*arguments)


def measured(*arguments):
    """Seconds, peak memory in words, and standard output."""
    command = [sys.executable, "-c", WATCHER, *map(str, arguments)]
    *output, last = subprocess.run(command, check=True, capture_output=True).stdout.splitlines()
    taken, peak = map(float, last.split())
    return taken, f"{peak * (1 if sys.platform == 'darwin' else 1024) / 1e6:,.0f} MB", output


def seconds(value):
    if value >= 0.9995:
        return f"{value:.3g} s"
    return f"{value * 1e3:.3g} ms" if value >= 0.9995e-3 else f"{value * 1e6:.3g} µs"


def times(ratio):
    return f"{ratio:.1f}×" if ratio >= 0.095 else f"{ratio:.1g}×"


def row(*cells):
    return "| " + " | ".join(map(str, cells)) + " |"


def header(first, *others):
    return row(first, *others) + "\n" + row("---", *["--:"] * len(others))


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("numba", "numpy", "scipy", "scikit-learn")
    )
    return (
        f"Measured on {os.cpu_count()} cores of {named[1] if named else platform.processor()}, "
        f"with Python {platform.python_version()}, {libraries}."
    )
