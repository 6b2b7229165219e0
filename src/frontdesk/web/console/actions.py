"""What staff do to a conversation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Concatenate, ParamSpec

from fastapi import APIRouter, Depends, Response

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.ids import digest, without_link_tokens
from frontdesk.engine import staff
from frontdesk.engine.inbound.local_chat import MAX_TEXT
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import traces
from frontdesk.store.conversations import Route
from frontdesk.store.inbox import Summary
from frontdesk.store.transaction import Transaction
from frontdesk.web.console import inbox
from frontdesk.web.console.conversation import summary_of
from frontdesk.web.console.visit import Staff, Visit, found, whole_number

P = ParamSpec("P")

router = APIRouter(prefix=inbox.PATH + "/{id}")


@dataclass(frozen=True)
class _Target:
    """A conversation in the workspace of the member of staff who asks."""

    visit: Visit
    summary: Summary

    @property
    def me(self) -> str:
        return self.visit.account.email

    @property
    def path(self) -> str:
        return f"{inbox.PATH}/{self.summary.id}"

    @property
    def line(self) -> Line:
        route = Route(self.visit.workspace, self.summary.assistant, self.summary.channel)
        if (line := self.visit.desk.routes.get(route)) is None:
            raise FrontdeskError(f"This server does not run the channel {route.channel}, so it cannot send.")
        return line

    @property
    def seen(self) -> int:
        """How many of the customer's messages the page had."""
        return whole_number(self.visit.field("seen")) or 0

    @property
    def message_id(self) -> int:
        return found(whole_number(self.visit.field("message")))

    async def act(
        self,
        action: str,
        operation: Callable[Concatenate[Transaction, str, P], object],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Response:
        """Run an operation on the conversation, and give the answer for a form with no message to show."""
        # The audit trail gets the id and not the name, because it outlives a person who asks to be forgotten.
        id = self.summary.id
        await self.visit.act(
            lambda tx: operation(tx, id, *args, **kwargs), action, f"conversation {id[:6]}", self.path
        )
        return self.visit.done()


async def _target(visit: Staff, id: str) -> _Target:
    return _Target(visit, await visit.desk.store.read(summary_of, visit, id))


Target = Annotated[_Target, Depends(_target)]


@router.post("/messages")
async def write(target: Target) -> Response:
    """A reply or, with `kind=note`, a private note. Posting the same text with the same `key` adds nothing."""
    visit, private = target.visit, target.visit.field("kind") == "note"
    text, key = without_link_tokens(visit.field("text").strip()), visit.field("key")
    if len(text) > MAX_TEXT:
        raise FrontdeskError(f"A message can have at most {MAX_TEXT} characters.")

    def add(tx: Transaction, id: str) -> None:
        if key and not traces.first_sight(tx, "/console", digest(f"{id} {key} {private} {text}")):
            return
        if private:
            staff.add_note(tx, id, text, target.me)
        else:
            staff.reply(tx, target.line, id, text, target.me)

    return await target.act("added a note to" if private else "replied in", add)


@router.post("/template")
async def send_template(target: Target) -> Response:
    visit, line = target.visit, target.line
    offered = {(each.name, each.language): each for each in line.channel.templates}
    template = found(offered.get((visit.field("name"), visit.field("language"))))
    values = {blank: visit.field(f"blank-{blank}") for blank in template.blanks}
    return await target.act(
        "sent a template in", lambda tx, id: staff.send_template(tx, line, id, template, values, target.me)
    )


@router.post("/read")
async def mark_read(target: Target) -> Response:
    await target.visit.desk.store.write(staff.mark_read, target.summary.id, target.seen)
    return target.visit.done()


@router.post("/claim")
async def claim(target: Target) -> Response:
    return await target.act("claimed", staff.claim, target.me)


@router.post("/release")
async def release(target: Target) -> Response:
    return await target.act("released", staff.release)


@router.post("/take-over")
async def take_over(target: Target) -> Response:
    return await target.act("took over", staff.take_over, target.me)


@router.post("/hand-back")
async def hand_back(target: Target) -> Response:
    await target.act("handed back", _leave, target.seen, close=False)
    return target.visit.done("The assistant will answer their next message.")


@router.post("/close")
async def close(target: Target) -> Response:
    await target.act("closed", _leave, target.seen, close=True)
    return target.visit.done("Closed. It opens again if they write.")


@router.post("/retry")
async def retry(target: Target) -> Response:
    return await target.act("retried a message in", staff.retry, target.message_id)


@router.post("/retry-turn")
async def retry_turn(target: Target) -> Response:
    def again(tx: Transaction, id: str) -> None:
        staff.check_seen(tx, id, target.seen)
        staff.retry_turn(tx, id)

    await target.act("retried a turn in", again)
    return target.visit.done("The assistant is trying again.")


@router.post("/dismiss")
async def dismiss(target: Target) -> Response:
    return await target.act("dismissed a failed message in", staff.dismiss, target.message_id)


@router.post("/jobs")
async def settle_jobs(target: Target) -> Response:
    again = bool(target.visit.field("retry"))
    return await target.act(
        f"{'retried' if again else 'dismissed'} failed jobs in", staff.settle_jobs, retry=again
    )


@router.post("/link")
async def link(target: Target) -> Response:
    visit = target.visit
    other = await visit.desk.store.read(summary_of, visit, visit.field("other"))
    action = f"linked the person in conversation {other.id[:6]} to"
    await target.act(action, staff.link, other.id, is_admin=visit.account.role == "admin")
    return visit.done("They are now one person.", to=target.path)


def _leave(tx: Transaction, id: str, seen: int, *, close: bool) -> None:
    staff.check_seen(tx, id, seen)
    staff.hand_back(tx, id, close=close)
