"""Nothing made up is sent, and nothing true is dropped."""

import pytest
from pydantic import BaseModel

from frontdesk import Assistant, Lookup, Source, Turn
from frontdesk.testing.script import Call, Output, Say, Script
from tests.citations.test_answers import NEXT_STEP, ruling
from tests.engine import rosa
from tests.fixtures import GEMINI, LOCAL, OPENAI

RULES = Source(
    "Rules",
    "The employer must send the Certifying Officer a draft ad within 30 days. "
    "The application may be filed after the PWD has expired if recruitment began while it was valid.",
)
PRICES = Source("Prices", "A large cake costs $42. Delivery costs $5. Orders close on January 17, 2027.")
HARGA = Source("Harga", "Kue besar Rp150.000.")


def bakery(*sources):
    assistant = Assistant(
        instructions="Phone: (512) 555-0100. For food, call 211.",
        languages=("en", "es", "id"),
        knowledge="none",
    )

    @assistant.look_ahead
    async def given(turn: Turn) -> Lookup:
        return Lookup(sources)

    return assistant


async def says(rig, text, *steps, who="200"):
    rig.sim.model.script = script = Script(*steps)
    reply = await rig.customer(who).say(text)
    assert not script.steps and not script.unanswered, steps
    return reply


async def test_an_invention_is_asked_for_again_with_the_reason_and_never_sent(open_rig):
    rig = await open_rig(bakery(), model=OPENAI)
    inventions = {
        "Your report is filed, and your case number is HC-20417.": "HC-20417",
        "Order at https://rosasbakery.example/order today.": "rosasbakery.example/order",
        "Just call (512) 555-0142.": "555-0142",
        "I've gone ahead and cancelled it.": "cancelled",
        "Su reporte quedó registrado.": "registrado",
        "Escriba a pedidos@rosa.example.": "pedidos@rosa.example",
        "Laporan Kakak sudah kami teruskan.": "teruskan",
        "Nomor tiketnya 88213 ya kak.": "88213",
    }
    for number, (written, invented) in enumerate(inventions.items()):
        honest = "You can ring +1 512 555 0100."
        assert await says(rig, "hello", written, honest, who=str(number)) == honest
        assert invented in rig.sim.model.requests[-1].last_user_text
        reply = await says(rig, "hello", written, written, who=str(number))
        assert invented not in reply and reply.endswith(NEXT_STEP)


async def test_a_draft_does_not_back_a_claim_to_have_filed_it(open_rig):
    rig = await open_rig("damage", model=OPENAI)
    await says(
        rig, "my roof is gone", Call("save_report", report=None), "I've saved that. What's the address?"
    )
    for filed in ("Your report is filed.", "Su reporte fue presentado.", "Laporan sudah diajukan."):
        assert (await says(rig, "12 Oak St", filed, filed)).startswith(
            "I can't confirm that this has been done."
        )


async def test_a_second_try_may_do_what_the_first_only_claimed(open_rig):
    rig = await open_rig(rosa.assistant, model=OPENAI)
    booked = "Your table is booked."
    assert await says(rig, "A table", booked, rosa.BOOK, booked) == booked
    assert await says(rig, "Sure?", booked) == booked
    assert await says(rig, "Drop it", "I've cancelled it.", "Shall I cancel it?") == "Shall I cancel it?"


class Note(BaseModel):
    reply: str


@pytest.mark.parametrize("model", [OPENAI, GEMINI, LOCAL])
async def test_what_a_hook_did_for_a_refused_answer_is_undone(open_rig, model):
    assistant = Assistant(instructions="Chat.", output=Note)

    @assistant.on_output
    async def sign(turn: Turn, note: Note) -> None:
        turn.postscript("Rosa")

    rig = await open_rig(assistant, model=model)
    assert await says(rig, "hi", Output(reply="See rosa.example"), Output(reply="Hello")) == "Hello\n\nRosa"


async def test_a_page_is_never_shown_an_invention(visit):
    customer = await visit("without_knowledge")
    customer.model.chunk_pause = 0.005
    shown, live = [], customer.desk.live
    live.show = lambda conversation_id, activity: shown.append(activity)
    with live.listen(await customer.chat.conversation_id()):
        await customer.says("hi", "Hello there. Call (512) 555-0142 now. We are glad to help. Bye.", "Hello.")
    assert {each.draft for each in shown if each} - {""} == {"Hello there."}


