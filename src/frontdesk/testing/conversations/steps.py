"""What a customer does in a script, read from its notation: `"[photo] the roof"`, `"[wait 30h]"`."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

from frontdesk.core.clock import DAY, HOUR, MINUTE
from frontdesk.core.messages import Attachment, Content

_BRACKETS = re.compile(r"\[([a-z]+)(?: +([^\]]*))?\]\s*(.*)", re.DOTALL)
_UNITS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY}
KINDS = ("photo", "voice", "video", "document", "sticker", "location", "tap", "wait")


@dataclass(frozen=True)
class Write:
    content: Content
    photos: tuple[bytes, ...] = ()


@dataclass(frozen=True)
class Tap:
    label: str


@dataclass(frozen=True)
class Wait:
    seconds: float


Action = Write | Tap | Wait


def read_action(text: str, folder: Path = Path()) -> Action:
    """Raises `ValueError`. A photo's file is found from `folder`."""
    if not text.strip():
        raise ValueError("the message is empty")
    if not (match := _BRACKETS.fullmatch(text.strip())):
        return Write(Content(text=text.removeprefix("\\") if text.startswith("\\[") else text))
    kind, detail, rest = match[1], (match[2] or "").strip(), match[3]
    match kind:
        case "wait" | "tap" if rest or not detail:
            raise ValueError('write "[wait 30h]" or "[tap Label]" as a message of its own')
        case "wait":
            return Wait(seconds_in(detail))
        case "tap":
            return Tap(detail)
        case "photo":
            return Write(Content(text=rest), (_photo(folder / detail) if detail else _plain_photo(),))
        case "voice":
            attachment = Attachment("audio", transcribed=bool(rest))
        case "video" | "document" | "sticker":
            attachment = Attachment(kind, name=detail or None)
        case "location":
            attachment = _location(detail)
        case _:
            raise ValueError(f"[{kind}] is not one of {', '.join(KINDS)}. To send it as text, begin with \\[")
    return Write(Content(text=rest, attachments=(attachment,)))


def seconds_in(duration: str) -> float:
    if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])", duration)):
        raise ValueError("write a wait as a number and s, m, h or d, such as 30h")
    return float(match[1]) * _UNITS[match[2]]


def _location(detail: str) -> Attachment:
    try:
        latitude, longitude = map(float, detail.replace(",", " ").split())
    except ValueError:
        raise ValueError('write a location as "[location 29.76,-95.37]"') from None
    return Attachment("location", latitude=latitude, longitude=longitude)


def _photo(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None


def _plain_photo() -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.new("RGB", (64, 48), "gray").save(file, "JPEG")
    return file.getvalue()
