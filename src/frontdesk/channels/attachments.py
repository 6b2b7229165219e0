"""What a message carries or refers to, in the same terms on every channel."""

import mimetypes

from frontdesk.core.messages import AttachmentKind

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
