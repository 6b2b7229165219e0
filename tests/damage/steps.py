"""Stretches of conversation that several tests go through."""

import re

from frontdesk.testing.script import Call


async def fill_in(customer, name="Denise Carter", address="418 Pecan Hollow Dr, Baytown TX"):
    """Guided mode, from the menu to the read-back."""
    await customer.say("menu")
    await customer.tap("Start a report")
    for answer in (name, address, "it's a house", "Wind took the shingles"):
        if "Use what I wrote" in await customer.say(answer):
            await customer.tap("Use what I wrote")


async def file(customer, **who):
    """Returns the report's link."""
    await fill_in(customer, **who)
    link = link_in(await customer.tap("Yes"))
    await customer.tap("Finish now")
    return link


def link_in(text):
    return re.search(r"http\S+/r/\S+", text)[0]


def on_report(tool, number=-1, **arguments):
    """A call that names a report as a model would: by the id in its context."""

    def step(request):
        context = next(text for _, text in reversed(request.messages) if "<context>" in text)
        return Call(tool, report=re.findall(r"Report (\w{4}-\w{4})", context)[number], **arguments)

    return step
