"""Searching the web for recent facts, within quotas and without giving away who is asking."""

from frontdesk.knowledge.websearch.queries import asks_for_news, public_query
from frontdesk.knowledge.websearch.search import WebSearch

__all__ = ["WebSearch", "asks_for_news", "public_query"]
