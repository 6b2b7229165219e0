"""The rows of `turns` and `storm`."""

import os
import re
from dataclasses import replace

from benchmarks.load import Stack

SLOW_MODEL_SECONDS = 0.3


def is_picked(name):
    return re.search(os.environ.get("STACKS", ""), name) is not None


def slowed(stack):
    return replace(stack, name=f"{stack.name}, 300 ms model", model_seconds=SLOW_MODEL_SECONDS)


OURS = Stack("Frontdesk, OpenAI")
PEERS = [
    Stack("Agno", "agno"),
    Stack("LangGraph", "langgraph"),
    Stack("OpenAI Agents SDK", "agents"),
    Stack("pydantic-ai Agent", "pydantic_ai"),
]
GEMINI = Stack("Frontdesk, Gemini", model="google:gemini-3.5-flash-lite")
POSTGRESQL = Stack("Frontdesk, PostgreSQL", store="postgresql")
OWN_CODE = Stack("Frontdesk, in-process model", in_process=True)
AT_BUDGET = Stack("In-process, history at the budget", in_process=True, store="small")
LONG = Stack("In-process, 5,000 messages in the conversation", in_process=True, store="long")
LARGE = Stack("In-process, history at the budget, a million messages stored", in_process=True, store="large")

STACKS = [
    OURS,
    *PEERS,
    *map(slowed, [OURS, *PEERS]),
    GEMINI,
    POSTGRESQL,
    Stack("Frontdesk, language detection", assistant="bilingual"),
    OWN_CODE,
    AT_BUDGET,
    LONG,
    LARGE,
]
