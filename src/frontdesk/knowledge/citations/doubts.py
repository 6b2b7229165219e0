"""The ways in which a claim can use its source's words and still say something else."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from frontdesk.knowledge.citations import figures
from frontdesk.knowledge.citations.reading import Reading, Term

BOUNDS = frozenset({"LEAST", "MOST", "MORE", "LESS", "BEFORE", "AFTER"})
REACH = 4
"""How many terms to each side are a term's context."""


def _places(ours: Reading, theirs: Reading) -> list[list[int]]:
    """For each term of the claim, where the source has it."""
    index = defaultdict(list)
    for at, term in enumerate(theirs.terms):
        index[term.key].append(at)
    numbered = [(at, term.figure) for at, term in enumerate(theirs.terms) if term.figure]
    return [
        [at for at, figure in numbered if figures.same(term.figure, figure)]
        if term.figure
        else index[term.key]
        for term in ours.terms
    ]


class Match:
    """Pairs each term of the claim with the place in the source whose context is most like its own."""

    def __init__(self, ours: Reading, theirs: Reading) -> None:
        self.claim, self.source, self.lead_ins = ours.terms, theirs.terms, theirs.lead_ins
        self.questions = theirs.questions
        self.places = _places(ours, theirs)
        self.shared = Counter(
            sentence for found in self.places for sentence in {self.source[at].sentence for at in found}
        )
        self.pairs = {
            i: max(found, key=lambda at: self.fit(i, at)) for i, found in enumerate(self.places) if found
        }

    def nearby(self, i: int, at: int) -> float:
        """How much of the context of claim term `i` stands around source term `at`."""
        total = 0.0
        for j in range(max(i - REACH, 0), min(i + REACH + 1, len(self.claim))):
            found = self.places[j] if j != i else []
            close = found[bisect_left(found, at - REACH - 2) : bisect_right(found, at + REACH + 2)]
            gaps = [
                abs((other - at) - (j - i)) for other in close if other != at and self.together(at, other)
            ]
            total += 1 / (1 + min(gaps) / 2) / abs(j - i) ** 0.5 if gaps else 0
        return total

    def fit(self, i: int, at: int) -> float:
        sentence = self.source[at].sentence
        return self.nearby(i, at) + self.shared[sentence] / 2 - 100 * (sentence in self.questions)

    def together(self, a: int, b: int) -> bool:
        first, second = sorted((self.source[a].sentence, self.source[b].sentence))
        return first in (second, self.lead_ins.get(second))


def doubts(match: Match) -> Iterator[str]:
    """Reasons not to call the claim supported, the plainest first."""
    for finder in (
        _new_words,
        _moods,
        _rival_figures,
        _bounds,
        _scattered,
        _replaced,
        _spliced,
        _asked,
        _limited,
    ):
        yield from finder(match)


def _new_words(match: Match) -> Iterator[str]:
    for term, found in zip(match.claim, match.places, strict=True):
        if not found and not term.light and not term.figure and term.key != "MOST":
            yield f'the source does not say "{term.written}"'


def _moods(match: Match) -> Iterator[str]:
    """The first shared term after a "not", "must" or "may" has to stand under it on both sides."""
    pairs = [(i, at) for i, at in match.pairs.items() if not match.claim[i].light or match.nearby(i, at)]
    # A plain statement implies "can", and "must" can be reported as a plain statement.
    yield from _governed([(match.claim[i], match.source[at]) for i, at in pairs], implied="MAY")
    in_source_order = sorted(pairs, key=lambda pair: pair[1])
    yield from _governed([(match.source[at], match.claim[i]) for i, at in in_source_order], implied="MUST")
    compared = {mood for i, _ in pairs for mood in match.claim[i].moods}
    for mood, _ in {mood for term in match.claim for mood in term.moods} - compared:
        yield f'the source has no such "{mood.lower()}"'


def _governed(pairs: list[tuple[Term, Term]], implied: str) -> Iterator[str]:
    seen: set[tuple[str, int]] = set()
    for term, other in pairs:
        others = {mood for mood, _ in other.moods}
        for mood, _ in set(term.moods) - seen:
            if mood not in others and (mood != implied or others - {"NOT"}):
                yield f'"{mood.lower()}" differs at "{term.written}"'
        seen.update(term.moods)


