"""The model APIs: one module per wire format, all answered by one script."""

from frontdesk.testing.simulator.models.gemini import Gemini
from frontdesk.testing.simulator.models.model import Model
from frontdesk.testing.simulator.models.openai import OpenAI

__all__ = ["Gemini", "Model", "OpenAI"]
