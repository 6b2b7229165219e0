"""What a conversation costs: model calls, prompt sizes, and dollars by the simulator's billing."""

import asyncio
from statistics import fmean, median

from benchmarks import prompts
from benchmarks.measures import print_table


def main():
    asyncio.run(run())


async def run():
    first, later = await prompts.hold("Sara", people=2)
    print_table(HEADINGS, [row("Sara, first report", first), row("Sara, later reports", later)])


HEADINGS = [
    "Conversation",
    "Turns",
    "Model calls a turn",
    "Median prompt, characters",
    "Read from the cache",
    "Dollars",
]


def row(name, turns):
    read, tokens = (_total(turns, key) for key in ("cached_tokens", "input_tokens"))
    cells = (
        f"{calls(turns):.2f}",
        f"{prompt_size(turns):,.0f}",
        f"{read / tokens:.0%}",
        f"{dollars(turns):.4f}",
    )
    return [name, len(turns), *cells]


def calls(turns):
    """A turn that code answers is left out, so that it does not flatter the figure."""
    return fmean(len(turn.requests) for turn in turns if turn.requests)


def prompt_size(turns):
    """The simulator bills a token for every four characters that the model reads."""
    return median(4 * usage["input_tokens"] for turn in turns for usage in turn.usages)


def dollars(turns):
    return _total(turns, "cost")


def _total(turns, key):
    return sum(usage[key] for turn in turns for usage in turn.usages)
