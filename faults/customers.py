"""Customers. Each plain message is a word that nobody has used, so that it can be followed anywhere."""

import asyncio
import random
import time
from contextlib import suppress


class Customer:
    def __init__(self, number, seed, provider, evidence):
        self.id = str(100_000 + number)
        self._draw = random.Random(f"{seed} {number}")
        self._provider, self._evidence = provider, evidence
        self._number = number
        self._words = 0

    async def visit(self, rounds, closing):
        """Some bursts, and one of the scenes among them."""
        scenes = [self._confirm, self._take_over, self._confirm, self._ask_for_a_person]
        scenes += [self._report_a_fire, self._meet_an_outage, self._outrun_a_reply]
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

    async def _take_over(self):
        """While a turn is under way, or its reply is leaving."""
        await self._provider.post(self._word())
        await asyncio.sleep(self._evidence.quiet_seconds + self._draw.random() / 3)
        await self._provider.post(self._provider.write(self.id, "Staff here", by_staff=True))
        await self._perhaps_a_fire()

    async def _ask_for_a_person(self):
        await self._say("colleague")
        await self._perhaps_a_fire()

    async def _report_a_fire(self):
        await asyncio.gather(self._say("on fire"), self._provider.post(self._word()))
        await self._say("still on fire")

    async def _perhaps_a_fire(self):
        if self._draw.random() < 0.3:
            await self._report_a_fire()

    async def _meet_an_outage(self):
        await self._say("outage")

    async def _outrun_a_reply(self):
        """Write again while a reply is held up, so that a second one queues behind it."""
        turned_away = self._provider.throttled[self.id] = asyncio.Event()
        await self._provider.post(self._word())
        with suppress(TimeoutError):
            await asyncio.wait_for(turned_away.wait(), 10)
        await self._provider.post(self._word())
        await asyncio.sleep(2)
        del self._provider.throttled[self.id]

    async def _burst(self, size):
        seen, posts = len(self._evidence.received[self.id]), []
        while size:
            together = self._draw.randint(1, size)
            size -= together
            posts.append(asyncio.create_task(self._provider.post(*(self._word() for _ in range(together)))))
            await asyncio.sleep(self._draw.choice([0, 0.02, 0.02, self._evidence.quiet_seconds + 0.05]))
        await asyncio.gather(*posts)
        await self._wait(seen)

    async def _say(self, text, **how):
        seen = len(self._evidence.received[self.id])
        await self._provider.post(self._provider.write(self.id, text, **how))
        return await self._wait(seen)

    async def _wait(self, seen):
        with_staff = any(
            each.by_staff or each.text == "colleague" for each in self._evidence.written[self.id]
        )
        return await self._provider.reply(self.id, seen, self._evidence.quiet_seconds if with_staff else 10)

    def _word(self):
        self._words += 1
        return self._provider.write(self.id, f"w{self.id}x{self._words}")
