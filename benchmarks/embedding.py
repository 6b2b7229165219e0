"""The CPU time of embedding passages, beside plain fastembed with the same model and one thread."""

import asyncio
import time

from evals import read_lines
from frontdesk.knowledge import embed
from frontdesk.knowledge.chunk import MAX_CHARACTERS

SAMPLE = 256
"""One batch of fastembed's."""


def cpu_ms(work):
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start) / SAMPLE


def main():
    passages = read_lines("retrieval/passages.jsonl")
    texts = [each["text"][:MAX_CHARACTERS] for each in passages[:: len(passages) // SAMPLE][:SAMPLE]]
    model = embed._load(embed.DEFAULT_MODEL)
    ours = cpu_ms(lambda: asyncio.run(embed.LocalEmbedder().embed(texts)))
    print(f"{SAMPLE} passages, CPU time for each\n  {'Frontdesk':32} {ours:5.1f} ms")
    for name, work in {
        "fastembed, sorted, 32 at a time": lambda: list(model.embed(sorted(texts, key=len), batch_size=32)),
        "fastembed, with its defaults": lambda: list(model.embed(texts)),
    }.items():
        print(f"  {name:32} {(theirs := cpu_ms(work)):5.1f} ms, {theirs / ours:.1f} times as much")
