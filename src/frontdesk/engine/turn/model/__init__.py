"""Answering with a model: the `prompt`, the `loop` over its tool calls, and the `checks` of its reply."""