def _rival_figures(match: Match) -> Iterator[str]:
    """A figure is in doubt if the source has another one where the claim puts it."""
    for i, at in match.pairs.items():
        if (figure := match.claim[i].figure) is None or figure.kind in ("section", "link"):
            continue
        paired = match.source[at].figure
        if paired and figure.unit == paired.unit == "time" and figure.readings != paired.readings:
            yield f'"{figure.written}" may be another time of day'
        if paired and figure.unit in figures.CURRENCIES.values() and paired.unit is None:
            yield f'the source does not say that "{paired.written}" is money'
        fit, equal = match.fit(i, at), set(match.places[i])
        for other, term in enumerate(match.source):
            rival = term.figure and term.figure.kind == figure.kind and other not in equal
            if rival and match.fit(i, other) > fit:
                yield f'the source has "{term.written}" where the claim has "{figure.written}"'


def _bound(terms: tuple[Term, ...], at: int) -> set[str]:
    """What limits a figure: "at least" before it, or "or more" after it."""
    around = terms[max(at - 1, 0) : at + 2]
    return {term.key for term in around if term.key in BOUNDS and term.sentence == terms[at].sentence}


def _bounds(match: Match) -> Iterator[str]:
    for i, at in match.pairs.items():
        if match.claim[i].figure:
            ours, theirs = _bound(match.claim, i), _bound(match.source, at)
            if ours != theirs and (theirs - {"MOST"} or ours - {"MOST"}):
                yield f'the limit on "{match.claim[i].written}" differs'


def _scattered(match: Match) -> Iterator[str]:
    """A number, or a word that changes meaning, counts only in the sentence that the words around it come from."""
    for i, at in match.pairs.items():
        term = match.claim[i]
        alone = match.shared[match.source[at].sentence] == 1
        delicate = term.figure.kind in ("number", "date") and alone if term.figure else term.key.isupper()
        if delicate and not match.nearby(i, at):
            yield f'the source says "{term.written}" of something else'


def _replaced(match: Match) -> Iterator[str]:
    """A word taken from elsewhere in the source, where the source goes on with another."""
    used = set(match.pairs.values())
    for i, at in match.pairs.items():
        before = match.pairs.get(i - 1)
        if before is None or before + 1 >= len(match.source) or match.claim[i].light:
            continue
        anchored = match.pairs.get(i - 2) == before - 1
        clause = match.source[before].clause
        follows = any(other > before and match.source[other].clause == clause for other in match.places[i])
        adrift = not follows and abs(match.pairs.get(i + 1, -9) - at) > 2
        if anchored and adrift and before + 1 not in used and match.together(before, before + 1):
            yield f'the source has "{match.source[before + 1].written}" in place of "{match.claim[i].written}"'


def _spliced(match: Match) -> Iterator[str]:
    """A word of one sentence put into another: "the Basic plan has support", where only Pro has."""
    keys = {term.key for term in match.claim}
    for _, members in groupby(match.pairs, lambda i: match.claim[i].clause):
        found = {i: {match.source[at].sentence: at for at in match.places[i]} for i in members}
        counts = Counter(sentence for sentences in found.values() for sentence in sentences)
        home = max(counts, key=lambda sentence: (counts[sentence], sentence))
        for i, sentences in found.items():
            if match.claim[i].light or home in sentences or match.lead_ins.get(home) in sentences:
                continue
            for step in (1, -1):
                at = found.get(i + step, {}).get(home, -1)
                if at >= 0 and 0 <= at - step < len(match.source):
                    rival = match.source[at - step]
                    if rival.clause == match.source[at].clause and rival.key not in keys and not rival.light:
                        yield f'the source says this of "{rival.written}", not "{match.claim[i].written}"'


def _asked(match: Match) -> Iterator[str]:
    """A question in a FAQ gives the subject of its answer, but asserts nothing."""
    sentences = [match.source[at].sentence for i, at in match.pairs.items() if not match.claim[i].light]
    denied = [match.questions[sentence] for sentence in sentences if sentence in match.questions]
    if any(denied) or len(denied) == len(sentences):
        yield "the source only asks this"


def _limited(match: Match) -> Iterator[str]:
    """The claim leaves out an "only" or "unless" that stands right beside its words."""
    used, keys = set(match.pairs.values()), {term.key for term in match.claim}
    for at, term in enumerate(match.source):
        if term.key in ("ONLY", "UNLESS") and term.key not in keys:
            beside = [other for other in range(at - 2, at + 2) if other in used and match.together(at, other)]
            if len(beside) > 1:
                yield f'the claim leaves out "{term.written}"'
