"""Turns the model's reply into what may be sent: checked sentences, with the runtime's own citations."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from itertools import takewhile

from frontdesk.core.sources import Source
from frontdesk.engine.turn.sources.evidence import Evidence
from frontdesk.engine.turn.model.judge import judge
from frontdesk.engine.turn.model.vetting import NO_ANSWER, Vetted, Vetter
from frontdesk.engine.services.live import Activity
from frontdesk.engine.turn.model.prompt import for_model, instructions_of
from frontdesk.engine.turn.attempt import Run
from frontdesk.knowledge.citations import split_sentences


def needs_check(run: Run) -> bool:
    """Also a reply that cites although it was given nothing."""
    if run.evidence.checked or not run.snapshot.has_knowledge:
        return run.evidence.checked
    return NO_ANSWER in run.model_reply or any(each.cites for each in split_sentences(run.model_reply))


async def check_reply(run: Run) -> None:
    turn, evidence = run.turn, run.evidence
    evidence.own.append([for_model(each.after) for each in turn.records.changes.values() if each.after])
    evidence.own.append(instructions_of(run.deployment))
    await _withdraw_removed(run)
    vetter = Vetter(turn, evidence)
    vetted = written = await asyncio.to_thread(vetter.vet, run.model_reply)
    if not all(each.passed for each in vetted):
        await run.check_not_superseded()
        vetted = await judge(run, vetter, vetted)
        await _withdraw_removed(run)
        vetted = [_unless_withdrawn(evidence, each) for each in vetted]
    run.trace.add(
        "check", sentences=[_verdict(evidence, *pair) for pair in zip(written, vetted, strict=True)]
    )

    text, turn.draft.sources = _compose(evidence, vetted)
    run.unanswered = NO_ANSWER in run.model_reply or not (text and all(each.passed for each in vetted))
    notice = turn.translate("cited.unconfirmed_part" if turn.draft.sources else "cited.unconfirmed")
    run.model_reply = _with_notice(text, notice) if run.unanswered else text


@asynccontextmanager
async def streaming(run: Run) -> AsyncIterator[Callable[[str], None]]:
    """Give it the reply as it grows, and the page is shown its opening sentences as they pass."""
    vetter, latest, tasks = Vetter(run.turn, run.evidence), "", list[asyncio.Task[None]]()

    async def show() -> None:
        shown = None
        while shown != latest:
            shown = latest
            vetted = await asyncio.to_thread(vetter.vet, shown, unfinished=True)
            draft, _ = _compose(run.evidence, takewhile(lambda each: each.passed, vetted))
            run.desk.live.show(run.conversation.id, Activity("typing" if draft else "working", draft))

    def on_text(text: str) -> None:
        nonlocal latest
        latest = text
        if not tasks or tasks[0].done():
            tasks[:] = [asyncio.create_task(show())]

    run.desk.live.show(run.conversation.id, Activity("working"))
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


async def _withdraw_removed(run: Run) -> None:
    if ids := [passage.id for passage in run.evidence.passages.values()]:
        run.evidence.withdraw(await (await run.desk.shelf.library()).present(ids))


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
