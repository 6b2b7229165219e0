"""`frontdesk test` with a model as the customer or the judge, and with recorded answers."""

import asyncio
import json
import os
import re
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
from typer.testing import CliRunner

from frontdesk.cli import app
from frontdesk.testing.conversations.recording import Placeholders
from frontdesk.testing.script import Call, Fail, Output, Script
from frontdesk.testing.simulator import Simulator

MODEL = "openai:gpt-6.1-terra"
FORM = """
[assistants.shop]
instructions = "You take cake orders."
form.questions.name.ask = "Your name?"
"""
SHOP = '''
from frontdesk import Assistant, Record, Turn


class Cake(Record):
    size: str


assistant = Assistant(instructions="You take cake orders.", records=[Cake])


@assistant.tool
async def order(turn: Turn, size: str) -> Cake:
    """Order a cake."""
    return turn.records.add(Cake(size=size))


@assistant.tool
async def resize(turn: Turn, cake: Cake, size: str) -> None:
    """Change a cake."""
    turn.records.update(cake, size=size)
'''
BRIEF = "{id: ana, brief: You are Ana., max_turns: 3, expect: {records: [{name: Ana}]}}"
CAKES = """
id: cakes
start: 2020-05-01 18:30
messages: [A large cake please]
brief: You want it smaller.
expect: {records: [{size: small}], checks: [It is polite.]}
"""


@pytest.fixture
def frontdesk_test(tmp_path, monkeypatch):
    """With no `steps` there is no simulator and no key."""
    monkeypatch.chdir(tmp_path)
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "GEMINI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    Path("frontdesk.toml").write_text(FORM)

    async def simulated(command, steps):
        async with Simulator() as sim:
            sim.model.script = Script(*steps)
            with mock.patch.dict(os.environ, sim.environment):
                result = await asyncio.to_thread(command)
        result.requests = sim.model.requests
        return result

    def run(script, *options, steps=None):
        Path("a.yaml").write_text(script)
        command = partial(CliRunner().invoke, app, ["test", "a.yaml", *options])
        return command() if steps is None else asyncio.run(simulated(command, steps))

    return run


def move(action, text=""):
    return Output(action=action, text=text)


def rulings(*holds):
    return Output(rulings=[{"check": n, "reason": "Seen.", "holds": each} for n, each in enumerate(holds, 1)])


def test_a_model_plays_the_customer_and_taps_only_buttons_that_are_there(frontdesk_test):
    steps = [move("write", "hello"), move("tap", "Buy"), move("tap", "Get started"), move("write", "Ana")]
    result = frontdesk_test(
        BRIEF, "--model", "guided", "--customer", MODEL, "-v", steps=[*steps, move("leave")]
    )
    assert result.exit_code == 0, result.output
    assert "[tap Get started]" in result.output
    assert "Spent: no model calls\nSpent on the customer and the judge: 5 model calls" in result.output
    shown = json.loads(result.requests[1].last_user_text)
    assert (shown["brief"], shown["buttons"][0]) == ("You are Ana.", "Get started")
    assert "no button 'Buy'" in result.requests[2].last_user_text


def test_a_customer_is_stopped_at_the_bound_and_their_words_are_only_text(frontdesk_test):
    steps = [move("write", "[photo missing.jpg]"), move("photo", "this one"), *[move("write", "hello")] * 9]
    result = frontdesk_test(BRIEF, "--model", "guided", "--customer", MODEL, steps=steps)
    assert (result.exit_code, len(result.requests)) == (1, 4)
    assert "the customer was not done after 3 turns" in result.output


def test_a_brief_with_no_customer_does_not_pass(frontdesk_test):
    result = frontdesk_test(BRIEF)
    assert "needs --customer" in result.output
    assert "0 passed, 0 failed, 1 unjudged" in result.output


@pytest.mark.parametrize(
    ("steps", "status", "said"),
    [
        ([rulings(True, True)], 0, "Checks: 2 passed, 0 failed\n"),
        ([rulings(True, False)], 1, "failed: Brief. (judge: Seen.)"),
        ([rulings(True), rulings(True)], 1, "each check needs exactly one ruling"),
        ([Fail(401)], 1, "The judge's model gave no answer: the key was refused"),
    ],
)
def test_a_judge_rules_on_checks(frontdesk_test, steps, status, said):
    script = "{messages: [hello], expect: {checks: [Warm., Brief.]}}"
    result = frontdesk_test(script, "--model", "guided", "--judge", MODEL, steps=steps)
    assert result.exit_code == status
    assert said in result.output
    assert json.loads(result.requests[0].last_user_text)["conversation"][0]["customer"] == ["hello"]


