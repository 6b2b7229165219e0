"""Cache breakpoints, and the simulator's billing of them."""

import pytest

from benchmarks import cost, prompts
from frontdesk.llm.prompts import Brief, Prompt
from frontdesk.testing.script import Script
from tests.fixtures import GEMINI, OPENAI
from tests.test_model_calls import models, sim  # noqa: F401

BRIEF = Brief("Be kind. " * 900)


@pytest.fixture
def talk(sim):  # noqa: F811
    async def talk(model=OPENAI, brief=BRIEF, turns=6, **settings):
        sim.model.script, history, usages = Script(then="Yes."), [], []
        async with models(model, **settings) as chain:
            for turn in range(turns):
                text = f"Question {turn}. " * 40
                prompt = Prompt(text, [*history, ("user", f"<context>{turn}</context>")])
                await chain.exchange(brief, prompt, usages.append).ask()
                history += [("user", text), ("assistant", "Yes.")]
        return usages, str([request.body for request in sim.model.requests])

    return talk


@pytest.mark.parametrize("model", [OPENAI, OPENAI.replace("openai:", "openai-chat:")])
async def test_each_turn_reads_the_instructions_and_the_history_from_the_cache(talk, model):
    (first, *later), _ = await talk(model)
    assert first.cached_tokens == 0
    assert all(0 < each.input_tokens - each.cached_tokens < 300 for each in later)
    assert all(each.cost < first.cost / 4 for each in later)


async def test_without_breakpoints_every_turn_pays_for_a_write_that_is_never_read(talk):
    usages, sent = await talk(cache=False)
    assert "prompt_cache" not in sent
    assert not any(each.cached_tokens for each in usages)
    assert all(each.cost > 1.25 * each.input_tokens / 1e6 for each in usages)


async def test_a_short_prefix_is_not_cached(talk):
    usages, _ = await talk(brief=Brief("Be kind."))
    assert not any(each.cached_tokens for each in usages)


async def test_an_entry_lasts_half_an_hour_from_its_last_use(talk, sim, monkeypatch):  # noqa: F811
    start, hits = sim.now(), []
    for minutes in (0, 29, 58, 89):
        monkeypatch.setattr(sim, "now", lambda minutes=minutes: start + 60 * minutes)
        [usage], _ = await talk(turns=1)
        hits.append(usage.cached_tokens > 0)
    assert hits == [False, True, True, False]


@pytest.mark.parametrize("model", [GEMINI, "openai:gpt-5.4", "openai-chat:gemma-4"])
async def test_other_models_are_sent_no_breakpoints(talk, model):
    _, sent = await talk(model, turns=2)
    assert "cache" not in sent.lower()


async def test_a_filed_report_costs_a_fifth_of_what_it_did_and_less_than_on_a_plain_agent():
    [ours] = await prompts.hold("Sara", people=1)
    [plain] = await cost.on_a_plain_agent(ours)
    assert any("Your report is filed" in turn.reply for turn in ours)
    assert cost.calls(ours) <= 1.15
    assert cost.dollars(ours) < min(cost.STARTING_DOLLARS / 5, cost.dollars(plain))
