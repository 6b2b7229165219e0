"""LanceDB's hybrid search with its defaults. Runs in the peer's own environment."""

import json
import sys
import time
from pathlib import Path

import lancedb
import numpy as np
from lancedb.index import FTS

folder = Path(sys.argv[1])
passages, questions = json.loads((folder / "input.json").read_text())
vectors = np.load(folder / "vectors.npy")
rows = [{**passage, "vector": vector} for passage, vector in zip(passages, vectors, strict=False)]
table = lancedb.connect(folder / "lancedb").create_table("rules", rows)
table.create_index("text", config=FTS())


def search(question, vector):
    return (
        table.search(query_type="hybrid").vector(vector).text(question).limit(10).to_arrow()["id"].to_pylist()
    )


search(questions[0], vectors[len(passages)])
rankings, walls, cpu = [], [], time.process_time()
for question, vector in zip(questions, vectors[len(passages) :], strict=True):
    start = time.perf_counter()
    rankings.append(search(question, vector))
    walls.append(1000 * (time.perf_counter() - start))
print(json.dumps([rankings, walls, 1000 * (time.process_time() - cpu) / len(questions)]))
