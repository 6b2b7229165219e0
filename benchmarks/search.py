"""Search speed beside LanceDB's hybrid search, then ten times the passages: speed, memory and a restart.

Both sides are given the same vectors, made beforehand, so embedding is left out of the timings.
"""

import asyncio
import contextlib
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, quantiles

import numpy as np
import psutil

from benchmarks import peers
from evals import REFERENCE, read_lines
from evals.retrieval import quality
from frontdesk.knowledge.embed import DEFAULT_MODEL, Embedder, LocalEmbedder
from frontdesk.knowledge.library import Library
from frontdesk.store.database import Store

SAVED_VECTORS = peers.FOLDER / "retrieval-vectors.npz"
COPIES = 10


class Remembering(Embedder):
    """The default model, asked only once for any text. A copy's vector is its original's, slightly moved."""

    def __init__(self):
        super().__init__(DEFAULT_MODEL)
        self.model, self.random = LocalEmbedder(), np.random.default_rng(0)
        self.concurrency, self.known = self.model.concurrency, {}
        if SAVED_VECTORS.exists():
            saved = np.load(SAVED_VECTORS)
            self.known = dict(zip(saved["keys"].tolist(), saved["vectors"], strict=True))

    def save(self):
        np.savez(SAVED_VECTORS, keys=list(self.known), vectors=list(self.known.values()))

    async def _embed(self, texts, query):
        originals = [re.sub("Qz[a-j]", "", text) for text in texts]
        keys = [hashlib.md5(text.encode()).hexdigest() for text in originals]
        if new := {key: text for key, text in zip(keys, originals, strict=True) if key not in self.known}:
            self.known.update(zip(new, await self.model.embed(list(new.values())), strict=True))
        vectors = np.array([self.known[key] for key in keys])
        return vectors if originals == list(texts) else vectors + self.random.normal(0, 0.01, vectors.shape)


def copy_of(passage, number):
    """With one long word in eight respelled, so that the vocabulary grows as a larger corpus's would."""
    words = passage["text"].split(" ")
    long = [place for place, word in enumerate(words) if len(word) > 5 and word.isalpha()]
    for place in long[number % 8 :: 8] or long[:1]:
        words[place] += f"Qz{'abcdefghij'[number]}"
    return {**passage, "source": f"{passage['source']}-{number}", "text": " ".join(words)}


async def timed(data_dir, questions):
    """The ids found for each question, each search's wall time, and the mean CPU time, in milliseconds."""
    async with Store(data_dir) as store, Library(store, data_dir, embedder=Remembering()) as library:
        await library.search("rules", questions[0])
        rankings, walls, cpu = [], [], time.process_time()
        for question in questions:
            start = time.perf_counter()
            hits = await library.search("rules", question)
            walls.append(1000 * (time.perf_counter() - start))
            rankings.append([hit.passage.own_id for hit in hits])
        return rankings, walls, 1000 * (time.process_time() - cpu) / len(questions)


async def add(data_dir, file, also=()):
    embedder = Remembering()
    async with Store(data_dir) as store, Library(store, data_dir, embedder=embedder) as library:
        [result] = await library.add("rules", [file])
    vectors = await embedder.embed(also)
    embedder.save()
    return result.passages, vectors


def lancedb(folder, passages, questions, vectors):
    python = peers.python_of("lancedb")
    np.save(folder / "vectors.npy", vectors)
    (folder / "input.json").write_text(json.dumps([passages, questions]))
    program = Path(__file__).with_name("peers") / "lancedb_search.py"
    return json.loads(subprocess.run([python, program, folder], stdout=subprocess.PIPE, check=True).stdout)


def measured(command, **options):
    """A process's wall time in seconds and peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        peak = 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


def speed(walls, cpu):
    return f"wall {fmean(walls):5.1f} ms (95%: {quantiles(walls, n=20)[-1]:5.1f})  CPU {cpu:5.1f} ms"


def main():
    peers.FOLDER.mkdir(exist_ok=True)
    passages, labelled = read_lines("retrieval/passages.jsonl"), read_lines("retrieval/questions.jsonl")
    questions = [question["question"].strip() for question in labelled]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        texts = [passage["text"].strip() for passage in passages] + questions
        _, vectors = asyncio.run(add(folder / "once", REFERENCE / "retrieval/passages.jsonl", texts))
        results = {
            "Frontdesk": asyncio.run(timed(folder / "once", questions)),
            "LanceDB": lancedb(folder, passages, questions, vectors),
        }
        print(f"{len(passages):,} passages, {len(questions):,} questions")
        for name, (rankings, walls, cpu) in results.items():
            recall, precision = quality(rankings, labelled)
            print(f"  {name:10} {speed(walls, cpu)}  Recall@10 {recall:.3f}  MAP@10 {precision:.3f}")
        (_, our_walls, our_cpu), (_, walls, cpu) = results.values()
        print(
            f"  {sum(walls) / sum(our_walls):.1f} times as fast, {cpu / our_cpu:.1f} by CPU time (target: 5)"
        )
        ten_times(folder, passages, questions)


def ten_times(folder, passages, questions):
    data_dir, file = folder / "ten", folder / "ten.jsonl"
    file.write_text("".join(json.dumps(copy_of(each, n)) + "\n" for n in range(COPIES) for each in passages))
    print(f"{COPIES * len(passages):,} passages (targets: 30 ms, 1,000 MB, no rebuild)")
    seconds, peak = measured([sys.executable, "-m", "benchmarks.search", data_dir, file])
    print(f"  add, embedding left out: {seconds:.0f} s, peak {peak:.0f} MB")
    written = {path: path.stat().st_mtime_ns for path in (data_dir / "indexes").rglob("*")}
    _, walls, cpu = asyncio.run(timed(data_dir, questions[:500]))
    print(f"  search: {speed(walls, cpu)}")
    command = [Path(sys.executable).with_name("frontdesk"), "knowledge", "search", "rules", "--json"]
    options = {
        "cwd": folder,
        "env": {**os.environ, "FRONTDESK_DATA_DIR": str(data_dir), "FRONTDESK_DATABASE_URL": ""},
    }
    seconds, _ = measured([*command, questions[0]], **options)
    (folder / "questions.txt").write_text("\n".join(questions[:200]), encoding="utf-8")
    with (folder / "questions.txt").open() as lines:
        _, peak = measured(command, stdin=lines, **options)
    rebuilt = written != {path: path.stat().st_mtime_ns for path in (data_dir / "indexes").rglob("*")}
    print(f"  a new process answers in {seconds:.1f} s, the index {'REBUILT' if rebuilt else 'not rebuilt'}")
    print(f"  peak over 200 searches, with the real model: {peak:.0f} MB")


if __name__ == "__main__":
    asyncio.run(add(*map(Path, sys.argv[1:])))
