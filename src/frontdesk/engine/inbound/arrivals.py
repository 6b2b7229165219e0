"""What happens to a channel's events before the provider is told that we have them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import assert_never

from frontdesk.channels import markup
from frontdesk.core.events import Edit, Event, IdChange, Incoming, Presence, Receipt, Sender, StaffEcho
from frontdesk.core.ids import new_id, without_link_tokens
from frontdesk.core.messages import Attachment, Content, Role
from frontdesk.engine import hazards, staff
from frontdesk.engine.hazards import safety_question
from frontdesk.engine.inbound import repeats
from frontdesk.engine.outbox import receipts, retries
from frontdesk.engine.services import Services, problems
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import conversations, forgotten, jobs, media, messages, people, traces
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction, quick

AUTOMATION_SECONDS = 10
"""An echo this soon after a customer's message is taken for an instant reply or an away message."""
_ONE_CHAT_SECONDS = 600
_QUOTE_LENGTH = 300
_LONGEST_ID = 2000


async def receive(services: Services, line: Line, events: Sequence[Event], body: str | None = None) -> None:
    """Store what a webhook brought. Once this returns, it is safe to acknowledge."""
    if not line.channel.polls:
        problems.worked(line.deployment, "receiving", line.channel.name, services.clock.now())
    if events:
        await services.store.write(accept, line, events, body)


@quick
def accept(tx: Transaction, line: Line, events: Sequence[Event], body: str | None) -> None:
    kept = [event for event in events if _ids_fit(event) and not _is_forgotten(tx, line, event)]
    batch = _Batch(tx, line, body if len(kept) == len(events) else None)
    for event in kept:
        match event:
            case Incoming():
                batch.incoming(event)
            case Edit():
                batch.edit(event)
            case StaffEcho():
                batch.staff_echo(event)
            case Receipt():
                batch.receipt(event)
            case IdChange():
                batch.id_change(event)
            case Presence():
                batch.presence(event)
            case _:
                assert_never(event)


@quick
def conversation_with(tx: Transaction, line: Line, sender: Sender) -> Conversation:
    """The sender's conversation on this line, locked, and begun if need be."""
    person_id = people.identify(tx, line.route.workspace, sender)
    return conversations.ensure(tx, line.route, person_id, sender.address)


def known_conversation(
    tx: Transaction, line: Line, sender: Sender, *, lock: bool = False
) -> Conversation | None:
    person = people.find(tx, line.route.workspace, sender.aliases)
    return conversations.find(tx, line.route, person.id, lock=lock) if person else None


def _ids_fit(event: Event) -> bool:
    """PostgreSQL could not index a longer one, and the provider would redeliver its whole batch for days."""
    return all(len(id.encode()) <= _LONGEST_ID for id in (getattr(event, "id", ""), *event.sender.aliases))


def _is_forgotten(tx: Transaction, line: Line, event: Event) -> bool:
    """Whether it dates from before its sender was forgotten. They are free to write again."""
    if isinstance(event, Receipt | IdChange):  # These do nothing for a stranger.
        return False
    formerly = line.deployment.former_workspaces
    if not (through := forgotten.through(tx, line.route.workspace, event.sender.aliases, formerly)):
        return False
    if isinstance(event, Edit):
        conversation = known_conversation(tx, line, event.sender)
        return not (conversation and messages.by_external_id(tx, conversation.id, event.message_id))
    return ((event.opens_window_at or 0) if isinstance(event, Presence) else event.at) <= through


