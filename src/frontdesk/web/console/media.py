"""The files that customers sent, for the staff of their workspace."""

import asyncio
import mimetypes

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from frontdesk.channels import kind_of_file
from frontdesk.store import conversations, images, media
from frontdesk.store.media import Media
from frontdesk.store.transaction import Transaction
from frontdesk.web.console.visit import Staff, Visit, found
from frontdesk.web.pages import PRIVATE, photo

_SIDES = {"small": 480, "": images.LARGEST_SIDE}

router = APIRouter(prefix="/console")


@router.get("/photos/{media_id}")
async def show_photo(visit: Staff, media_id: str) -> Response:
    """Without its metadata. `?size=small` is for thumbnails."""
    return await photo(visit.desk, await _file(visit, media_id), found(_SIDES.get(visit.query("size"))))


@router.get("/files/{media_id}")
async def download(visit: Staff, media_id: str) -> Response:
    file = await _file(visit, media_id)
    path = media.path(visit.desk.store.data_dir, file.id)
    content_type = (file.content_type or "").partition(";")[0].strip().lower()
    # A customer chose the type. Anything but sound and video is a download that no browser runs.
    playable = kind_of_file(content_type, None) in ("audio", "video")
    return FileResponse(
        found(path if await asyncio.to_thread(path.exists) else None),
        media_type=content_type if playable else "application/octet-stream",
        filename=file.id + (mimetypes.guess_extension(content_type) or ""),
        headers={**PRIVATE, "Content-Security-Policy": "sandbox; default-src 'none'"},
    )


async def _file(visit: Visit, media_id: str) -> Media:
    def read(tx: Transaction) -> Media | None:
        file = media.get_all(tx, [media_id]).get(media_id)
        conversation = (
            conversations.get(tx, file.conversation_id) if file and file.status == "ready" else None
        )
        return file if conversation and conversation.workspace == visit.workspace else None

    return found(await visit.desk.store.read(read))
