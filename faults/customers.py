"""Customers. Each plain message is a word that nobody has used, so that it can be followed anywhere."""

import asyncio
import math
import random
import time
from contextlib import suppress

from faults.case import AUTOMATION
from faults.evidence import Takeover
from faults.provider import GATEWAY_ERROR, THROTTLED, TIMED_OUT, Trouble
from faults.sends import DOWN

_PATIENCE_SECONDS = 10
_AUTOMATION_SECONDS = 10
"""An echo that comes this soon after a customer's message is not taken for a person's."""


class Customer:
    def __init__(self, number, plan, provider, staff):
        self.id = str(12_020_000_000 + number)
        self._draw = random.Random(f"{plan.seed} {number}")
        self._plan, self._provider, self._staff = plan, provider, staff
        self._seen = provider.join(self.id, number)
        self._number = number
        self._words = 0
        self._with_staff = False

    async def visit(self, rounds, closing):
        """Some bursts, and one of the scenes among them."""
        # Their count shares no factor with that of the providers, so each scene is played on each.
        scenes = [
            self._confirm,
            self._be_taken_over_by_an_echo,
            self._meet_a_provider_that_is_down,
            self._be_taken_over_in_the_console,
            self._set_a_timer,
            self._meet_a_gateway_error,
            self._ask_for_a_person,
            self._report_a_fire,
            self._confirm,
            self._meet_an_outage,
            self._outrun_a_reply,
            self._confirm_unseen,
            self._say_stop,
        ]
        scene = scenes[self._number % len(scenes)]
        before = self._draw.randint(1, rounds)
        for played in range(1, rounds + 1):
            if closing.is_set():
                return
            await self._burst(self._draw.randint(1, 8))
            if played == before:
                await scene()
        await self._burst(1)

    async def _confirm(self):
        asked_at = time.time()
        question = await self._say("seal")
        if not (question and question.buttons):
            return
        yes, no = question.buttons[0], question.buttons[-1]
        match self._draw.randrange(6):
            case 0:
                await self._say("yes")
            case 1:
                await self._say("yes", at=asked_at)  # Written before the question, and delivered after it.
            case 2:
                await self._say("No", button=no)
            case 3:
                await self._burst(1)
        await self._say("Yes", button=yes)
        await self._say("Yes", button=yes)

    async def _confirm_unseen(self):
        """Say yes to a question that never came."""
        await self._hold_up("seal", Trouble(GATEWAY_ERROR, tries=1))
        await self._say("yes")

    async def _be_taken_over_by_an_echo(self):
        """While a reply is held up. The echo of an automatic greeting, which may come instead, is no takeover."""
        if not self._seen.channel.has_receipts:
            return await self._be_taken_over_in_the_console()
        if self._draw.random() < 0.3:
            await self._provider.post(self._word(), self._write(AUTOMATION, is_echo=True))
            return None
        trouble = await self._hold_up(self._new_word(), Trouble(THROTTLED, tries=math.inf))
        await asyncio.sleep(
            _AUTOMATION_SECONDS * self._plan.scale + 1
        )  # WhatsApp's stamps are whole seconds.
        self._seen.takeover, self._with_staff = Takeover("by an echo", asked_at=time.time()), True
        await self._provider.post(self._write("Staff here", is_echo=True))
        self._seen.takeover.done_at, trouble.tries = time.time(), 0
        return await self._perhaps_a_fire()

    async def _be_taken_over_in_the_console(self):
        """While a turn is under way, a reply is leaving or in doubt, or a timer is about to ring."""
        path = await self._staff.open(f"w{self.id}")
        match self._draw.randrange(3):
            case 0:
                await self._provider.post(self._word())
                await asyncio.sleep(self._plan.quiet_seconds + self._draw.random() / 3)
            case 1:
                fault = self._draw.choice([GATEWAY_ERROR, TIMED_OUT])
                await self._hold_up(self._new_word(), Trouble(fault, tries=1))
            case 2:
                await self._say("remind")
        await self._talk_with_staff(path)

    async def _ask_for_a_person(self):
        await self._say("colleague")
        self._with_staff = True
        await self._burst(1)
        if self._draw.random() < 0.5:
            await self._talk_with_staff(await self._staff.open(f"w{self.id}"))
        else:
            await self._perhaps_a_fire()

    async def _talk_with_staff(self, path):
        await self._staff.take_over(self._seen, path, saying=self._draw.choice([None, "Staff here"]))
        self._with_staff = True
        await self._burst(2)
        await self._perhaps_a_fire()
        await self._staff.reply(self._seen, path, "Back to the assistant")
        await self._staff.hand_back(self._seen, path)
        self._with_staff = False

    async def _set_a_timer(self):
        await self._say("remind")

    async def _say_stop(self):
        """Before a timer rings, or while its reply is held up."""
        await self._say("remind")
        trouble = await self._hold_up(None, Trouble(THROTTLED, tries=self._draw.choice([0, math.inf])))
        await self._provider.post(self._write("stop"))
        await asyncio.sleep(2 * self._plan.quiet_seconds + 1)
        trouble.tries = 0

    async def _report_a_fire(self):
        await asyncio.gather(self._say("on fire"), self._provider.post(self._word()))
        await self._say("still on fire")

    async def _perhaps_a_fire(self):
        if self._draw.random() < 0.3:
            await self._report_a_fire()

    async def _meet_an_outage(self):
        await self._say("outage")

    async def _meet_a_gateway_error(self):
        """They write on, so that a newer reply waits behind the one in doubt."""
        await self._hold_up(self._new_word(), Trouble(GATEWAY_ERROR, tries=1))

    async def _meet_a_provider_that_is_down(self):
        await self._hold_up(self._new_word(), Trouble(DOWN, tries=math.inf))

    async def _outrun_a_reply(self):
        """Write again while a reply is held up, so that a second one queues behind it."""
        trouble = await self._hold_up(self._new_word(), Trouble(THROTTLED, tries=math.inf))
        await self._provider.post(self._word())
        await asyncio.sleep(2)
        trouble.tries = 0

    async def _hold_up(self, text, trouble):
        """Say something, or nothing, and wait until the next reply has met with trouble."""
        self._provider.troubles[self.id] = trouble
        if text:
            await self._provider.post(self._write(text))
        with suppress(TimeoutError):
            await asyncio.wait_for(trouble.met.wait(), _PATIENCE_SECONDS if trouble.tries else 0)
        return trouble

    async def _burst(self, size):
        count, posts = len(self._seen.received), []
        while size:
            together = self._draw.randint(1, size)
            size -= together
            posts.append(asyncio.create_task(self._provider.post(*(self._word() for _ in range(together)))))
            await asyncio.sleep(self._draw.choice([0, 0.02, 0.02, self._plan.quiet_seconds + 0.05]))
        await asyncio.gather(*posts)
        await self._wait(count)

    async def _say(self, text, **how):
        count = len(self._seen.received)
        await self._provider.post(self._write(text, **how))
        return await self._wait(count)

    async def _wait(self, count):
        seconds = self._plan.quiet_seconds if self._with_staff else _PATIENCE_SECONDS
        return await self._provider.reply(self.id, count, seconds)

    def _write(self, text, **how):
        return self._provider.write(self.id, text, **how)

    def _word(self):
        return self._write(self._new_word())

    def _new_word(self):
        self._words += 1
        return f"w{self.id}x{self._words}"
