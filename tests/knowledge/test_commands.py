"""`frontdesk knowledge add|list|remove|search`, on a machine that cannot download the model."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from frontdesk.cli.knowledge import app
from frontdesk.knowledge import embed

FAQ = str(Path(__file__).with_name("shop") / "faq.csv")


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    def load(name):
        raise OSError("no route to the hub")

    monkeypatch.setattr(embed, "_load", load)
    monkeypatch.chdir(tmp_path)


def knowledge(*arguments, lines=None):
    return CliRunner().invoke(app, arguments, input=lines)


def test_without_the_model_it_searches_by_words_and_says_so():
    added = knowledge("add", "shop", FAQ, "absent.pdf")
    assert added.exit_code == 1
    assert "added     faq.csv (10 passages, 0 embedded)" in added.stdout
    assert "absent.pdf: no such file" in added.stderr
    found = knowledge("search", "shop", "gift card")
    assert "1. faq: Do you sell gift cards?" in found.stdout
    assert "words only" in found.stderr and "no route to the hub" in found.stderr
    assert "Nothing relevant" in knowledge("search", "shop", "kayaks").stdout


def test_json_has_a_line_for_each_line_of_input():
    Path("a.jsonl").write_text('{"id": "r1", "source": "rules", "text": "Helmets fit."}')
    knowledge("add", "shop", "a.jsonl", FAQ, "--meta", "region=north")
    options = ["--json", "--limit", "1", "--filter", "region=north"]
    found = knowledge("search", "shop", *options, lines="helmets fit\n\nkayaks\n")
    [hit], *rest = [json.loads(line) for line in found.stdout.splitlines()]
    assert 0 < hit.pop("score") <= 1
    assert hit == {"id": "r1", "source": "rules", "label": "rules, r1", "text": "Helmets fit."}
    assert rest == [[], []]


def test_what_is_listed_can_be_removed():
    knowledge("add", "shop", FAQ)
    [listed] = json.loads(knowledge("list", "--json").stdout)
    assert (listed["namespace"], listed["source"], listed["passages"]) == ("shop", "faq.csv", 10)
    assert "faq.csv" in knowledge("list", "shop").stdout
    assert "Not in shop: faq" in str(knowledge("remove", "shop", "faq").exception)
    assert knowledge("remove", "shop", "faq.csv").exit_code == 0
    assert "No sources" in knowledge("list", "shop").stdout
