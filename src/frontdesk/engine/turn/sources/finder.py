"""Looks things up for one turn: ahead of the model, by its tools, or for guided mode."""

import asyncio
from dataclasses import replace
from itertools import zip_longest

from frontdesk.core.errors import ToolError
from frontdesk.core.sources import Knowledge, Source
from frontdesk.core.turn import Turn
from frontdesk.engine.services.libraries import Libraries
from frontdesk.engine.turn.snapshot import Snapshot
from frontdesk.engine.turn.sources.evidence import Evidence, as_data, within
from frontdesk.knowledge.citations.sentences import split_sentences
from frontdesk.knowledge.passage import Closest, Hit, Passage
from frontdesk.knowledge.query import is_follow_up, names
from frontdesk.knowledge.websearch import asks_for_news, public_query
from frontdesk.knowledge.words import terms
from frontdesk.store.traces import Trace

_MOST_PASSAGES = 5
_MOST_PARTS = 3
_NEAR_THE_BEST = 0.6
_TOOL_TOKENS = 2000
_PAGE_TOKENS = 1200


class TurnFinder:
    def __init__(
        self,
        libraries: Libraries,
        knowledge: Knowledge,
        snapshot: Snapshot,
        turn: Turn,
        evidence: Evidence,
        trace: Trace,
    ) -> None:
        self._libraries = libraries
        self._knowledge = knowledge
        self._snapshot = snapshot
        self._turn = turn
        self._evidence = evidence
        self._trace = trace
        self._hits: dict[str, list[Hit]] = {}

    async def search(self, query: str) -> list[Source]:
        self._evidence.checked = True
        return within(await self.passages(query), _TOOL_TOKENS)

    async def search_web(self, query: str) -> list[Source]:
        turn = self._turn
        if not asks_for_news(f"{turn.text}\n{query}", turn.now.year):
            raise ToolError("The web is only for recent or changing facts. Search the knowledge instead.")
        self._evidence.checked = True
        return within(await self.web_results(query), _TOOL_TOKENS)

    async def read_page(self, url: str) -> list[Source]:
        domains = self._knowledge.web_domains
        # An address of the model's own making could carry anything out in its path.
        known = {source.url for source in self._evidence.sources.values()}
        known |= {word.strip("<>().,;!?") for word in self._turn.text.split()}
        if url not in known or domains is None:
            raise ToolError("Only a source's address, or one that the person gave, can be read.")
        if (page := await self._libraries.web.read(url, domains)) is None:
            raise ToolError("That page cannot be read.")
        text = await asyncio.to_thread(_closest_lines, page.text, self._turn.text, self._turn.language)
        return [self._evidence.from_passage(replace(page, text=text), web=True)]

    async def hits(self, query: str) -> list[Hit]:
        """Best first. Where the namespace has relevant passages in the person's language, only those."""
        if query not in self._hits and self._snapshot.has_knowledge:
            hits = await self._libraries.search(self._snapshot.line.deployment, query, self._earlier())
            theirs = [hit for hit in hits if hit.passage.metadata.get("language") == self._turn.language]
            self._hits[query] = hits = theirs if any(hit.relevant for hit in theirs) else hits
            found = [{**_traced(hit.passage), "evidence": round(hit.evidence, 2)} for hit in hits]
            self._trace.add("search", query=query, found=found)
        return self._hits.get(query, [])

    async def closest(self, query: str) -> Closest:
        """The passages that may answer it, and whether the first surely does."""
        deployment, hits = self._snapshot.line.deployment, await self.hits(query)
        closest = await self._libraries.closest(deployment, query, hits, self._turn.language, self._earlier())
        verdict = "sure" if closest.sure else "unsure" if closest.hits else "none"
        self._trace.add("confidence", verdict=verdict, score=closest.score)
        return closest

    def quote(self, passage: Passage) -> Source:
        """Note that it is given word for word."""
        self._trace.add("quote", **_traced(passage), text=passage.text)
        return self._evidence.from_passage(passage)

    def _earlier(self) -> list[str]:
        return [each.text for each in self._snapshot.history if each.role == "customer" and each.text]

    async def passages(self, query: str, *also: str) -> list[Source]:
        """Those worth their tokens: the best for each question in turn, then the second best."""
        queries = (query, *(also or self.parts(query)))
        rankings = [_near_the_best(await self.hits(each)) for each in queries]
        found = dict.fromkeys(hit.passage for rank in zip_longest(*rankings) for hit in rank if hit)
        return [self._evidence.from_passage(passage) for passage in list(found)[:_MOST_PASSAGES]]

    def parts(self, query: str) -> list[str]:
        """The questions in a message that has several. Searched together, one would drown the others."""
        asked = [each.text for each in split_sentences(query) if self._turn.texts.is_question(each.text)]
        apart = asked[:1] + [each for each in asked[1:] if names(each) or not is_follow_up(each)]
        return apart[:_MOST_PARTS] if len(apart) > 1 else []

    async def web_results(self, query: str) -> list[Source]:
        domains = self._knowledge.web_domains
        if domains is None or not self._libraries.web.can_search:
            return []
        query = await self._public(query)
        found = await self._libraries.web.search(query, domains)
        self._trace.add("web_search", query=query, found=[passage.url for passage in found])
        return [self._evidence.from_passage(passage, web=True) for passage in found]

    async def _public(self, query: str) -> str:
        """A word counts as public if the namespace's passages on the subject use it."""
        turn = self._turn
        passages = "\n".join(hit.passage.indexed_text for hit in await self.hits(query))
        public = set(terms(passages, turn.language))
        records = [source for source in self._evidence.sources.values() if source.kind == "record"]
        seen = [
            *turn.records.seen.values(),
            *(each.after for each in turn.records.changes.values() if each.after),
        ]
        titles = [turn.person.name or "", *(each.label for each in records), *(each.title for each in seen)]
        said = [each.text for each in (*turn.history, *turn.inputs)] + [each.text for each in records]
        return public_query(
            query,
            is_public=lambda word: public.issuperset(terms(word, turn.language)),
            said="\n".join([*said, self._snapshot.conversation.summary or "", as_data(self._evidence.own)]),
            identifying="\n".join(titles),
        )


def question_in(turn: Turn, text: str) -> str:
    """What to search for. While a form is being filled in, most messages are answers and need no search."""
    text, texts = text[:2000], turn.texts
    if turn.assistant.intake is None:
        return "" if texts.is_small_talk(text) or texts.says(text, "cited.courtesy") else text
    asking = [
        each.text
        for each in split_sentences(text)
        if texts.is_question(each.text) or texts.contains(each.text, "cited.enquiry")
    ]
    return "\n".join(each for each in asking if not texts.is_small_talk(each))


def _traced(passage: Passage) -> dict[str, str]:
    return {"id": passage.id, "label": passage.label, "source": passage.source}


def _near_the_best(hits: list[Hit]) -> list[Hit]:
    if not any(hit.relevant for hit in hits):
        return []
    return [hit for hit in hits if hit.score >= _NEAR_THE_BEST * hits[0].score or hit.evidence == 1]


def _closest_lines(page: str, question: str, language: str) -> str:
    """As much of a page as a turn has room for: its sentences that share most words with the question."""
    wanted = set(terms(question, language))
    sentences = [Source("", f"{each.before}{each.text}{each.after}") for each in split_sentences(page)]
    ranked = sorted(sentences, key=lambda each: -len(wanted.intersection(terms(each.text, language))))
    kept = {id(each) for each in within(ranked, _PAGE_TOKENS)}
    return "".join(each.text for each in sentences if id(each) in kept)
