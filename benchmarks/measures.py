"""Reading a process's CPU time and memory, and printing tables. Linux only."""

import ctypes
import os
import re
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks import peers

ROOT = Path(__file__).parents[1]
QUICK = bool(os.environ.get("QUICK"))
"""Shrinks a benchmark to show that it runs. Its figures then mean nothing."""


@contextmanager
def scratch_folder():
    # Not in the system's temporary folder, which may be in memory: a commit has to reach a disk.
    peers.FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=peers.FOLDER) as folder:
        yield Path(folder)


def cpu_seconds(pid):
    """User and system time in all its threads. /proc gives that only to the nearest 10 ms."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return time.clock_gettime(clock.value)


def peak_memory(pid):
    """In MB."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def spread(values, digits):
    """The median, with the range."""
    middle, least, most = (f"{each(values):,.{digits}f}" for each in (median, min, max))
    return middle if least == most else f"{middle} ({least} to {most})"


def print_table(headings, rows):
    print()
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
