"""A namespace's search index: a cache of the store, in files that are mapped rather than read."""

import json
import shutil
import tempfile
from array import array
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from io import BufferedRandom
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frontdesk.knowledge.embed import Vectors
from frontdesk.knowledge.passage import Passage
from frontdesk.knowledge.postings import Integers, Postings, pairs
from frontdesk.knowledge.words import terms

# Raise it when words are split or weighed differently, so that saved indexes are built again.
FORMAT = 2

_POSTINGS = ("words", "pairs", "tags")
_ARRAYS = ("ids", "vectors", "embedded", "sources", "records")


@dataclass(frozen=True)
class Index:
    """Each array has a row per passage, in the order of their sources."""

    version: str
    languages: list[str]
    unembedded: int
    """How many passages have no vector yet."""
    vocabulary: dict[str, int]
    """Numbers for words, as "language:stem", and for tags."""
    ids: NDArray[np.bytes_]
    vectors: Vectors
    embedded: NDArray[np.bool_]
    sources: NDArray[np.int32]
    records: NDArray[np.int32]
    """The same for the pieces of one long JSON Lines record."""
    words: Postings
    pairs: Postings
    tags: Postings

    def tagged(self, name: str, value: str) -> Integers:
        return self.tags.find(np.array([self.vocabulary.get(_tag(name, value), -1)])).rows

    def around(self, row: int, reach: int) -> list[int]:
        """The row, and up to `reach` on each side that are from the same source."""
        rows = range(max(row - reach, 0), min(row + reach + 1, len(self.ids)))
        return [other for other in rows if self.sources[other] == self.sources[row]]

    def save(self, path: Path) -> None:
        """Appears whole or not at all. It is named VERSION-MODEL, and replaces other versions beside it."""
        folder = path.parent
        folder.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder, prefix="."))
        try:
            for name in _ARRAYS:
                np.save(draft / name, getattr(self, name))
            for name in _POSTINGS:
                for part, values in vars(getattr(self, name)).items():
                    np.save(draft / f"{name}-{part}", values)
            details = [self.languages, self.unembedded, list(self.vocabulary)]
            (draft / "index.json").write_text(json.dumps(details))
            for old in folder.glob("[!.]*"):
                if old == path or not old.name.startswith(path.name.partition("-")[0]):
                    shutil.rmtree(old, ignore_errors=True)
            with suppress(OSError):  # another process saved the same version first
                draft.rename(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    @classmethod
    def load(cls, path: Path, version: str) -> "Index | None":
        def mapped(name: str) -> Any:
            return np.asarray(np.load(path / f"{name}.npy", mmap_mode="r"))

        try:
            languages, unembedded, words = json.loads((path / "index.json").read_bytes())
            parts = {name: mapped(name) for name in _ARRAYS}
            for name in _POSTINGS:
                parts[name] = Postings(*(mapped(f"{name}-{part.name}") for part in fields(Postings)))
        except (OSError, ValueError, EOFError):
            return None
        return cls(version, languages, unembedded, dict(zip(words, count())), **parts)


class IndexBuilder:
    """Takes passages a page at a time, so that their text is never all in memory."""

    def __init__(self, spool: BufferedRandom) -> None:
        """Vectors wait in `spool`, a temporary file, while sorting the words takes its own memory."""
        self._vocabulary: defaultdict[str, int] = defaultdict(count().__next__)
        self._languages: set[str] = set()
        self._ids: list[str] = []
        self._words, self._tags = array("q"), array("q")
        self._word_counts, self._tag_counts = array("q"), array("q")
        self._sources, self._records = array("i"), array("i")
        self._spool = spool
        self._embedded: list[bool] = []
        self._dimensions = 0
        self._last: Passage | None = None

    def add(self, passages: Iterable[tuple[Passage, bytes | None]]) -> None:
        for passage, vector in passages:
            row, last = len(self._ids), self._last
            language = passage.metadata["language"]
            words = [self._vocabulary[f"{language}:{term}"] for term in terms(passage.indexed_text, language)]
            tags = [self._vocabulary[tag] for tag in _tags(passage)]
            self._words.extend(words)
            self._word_counts.append(len(words))
            self._tags.extend(tags)
            self._tag_counts.append(len(tags))
            same_source = last is not None and last.source == passage.source
            same_record = same_source and last and passage.own_id and last.own_id == passage.own_id
            self._sources.append(self._sources[-1] if same_source else row)
            self._records.append(self._records[-1] if same_record else row)
            if vector:
                self._spool.seek(row * len(vector))  # a gap reads as zeros
                self._spool.write(vector)
                self._dimensions = len(vector) // 4
            self._embedded.append(bool(vector))
            self._ids.append(passage.id)
            self._languages.add(language)
            self._last = passage

    def build(self, version: str) -> Index:
        size = len(self._ids)
        vectors = np.zeros((size, self._dimensions), np.float32)  # takes no memory until it is filled
        words, lengths = np.asarray(self._words), np.asarray(self._word_counts)
        rows = np.repeat(np.arange(size, dtype=np.int32), lengths)
        tag_rows = np.repeat(np.arange(size, dtype=np.int32), self._tag_counts)
        adjacent = rows[:-1] == rows[1:]
        index = Index(
            version,
            sorted(self._languages),
            self._embedded.count(False),
            dict(self._vocabulary),
            np.array(self._ids, np.bytes_),
            vectors,
            np.array(self._embedded, np.bool_),
            np.asarray(self._sources),
            np.asarray(self._records),
            words=Postings.build(words, rows, lengths, saturation=0.9),
            pairs=Postings.build(pairs(words)[adjacent], rows[1:][adjacent], lengths, saturation=0.3),
            tags=Postings.build(np.asarray(self._tags), tag_rows, lengths, saturation=0),
        )
        self._spool.seek(0)
        self._spool.readinto(vectors.reshape(-1).view(np.uint8).data)
        return index


def _tag(name: str, value: str) -> str:
    return f"{name}={value}".casefold()


def _tags(passage: Passage) -> list[str]:
    tags = [_tag(name, value) for name, value in {**passage.metadata, "source": passage.source}.items()]
    for kind, section in [("section", passage.section), ("explains", passage.metadata.get("explains"))]:
        if section:
            tags += [_tag(kind, section), *(_tag(f"{kind} within", outer) for outer in enclosing(section))]
    return tags


def enclosing(section: str) -> list[str]:
    """ "1.2(a)(3)" gives itself, then "1.2(a)" and "1.2"."""
    steps = section.split("(")
    return ["(".join(steps[:end]) for end in range(len(steps), 0, -1)]
