"""A customer's end of a local channel, for the web chat, the terminal and tests."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from frontdesk.channels.http import MAX_FILE_BYTES
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.events import Incoming, Sender
from frontdesk.core.ids import digest, new_id
from frontdesk.core.messages import Attachment, Content, Message
from frontdesk.engine import hazards
from frontdesk.engine.hazards import safety_question
from frontdesk.engine.inbound import arrivals
from frontdesk.engine.services import Services, storage
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import conversations, images, media, messages
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction, quick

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
    """The message was not stored, unless for words that tell of a hazard.

    The chat page shows the text `chat.refused.KEY`, in the chat's language.
    """

    def __init__(self, reason: str, key: str = "other") -> None:
        super().__init__(reason)
        self.key = key


class LocalChat:
    def __init__(self, services: Services, line: Line, sender: Sender, *, network: str | None = None) -> None:
        self.services = services
        self.line = line
        self.sender = sender
        self.network = network
        """As `Conversation.network`."""

    async def conversation_id(self) -> str:
        return (await self.services.store.write(arrivals.conversation_with, self.line, self.sender)).id

    async def send(self, content: Content, *, photos: Sequence[bytes] = (), id: str | None = None) -> None:
        """Sending again with the same `id` adds nothing."""
        if len(content.text) > MAX_TEXT:
            raise self._refusal("too_long")
        if not (content.text.strip() or content.attachments or photos):
            raise self._refusal("empty")
        key = f"{digest(self.sender.aliases[0])[:20]}:{id or new_id()}"
        try:
            files = await self._save(key, photos) if photos else {}
        except Refused:
            if await self.tells_of_hazard(content):  # The advice does not depend on the photos.
                await self.services.store.write(self._accept, f"{key}-words", content, {})
            raise
        content = replace(
            content, attachments=(*content.attachments, *(Attachment("image", each) for each in files))
        )
        await self.services.store.write(self._accept, key, content, files)

    async def tells_of_hazard(self, content: Content) -> bool:
        """Whether sending it would raise a hazard. No limit stops such a message."""
        deployment, text = self.line.deployment, "" if content.picked else content.text[:MAX_TEXT]
        if conversation := await self.services.store.read(
            arrivals.known_conversation, self.line, self.sender
        ):
            if safety_question.tells_of_hazard(deployment, conversation, content):
                return True
            found = hazards.find(deployment, conversation, text)
            return bool(found and await self.services.store.read(hazards.needing_advice, conversation, found))
        return any(deployment.texts.find_hazards(text, deployment.assistant.hazards))

    async def has_hazard(self) -> bool:
        """Whether they have raised a hazard that staff have not dealt with. No limit keeps the advice from them."""
        conversation = await self.services.store.read(arrivals.known_conversation, self.line, self.sender)
        return bool(conversation and conversation.has_hazard)

    async def since(self, conversation_id: str, after: int) -> list[Message]:
        """What the customer may see after the message with that id."""
        found = await self.services.store.read(messages.latest, conversation_id, _CATCH_UP, after=after)
        return [message for message in found if message.role != "note"]

    async def answered(self, conversation_id: str) -> None:
        """Wait until no message of theirs waits for a turn, unless the turn is waiting for them."""
        with self.services.live.listen(conversation_id) as listener:
            while inputs := await self.services.store.read(messages.waiting, conversation_id):
                if safety_question.held_until(inputs):
                    return
                await listener.wait(timeout=1)

    def _refusal(self, key: str) -> Refused:
        return Refused(self.line.deployment.texts.render(f"chat.refused.{key}", "en", **LIMITS), key)

    async def _save(self, key: str, photos: Sequence[bytes]) -> dict[str, str]:
        """Returns the content type of each, by its id."""
        store = self.services.store
        if len(photos) > MAX_PHOTOS or any(len(photo) > MAX_FILE_BYTES for photo in photos):
            raise self._refusal("too_many_photos")
        named = {digest(f"{key}:{number}")[:20]: photo for number, photo in enumerate(photos)}
        try:
            files = {id: await images.identify(photo) for id, photo in named.items()}
        except images.UnreadableImage as error:
            too_large = isinstance(error, images.TooManyPixels)
            raise self._refusal("photo_too_large" if too_large else "not_a_photo") from None
        unsaved = await store.write(self._reserve, {id: len(photo) for id, photo in named.items()})
        if isinstance(unsaved, Refused):
            raise unsaved
        for id in unsaved:
            await asyncio.to_thread(media.write, store.data_dir, id, named[id])
        return files

    def _reserve(self, tx: Transaction, sizes: dict[str, int]) -> list[str] | Refused:
        """The ids that are still to be written, or the refusal. Raising it here would undo its count."""
        conversation, texts = self._conversation(tx), self.line.deployment.texts
        if not storage.reserve(tx, self.services, conversation, sizes):
            return Refused(texts.render("no_room", conversation.language or texts.languages[0]), "no_room")
        return [id for id, file in media.get_all(tx, sizes).items() if file.status != "ready"]

    def _conversation(self, tx: Transaction) -> Conversation:
        conversation = arrivals.conversation_with(tx, self.line, self.sender)
        if conversation.network != self.network:
            conversations.set_network(tx, conversation.id, self.network)
        return conversation._replace(network=self.network)

    @quick
    def _accept(self, tx: Transaction, key: str, content: Content, files: dict[str, str]) -> None:
        self._conversation(tx)
        for id, content_type in files.items():
            media.settle(tx, id, content_type)
        arrivals.accept(
            tx, self.line, [Incoming(sender=self.sender, id=key, at=tx.now, content=content)], None
        )
