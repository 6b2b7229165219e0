"""Kinds of field that no built-in assistant has, on the pages that are drawn for any record."""

from datetime import datetime
from enum import Enum

from pydantic import BaseModel

from frontdesk import Assistant, Record, Turn, views
from frontdesk.testing.script import Call, Script
from tests.damage.steps import link_in
from tests.fixtures import OPENAI
from tests.views.steps import submit

PATH = "/my/assistant/Delivery"


class Van(Enum):
    SMALL = "small"
    LARGE = "large"


class Door(BaseModel):
    street: str
    floor: int | None = None


class Delivery(Record):
    name: str
    at: datetime
    van: Van = Van.SMALL
    door: Door | None = None
    insured: bool = True
    goods: tuple[str, ...] = ()


shop = Assistant(instructions="You arrange deliveries.")
shop.view(views.View(type=Delivery, own=True, form={"Delivery": ["name", "at", "van", "door", "insured"]}))


@shop.tool
async def arrange(turn: Turn, name: str, at: datetime, goods: tuple[str, ...]) -> None:
    """Arrange a delivery."""
    turn.link(turn.records.add(Delivery(name=name, at=at, goods=goods)), "Your delivery")


async def test_a_form_starts_with_the_defaults_and_the_list_shows_values_as_people_write_them(
    open_rig, visit
):
    rig = await open_rig(shop)
    mia = await visit(rig, "mia@example.org")
    form = await mia.get(f"{PATH}/new")
    assert [each["name"] for each in form.page.select("[required]")] == ["name", "at"]
    saved = await submit(mia, form, "new", name="Sofa", at="2030-05-04 19:00")
    [added] = await rig.records(Delivery)
    assert (added.van, added.door, added.insured) == (Van.SMALL, None, True)

    await submit(mia, await mia.get(f"{saved.path}/edit"), "edit", **{"door.street": "1 Elm St"})
    # With no zone, it is a time on the wall, which the reader's browser must not move.
    assert "Sofa May 4, 2030, 19:00 small Street: 1 Elm St Yes" in (await mia.get(PATH)).text


async def test_the_page_behind_a_link_needs_no_hook(open_rig, visit):
    rig = await open_rig(shop, model=OPENAI)
    delivery = {"name": "Rosa", "at": "2030-05-04T19:00", "goods": ["sofa", "lamp"]}
    rig.sim.model.script = Script(Call("arrange", **delivery), then="Done.")
    reply = await rig.customer().say("Bring my sofa")
    page = await (await visit(rig)).get(link_in(reply))
    assert "Van small Insured Yes Goods sofa, lamp" in page.text
