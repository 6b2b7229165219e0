"""A model that notes down what it is told, when it is not failing or overreaching."""

import asyncio
import re

from faults.case import LATE
from frontdesk.testing.script import Blocked, Break, Call, CutOff, Empty, Fail, Hang, Malformed

FAULTS = {
    "model throttled": (0.01, Fail(429)),
    "model failed": (0.01, Fail(500)),
    "model timed out": (0.001, Hang()),
    "model empty": (0.005, Empty()),
    "model blocked": (0.005, Blocked()),
    "model cut off": (0.005, CutOff("Noted nonsense")),
    "model connection broken": (0.005, Break("Noted nonsense")),
    "model malformed": (0.005, Malformed("note")),
    "model invented a tool": (0.005, Call("no_such_tool")),
}
_QUOTE = re.compile(r"\[replying to: .*?\]", re.DOTALL)
"""A tap on WhatsApp comes with the message that had the button."""


class Model:
    def __init__(self, dice):
        self.traps = {}
        """By word: a coroutine that is given the process which is about to answer it, and says if it is late."""
        self._dice = dice
        self._tallies = []

    async def __call__(self, request):
        process, tally = re.search(r"process=(\d+) tally=(\w*)", request.messages[-2][1]).groups()
        words = _QUOTE.sub("", request.last_user_text).split()
        noted = ("note", "noted") in request.returned
        if trap := self.traps.get(words[0]):
            if noted and await trap(int(process)):
                return LATE
        elif "outage" in words:
            return Fail(500)
        elif fault := self._dice.fault(FAULTS):
            return fault
        await asyncio.sleep(self._dice.random() / 10)
        if noted:
            return " ".join(["Noted", *words])
        others = [each for each in self._tallies if each != tally]
        self._tallies = [*others[-1:], tally] if tally else others
        if others and self._dice.chance("model reached for another's record", 0.05):
            return Call("deface", tally=others[-1])
        if "remind" in words:
            return Call("remind", seconds=self._dice.random() * 3)
        if "colleague" in words:
            return Call("hand_off", reason="asked")
        return Call("seal", tally=tally) if "seal" in words and tally else Call("note", words=words)