class _Batch:
    """One webhook's worth of events."""

    def __init__(self, tx: Transaction, line: Line, body: str | None) -> None:
        self.tx = tx
        self.line = line
        self.body = body

    @cached_property
    def webhook_id(self) -> int | None:
        """The body is kept only if it brought something new."""
        if self.body is None:
            return None
        return traces.add_webhook(self.tx, self.line.channel.name, without_link_tokens(self.body))

    def incoming(self, event: Incoming) -> None:
        if not (conversation := self._if_new(event) or self._if_it_fills_a_placeholder(event)):
            return
        content = event.content
        if markup.is_stand_in(content.picked):
            offered = (
                each for said in messages.latest(self.tx, conversation.id, 200) for each in said.choices
            )
            content = replace(content, picked=markup.stood_for(content.picked, offered))
        if event.replies_to and (
            quoted := messages.by_external_id(self.tx, conversation.id, event.replies_to)
        ):
            content = replace(content, quote=quoted.describe()[:_QUOTE_LENGTH])
        if conversation.status == "takeover" and not (conversation.arrivals or conversation.claimed_by):
            self._undo_automatic_takeover(conversation, event.at)
        if event.answer:
            self._queue(conversation, event.sender, content, event.at, event.id)
        else:
            self._store(conversation, "customer", content, event.at, event.id)
            hazards.alert_only(self.tx, self.line, conversation, content.text)
            safety_question.flag_only(self.tx, self.line, conversation, content.text)

    def edit(self, event: Edit) -> None:
        tx = self.tx
        if not (conversation := self._if_new(event)):
            return
        original = messages.by_external_id(tx, conversation.id, event.message_id)
        if original is None:
            if event.text and event.by_staff:
                staff.take_over(tx, conversation.id)
                self._store(conversation, "staff", Content(text=event.text), tx.now, None)
            elif event.text:
                self._store(conversation, "customer", Content(text=event.text, edited=True), tx.now, None)
                hazards.alert_only(tx, self.line, conversation, event.text)
                safety_question.flag_only(tx, self.line, conversation, event.text)
        elif event.text is None:
            messages.retract(tx, original.id)
            conversations.interrupt(tx, conversation.id)
        elif event.text == repeats.latest_wording(tx, conversation, original):
            return  # Telegram also calls it an edit when a link gets its preview, or a live location moves.
        elif original.status == "answered":
            # The old words may be in a record by now, so the assistant has to hear the new ones.
            content = Content(text=event.text, quote=original.text[:_QUOTE_LENGTH], edited=True)
            self._queue(conversation, event.sender, content, tx.now, None, opens_window=False)
        elif original.status != "retracted":
            watched = event.text if original.role == "customer" else ""
            checked = safety_question.check(tx, self.line, conversation, Content(text=watched, edited=True))
            messages.rewrite(
                tx,
                original,
                text=without_link_tokens(event.text),
                hazards=tuple(dict.fromkeys((*original.hazards, *checked.found))),
                suspected=checked.content.suspected or original.suspected,
            )
            safety_question.act(tx, self.line, conversation, checked)
            conversations.interrupt(tx, conversation.id)

    def staff_echo(self, event: StaffEcho) -> None:
        if event.may_be_ours:
            known = known_conversation(self.tx, self.line, event.sender, lock=True)
            if not (known and repeats.is_from_staff(self.tx, self.line, known, event)):
                return
        conversation = self._if_new(event)
        if not conversation or messages.by_external_id(self.tx, conversation.id, event.id):  # Our own.
            return
        if not self._is_automatic(conversation, event):
            staff.take_over(self.tx, conversation.id)
            self._store(conversation, "staff", event.content, event.at, event.id)
        else:
            self._store(conversation, "note", _automatic(event.content), event.at, event.id)

    def receipt(self, event: Receipt) -> None:
        tx, line = self.tx, self.line
        # A receipt may be the first to name two ids together.
        if len(event.sender.aliases) > 1 and people.find(tx, line.route.workspace, event.sender.aliases):
            people.identify(tx, line.route.workspace, event.sender)
        if not (conversation := known_conversation(tx, line, event.sender, lock=True)):
            return
        if event.status == "failed":
            retries.after_bounce(tx, line, conversation, event)
        else:
            receipts.apply(tx, conversation, event)
        if line.channel.overtaking_seconds and event.status in ("delivered", "read"):
            receipts.release_next(tx, conversation)

    def id_change(self, event: IdChange) -> None:
        tx, route = self.tx, self.line.route
        known = people.find(tx, route.workspace, event.sender.aliases)
        if known and traces.first_sight(tx, route.channel, event.id):
            person_id = people.identify(tx, route.workspace, event.sender)
            people.drop_aliases(tx, person_id, event.given_up)
            if conversation := conversations.find(tx, route, person_id, lock=True):
                conversations.set_address(tx, conversation.id, event.sender.address)

    def presence(self, event: Presence) -> None:
        conversation = conversation_with(self.tx, self.line, event.sender)
        conversations.set_address(self.tx, conversation.id, event.sender.address)
        if event.opens_window_at:
            conversations.open_window(self.tx, conversation.id, min(event.opens_window_at, self.tx.now))

    def _is_automatic(self, conversation: Conversation, echo: StaffEcho) -> bool:
        written_at = conversation.window_opened_at or 0
        staffed = conversation.status == "takeover" or conversation.claimed_by
        if staffed or abs(echo.at - written_at) > AUTOMATION_SECONDS:
            return False
        # An automation repeats itself. New words for the customer's next message are a quick person's.
        earlier = [
            each.text
            for each in messages.latest(self.tx, conversation.id, 20)
            if each.role == "note"
            and each.external_id
            and 0 < written_at - (each.sent_at or 0) < _ONE_CHAT_SECONDS
        ]
        return not earlier or _automatic(echo.content).text in earlier

    def _undo_automatic_takeover(self, conversation: Conversation, written_at: float) -> None:
        """The echo of an instant reply can reach us before the first message, which it answers."""
        echoes = messages.latest(self.tx, conversation.id, 5)
        if echoes and all(
            each.role == "staff" and 0 < (each.sent_at or 0) - written_at <= AUTOMATION_SECONDS
            for each in echoes
        ):
            staff.hand_back(self.tx, conversation.id)
            for echo in echoes:
                messages.make_note(self.tx, echo, _automatic(echo).text)

    def _if_new(self, event: Incoming | Edit | StaffEcho) -> Conversation | None:
        if traces.first_sight(self.tx, self.line.channel.name, event.id):
            return conversation_with(self.tx, self.line, event.sender)
        return None

    def _if_it_fills_a_placeholder(self, event: Incoming) -> Conversation | None:
        known = known_conversation(self.tx, self.line, event.sender, lock=True)
        return known if known and repeats.withdraw_placeholder(self.tx, known, event) else None

    def _queue(
        self,
        conversation: Conversation,
        sender: Sender,
        content: Content,
        at: float,
        external_id: str | None,
        *,
        opens_window: bool = True,
    ) -> None:
        tx, due_at = self.tx, self.tx.now + self.line.quiet_seconds
        checked = safety_question.check(tx, self.line, conversation, content)
        if checked.needs_turn:
            late_at = due_at + checked.delay
            self._store(conversation, "customer", checked.content, at, external_id, due_at=late_at)
        else:
            self._store(conversation, "customer", checked.content, at, external_id)
        conversations.count_arrival(
            tx, conversation.id, min(at, tx.now) if opens_window else 0, sender.address
        )
        safety_question.act(tx, self.line, conversation, checked)
        tx.wake("turn", conversation.id, due_at)

    def _store(
        self,
        conversation: Conversation,
        role: Role,
        content: Content,
        at: float,
        external_id: str | None,
        due_at: float | None = None,
    ) -> None:
        tx = self.tx
        attachments, text = tuple(map(_named, content.attachments)), without_link_tokens(content.text)
        if attachments or text != content.text:
            kept = tuple(replace(each, source=None) for each in attachments)
            content = replace(content, text=text, attachments=kept)
        origin = messages.Origin(at, external_id, self.webhook_id)
        message_id = messages.receive(tx, conversation.id, role, content, origin, due_at)
        for each in attachments:
            if each.source and each.media_id:
                media.add(tx, media.Media(each.media_id, conversation.id, "pending", None))
                download = {
                    "source": each.source,
                    "media": each.media_id,
                    "kind": each.kind,
                    "named": bool(each.name),
                    "message": message_id,
                }
                jobs.add(tx, conversation.id, "download", download)


def _automatic(echo: Content) -> Content:
    """As a note, so that staff see it, and the assistant does not take it for the question last asked."""
    return replace(
        echo,
        text=f"Sent from the provider's app within seconds, so taken for an automatic reply: {echo.text}",
    )


def _named(attachment: Attachment) -> Attachment:
    """An attachment that is still at the provider gets the id that our copy will have."""
    return replace(attachment, media_id=new_id()) if attachment.source else attachment
