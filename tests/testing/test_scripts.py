"""`frontdesk test`, on scripts as people write them."""

import asyncio
import os
from datetime import date
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from frontdesk import FrontdeskError
from frontdesk.cli import app
from frontdesk.testing.conversations.expect import matches
from frontdesk.testing.conversations.files import read_action
from frontdesk.testing.script import Script
from frontdesk.testing.simulator import Simulator

CONFIG = """
alerts = "${NOT_SET}"
database_url = "${NOT_SET}"

[assistants.shop]
instructions = "You take cake orders."
form.questions.name.ask = "Your name?"
form.questions.code.ask = "Your door code?"

[channels.page]
type = "messenger"
assistant = "shop"
access_token = "${NOT_SET}"
"""


@pytest.fixture
def frontdesk_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("frontdesk.toml").write_text(CONFIG)

    def run(script, *options):
        Path("a.yaml").write_text(script)
        return CliRunner().invoke(app, ["test", "a.yaml", *options])

    return run


SCRIPTS = """
- id: right
  messages:
    - [hello, good morning]
    - expect: {replies: 1, buttons: Get started}
    - "[tap Get started]"
    - expect: {reply: your NAME}
    - Ana
    - 007
    - person
  expect: {records: [{name: ana, code: 007}], handoff: yes, alerts: 1, checks: Polite.}
- id: wrong
  messages: ["[sticker]", "[location 29.7, -95.4]", '\\[sic]', "[tap Nothing]"]
- id: only-for-a-reader
  messages: ["[photo] this one", "[wait 2d]"]
  expect: {checks: [Warm.]}
"""


def test_the_report_keeps_passed_failed_and_unjudged_apart_and_no_real_data_is_touched(
    frontdesk_test, tmp_path
):
    result = frontdesk_test(SCRIPTS)
    lines = [" ".join(line.split()) for line in result.output.splitlines()]
    assert result.exit_code == 1
    assert lines[:4] == ["a.yaml: shop, guided mode", "passed right", "unjudged: Polite.", "failed wrong"]
    assert "There is no button 'Nothing'" in lines[4]
    assert "Customer [location 29.7, -95.4]" in lines
    assert "unjudged only-for-a-reader" in lines
    assert lines[-3:] == [
        "Conversations: 1 passed, 1 failed, 1 unjudged",
        "Checks: 8 passed, 1 failed, 2 unjudged",
        "Spent: no model calls",
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.yaml", "frontdesk.toml"]


@pytest.mark.parametrize(("options", "status"), [((), 1), (("--at-least", "1"), 0)])
async def test_repeats_show_a_flaky_model_and_what_it_cost(frontdesk_test, options, status):
    script = "{messages: [Any cake], expect: {reply: lemon}}"
    async with Simulator() as sim:
        sim.model.script = Script("Lemon.", "Carrot.")
        with mock.patch.dict(os.environ, sim.environment):
            arguments = ("--model", "openai:gpt-6.1-terra", "--repeat", "2", *options)
            result = await asyncio.to_thread(frontdesk_test, script, *arguments)
    assert result.exit_code == status
    assert "1 of 2 runs had no failure" in result.output
    assert 'reply: "lemon" was not said (1 run)' in result.output
    spent = result.output.splitlines()[-1]
    assert spent.startswith("Spent: 2 model calls, ")
    assert float(spent.partition("$")[2]) > 0


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("", "a.yaml: there is no conversation"),
        ("- hello", "a.yaml:1: a conversation has the keys"),
        ("id: a\nmessages:\n\t- hi", "a.yaml:3: this is not valid YAML"),
        ("id: a\nmessages:\n  - [photo] mine", "a.yaml:3: this is not valid YAML"),
        ("id: a\nmessages: [hi]\nid: b", "a.yaml:3: this is not valid YAML: id is given twice"),
        ("id: a\nmessages: [hi]\nexpects: {}", "a.yaml:3: expects: unknown key. Did you mean expect?"),
        ("id: a\nmessages: []", "a.yaml:2: messages: should not be empty"),
        ("messages:\n  - hi\n  - note: mine", "a.yaml:3: this is not a message"),
        ("messages:\n  - [wait 3h]", 'a.yaml:2: without quotes this is a list. Write "[wait 3h]"'),
        ("messages:\n  - '[wait soon]'", "a.yaml:2: write a wait as"),
        ("messages:\n  - '[foto]'", "a.yaml:2: [foto] is not one of"),
        ("messages:\n  - '[photo gone.jpg]'", "a.yaml:2: cannot read gone.jpg"),
        ("messages:\n  - [hi, '[wait 1h]']", "a.yaml:2: a wait cannot be part of a burst"),
        ("messages: [hi]\nexpect:\n  handoff: maybe", "a.yaml:3: expect.handoff: should be true or false"),
        (
            "messages: [hi]\nexpect:\n  handof: true",
            "a.yaml:3: expect.handof: unknown key. Did you mean handoff?",
        ),
        (
            "messages: [hi]\nexpect:\n  records:\n    - {}\n    - nam: x",
            "a.yaml:5: expect.records: nam: unknown",
        ),
        ("messages: [hi]\nexpect:\n  emergency: gas", "a.yaml:3: expect.emergency: gas: unknown hazard"),
        ("messages: [hi]\nassistant: shopp", "a.yaml:2: There is no assistant called 'shopp'"),
    ],
)
def test_a_mistake_in_a_script_is_named_by_file_and_line(frontdesk_test, script, error):
    result = frontdesk_test(script)
    assert isinstance(result.exception, FrontdeskError)
    assert str(result.exception).startswith(error)
    assert result.output == ""


@pytest.mark.parametrize(
    ("found", "right", "wrong"),
    [
        ("Ana Ruiz", ["ana  ruiz", ["ruiz", "ana"], {"any": ["x", "ana"]}], ["Ana", ["ana", "x"], None, []]),
        (12, ["12", 12, {"any": ["1", "12"]}], ["1", ["1"], None, "many"]),
        (0, ["0"], [None]),
        (False, ["false", "no", False], ["true", None]),
        (None, [None], ["None", ["none"], "0", "false"]),
        (date(2030, 5, 1), ["2030-05-01"], ["2030-05-02"]),
        (("mold", "sewage"), ["2", ["sewage"]], ["1", ["fire"], None]),
        ({"a": 1}, [{"a": "1"}], [{"a": "2"}, {"b": None}, "1"]),
    ],
)
def test_what_a_field_matches(found, right, wrong):
    assert [wanted for wanted in right if not matches(found, wanted)] == []
    assert [wanted for wanted in wrong if matches(found, wanted)] == []


@given(st.text().filter(lambda text: text.strip() and not text.strip().startswith(("[", "\\"))))
def test_a_plain_message_is_sent_as_it_is_written(text):
    assert read_action(text).content.text == text
