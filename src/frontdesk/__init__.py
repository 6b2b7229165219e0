"""Assistants that talk to customers. Everything needed to write one is importable from here."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from frontdesk.api import *  # noqa: F403
else:

    def __getattr__(name):
        # On first use, so that `frontdesk --help` does not wait for pydantic.
        return getattr(import_module("frontdesk.api"), name)

    def __dir__():
        return sorted({*globals(), *import_module("frontdesk.api").__all__})
