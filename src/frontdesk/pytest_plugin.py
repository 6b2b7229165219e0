"""The `converse` fixture. Every pytest run loads this, so the rest is imported only when a test uses it."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from frontdesk.testing.conversations.fixture import Converse


@pytest.fixture
def converse(tmp_path_factory: pytest.TempPathFactory) -> Iterator["Converse"]:
    """Talk to a Frontdesk assistant through the real engine: `converse(assistant).say("Hello")`."""
    from frontdesk.testing.conversations.fixture import Converse

    with ExitStack() as cleanup:
        yield Converse(tmp_path_factory.mktemp("frontdesk"), cleanup)
