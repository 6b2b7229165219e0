"""Passwords, hashed with Argon2."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor

from pwdlib import PasswordHash

from frontdesk.core.errors import FrontdeskError

SHORTEST = 10
LONGEST = 1024

_hasher = PasswordHash.recommended()
# A hash takes 64 MB, so a crowd at the sign-in page forms a queue.
_thread = ThreadPoolExecutor(1, "passwords")


async def hash_new(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise FrontdeskError(f"A password needs at least {SHORTEST} characters, and at most {LONGEST}.")
    return await asyncio.wrap_future(_thread.submit(_hasher.hash, _normal(password)))


async def is_right(password: str, stored: str | None) -> bool:
    """Takes as long with nothing stored, so that the time does not tell who has an account."""
    if stored is None:
        await hash_new("x" * SHORTEST)
        return False
    return await asyncio.wrap_future(_thread.submit(_hasher.verify, _normal(password), stored))


def _normal(password: str) -> str:
    """Keyboards differ in how they encode an accent."""
    return unicodedata.normalize("NFKC", password)
