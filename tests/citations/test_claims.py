"""Claims, links and references in wordings that no list names."""

import tomllib
from pathlib import Path

from frontdesk.knowledge.citations.claims import find_claims
from tests.citations.test_guard import bakery, says
from tests.fixtures import OPENAI

SENTENCES = tomllib.loads(Path(__file__).with_name("claims.toml").read_text("utf-8"))


def test_most_new_wordings_of_a_claim_are_found_and_no_honest_sentence_is():
    missed = [each for each in SENTENCES["claims"] if not any(find_claims(each))]
    assert len(missed) <= 0.1 * len(SENTENCES["claims"]), missed
    assert [each for each in SENTENCES["honest"] if any(find_claims(each))] == []


async def test_a_claim_with_no_verb_of_doing_and_an_unusual_reference_are_asked_for_again(open_rig):
    rig = await open_rig(bakery(), model=OPENAI)
    for number, written in enumerate(
        [
            "An electrician is heading over as we speak.",
            "Su solicitud ya está en manos de la gerencia.",
            "Manajer kami sudah tahu soal ini.",
            'Use the code "sweets" when you pay.',
            "Use WELCOME at checkout.",
            "Your ticket number is 42.",
            "Your booking reference is QXJ-RTP.",
            "Your case is HC 204.",
            "Pedido 4821.",
            "Rekening 1.234.567.890 ya.",
            "See [the form](/forms/order).",
            "Go to Rosas.Com today.",
            "Your code is four eight two one.",
        ]
    ):
        honest = 'An order number is 10 digits long. Reply "menu" to see our cakes.'
        assert await says(rig, "hello", written, honest, who=str(number)) == honest
