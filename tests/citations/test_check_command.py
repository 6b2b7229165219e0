import json

from typer.testing import CliRunner

from frontdesk.cli.knowledge import app

SOURCE = "Delivery costs $15. Helmets cannot be returned."


def check(lines):
    return CliRunner().invoke(app, ["check", "--json"], input=lines)


def test_each_line_gets_a_score_and_a_verdict():
    claims = ["Delivery costs fifteen dollars.", "Helmets can be returned.", "Delivery costs $5."]
    lines = "\r\n".join(json.dumps({"id": 1, "claim": claim, "source": SOURCE}) for claim in claims)
    results = [json.loads(line) for line in check(f"\ufeff{lines}\r\n\r\n").stdout.splitlines()]
    assert [result["verdict"] for result in results] == ["supported", "uncertain", "unsupported"]
    assert 1 >= results[0]["score"] > results[1]["score"] > results[2]["score"] >= 0


def test_a_bad_line_is_named():
    result = check('{"claim": "a", "source": "b"}\n{"claim": "a"}\n')
    assert str(result.exception) == "Line 2: source: required, but missing"
