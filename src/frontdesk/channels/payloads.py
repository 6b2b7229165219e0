"""Reading providers' JSON, where anything may be missing and one bad item must not cost the rest."""

import hashlib
import hmac
import json
import mimetypes
from collections.abc import Iterator
from typing import Annotated, Any, TypeVar

import structlog
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError

from frontdesk.core.messages import AttachmentKind

log = structlog.get_logger()

Timestamp = Annotated[float, Field(ge=0, lt=1e10)]
"""Seconds since the epoch, within what a date can hold."""


class Payload(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


P = TypeVar("P", bound=Payload)


def each(model: type[P], items: object) -> Iterator[P]:
    """The items of a list that fit a model."""
    for item in items if isinstance(items, list) else ():
        try:
            yield model.model_validate(item)
        except ValidationError:
            log.warning("webhook_item_skipped", expected=model.__name__)


def plain_values(table: object) -> dict[str, str] | None:
    """The plain values of an object, such as an ad's referral."""
    items = table.items() if isinstance(table, dict) else ()
    return {key: str(value) for key, value in items if isinstance(value, str | int)} or None


def parse_json(text: str) -> Any:
    """Parse JSON. Raises `ValueError` if it is not."""
    try:
        return json.loads(text, object_hook=_storable if "\\u" in text else None)
    except RecursionError:
        raise ValueError("The JSON is nested too deeply") from None


def _storable(table: dict[str, object]) -> dict[str, object]:
    # A JSON escape can spell a lone surrogate or NUL. If the database refused it, the webhook would repeat for ever.
    return {
        key: value.encode(errors="replace").decode().replace("\0", "") if isinstance(value, str) else value
        for key, value in table.items()
    }


def matches(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), secret.encode())


def signature(secret: SecretStr, body: bytes) -> str:
    """Over the bytes as they came: providers escape JSON in their own ways."""
    return hmac.new(secret.get_secret_value().encode(), body, hashlib.sha256).hexdigest()


# Only what we can show or play. Anything else is more use to staff as a file to download.
_KINDS: dict[str, AttachmentKind] = {
    **{f"image/{each}": "image" for each in ("jpeg", "png", "webp", "gif", "avif")},
    **{f"audio/{each}": "audio" for each in ("ogg", "mpeg", "mp4", "aac", "amr", "wav", "webm")},
    **{f"video/{each}": "video" for each in ("mp4", "webm", "3gpp", "quicktime")},
}
_AD_LENGTH = 300


def kind_of_file(content_type: str | None, name: str | None) -> AttachmentKind:
    """What something that was sent "as a file" is. Its name decides only if it has no type to speak of."""
    declared = (content_type or "").partition(";")[0].strip().lower()
    if declared in ("", "application/octet-stream"):
        declared = mimetypes.guess_type(name or "")[0] or ""
    return _KINDS.get(declared, "document")


def listed(*details: object, between: str = ", ") -> str | None:
    """The details that are there, each once, as one text."""
    return between.join(dict.fromkeys(str(each) for each in details if each)) or None


def about(*, product: str | None = None, ad: str | None = None) -> str | None:
    """For `Content.about`."""
    return listed(product and f"product {product}", ad and f'the ad "{ad[:_AD_LENGTH]}"')
