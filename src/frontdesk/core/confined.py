"""Running a file parser in a process of its own, where a file that asks for gigabytes can stop only that process.

The parser's module is imported there on every call, so it should import little.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

MEMORY = 2**30
SECONDS = 120


class Declined(ValueError):
    """The parser will not read this file. The message says why."""


def confined(parser: Callable[[bytes], T], data: bytes) -> T:
    """Blocks. Raises `Declined`, or `ValueError` with the message of any other failure."""
    command = [sys.executable, "-P", "-c", f"import {__name__} as this; this.serve()"]
    try:
        done = subprocess.run(
            command, input=pickle.dumps((parser, data)), capture_output=True, timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Declined(f"reading it takes more than {SECONDS} seconds") from None
    if done.returncode:
        raise Declined(f"it is damaged, or reading it takes more than {MEMORY >> 30} GB of memory")
    result: T | ValueError = pickle.loads(done.stdout)
    if isinstance(result, ValueError):
        raise result
    return result


def serve() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # There is a lower limit already.
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    parser, data = pickle.load(sys.stdin.buffer)
    try:
        result = parser(data)
    except MemoryError:
        raise
    except Exception as error:
        result = error if isinstance(error, Declined) else ValueError(str(error))
    pickle.dump(result, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