@pytest.fixture
def recorded(frontdesk_test):
    """The id of the cake that was ordered while recording."""
    Path("cake_shop.py").write_text(SHOP)
    Path("frontdesk.toml").write_text('[assistants.shop]\nuse = "cake_shop:assistant"')
    ids = []

    def confirm(request):
        ids.append(request.results["order"]["id"])
        return f"Your order is {ids[0]}."

    steps = [
        Call("order", size="large"),
        confirm,
        lambda _: move("write", f"make {ids[0]} small"),
        lambda _: Call("resize", cake=ids[0], size="small"),
        "It is small now.",
        move("leave"),
        Output(rulings=[{"check": 1, "reason": "It said simulated-api-key.", "holds": True}]),
    ]
    result = frontdesk_test(CAKES, "--customer", MODEL, "--judge", MODEL, "--record", steps=steps)
    assert result.exit_code == 0, result.output
    return ids[0]


def test_a_recording_replays_with_no_key_on_another_day_with_other_ids(frontdesk_test, recorded):
    kept = Path("a.recording.json").read_text()
    assert recorded not in kept
    assert "simulated-api-key" not in kept
    result = frontdesk_test(CAKES.replace("start: 2020-05-01 18:30", ""), "--replay", "-v")
    assert result.exit_code == 0, result.output
    assert result.output.endswith("Checks: 3 passed, 0 failed\nSpent: no model calls\n")
    [id] = re.findall(r"Your order is (\w+)\.", result.output)
    assert id != recorded
    assert f"make {id} small" in result.output


def test_a_replay_says_what_no_longer_fits_and_still_checks_the_rest(frontdesk_test, recorded):
    for old, new, said in [
        ("A large", "A huge", "no longer fits: what the assistant's model is sent has changed (message)"),
        ("polite", "rude", "no longer fits: what the judge's model is sent has changed"),
        (", checks: [It is polite.]", "", "no longer fits: the judge's model is asked less"),
        ("18:30", "09:00", "no longer fits: its start has changed"),
        ("size: small", "size: tiny", 'expected "tiny", found "small"'),
    ]:
        result = frontdesk_test(CAKES.replace(old, new), "--replay")
        assert result.exit_code == 1
        assert said in result.output
        assert result.output.count("failed: ") == 1


def test_a_failing_model_does_not_replace_a_recording(frontdesk_test, recorded):
    kept = Path("a.recording.json").read_text()
    result = frontdesk_test(CAKES, "--customer", MODEL, "--record", steps=[Fail(401)] * 2)
    assert "not recorded" in result.output
    assert Path("a.recording.json").read_text() == kept


@pytest.mark.parametrize(
    ("script", "options", "said"),
    [
        (BRIEF, ["--replay"], "has no recording of ana"),
        (BRIEF, ["--record"], "without --customer"),
        ("{messages: [hi]}", ["--record"], "an id of its own"),
        ("{id: a}", [], "give some, or a brief"),
        (BRIEF, ["--replay", "--judge", MODEL], "recorded models"),
        (BRIEF, ["--customer", MODEL], "OPENAI_API_KEY"),
    ],
)
def test_mistakes_are_named(frontdesk_test, script, options, said):
    result = frontdesk_test(script, *options)
    assert result.exit_code != 0
    assert said in f"{result.output} {result.exception}"


def test_link_tokens_and_references_are_hidden_and_filled_with_those_of_the_replay():
    texts = [f"Report {id}: /r/fdl{digit * 32}" for id, digit in [("AB23-CD45", "a"), ("XY67-ZW89", "0")]]
    recording, replay = Placeholders(), Placeholders()
    recording.learn(texts[0])
    replay.learn(texts[1])
    assert recording.hide(texts[0]) == "Report {{id 1}}: /r/{{id 2}}"
    assert replay.fill(recording.hide(texts[0])) == texts[1]
