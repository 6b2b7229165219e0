"""Scripted conversations with the built-in assistants, in guided mode.

The scripts were written for a model, and go on whatever they are asked, so some cannot pass without one.
The score is published. What must hold is that every message is met and nothing breaks.
"""

import asyncio

from rich.console import Console

from evals import REFERENCE
from frontdesk.config import Config
from frontdesk.testing.conversations.runner import Options, run_files, summary


def main(quick):
    sound = True
    options = Options(models=["guided"])
    # Leads has no guide to embed, so it is the quick one.
    for file in sorted((REFERENCE / "conversations").glob("leads.yaml" if quick else "*.yaml")):
        every = asyncio.run(run_files([file], Config(), options, Console(quiet=True)))
        print(f"{file.name}\n{summary(every)}")
        for runs in every:
            [result] = runs.results
            faults = [*result.outcome.troubles(), *_unanswered(result.outcome)]
            sound = sound and not faults
            if runs.verdict == "failed":
                keys = dict.fromkeys(text.partition(":")[0] for text in result.texts("failed"))
                print(f"  {runs.id}: {', '.join(keys)}")
            for fault in faults:
                print(f"  FAULT in {runs.id}: {fault}")
    return sound


def _unanswered(outcome):
    """Silence is right only once the conversation is with staff."""
    for exchange in outcome.exchanges:
        waiting = exchange.written[0].startswith("[wait")
        if not (exchange.replies or waiting or outcome.conversation.handoff_reason):
            yield f"no reply to {exchange.written}"
