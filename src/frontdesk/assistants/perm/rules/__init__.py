"""The deadline rules, as pure functions of a case's facts. Nothing here reads a clock or a store."""

from .deadline import Deadline, Problem
from .facts import Facts, Request, Step, label
from .timeline import Timeline, timeline
from .window import Window

__all__ = ["Deadline", "Facts", "Problem", "Request", "Step", "Timeline", "Window", "label", "timeline"]
