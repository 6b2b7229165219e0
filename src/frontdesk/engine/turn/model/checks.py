"""Turns the model's reply into what may be sent: checked sentences, with the runtime's own citations."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from itertools import takewhile

from frontdesk.core.sources import Source
from frontdesk.engine.services.live import Activity
from frontdesk.engine.turn.attempt import Attempt, Response
from frontdesk.engine.turn.model.judge import judge
from frontdesk.engine.turn.model.prompt import for_model
from frontdesk.engine.turn.model.vetting import NO_ANSWER, Vetted, Vetter
from frontdesk.engine.turn.sources.evidence import Evidence
from frontdesk.knowledge.citations import split_sentences


def needs_check(attempt: Attempt, reply: str) -> bool:
    """Also a reply that cites although it was given nothing."""
    if attempt.evidence.checked or not attempt.snapshot.has_knowledge:
        return attempt.evidence.checked
    return NO_ANSWER in reply or any(each.cites for each in split_sentences(reply))


async def check_reply(attempt: Attempt, reply: str) -> Response:
    turn, evidence = attempt.turn, attempt.evidence
    evidence.own.append([for_model(each.after) for each in turn.records.changes.values() if each.after])
    evidence.own.append(attempt.deployment.instructions)
    await _withdraw_removed(attempt)
    vetter = Vetter(turn, evidence)
    vetted = written = await asyncio.to_thread(vetter.vet, reply)
    if not all(each.passed for each in vetted):
        await attempt.check_not_superseded()
        vetted = await judge(attempt, vetter, vetted)
        await _withdraw_removed(attempt)
        vetted = [_unless_withdrawn(evidence, each) for each in vetted]
    attempt.trace.add(
        "check", sentences=[_verdict(evidence, *pair) for pair in zip(written, vetted, strict=True)]
    )

    text, sources = _compose(evidence, vetted)
    unanswered = NO_ANSWER in reply or not (text and all(each.passed for each in vetted))
    notice = turn.translate("cited.unconfirmed_part" if sources else "cited.unconfirmed")
    return Response(_with_notice(text, notice) if unanswered else text, tuple(sources), unanswered=unanswered)


@asynccontextmanager
async def streaming(attempt: Attempt) -> AsyncIterator[Callable[[str], None]]:
    """Give it the reply as it grows, and the page is shown its opening sentences as they pass."""
    vetter, latest, tasks = Vetter(attempt.turn, attempt.evidence), "", list[asyncio.Task[None]]()

    async def show() -> None:
        shown = None
        while shown != latest:
            shown = latest
            vetted = await asyncio.to_thread(vetter.vet, shown, unfinished=True)
            draft, _ = _compose(attempt.evidence, takewhile(lambda each: each.passed, vetted))
            attempt.services.live.show(
                attempt.conversation.id, Activity("typing" if draft else "working", draft)
            )

    def on_text(text: str) -> None:
        nonlocal latest
        latest = text
        if not tasks or tasks[0].done():
            tasks[:] = [asyncio.create_task(show())]

    attempt.services.live.show(attempt.conversation.id, Activity("working"))
    try:
        yield on_text
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def _compose(evidence: Evidence, vetted: Iterable[Vetted]) -> tuple[str, list[Source]]:
    """The text, with its sources numbered in the order of their first use."""
    text, sources = "", []
    for each in vetted:
        sentence = each.sentence
        if each.passed and sentence.text:
            cited = [evidence.sources[id] for id in sentence.cites if id in evidence.sources]
            sources += [source for source in cited if source not in sources]
            marks = "".join(f" [{sources.index(source) + 1}]" for source in cited)
            text += f"{sentence.before}{sentence.text}{marks}{sentence.after or ' '}"
        elif sentence.after.count("\n") > text[len(text.rstrip()) :].count("\n"):
            text = text.rstrip() + sentence.after
    return text.strip(), sources


def _with_notice(text: str, notice: str) -> str:
    """A closing question stays last, because the next message will answer it."""
    last = split_sentences(text)[-1].text if text.endswith("?") else ""
    return "\n\n".join(filter(None, [text.removesuffix(last).strip(), notice, last]))


async def _withdraw_removed(attempt: Attempt) -> None:
    if ids := [passage.id for passage in attempt.evidence.passages.values()]:
        attempt.evidence.withdraw(await (await attempt.services.libraries.library()).present(ids))


def _unless_withdrawn(evidence: Evidence, vetted: Vetted) -> Vetted:
    gone = vetted.passed and any(evidence.text(id) is None for id in vetted.sentence.cites)
    return Vetted(vetted.sentence, "dropped", "its source was removed") if gone else vetted


def _verdict(evidence: Evidence, written: Vetted, settled: Vetted) -> dict[str, object]:
    cited = [evidence.sources[id].label for id in settled.sentence.cites if id in evidence.sources]
    verdict = {
        "text": written.sentence.text,
        "verdict": settled.outcome,
        "sources": cited,
        "score": written.score,
    }
    repair = {"repair": settled.sentence.text} if settled.sentence.text != written.sentence.text else {}
    return {**verdict, **repair, "reason": settled.reason}
