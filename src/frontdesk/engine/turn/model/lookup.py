"""What the model is given to answer from: sources fetched ahead, and tools to find more."""

import re

from frontdesk.core.sources import Lookup, Source
from frontdesk.core.tools import Tool
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.attempt import Attempt
from frontdesk.engine.turn.sources.evidence import RULES, as_data, tokens_in, within
from frontdesk.engine.turn.sources.finder import TurnFinder, question_in
from frontdesk.knowledge.query import leans_on_earlier, standalone
from frontdesk.knowledge.websearch import asks_for_news

CONTEXT_TOKENS = 3000
_KEPT_FOR_THE_WEB = 700
_NOTHING = "A search found nothing on this. For a fact, search in other words, in {}; never guess."
_LANGUAGES = {"en": "English", "es": "Spanish", "fr": "French", "id": "Indonesian"}
_MOST_PARTS = 4
_LONGEST_FOLLOW_UP = 12
"""In words."""


async def look_ahead(attempt: Attempt, context: str) -> str:
    """`context` with the turn's sources after it: the person's records, then knowledge, then the web."""
    turn, evidence, knowledge, finder = (
        attempt.turn,
        attempt.evidence,
        attempt.deployment.knowledge,
        attempt.finder,
    )
    evidence.own.append(context)
    if knowledge is None or finder is None:
        return context
    evidence.checked = knowledge.must_cite
    hook = turn.assistant.hooks.look_ahead
    lookup = await hook(turn) if hook else Lookup()
    reachable = attempt.snapshot.has_knowledge or knowledge.web_domains is not None
    question = question_in(turn, turn.text) if reachable and not turn.hazards else ""

    room = CONTEXT_TOKENS - tokens_in(context)
    records = within(lookup.sources, room)
    lines = [as_data(evidence.give(records))]
    if left_out := len(lookup.sources) - len(records):
        lines.append(f"{left_out} more of their records did not fit. Use a tool for those.")
    news = lookup.web if lookup.web is not None else asks_for_news(question, turn.now.year)
    web = await finder.web_results(question or turn.text) if news else []
    room -= tokens_in(lines[0])
    if attempt.snapshot.has_knowledge and (lookup.knowledge if lookup.knowledge is not None else question):
        passages = await _passages(turn, finder, question or turn.text)
        lines.append(as_data(evidence.give(within(passages, room - _KEPT_FOR_THE_WEB * bool(web)))))
        room -= tokens_in(lines[-1])
        evidence.found_nothing = not (passages or web or records) and asks_something(turn)
        evidence.checked |= evidence.found_nothing
    lines.append(as_data(evidence.give(within(web, room))))

    if not evidence.checked:
        return context
    heading = "Sources:" if evidence.sources else ""
    if evidence.found_nothing and not heading:
        heading = _NOTHING.format(await _languages_of_sources(turn, finder, question or turn.text))
    return "\n".join(filter(None, [context, RULES, heading, *lines]))


async def _passages(turn: Turn, finder: TurnFinder, question: str) -> list[Source]:
    """For each thing that is asked. A follow-up also gets those of the question that it follows."""
    parts = _parts(turn, question)
    found = await finder.passages(question, *parts)
    may_stand_alone = found and (parts or len(question.split()) > _LONGEST_FOLLOW_UP)
    if may_stand_alone or not (asks_something(turn) and leans_on_earlier(question)):
        return found
    earlier = standalone([each.text for each in turn.history if each.role == "customer" and each.text])
    return await finder.passages(question, earlier) if earlier else found


def _parts(turn: Turn, question: str) -> list[str]:
    """The questions that one sentence strings together with commas, or with "and" before a question word."""
    texts, parts = turn.texts, list[str]()
    joiners = "|".join(map(re.escape, texts.phrases("words.and").listed))
    for piece in re.split(rf"(?i)(?:[,;?\n]|\s(?:{joiners})(?=\s))+", question):
        if not (piece := piece.strip()):
            continue
        if parts and not (texts.is_question(piece) or texts.phrases("cited.asking").begin(piece)):
            parts[-1] += f" {piece}"
        else:
            parts.append(piece)
    return parts[-_MOST_PARTS:] if len(parts) > 1 else []


async def _languages_of_sources(turn: Turn, finder: TurnFinder, question: str) -> str:
    """Those of the closest passages, relevant or not. Failing that, the assistant's own."""
    stated = [hit.passage.metadata.get("language") for hit in await finder.hits(question)]
    codes = dict.fromkeys(str(each) for each in stated if each) or turn.assistant.languages
    return " or ".join(map(language_name, codes))


def language_name(code: str) -> str:
    return _LANGUAGES.get(code, f"the language with the code {code}")


def asks_something(turn: Turn) -> bool:
    return turn.texts.is_question(turn.text) or turn.texts.contains(turn.text, "cited.enquiry")


def as_sources(attempt: Attempt, returned: object, was_checked: bool) -> object | None:
    """What the model is told of a tool that gave sources, or searched and found none. Otherwise None."""
    items = list(returned) if isinstance(returned, list | tuple) else [returned]
    sources = [item for item in items if isinstance(item, Source)]
    if len(sources) < len(items) or not (sources or attempt.evidence.checked):
        return None
    return {"sources": attempt.evidence.give(sources)} | ({} if was_checked else {"rules": RULES})


def search_tools(attempt: Attempt) -> list[Tool]:
    async def search_knowledge(turn: Turn, query: str) -> list[Source]:
        """Search the knowledge base for a fact that the context lacks. Write the query in the sources' language."""
        return await turn.finder.search(query) if turn.finder else []

    async def search_web(turn: Turn, query: str) -> list[Source]:
        """Search the web, only for recent or changing facts. Never include names or case details."""
        return await turn.finder.search_web(query) if turn.finder else []

    async def read_page(turn: Turn, url: str) -> list[Source]:
        """Read a web source in full, or a page whose address the person gave."""
        return await turn.finder.read_page(url) if turn.finder else []

    knowledge, web = attempt.deployment.knowledge, attempt.services.libraries.web
    online = knowledge is not None and knowledge.web_domains is not None
    tools = [Tool(search_knowledge)] if attempt.snapshot.has_knowledge else []
    tools += [Tool(search_web)] if online and web.can_search else []
    return tools + ([Tool(read_page)] if online and web.can_read else [])
