"""What every channel must do, as pytest classes to inherit from. They need pytest-asyncio's `auto` mode."""

import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from pathlib import Path
from typing import ClassVar

from frontdesk.core.assistant import Assistant
from frontdesk.core.errors import ConfigError
from frontdesk.core.messages import Choice
from frontdesk.core.texts import escape
from frontdesk.core.turn import Turn
from frontdesk.store import media
from frontdesk.testing.rig import Customer, Rig
from frontdesk.testing.simulator import AcceptThenDrop, Fail, Provider

ANA, BEN = "12025550101", "12025550102"
_LONG_ID = "é" * 50

_parrot = Assistant(instructions="")


@_parrot.before_turn
async def _obey(turn: Turn) -> None:
    command, *rest = turn.text.split("|")
    if picked := turn.inputs[0].picked:
        turn.say(escape(f"Picked {picked}"))
    elif command == "offer":
        turn.say("Which?")
        turn.offer(Choice(f"{number}{_LONG_ID}", label) for number, label in enumerate(rest))
    elif command == "count":
        turn.say(escape(" ".join(map(str, range(int(rest[0]))))))
    else:
        turn.say(escape(f"Heard {turn.inputs[0].describe()}"))
    if command == "remind":
        turn.set_timer(_remind, timedelta(hours=25))


@_parrot.timer
async def _remind(turn: Turn) -> None:
    turn.say("Reminder")


class ChatContract:
    """What a customer can count on, with or without a provider in between."""

    provider: ClassVar[str | type[Provider]]
    """The simulator of the channel's provider, or the type of a built-in channel."""

    async def customer(self, rig: Rig, id: str) -> Customer:
        return rig.customer(id)

    @asynccontextmanager
    async def chatting(self, folder: Path) -> AsyncIterator[tuple[Rig, Customer]]:
        """Afterwards, checks that the provider had to reject nothing."""
        async with Rig(_parrot, folder / "data", channel=self.provider) as rig:
            yield rig, await self.customer(rig, ANA)
            assert rig.sim.rejections == []

    async def test_each_customer_is_answered_with_text_that_is_whole(self, tmp_path: Path) -> None:
        async with self.chatting(tmp_path) as (rig, ana):
            ben, odd = await self.customer(rig, BEN), 'año 🌧️ <b>1 & 2</b> "x"'
            assert await ana.say(odd) == f"Heard {odd}"
            assert await ben.say("hello") == "Heard hello"
            assert len(ana.received) == 1

            await ben.say("count|1500")
            await rig.wait(30)
            numbers = " ".join(each.text for each in ben.received[1:]).split()
            assert numbers == [str(number) for number in range(1500)]

    async def test_every_choice_is_offered_and_a_tap_brings_its_id(self, tmp_path: Path) -> None:
        async with self.chatting(tmp_path) as (_, ana):
            for labels in (
                ["Tea", "Coffee"],
                ["Tea", "A label that is too long for a button " * 3 + "by far"],
            ):
                shown = await ana.say("|".join(["offer", *labels]))
                buttons = [label for label, _ in ana.received[-1].choices]
                assert all(label in buttons or label in shown for label in labels)
                if buttons:
                    assert await ana.tap(buttons[1]) == f"Picked 1{_LONG_ID}"

            many = [f"Seat {number}" for number in range(100, 220)]
            shown = await ana.say("|".join(["offer", *many]))
            assert all(label in f"{shown} {ana.received[-1].choices}" for label in many)

    async def test_a_photo_is_copied_before_its_turn(self, tmp_path: Path) -> None:
        from PIL import Image

        Image.new("RGB", (8, 8), "teal").save(picture := io.BytesIO(), "JPEG")
        async with self.chatting(tmp_path) as (rig, ana):
            assert await ana.show(picture.getvalue(), "look") == "Heard [image] look"
            [copy] = [each for each in media.path(rig.desk.store.data_dir, "").rglob("*") if each.is_file()]
            assert copy.read_bytes() == picture.getvalue()


class ChannelContract(ChatContract):
    """Inherit from it in a class named `Test…`, and set `provider`."""

    async def test_only_the_provider_is_heard_and_only_once(self, tmp_path: Path) -> None:
        async with self.chatting(tmp_path) as (rig, ana):
            provider = ana.provider
            forged, body = (provider.body(provider.text(ANA, text)) for text in ("forged", "hello"))
            wrong = {name: f"{value[:-1]}ñ" for name, value in provider.sign(forged).items()}
            for headers in ({}, wrong):
                async with rig.sim.client.post(
                    provider.webhook_url or "", data=forged, headers=headers
                ) as reply:
                    assert reply.status == 401
            for senseless in (b"{}", b"[]", b"null"):
                assert await provider.deliver(senseless) == 200

            assert [await ana.send(body), await ana.send(body)] == ["Heard hello", ""]

    async def test_a_send_that_is_refused_or_in_doubt_is_repeated(self, tmp_path: Path) -> None:
        async with self.chatting(tmp_path) as (rig, ana):
            ana.provider.faults.add(Fail(429, retry_after=10), to=ANA)
            assert [await ana.say("one"), await ana.say("two")] == ["", ""]
            await rig.wait(20)

            ana.provider.faults.add(AcceptThenDrop(), to=ANA)
            await ana.say("three")
            await rig.wait(120)
            copies = 1 if rig.line(ana.provider).channel.correlates else 2  # Only a receipt spares a repeat.
            assert [each.text for each in ana.received] == [
                "Heard one",
                "Heard two",
                *["Heard three"] * copies,
            ]
            assert (await rig.transcript(ANA))[-1].status in ("sent", "delivered", "read")

    async def test_bad_credentials_are_named_and_hold_replies_until_they_work(self, tmp_path: Path) -> None:
        async with self.chatting(tmp_path) as (rig, ana):
            provider, channel = ana.provider, rig.line(ana.provider).channel
            assert provider.name in await channel.check()

            secret = getattr(provider, provider.credential)
            setattr(provider, provider.credential, "another")
            advice = ""
            try:
                await channel.check()
            except ConfigError as error:
                advice = str(error)
            assert await ana.say("hello") == ""
            await rig.wait(70)
            [alert] = rig.sim.alerts.received
            assert provider.credential in advice
            assert secret not in f"{advice} {alert} {await rig.transcript(ANA)}"

            setattr(provider, provider.credential, secret)
            rig.sim.rejections.clear()
            await rig.wait(70)
            assert [each.text for each in ana.received] == ["Heard hello"]

    async def test_a_day_later_a_reminder_goes_only_where_it_is_allowed(self, tmp_path: Path) -> None:
        async with self.chatting(tmp_path) as (rig, ana):
            await ana.say("remind")
            await rig.wait(timedelta(hours=26))

            window = rig.line(ana.provider).channel.window_seconds
            assert (ana.received[-1].text == "Reminder") is (window is None or window > 25 * 3600)
