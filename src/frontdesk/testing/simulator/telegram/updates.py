"""What people do in their chats with a bot. An event is one update."""

import itertools
import secrets
from typing import TYPE_CHECKING

from frontdesk.testing.simulator.provider import Provider
from frontdesk.testing.simulator.service import Json

if TYPE_CHECKING:
    from frontdesk.testing.simulator.server import Simulator


class Updates(Provider):
    """A customer is named by the digits of their id."""

    def __init__(self, sim: "Simulator") -> None:
        super().__init__(sim)
        self.update_ids = itertools.count(500_001)
        self.media: dict[str, bytes] = {}
        """By file id."""
        self.blocked: set[str] = set()
        """Those who have blocked the bot."""
        self._message_ids = itertools.count(1)

    def update(self, **kind: Json) -> Json:
        return {"update_id": next(self.update_ids), **kind}

    def message(self, sender: str, *, at: float | None = None, **fields: object) -> Json:
        self.open_window(sender, at=at)
        return self.update(message=self._message(sender, at) | {"from": _user(sender), **fields})

    def text(self, sender: str, text: str, *, at: float | None = None) -> Json:
        return self.message(sender, at=at, text=text)

    def tap(self, sender: str, label: str, id: str, *, at: float | None = None) -> Json:
        keyboard = {"inline_keyboard": [[{"text": label, "callback_data": id}]]}
        message = self._message(sender, at) | {"reply_markup": keyboard}
        tap = {"id": str(secrets.randbits(60)), "from": _user(sender), "message": message, "data": id}
        return self.update(callback_query=tap)

    def photo(self, sender: str, image: bytes, text: str | None = None, *, at: float | None = None) -> Json:
        sizes = [self.file(b"thumbnail", width=90, height=60), self.file(image, width=1280, height=853)]
        return self.message(sender, at=at, photo=sizes, **({"caption": text} if text else {}))

    def voice(self, sender: str, audio: bytes, *, at: float | None = None) -> Json:
        return self.message(sender, at=at, voice=self.file(audio, mime_type="audio/ogg", duration=2))

    def document(self, sender: str, content: bytes, content_type: str, name: str) -> Json:
        """Anything that is sent "as a file"."""
        return self.message(sender, document=self.file(content, mime_type=content_type, file_name=name))

    def pin(self, sender: str, lat: float, lon: float, *, at: float | None = None) -> Json:
        return self.message(sender, at=at, location={"latitude": lat, "longitude": lon})

    def edit(self, sender: str, original: Json, text: str) -> Json:
        changes = {"text": text, "edit_date": int(self.sim.now())}
        return self.update(edited_message=original["message"] | changes)

    def file(self, content: bytes, **fields: object) -> Json:
        id = f"file-{len(self.media)}"
        self.media[id] = content
        return {"file_id": id, "file_unique_id": f"unique-{id}", "file_size": len(content), **fields}

    def _message(self, customer: str, at: float | None) -> Json:
        chat = {"id": int(customer), "first_name": "Ana", "type": "private"}
        date = int(self.sim.now() if at is None else at)
        return {"message_id": next(self._message_ids), "chat": chat, "date": date}


def _user(id: str) -> Json:
    return {"id": int(id), "is_bot": False, "first_name": "Ana"}
