"""The workload in each peer, with its fastest documented settings, and history in a SQLite file.

Each is given an OpenAI client and the file's name, and returns `async reply_to(customer, text)`. All use the
Chat Completions API, on which they are faster than on the Responses API.
"""

import asyncio
import functools
import sqlite3
from concurrent.futures import ThreadPoolExecutor

from benchmarks.workload import INSTRUCTIONS, MODEL, TOOLS


async def agno(client, file):
    from agno.agent import Agent
    from agno.db.sqlite import SqliteDb
    from agno.models.openai import OpenAIChat

    agent = Agent(
        id="shop",
        # Given as `http_client`, the aiohttp transport is dropped with a warning.
        model=OpenAIChat(id=MODEL, async_client=client),
        db=SqliteDb(db_file=file),
        tools=TOOLS,
        instructions=INSTRUCTIONS,
        add_history_to_context=True,
        num_history_runs=50,
        telemetry=False,
    )

    async def reply_to(customer, text):
        return (await agent.arun(text, session_id=customer)).content

    return reply_to


async def langgraph(client, file):
    import aiosqlite
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    model = ChatOpenAI(
        model=MODEL, root_async_client=client, async_client=client.chat.completions, use_responses_api=False
    )
    saver = AsyncSqliteSaver(await aiosqlite.connect(file))
    graph = create_agent(model, TOOLS, system_prompt=INSTRUCTIONS, checkpointer=saver)

    async def reply_to(customer, text):
        thread = {"configurable": {"thread_id": customer}}
        state = await graph.ainvoke({"messages": [("user", text)]}, thread, durability="exit")
        return state["messages"][-1].text

    return reply_to


async def agents(client, file):
    import agents as sdk

    sdk.set_tracing_disabled(True)
    agent = sdk.Agent(
        name="shop",
        instructions=INSTRUCTIONS,
        tools=list(map(sdk.function_tool, TOOLS)),
        model=sdk.OpenAIChatCompletionsModel(MODEL, client),
    )
    session_of = functools.cache(lambda customer: sdk.SQLiteSession(customer, file))

    async def reply_to(customer, text):
        return (await sdk.Runner.run(agent, text, session=session_of(customer))).final_output

    return reply_to


async def pydantic_ai(client, file):
    """It stores nothing itself, so each run's messages go in a row, as in its chat example."""
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelMessagesTypeAdapter
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(openai_client=client))
    # It refuses to send tools over Chat Completions to a model that reasons.
    agent = Agent(
        model, name="shop", instructions=INSTRUCTIONS, tools=TOOLS, model_settings={"thinking": False}
    )
    thread = ThreadPoolExecutor(1)
    database = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
    database.executescript(
        "PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS runs (customer, messages);"
        "CREATE INDEX IF NOT EXISTS runs_customer ON runs (customer)"
    )

    def query(sql, *values):
        loop = asyncio.get_running_loop()
        return loop.run_in_executor(thread, lambda: database.execute(sql, values).fetchall())

    async def reply_to(customer, text):
        runs = await query("SELECT messages FROM runs WHERE customer = ? ORDER BY rowid", customer)
        history = [message for (run,) in runs for message in ModelMessagesTypeAdapter.validate_json(run)]
        result = await agent.run(text, message_history=history)
        await query("INSERT INTO runs VALUES (?, ?)", customer, result.new_messages_json())
        return result.output

    return reply_to
