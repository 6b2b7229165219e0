"""Running a file parser in a process of its own, where a file that asks for gigabytes can stop only that process.

The parser's module is imported there on every call, so it should import little.
"""

import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from frontdesk.core.errors import FrontdeskError

T = TypeVar("T")

MEMORY = 2**30
SECONDS = 120
OUT_OF_MEMORY = f"reading it takes more than {MEMORY >> 30} GB of memory, or more than is available; split it"
TOO_DEEP = "it is nested too deeply"
# The last words of Python, Rust and C++ when they cannot allocate.
_COULD_NOT_ALLOCATE = (b"MemoryError", b"memory allocation of", b"bad_alloc")


class Declined(ValueError):
    """The parser will not read this file. The message says why."""


def confined(parser: Callable[[bytes], T], data: bytes) -> T:
    """Blocks. Raises `Declined`, the parser's `FrontdeskError`, or `ValueError` for any other failure."""
    command = [sys.executable, "-P", "-c", f"import {__name__} as this; this.serve()"]
    try:
        done = subprocess.run(
            command, input=pickle.dumps((parser, data)), capture_output=True, timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Declined(f"reading it takes more than {SECONDS} seconds") from None
    if done.returncode:
        raise Declined(_why_it_ended(done))
    result: T | Exception = pickle.loads(done.stdout)
    if isinstance(result, Exception):
        raise result
    return result


def _why_it_ended(done: subprocess.CompletedProcess[bytes]) -> str:
    killed_by_the_system = sys.platform != "win32" and done.returncode == -signal.SIGKILL
    if killed_by_the_system or any(words in done.stderr for words in _COULD_NOT_ALLOCATE):
        return OUT_OF_MEMORY
    return f"its reader crashed, which a file causes if it takes more than {MEMORY >> 30} GB of memory or is damaged"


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
    except RecursionError:
        result = Declined(TOO_DEEP)
    except Exception as error:
        result = error if isinstance(error, Declined | FrontdeskError) else ValueError(str(error))
    pickle.dump(result, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
