"""Without a model: the same answers about cases, as fixed text."""

from frontdesk import Markdown, ToolError, Turn, escape

from . import hint, portfolio
from .portfolio import Answer, Filters
from .tools import signed_in


async def summary(turn: Turn) -> None:
    await _show(turn, Filters())


async def upcoming(turn: Turn) -> None:
    await _show(turn, Filters(due_within_days=hint.USUAL_DAYS))


async def overdue(turn: Turn) -> None:
    await _show(turn, Filters(overdue=True))


async def attention(turn: Turn) -> None:
    await _show(turn, Filters(needs_attention=True))


async def find(turn: Turn, text: str) -> None:
    await _show(turn, Filters(text=text))


async def answer(turn: Turn, question: str) -> bool | None:
    """Answer about cases, and refuse what no source covers. Anything else is left to be quoted."""
    about = hint.hint(turn)
    if signed_in(turn) and (about == "cases" or hint.asks_after_a_case(turn)):
        if found := await hint.likely_answer(turn, about):
            _say(turn, found)
            return True
    elif about == "cases":
        turn.say("perm.sign_in")
        return True
    for subject in hint.uncovered_subjects(turn):
        sources = await turn.finder.search(question) if turn.finder else []
        if not any(subject.occur_in(f"{source.label}. {source.text}") for source in sources[:1]):
            return False
    return None


async def _show(turn: Turn, filters: Filters) -> None:
    if not signed_in(turn):
        raise ToolError(turn.translate("perm.sign_in"))
    _say(turn, await portfolio.answer(turn.records, turn.now.date(), filters))


def _say(turn: Turn, found: Answer) -> None:
    for line in found.opening:
        turn.say(escape(line))
    for case, lines in found.cases:
        items = "\n".join(f"- {escape(line)}" for line in lines)
        turn.say("**{title}**\n{items}", title=case.title, items=Markdown(items))
    if found.closing:
        turn.say(escape(" ".join(found.closing)))
