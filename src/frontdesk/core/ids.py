"""Random names for things."""

import hashlib
import random
import re
import secrets
import time

# No 0, O, 1, I or L: people read these aloud and type them back.
_READABLE = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_LINK_TOKEN = re.compile(r"fdl[0-9a-f]{32}")


def new_id() -> str:
    return secrets.token_hex(10)


def rising_id() -> str:
    """Later ones sort later, so that a busy table's index is written in one place. It is no secret."""
    return f"{time.time_ns() >> 20:011x}{random.getrandbits(40):010x}"


def readable_id(length: int = 11) -> str:
    base = len(_READABLE)
    number = secrets.randbelow(base**length)  # One request to the system, and not one for each letter.
    return "".join(_READABLE[number // base**place % base] for place in range(length))


def new_link_token() -> str:
    """The prefix lets us recognise a token that comes back in an echo or a customer's message."""
    return f"fdl{secrets.token_hex(16)}"


def without_link_tokens(text: str) -> str:
    return _LINK_TOKEN.sub("private-link", text)


def digest(secret: str) -> str:
    """What is stored in place of a random secret."""
    return hashlib.sha256(secret.encode()).hexdigest()
