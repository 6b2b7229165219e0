"""A yes in the person's own words counts only when it is sure, and about the record that was named."""

import pytest

from frontdesk import Assistant, Record, Turn
from frontdesk.testing.script import Call, Say, Script
from tests.fixtures import OPENAI

ASK = {
    "en": "Delete the report for {report.address}? This can't be undone.",
    "es": "¿Eliminar el reporte de {report.address}? No se puede deshacer.",
    "id": "Hapus laporan {report.address}? Tidak bisa dikembalikan.",
}
SURE = {
    "en": [
        "ya delete heron",
        "Yeah, go ahead and delete the Heron Way report",
        "absolutely, that one",
        "yep do that",
    ],
    "es": ["sí, elimine el de Heron", "claro que sí, elimínalo", "sí, ese mismo por favor"],
    "id": ["iya hapus yang heron", "ya, hapus aja laporannya kak", "betul, yang itu"],
}
UNSURE = {
    "en": [
        *(
            "ya delete pecan",
            "yes delete 14 heron",
            "yes, delete heron and pecan",
            "yes delete way",
            "yes delete both",
        ),
        *(
            "yes if it can be undone",
            "yes, tomorrow",
            "i think so",
            "delete heron",
            "yes the other one",
            "yes dont",
        ),
        *(
            "are you sure",
            "don't delete heron",
            "yes this can't be undone",
            "yes and that one",
            "yeah right, as if",
        ),
    ],
    "es": [
        "sí, el de Pecan",
        "sí pero mañana",
        "si se puede deshacer",
        "creo que sí",
        "sí, elimine todo",
        "no lo elimine",
    ],
    "id": [
        "iya hapus yang pecan",
        "ya tapi nanti",
        "iya hapus semua",
        "kayaknya iya",
        "jangan hapus heron ya",
    ],
}


class Report(Record):
    address: str

    @property
    def title(self) -> str:
        return self.address


def reports(language):
    assistant = Assistant(instructions="You keep reports.", languages=[language])

    @assistant.tool
    async def add(turn: Turn, address: str) -> Report:
        """Add a report."""
        return turn.records.add(Report(address=address))

    @assistant.tool(confirm=ASK[language])
    async def delete(turn: Turn, report: Report) -> None:
        """Delete a report."""
        turn.records.delete(report)

    return assistant


async def asked(rig, name):
    """A customer with two reports who has been asked about one, and a model that would ask again."""
    customer = rig.customer(name)
    rig.sim.model.script = Script(
        Call("add", address="9 Pecan Way"),
        Call("add", address="12 Heron Way"),
        lambda request: Call("delete", report=request.results["add"]["id"]),
    )
    assert "12 Heron Way" in await customer.say("Get rid of it")
    heron = (await rig.records(Report))[-1]
    rig.sim.model.script = Script(then=Call("delete", report=heron.id))
    return customer, heron


@pytest.mark.parametrize("language", ASK)
async def test_only_a_sure_yes_runs_the_tool(open_rig, language):
    rig, wrong = await open_rig(reports(language), model=OPENAI), []
    for number, said in enumerate([*SURE[language], *UNSURE[language]]):
        await rig.wait(1)
        customer, heron = await asked(rig, f"customer{number}")
        reply = await customer.say(said)
        if (heron not in await rig.records(Report)) != (said in SURE[language]):
            wrong.append(said)
        elif said in UNSURE[language]:
            assert {"en": 'press "Yes"', "es": 'pulse "Sí"', "id": 'tekan "Ya"'}[language] in reply
    assert wrong == []


async def test_the_model_is_shown_the_question_and_an_early_yes_is_still_none(open_rig):
    rig = await open_rig(reports("en"), model=OPENAI)
    ana, heron = await asked(rig, "ana")
    await ana.send(ana.provider.text("ana", "ya delete heron", at=rig.clock.now() - 5))
    rig.sim.model.script = Script(then=Say("Take your time."))
    assert await ana.say("ya delete heron", "hm") == "Take your time."
    context = next(text for _, text in reversed(rig.sim.model.requests[-1].messages) if "<context>" in text)
    assert f'asked to confirm delete {{"report":"{heron.id}"}}' in context
    assert heron in await rig.records(Report)
