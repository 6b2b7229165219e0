"""The demo: every installed assistant on a web chat, with some made-up customers."""

from contextlib import suppress
from itertools import zip_longest

from frontdesk.config import AssistantConfig, ChannelConfig, Config
from frontdesk.core.assistant import Sample
from frontdesk.core.clock import MINUTE, Clock
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.engine import records, staff
from frontdesk.engine.desk import Desk
from frontdesk.engine.inbound import arrivals
from frontdesk.engine.inbound.local_chat import LocalChat
from frontdesk.engine.setup.deployment import Line, installed_assistants
from frontdesk.store import accounts, facts, people
from frontdesk.store.accounts import Account
from frontdesk.store.transaction import Transaction

# No mail reaches this domain, so the address is nobody's real account.
_EMAIL = "demo@frontdesk.example"
_SPACING = 2 * MINUTE


def demo_config(base: Config) -> Config:
    """With a folder and a database of its own: made-up records and a passwordless admin must not join real ones."""
    names = installed_assistants()
    assistants = {name: AssistantConfig(use=name) for name in names}
    channels = {name: ChannelConfig(type="web", assistant=name) for name in names}
    with suppress(OSError):  # As private as the store would make it, which also reports any failure.
        base.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    own = {"data_dir": base.data_dir / "demo", "database_url": None}
    # With channels it is a real installation's file, whose address and staff are not the demo's.
    quiet: dict[str, object] = {"site_url": None, "alerts": []} if base.channels else {}
    return base.model_copy(update={"assistants": assistants, "channels": channels, **own, **quiet})


def demo_account(tx: Transaction) -> Account:
    """An admin with no password: the only way in is a link that the demo prints."""
    return accounts.find(tx, _EMAIL) or accounts.add(tx, "default", _EMAIL, "admin", "Demo User", None)


def sign_in_path(tx: Transaction) -> str:
    return f"/sign-in/{accounts.begin_session(tx, demo_account(tx), 'link')}"


async def add_samples(config: Config) -> None:
    """Once for each assistant. In guided mode and with no alerts, so that they cost and disturb nothing."""
    quiet = {
        name: each.model_copy(update={"model": ["guided"], "alerts": []})
        for name, each in config.assistants.items()
    }
    clock = _Past()
    async with Desk(config.model_copy(update={"assistants": quiet}), clock=clock) as desk:
        lists = [
            [(line, sample) for sample in await _new_samples(desk, line)] for line in desk.lines.values()
        ]
        mixed = [each for group in zip_longest(*lists) for each in group if each]
        # Spread over the last hours, and the first that each assistant lists is its latest.
        for place, (line, sample) in reversed(list(enumerate(mixed))):
            clock.seconds_ago = (place + 1) ** 2 * _SPACING
            await _add(desk, line, sample)


class _Past(Clock):
    seconds_ago = 0

    def now(self) -> float:
        return super().now() - self.seconds_ago


async def _new_samples(desk: Desk, line: Line) -> list[Sample]:
    done, samples = f"samples:{line.deployment.name}", line.deployment.assistant.hooks.samples
    if not samples or await desk.store.read(facts.get, done):
        return []
    await desk.store.write(facts.put, done, True)
    return list(samples(line.deployment.local_time(desk.clock.now()).date()))


async def _add(desk: Desk, line: Line, sample: Sample) -> None:
    sender = Sender((f"sample:{sample.name}",), sample.name, name=f"{sample.name} (sample)")
    if sample.signed_in:
        sender = (await desk.store.write(demo_account)).sender
    owner = await desk.store.write(people.identify, line.route.workspace, sender)
    staged = records.staging(desk.store, line.deployment, owner)
    for record in sample.records:
        staged.add(record)
    await desk.store.write(records.commit, records.prepare(line.deployment, staged), "sample", audited=None)
    if not sample.messages:
        return
    conversation = await desk.store.write(arrivals.conversation_with, line, sender)
    chat = LocalChat(desk.services, line, sender)
    for text in sample.messages:
        await chat.send(Content(text=text))
        await chat.answered(conversation.id)
    if sample.staff_note:
        await desk.store.write(staff.add_note, conversation.id, sample.staff_note, _EMAIL)
    if sample.staff_reply:
        await desk.store.write(staff.reply, line, conversation.id, sample.staff_reply, _EMAIL)
