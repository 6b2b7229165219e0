"""Prometheus metrics. A desk has them only if a token is configured."""

from itertools import product
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from frontdesk.store import backlog, problems
from frontdesk.store.database import Store, StoreError
from frontdesk.store.traces import Trace

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    """Labels come from the configuration and from fixed lists, never from a customer."""

    def __init__(self, store: Store, assistants: list[str]) -> None:
        self._store = store
        self._assistants = assistants
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._webhooks = self._histogram("webhook_seconds", "To answer a webhook", "channel", "status")
        self._turns = self._histogram("turn_seconds", "To make a reply", "assistant", "mode", "outcome")
        self._models = self._histogram("model_seconds", "For a model's answer", "model", "outcome")
        self._tokens = self._counter("model_tokens", "Tokens used by turns", "assistant")
        self._dollars = self._counter("model_dollars", "What they cost", "assistant")
        self._sends = self._counter("sends", "Attempts to send", "channel", "outcome")
        self._limited = self._counter("limited", "Requests refused and people paused", "limit")
        self._due = self._gauge("backlog", "Work that is due, in all processes", "lane")
        self._oldest = self._gauge("backlog_seconds", "How long the oldest has been due", "lane")
        self._problems = self._gauge("problems", "Problems that are open", "assistant", "kind")
        self._store_up = self._gauge("store_up", "Whether the backlog could be read")

    def webhook(self, channel: str, status: int, seconds: float) -> None:
        self._webhooks.labels(channel, status).observe(seconds)

    def turn(self, assistant: str, trace: Trace) -> None:
        self._turns.labels(assistant, trace.mode, trace.outcome).observe(trace.seconds)
        for step in trace.steps:
            if step["step"] == "model":
                self._models.labels(step["model"], "failed" if step["failure"] else "ok").observe(
                    step["seconds"]
                )
        if trace.tokens:
            self._tokens.labels(assistant).inc(trace.tokens)
            self._dollars.labels(assistant).inc(trace.cost)

    def send(self, channel: str, outcome: str) -> None:
        self._sends.labels(channel, outcome).inc()

    def limited(self, limit: str) -> None:
        self._limited.labels(limit).inc()

    async def scrape(self) -> bytes:
        try:
            lanes = await self._store.read(backlog.sizes)
            found = await self._store.read(problems.open_for, self._assistants)
        except StoreError:
            lanes = {}
        else:
            for labels in product(self._assistants, get_args(problems.Kind)):
                self._problems.labels(*labels).set(
                    sum((each.assistant, each.kind) == labels for each in found)
                )
        self._store_up.set(bool(lanes))
        for lane, (count, seconds) in lanes.items():
            self._due.labels(lane).set(count)
            self._oldest.labels(lane).set(seconds)
        return generate_latest(self._registry)

    def _histogram(self, name: str, help: str, *labels: str) -> Histogram:
        return Histogram(name, help, labels, "frontdesk", registry=self._registry, buckets=_SECONDS)

    def _counter(self, name: str, help: str, *labels: str) -> Counter:
        return Counter(name, help, labels, "frontdesk", registry=self._registry)

    def _gauge(self, name: str, help: str, *labels: str) -> Gauge:
        return Gauge(name, help, labels, "frontdesk", registry=self._registry)
