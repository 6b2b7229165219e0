"""Photos as they leave the server: upright, bounded in size, and with no metadata."""

import io
from pathlib import Path

MAX_PIXELS = 64_000_000
MAX_PIXELS_UNLESS_JPEG = 25_000_000
"""Only a JPEG can be decoded at a fraction of its size."""
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF")


class UnreadableImage(ValueError):
    """The message says why."""


class TooManyPixels(UnreadableImage):
    pass


def identify(content: bytes) -> str:
    """The content type of a photo that we can show."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            most = MAX_PIXELS if image.format in ("JPEG", "MPO") else MAX_PIXELS_UNLESS_JPEG
            if image.width * image.height > most:
                raise Image.DecompressionBombError
            image.thumbnail((64, 64))  # Decoding it finds a file that is cut short.
            return Image.MIME[image.format or ""]
    except Image.DecompressionBombError:
        raise TooManyPixels(
            f"A photo can have at most {MAX_PIXELS_UNLESS_JPEG // 10**6} megapixels, "
            f"or {MAX_PIXELS // 10**6} as a JPEG."
        ) from None
    except (OSError, SyntaxError, ValueError):
        raise UnreadableImage(
            "The file is not a JPEG, PNG, WebP, GIF or AVIF photo, or it is damaged."
        ) from None


def as_plain_jpeg(path: Path, longest_side: int) -> bytes:
    """The pixels alone. A phone's photo says where it was taken, and the house may now be empty."""
    from PIL import Image, ImageOps

    with Image.open(path, formats=_FORMATS) as image:
        image.thumbnail((longest_side, longest_side))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    plain = Image.new("RGB", upright.size, "white")
    plain.paste(upright, mask=upright)
    output = io.BytesIO()
    plain.save(output, "JPEG", quality=85)
    return output.getvalue()
