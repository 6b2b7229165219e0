"""Photos as they leave the server: upright, bounded in size, and with no metadata."""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from frontdesk.store import media

LARGEST_SIDE = 1600
MAX_PIXELS = 64_000_000
MAX_PIXELS_UNLESS_JPEG = 25_000_000
"""Only a JPEG can be decoded at a fraction of its size."""
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF")

# A small file can decode to 400 MB. One thread does all the decoding, so that only one photo is in memory.
_DECODER = ThreadPoolExecutor(1, "photos")


class UnreadableImage(ValueError):
    """The message says why."""


class TooManyPixels(UnreadableImage):
    pass


async def identify(content: bytes) -> str:
    """The content type of a photo that we can show."""
    return await asyncio.wrap_future(_DECODER.submit(_identify, content))


async def as_plain_jpeg(data_dir: Path, id: str, longest_side: int) -> bytes:
    """A stored photo at that size, which is made once and kept. Raises `OSError` if there is no such photo."""
    with suppress(FileNotFoundError):
        return await asyncio.to_thread(media.resized_path(data_dir, id, longest_side).read_bytes)
    return await asyncio.wrap_future(_DECODER.submit(_resized, data_dir, id, longest_side))


def _identify(content: bytes) -> str:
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


def _resized(data_dir: Path, id: str, side: int) -> bytes:
    with suppress(FileNotFoundError):  # Another request may have made the copy meanwhile.
        return media.resized_path(data_dir, id, side).read_bytes()
    if side < LARGEST_SIDE:  # This way the original is decoded only once for all sizes.
        content = _plain_jpeg(io.BytesIO(_resized(data_dir, id, LARGEST_SIDE)), side)
    else:
        content = _plain_jpeg(media.path(data_dir, id), side)
    with suppress(OSError):  # With a full disk, it is still shown.
        media.write_resized(data_dir, id, side, content)
    return content


def _plain_jpeg(source: Path | io.BytesIO, longest_side: int) -> bytes:
    """The pixels alone. A phone's photo says where it was taken, and the house may now be empty."""
    from PIL import Image, ImageOps

    with Image.open(source, formats=_FORMATS) as image:
        image.thumbnail((longest_side, longest_side))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    plain = Image.new("RGB", upright.size, "white")
    plain.paste(upright, mask=upright)
    output = io.BytesIO()
    plain.save(output, "JPEG", quality=85)
    return output.getvalue()
