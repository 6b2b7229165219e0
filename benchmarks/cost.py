"""What a conversation costs: model calls, prompt sizes, and dollars by the simulator's billing."""

import asyncio
from statistics import fmean, median

from pydantic_ai import Agent, Tool
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import infer_model

from benchmarks import prompts
from benchmarks.measures import print_table, scratch_folder
from benchmarks.prompts import CONFIRMED, REPORT, Turn
from frontdesk.testing import Rig
from frontdesk.testing.script import Call, Script

STARTING_DOLLARS = 0.0415
"""The same report at commit 52ae31b, which set no breakpoints and took two calls for a save."""
HEADINGS = [
    "Conversation",
    "Turns",
    "Calls a turn",
    "Median prompt, characters",
    "Read from the cache",
    "Dollars",
]


def main():
    asyncio.run(run())


async def run():
    others = await prompts.converse("Sarah", "PERM, quoting", "PERM, in its own words")
    first, later = await prompts.hold("Sara", people=2)
    plain_first, plain_later = await on_a_plain_agent(first, later)
    conversations = {
        "Sara, first report": first,
        "Sara, later reports": later,
        "Plain `Agent`, first report": plain_first,
        "Plain `Agent`, later reports": plain_later,
        **others,
    }
    print_table(HEADINGS, [row(*each) for each in conversations.items()])
    targets = [
        ("Sara, calls a turn", calls(first), 1.15, ".2f"),
        ("Sara, median prompt", prompt_size(first), 7000, ",.0f"),
        ("PERM in its own words, calls a turn", calls(others["PERM, in its own words"]), 2, ".2f"),
        ("A first report, as a share of the starting cost", dollars(first) / STARTING_DOLLARS, 1 / 3, ".0%"),
        ("A later report, as a share of the starting cost", dollars(later) / STARTING_DOLLARS, 1 / 3, ".0%"),
        ("A first report, as a share of the `Agent`'s", dollars(first) / dollars(plain_first), 1, ".0%"),
        ("A later report, as a share of the `Agent`'s", dollars(later) / dollars(plain_later), 1, ".0%"),
    ]
    print_table(
        ["Measure", "Frontdesk", "At most", ""],
        [
            [measure, format(value, style), format(most, style), "Met" if value <= most else "**Missed**"]
            for measure, value, most, style in targets
        ],
    )


def row(name, turns):
    share = _total(turns, "cached_tokens") / _total(turns, "input_tokens")
    cells = f"{calls(turns):.2f}", f"{prompt_size(turns):,.0f}", f"{share:.0%}", f"{dollars(turns):.4f}"
    return [name, len(turns), *cells]


def calls(turns):
    """A turn that code answers is left out, so that it does not flatter the figure."""
    return fmean(len(turn.usages) for turn in turns if turn.usages)


def prompt_size(turns):
    """The simulator bills a token for every four characters that the model reads."""
    return median(4 * usage["input_tokens"] for turn in turns for usage in turn.usages)


def dollars(turns):
    return _total(turns, "cost")


def _total(turns, key):
    return sum(usage[key] for turn in turns for usage in turn.usages)


async def on_a_plain_agent(*reports):
    """Sara's reports again, on an `Agent` with her instructions, her schemas, her tools' results and her words."""
    request, results = reports[0][0].requests[0], {}

    def as_tool(declared):
        name, schema = declared["name"], declared["parameters"]
        properties = {key: each for key, each in schema["properties"].items() if key != "reply"}
        schema = schema | {"properties": properties}
        return Tool.from_schema(lambda **_: results.get(name, "Done."), name, declared["description"], schema)

    async def file(agent, sim, number, ours):
        history, turns = [], []
        for (text, details, reply), turn in zip(REPORT, ours, strict=True):
            id, steps = results.get("save_report", {}).get("saved"), []
            if details:
                steps = [Call("save_report", report=id, details=details)]
            elif reply is CONFIRMED:
                steps = [Call("complete_report", report=id)]
            results.update(turn.results)
            sim.model.script = Script(*steps, turn.reply)
            answer = await agent.run(prompts.opening(text, number), message_history=history)
            history = answer.all_messages()
            usages = [_usage(each) for each in answer.new_messages() if isinstance(each, ModelResponse)]
            turns.append(Turn([], usages, answer.output, {}))
        results.clear()
        return turns

    with scratch_folder() as folder:
        async with Rig("damage", folder, model=prompts.MODEL) as rig, infer_model(prompts.MODEL) as model:
            tools = [as_tool(each) for each in request.body["tools"]]
            agent = Agent(
                model, instructions=request.instructions, tools=tools, model_settings={"cache": True}
            )
            return [await file(agent, rig.sim, *each) for each in enumerate(reports)]


def _usage(response):
    usage, cost = response.usage, float(response.cost().total_price)
    return {"input_tokens": usage.input_tokens, "cached_tokens": usage.cache_read_tokens, "cost": cost}