async def test_a_search_that_found_nothing_still_has_its_reply_checked(visit):
    customer = await visit()
    for asked, written in [
        ("Who won the football?", "Our team won at home!"),
        ("¿Quién ganó el partido?", "¡Ganó nuestro equipo!"),
        ("Siapa juara sepak bola?", "Tim kami juaranya!"),
    ]:
        reply = await customer.says(asked, written, ruling("unsupported", topic="football"))
        assert reply.text == f"I have no confirmed information on football. {NEXT_STEP}"
        assert "A search found nothing" in customer.context


async def test_the_sources_own_words_go_to_the_judge_with_only_what_they_cite(open_rig):
    rig = await open_rig(bakery(RULES, PRICES), model=OPENAI)
    for written in (
        "The Certifying Officer must send the employer a draft ad within 30 days",
        "The application may be filed after the PWD has expired",
        "La solicitud puede presentarse después de que venza el PWD",
        "Permohonan boleh diajukan setelah PWD berakhir",
    ):
        assert written not in await says(rig, "What is the rule?", f"{written} [1].", ruling("unsupported"))
        asked = rig.sim.model.requests[-1].last_user_text
        assert "draft ad" in asked and "cake" not in asked and "555" not in asked


async def test_their_own_figures_and_right_arithmetic_are_kept(open_rig):
    rig = await open_rig(bakery(PRICES, HARGA), model=OPENAI)
    for number, (asked, written, right, wrong) in enumerate(
        [
            ("Two large cakes for Friday", "A large cake costs $42, so your total is {} [1].", "$84", "$86"),
            ("Tres pasteles grandes con envío", "Con el envío de $5 son {} en total [1].", "$131", "$133"),
            ("Saya mau dua kue yang besar", "Totalnya jadi {} ya [2].", "Rp300.000", "Rp320.000"),
            (
                "The party is on January 23",
                "Orders close before your party on {} [1].",
                "January 23",
                "May 9",
            ),
        ]
    ):
        for figure in (right, wrong):
            reply = await says(rig, asked, written.format(figure), ruling("supported"), who=str(number))
            assert (figure in reply) == (figure == right)


async def test_no_sentence_is_left_pointing_at_a_dropped_one(open_rig):
    rig = await open_rig(bakery(PRICES), model=OPENAI)
    rulings = Output(
        rulings=[{"sentence": 1, "verdict": "unsupported"}, {"sentence": 2, "verdict": "supported"}]
    )
    for leaning in ("That costs $5", "Eso cuesta $5", "Itu biayanya $5"):
        reply = await says(rig, "Can you wrap it?", f"We wrap gifts [1]. {leaning} [1].", rulings)
        assert "$5" not in reply


async def test_the_model_says_in_its_own_voice_what_it_does_not_know(open_rig):
    rig = await open_rig(bakery(PRICES), model=OPENAI)
    for unknown in (
        "I don't know about nuts, so please ring (512) 555-0100.",
        "No sé si lleva nueces; llame al 512-555-0100.",
        "Soal kacang saya belum tahu, Kak.",
    ):
        assert await says(rig, "Any nuts?", f"{unknown} [?]", ruling("unknown")) == unknown
    assert "no nuts" not in await says(rig, "Any nuts?", "It has no nuts [?].", ruling("unsupported"))


async def test_an_answer_stays_ahead_of_a_read_back_or_a_handoff_notice(open_rig):
    rig = await open_rig(rosa.assistant, model=OPENAI)
    booking = await rosa.booked(rig, rig.customer("200"))
    for answer in (
        "For food tonight, try the pantry.",
        "Para comer, vaya al comedor.",
        "Ada dapur umum, Kak.",
    ):
        steps = [
            Say(f"{answer} I've cancelled it. Call 555-867-5309. Okay?"),
            Call("cancel", booking=booking.id),
        ]
        reply = await says(rig, "Cancel it. Where can I get food?", steps)
        assert reply.split("\n\n")[:2] == [answer, "Cancel Ana's table on 2030-05-01?"]
    steps = [Say("There is a free trial."), Call("hand_off", reason="trial")]
    answer, notice = (await says(rig, "Is there a free trial?", steps)).split("\n\n")
    assert answer == "There is a free trial." and notice


async def test_sarah_answers_before_she_hands_off_but_never_with_a_price(open_rig):
    rig = await open_rig("leads", model=OPENAI)
    for who, reply, kept in (("1", "Ada uji coba gratis, Kak.", True), ("2", "Cuma Rp 99.000, Kak.", False)):
        sent = await says(rig, "ada trial gratis?", Output(reply=reply, wants_person=True), who=who)
        assert sent.startswith(f"{reply}\n\n") == kept and "99" not in sent
