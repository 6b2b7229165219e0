"""The only place that names a model."""

import os
from collections.abc import Sequence

DEFAULT_MODELS = {
    "OPENAI_API_KEY": "openai:gpt-6.1-terra",
    "GEMINI_API_KEY": "google:gemini-3.5-flash-lite",
}


def model_names(configured: Sequence[str] | None) -> list[str]:
    """The fallback chain: as configured, or else a default for each API key present. Empty is guided mode."""
    if configured is None:
        return [name for key, name in DEFAULT_MODELS.items() if os.environ.get(key)]
    return [name for name in configured if name != "guided"]
