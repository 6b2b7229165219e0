"""Retrieval quality on ObliQA's development split, through `frontdesk knowledge add` and `search`.

The ranking's weights were chosen on the odd-numbered questions; the even-numbered ones are held out.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from evals import REFERENCE, read_lines

TARGETS = (0.80, 0.67)


def knowledge(data_dir, *arguments, lines=()):
    """What `frontdesk knowledge ...` prints, with default settings and its data in `data_dir`."""
    environment = {name: value for name, value in os.environ.items() if name != "FRONTDESK_DATABASE_URL"}
    return subprocess.run(
        [Path(sys.executable).with_name("frontdesk"), "knowledge", *arguments],
        input="".join(" ".join(line.split()) + "\n" for line in lines),
        stdout=subprocess.PIPE,
        cwd=data_dir,
        env={**environment, "FRONTDESK_DATA_DIR": str(data_dir)},
        encoding="utf-8",
        check=True,
    ).stdout


def quality(rankings, questions):
    """Recall@10 and MAP@10."""
    recalls, precisions = [], []
    for ids, question in zip(rankings, questions, strict=True):
        relevant, ids = set(question["relevant"]), [id.partition("#")[0] for id in ids[:10]]
        ranks = sorted(ids.index(id) + 1 for id in relevant if id in ids)
        recalls.append(len(ranks) / len(relevant))
        precisions.append(sum(found / rank for found, rank in enumerate(ranks, 1)) / len(relevant))
    return fmean(recalls), fmean(precisions)


def main(quick):
    if quick:
        print("Left out of a quick run: embedding the passages takes over a minute.")
        return True
    questions = read_lines("retrieval/questions.jsonl")
    with tempfile.TemporaryDirectory() as data_dir:
        print(knowledge(data_dir, "add", "rules", (REFERENCE / "retrieval/passages.jsonl").resolve()), end="")
        asked = [question["question"] for question in questions]
        output = knowledge(data_dir, "search", "rules", "--limit", "10", "--json", lines=asked)
    rankings = [[hit["id"] for hit in json.loads(line)] for line in output.splitlines()]
    met = True
    for name, part in [("all", slice(None)), ("held out", slice(1, None, 2))]:
        recall, precision = quality(rankings[part], questions[part])
        print(f"{name:9} {len(questions[part]):5} questions  Recall@10 {recall:.3f}  MAP@10 {precision:.3f}")
        met &= recall >= TARGETS[0] and precision >= TARGETS[1]
    print(f"{'target':26} Recall@10 {TARGETS[0]:.3f}  MAP@10 {TARGETS[1]:.3f}")
    return met
