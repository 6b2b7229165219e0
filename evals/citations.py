"""How well `frontdesk knowledge check` tells supported claims from others."""

import json
import resource
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

from evals import REFERENCE, read_lines


def check(pairs):
    """The command's answers for (claim, source) pairs, and its CPU time a pair in ms, start-up included."""
    lines = "".join(json.dumps({"claim": claim, "source": source}) + "\n" for claim, source in pairs)
    command = [Path(sys.executable).with_name("frontdesk"), "knowledge", "check", "--json"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(command, input=lines, capture_output=True, text=True, check=True).stdout
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return [json.loads(line) for line in output.splitlines()], 1000 * spent / len(pairs)


def auroc(positives, negatives):
    wins = sum((high > low) + (high == low) / 2 for high in positives for low in negatives)
    return wins / len(positives) / len(negatives)


def wice():
    rows = read_lines("citations/claims.jsonl")
    results, milliseconds = check([(row["claim"], row["source"]) for row in rows])
    best = defaultdict(float)
    for row, result in zip(rows, results, strict=True):
        best[row["id"]] = max(best[row["id"]], result["score"])
    supported = {row["id"] for row in rows if row["label"] == "supported"}

    def area(claims):
        return auroc(
            [best[c] for c in claims if c in supported], [best[c] for c in claims if c not in supported]
        )

    claims = sorted(best)
    print(f"WiCE, {len(claims)} claims: AUROC {area(claims):.3f} (target 0.82)")
    print(f"  development half {area(claims[::2]):.3f}, held-out half {area(claims[1::2]):.3f}")
    print(f"  {milliseconds:.1f} ms of CPU a sentence (target under 20)")
    return area(claims) >= 0.82


def passage(file, paragraph, first, last):
    """A passage as the runtime checks it: its label, then its text."""
    lines = (REFERENCE / "perm/regulations" / f"{file}.md").read_text(encoding="utf-8").splitlines()
    label = file.replace("-cfr-", " CFR ") + paragraph.split("-")[0]
    return "\n".join([label, *lines[first - 1 : last]])


def regulation_sentences():
    """Each sentence as (part, kind, claim, source)."""
    cases = tomllib.loads(Path(__file__).with_name("regulation_sentences.toml").read_text(encoding="utf-8"))
    for number, case in enumerate(cases["case"]):
        part = "held out" if number % 2 else "development"
        yield part, "elsewhere", case["faithful"][0], passage(*case["elsewhere"])
        for kind in ("faithful", "absent", "swapped", "flipped"):
            for claim in case.get(kind, []):
                yield part, kind, claim, passage(*case["source"])


MEASURES = [
    # name, kind of sentence, verdicts counted, lowest and highest share allowed
    ("absent figure, unsupported", "absent", {"unsupported"}, 1, 1),
    ("swapped source, not supported", "elsewhere", {"unsupported", "uncertain"}, 0.9, 1),
    ("swapped number, not supported", "swapped", {"unsupported", "uncertain"}, 0.9, 1),
    ("flipped meaning, not supported", "flipped", {"unsupported", "uncertain"}, 0.9, 1),
    ("faithful, supported", "faithful", {"supported"}, 0.6, 1),
    ("faithful, unsupported", "faithful", {"unsupported"}, 0, 0.05),
]


def regulations():
    sentences = list(regulation_sentences())
    results, _ = check([(claim, source) for _, _, claim, source in sentences])
    verdicts = defaultdict(list)
    for (part, kind, _, _), result in zip(sentences, results, strict=True):
        verdicts[part, kind].append(result["verdict"])
        verdicts["all", kind].append(result["verdict"])
    parts, met = ("development", "held out", "all"), True
    print(
        f"\n{f'{len(sentences)} sentences on the regulations':34}" + "".join(f"{part:>14}" for part in parts)
    )
    for name, kind, counted, lowest, highest in MEASURES:
        counts = [
            (sum(v in counted for v in verdicts[part, kind]), len(verdicts[part, kind])) for part in parts
        ]
        passed = lowest <= counts[-1][0] / counts[-1][1] <= highest
        cells = "".join(f"{f'{count}/{total} {count / total:4.0%}':>14}" for count, total in counts)
        print(f"{name:34}{cells}{'' if passed else '  missed'}")
        met &= passed
    return met


def main(quick):
    return all([wice(), regulations()])
