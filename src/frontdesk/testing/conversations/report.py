"""Results, for a person to read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from frontdesk.testing.conversations.checks import Verdict
from frontdesk.testing.conversations.outcome import Outcome, counted, spending
from frontdesk.testing.conversations.runner import Result

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Runs:
    """Every run of one script."""

    id: str
    results: Sequence[Result]
    needed: int
    """How many of them must not fail."""

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.verdict == "failed"]

    @property
    def verdict(self) -> Verdict:
        others = [result.verdict for result in self.results if result.verdict != "failed"]
        return others[0] if len(others) >= self.needed else "failed"


def details(runs: Runs, title: str, *, verbose: bool) -> Iterator[str]:
    """What failed and what is unjudged, with the transcript of the first run that failed."""
    total, shown = len(runs.results), (runs.failures or runs.results)[0]
    if total > 1:
        yield f"{total - len(runs.failures)} of {total} runs had no failure"
    failed = [text for result in runs.failures for text in result.texts("failed")]
    for text in dict.fromkeys(failed):
        yield f"failed: {text}" + (f" ({counted(failed.count(text), 'run')})" if total > 1 else "")
    if verbose:
        yield from (f"passed: {text}" for text in shown.texts("passed"))
    yield from (f"unjudged: {text}" for text in shown.texts("unjudged"))
    if verbose or runs.failures:
        yield from ("", *transcript(shown.outcome, title), "")


def transcript(outcome: Outcome, title: str) -> Iterator[str]:
    width = max(len("Customer"), len(title)) + 2
    for exchange in outcome.exchanges:
        spoken = [("Customer", text) for text in exchange.written]
        for reply in exchange.replies:
            spoken.append((title, "\n".join([reply.text, " ".join(f"[{each}]" for each in reply.buttons)])))
        for speaker, text in spoken:
            for number, line in enumerate(filter(str.strip, _CONTROL_CHARACTERS.sub("", text).splitlines())):
                yield f"{'' if number else speaker:{width}}{line}"


def summary(every: Sequence[Runs]) -> str:
    verdicts = [runs.verdict for runs in every]
    results = [result for runs in every for result in runs.results]
    checks = [check.verdict for result in results for check in result.checks]
    spent = spending(result.outcome for result in results)
    return f"Conversations: {_tally(verdicts)}\nChecks: {_tally(checks)}\nSpent: {spent}"


def _tally(verdicts: Sequence[Verdict]) -> str:
    counts = f"{verdicts.count('passed')} passed, {verdicts.count('failed')} failed"
    return f"{counts}, {verdicts.count('unjudged')} unjudged" if "unjudged" in verdicts else counts
