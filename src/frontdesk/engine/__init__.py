"""The way of a message: `inbound` stores it, `turn` answers it, and `outbox` sends the reply.

`desk` assembles and runs all of it. docs/architecture.md lists the rest, in the order in which they may import.
"""
