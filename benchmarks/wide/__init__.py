"""Every feature, through the interface that users call, at its usual size and at ten times that.

See "Every feature" in docs/performance.md.
"""

import asyncio
import os
import re
import time
import traceback
from dataclasses import dataclass
from statistics import median

from benchmarks.measures import QUICK, print_table
from benchmarks.wide import commands, pages, turns
from benchmarks.wide.site import open_site

FEATURES = [*commands.BEFORE_SERVING, *pages.FEATURES, *turns.FEATURES, *commands.AFTER_SERVING]
HEADINGS = ["Feature", "Size", "Time", "Size ×10", "Time", "Growth", "Longest stall", "Peak memory"]
MOST_ROUNDS = 1 if QUICK else 5
ENOUGH_SECONDS = 1
STALL_LIMIT = 0.05


@dataclass(frozen=True)
class Figures:
    size: str
    seconds: float
    stall: float | None
    megabytes: float | None


def main():
    chosen = [each for each in FEATURES if re.search(os.environ.get("ROWS", ""), each.name, re.IGNORECASE)]
    if not chosen:
        raise SystemExit("ROWS matches no feature.")
    asyncio.run(_compare(chosen))


async def _compare(features):
    started, failed = time.perf_counter(), False
    async with open_site(1) as usual, open_site(10) as large:
        print_table(HEADINGS, [])
        for each in features:
            try:
                cells = _cells(await _measure(each, usual), await _measure(each, large))
            except Exception:
                traceback.print_exc()
                cells, failed = ["**failed**"], True
            print(f"| {' | '.join([each.name, *cells])} |", flush=True)
    print(f"\nThe run took {time.perf_counter() - started:.0f} s.")
    if failed:
        raise SystemExit("A feature failed.")


async def _measure(feature, site):
    await site.fill(*feature.needs)
    await site.set_serving(feature.served)
    site.samples.clear()
    started = time.perf_counter()
    for _ in range(1 if feature.once else MOST_ROUNDS):
        await feature.run(site)
        if time.perf_counter() - started > ENOUGH_SECONDS:
            break
    stalls = [each.stall for each in site.samples if each.stall is not None]
    return Figures(
        feature.size(site),
        median(each.seconds for each in site.samples),
        max(stalls, default=None),
        max(each.megabytes for each in site.samples),
    )


def _cells(usual, large):
    return [
        usual.size,
        _duration(usual.seconds),
        large.size.partition(" ")[0],
        _duration(large.seconds),
        f"{large.seconds / usual.seconds:.1f}",
        "" if large.stall is None else _stall(max(usual.stall, large.stall)),
        f"{large.megabytes:,.0f} MB" if large.megabytes else "",
    ]


def _duration(seconds):
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _stall(seconds):
    return f"**{_duration(seconds)}**" if seconds > STALL_LIMIT else _duration(seconds)
