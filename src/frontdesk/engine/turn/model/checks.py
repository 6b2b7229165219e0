"""Turns the model's reply into what may be sent: checked sentences, with the runtime's own citations."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from itertools import takewhile

from frontdesk.core.sources import Source
from frontdesk.core.turn import Turn
from frontdesk.engine.services.live import Activity
from frontdesk.engine.turn.attempt import Attempt, Response
from frontdesk.engine.turn.model.guard import Guard, Invention
from frontdesk.engine.turn.model.judge import judge
from frontdesk.engine.turn.model.prompt import for_model
from frontdesk.engine.turn.model.vetting import Vetted, Vetter, finished_sentences, is_question
from frontdesk.engine.turn.sources.evidence import Evidence
from frontdesk.knowledge.citations import UNKNOWN, Sentence, is_due, split_sentences


async def check_reply(attempt: Attempt, guard: Guard, reply: str, inventions: list[Invention]) -> Response:
    """The reply without what fails, and with a notice of what is missing."""
    turn, evidence, cited = attempt.turn, attempt.evidence, _needs_sources(attempt, reply)
    if not (cited or inventions):
        return Response(reply)
    vetted = await _vet(attempt, guard, split_sentences(reply), cited=cited)
    text, sources = _compose(evidence, vetted)
    unknown = f"[{UNKNOWN}]" in reply or any(each.outcome == "unknown" for each in vetted)
    failed = not (text and all(each.passed for each in vetted))
    unexplained = unknown and not any(each.outcome == "unknown" for each in vetted)
    notices = [_notice(turn, vetted, inventions, answered=bool(sources))] if failed or unexplained else []
    text = _before_the_question(text, [*_warnings(text, sources), *notices])
    return Response(text, tuple(sources), unanswered=unknown or (cited and failed))


async def check_answer_ahead(attempt: Attempt, guard: Guard, reply: str) -> Response:
    """What can go ahead of a read-back or a handoff notice. It asks nothing, since that text has the last word."""
    sentences = [each for each in split_sentences(reply) if not is_question(each.text)]
    vetted = await _vet(attempt, guard, sentences, cited=_needs_sources(attempt, reply))
    text, sources = _compose(attempt.evidence, vetted)
    return Response("\n\n".join([text, *_warnings(text, sources)]), tuple(sources), ahead=True)


@asynccontextmanager
async def streaming(attempt: Attempt, guard: Guard) -> AsyncIterator[Callable[[str], None]]:
    """Give it the reply as it grows, and the page is shown its opening sentences as they pass."""
    vetter, latest, tasks = Vetter(attempt.turn, attempt.evidence, guard), "", list[asyncio.Task[None]]()

    async def show() -> None:
        shown, sentences = None, list[Sentence]()
        while shown != latest:
            shown, earlier, sentences = latest, sentences, finished_sentences(latest)
            if sentences == earlier:
                continue
            if _needs_sources(attempt, shown):
                vetted = await asyncio.to_thread(vetter.vet, sentences)
            else:
                vetted = _guarded(guard, sentences)
            draft, _ = _compose(attempt.evidence, takewhile(lambda each: each.passed, vetted))
            attempt.services.live.show(
                attempt.conversation.id, Activity("typing" if draft else "working", draft)
            )

    def on_text(text: str) -> None:
        nonlocal latest
        latest = text
        if not tasks or tasks[0].done():
            tasks[:] = [asyncio.create_task(show())]

    if attempt.evidence.checked:
        attempt.services.live.show(attempt.conversation.id, Activity("working"))
    try:
        yield on_text
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def _needs_sources(attempt: Attempt, reply: str) -> bool:
    """Also a reply that cites although it was given nothing."""
    if attempt.evidence.checked or not attempt.snapshot.has_knowledge:
        return attempt.evidence.checked
    return any(each.cites for each in split_sentences(reply))


async def _vet(attempt: Attempt, guard: Guard, sentences: list[Sentence], *, cited: bool) -> list[Vetted]:
    turn, evidence = attempt.turn, attempt.evidence
    if cited:
        evidence.own.append([for_model(each.after) for each in turn.records.changes.values() if each.after])
        evidence.instructions = attempt.deployment.instructions
        await _withdraw_removed(attempt)
        vetter = Vetter(turn, evidence, guard)
        vetted = await asyncio.to_thread(vetter.vet, sentences)
        if any(each.outcome == "doubted" for each in vetted):
            await attempt.check_not_superseded()
            vetted = await judge(attempt, vetter, vetted)
            await _withdraw_removed(attempt)
            vetted = [_unless_withdrawn(evidence, each) for each in vetted]
    else:
        vetted = _guarded(guard, sentences)
    vetted = _without_dangling(turn, vetted)
    attempt.trace.add(
        "check", sentences=[_verdict(evidence, *pair) for pair in zip(sentences, vetted, strict=True)]
    )
    return vetted


def _guarded(guard: Guard, sentences: list[Sentence]) -> list[Vetted]:
    found = ((each, guard.in_sentence(each)) for each in sentences)
    return [
        Vetted(each, "dropped", made[0].reason) if made else Vetted(each, "no_fact") for each, made in found
    ]


def _without_dangling(turn: Turn, vetted: list[Vetted]) -> list[Vetted]:
    """Drops a sentence that points back at a dropped one, and the opening of a list that has lost every item."""
    kept, leaning = list(vetted), turn.texts.phrases("cited.leaning")
    for at, each in enumerate(vetted[1:], 1):
        stands_alone = each.outcome in ("repaired", "unknown") or not leaning.begin(each.sentence.text)
        if each.passed and not (kept[at - 1].passed or stands_alone):
            kept[at] = Vetted(each.sentence, "dropped", "it refers to a dropped sentence")
    for at, each in enumerate(kept[:-1]):
        items = [kept[at + 1], *takewhile(lambda item: item.sentence.before, kept[at + 2 :])]
        if each.passed and each.sentence.text.endswith(":") and not any(item.passed for item in items):
            kept[at] = Vetted(each.sentence, "dropped", "what it introduces was dropped")
    return kept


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


def _warnings(text: str, sources: list[Source]) -> Iterator[str]:
    warnings = dict.fromkeys(warning for source in sources for warning in source.warnings)
    return (warning for warning in warnings if is_due(warning, text))


def _notice(turn: Turn, vetted: list[Vetted], inventions: list[Invention], *, answered: bool) -> str:
    """Names what is missing as exactly as it is known, and says what to do next."""
    kinds = dict.fromkeys(each.kind for each in inventions)
    topics = [turn.translate(f"cited.topic.{kind}") for kind in kinds if kind != "action"]
    said = [turn.translate("cited.not_done")] if "action" in kinds else []
    if named := dict.fromkeys([*(each.lacking for each in vetted if each.lacking), *topics]):
        said.append(turn.translate("cited.unconfirmed_topic", topic=", ".join(named)))
    unnamed = turn.translate("cited.unconfirmed_part" if answered else "cited.unconfirmed")
    step = turn.translate("cited.ask_a_person" if turn.assistant.may_hand_off else "cited.ask_again")
    return " ".join([*(said or [unnamed]), step])


def _before_the_question(text: str, paragraphs: list[str]) -> str:
    """A closing question stays last, because the next message will answer it."""
    last = split_sentences(text)[-1].text if paragraphs and text.endswith("?") else ""
    return "\n\n".join(filter(None, [text.removesuffix(last).strip(), *paragraphs, last]))


async def _withdraw_removed(attempt: Attempt) -> None:
    if ids := [passage.id for passage in attempt.evidence.passages.values()]:
        attempt.evidence.withdraw(await (await attempt.services.libraries.library()).present(ids))


def _unless_withdrawn(evidence: Evidence, vetted: Vetted) -> Vetted:
    gone = vetted.passed and any(evidence.text(id) is None for id in vetted.sentence.cites)
    return Vetted(vetted.sentence, "dropped", "its source was removed") if gone else vetted


def _verdict(evidence: Evidence, written: Sentence, settled: Vetted) -> dict[str, object]:
    cited = [evidence.sources[id].label for id in settled.sentence.cites if id in evidence.sources]
    repair = {"repair": settled.sentence.text} if settled.sentence.text != written.text else {}
    return {
        "text": written.text,
        "verdict": settled.outcome,
        "sources": cited,
        **repair,
        "reason": settled.reason,
    }
