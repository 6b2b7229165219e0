"""A customer's end of a local channel, for the web chat, the terminal and tests."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from frontdesk.channels.http import MAX_FILE_BYTES
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.events import Incoming, Sender
from frontdesk.core.ids import digest, new_id
from frontdesk.core.messages import Attachment, Content, Message
from frontdesk.engine import hazards, inbox, safety_question
from frontdesk.engine.deployment import Line
from frontdesk.engine.desk import Desk
from frontdesk.store import images, media, messages
from frontdesk.store.transaction import Transaction

MAX_TEXT = 4096
MAX_PHOTOS = 10
MAX_UPLOAD_BYTES = 50 * 1024 * 1024
LIMITS = {
    "characters": MAX_TEXT,
    "photos": MAX_PHOTOS,
    "photo_mb": MAX_FILE_BYTES >> 20,
    "upload_mb": MAX_UPLOAD_BYTES >> 20,
    "megapixels": images.MAX_PIXELS_UNLESS_JPEG // 10**6,
    "jpeg_megapixels": images.MAX_PIXELS // 10**6,
}
"""The blanks that the texts under `chat.refused` may have."""
_CATCH_UP = 500


class Refused(FrontdeskError):
    """The message was not stored. The chat page shows the text `chat.refused.KEY`, in the chat's language."""

    def __init__(self, reason: str, key: str = "other") -> None:
        super().__init__(reason)
        self.key = key


class LocalChat:
    def __init__(self, desk: Desk, line: Line, sender: Sender) -> None:
        self.desk = desk
        self.line = line
        self.sender = sender

    async def conversation_id(self) -> str:
        return (await self.desk.store.quick_write(inbox.conversation_with, self.line, self.sender)).id

    async def send(self, content: Content, *, photos: Sequence[bytes] = (), id: str | None = None) -> None:
        """Sending again with the same `id` adds nothing."""
        if len(content.text) > MAX_TEXT:
            raise self._refusal("too_long")
        if len(photos) > MAX_PHOTOS or any(len(photo) > MAX_FILE_BYTES for photo in photos):
            raise self._refusal("too_many_photos")
        if not (content.text.strip() or content.attachments or photos):
            raise self._refusal("empty")
        key = f"{digest(self.sender.aliases[0])[:20]}:{id or new_id()}"
        files = await asyncio.to_thread(self._save, key, photos) if photos else {}
        content = replace(
            content, attachments=(*content.attachments, *(Attachment("image", each) for each in files))
        )
        await self.desk.store.quick_write(self._accept, key, content, files)

    async def is_urgent(self, content: Content) -> bool:
        """Whether sending it would raise a hazard. No limit stops such a message."""
        store = self.desk.store
        known = await store.read(inbox.known_conversation, self.line, self.sender)
        conversation = known or await store.write(inbox.conversation_with, self.line, self.sender)
        if safety_question.is_urgent(self.line.deployment, conversation, content):
            return True
        text = "" if content.picked else content.text[:MAX_TEXT]
        return bool(hazards.find(self.line.deployment, conversation, text, self.desk.clock.now()))

    async def since(self, conversation_id: str, after: int) -> list[Message]:
        """What the customer may see after the message with that id."""
        found = await self.desk.store.read(messages.latest, conversation_id, _CATCH_UP, after=after)
        return [message for message in found if message.role != "note"]

    async def answered(self, conversation_id: str) -> None:
        """Wait until no message of theirs waits for a turn, unless the turn is waiting for them."""
        with self.desk.live.listen(conversation_id) as listener:
            while inputs := await self.desk.store.quick_read(messages.waiting, conversation_id):
                if safety_question.held_until(inputs):
                    return
                await listener.wait(timeout=1)

    def _refusal(self, key: str) -> Refused:
        return Refused(self.line.deployment.texts.render(f"chat.refused.{key}", "en", **LIMITS), key)

    def _save(self, key: str, photos: Sequence[bytes]) -> dict[str, str]:
        try:
            files = {
                digest(f"{key}:{number}")[:20]: images.identify(photo) for number, photo in enumerate(photos)
            }
        except images.UnreadableImage as error:
            too_large = isinstance(error, images.TooManyPixels)
            raise self._refusal("photo_too_large" if too_large else "not_a_photo") from None
        for id, photo in zip(files, photos, strict=True):
            media.write(self.desk.store.data_dir, id, photo)
        return files

    def _accept(self, tx: Transaction, key: str, content: Content, files: dict[str, str]) -> None:
        for id in files.keys() - media.get_all(tx, files).keys():
            conversation = inbox.conversation_with(tx, self.line, self.sender)
            media.add(tx, media.Media(id, conversation.id, "ready", files[id]))
        inbox.accept(tx, self.line, [Incoming(sender=self.sender, id=key, at=tx.now, content=content)], None)
