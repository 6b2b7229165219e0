"""The rules that need no conversation."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from frontdesk.assistants.leads import assistant, meanings, team
from frontdesk.assistants.leads.lead import Lead, Urgency
from frontdesk.assistants.leads.prices import has_price, without_prices
from frontdesk.assistants.leads.settings import LeadSettings
from frontdesk.assistants.leads.stages import Signals, advance
from frontdesk.core.texts import Texts
from frontdesk.engine.setup.language import LanguageChooser

TURN = SimpleNamespace(assistant=assistant, language="id", texts=Texts(assistant.languages, assistant.texts))
SETTINGS = LeadSettings()
NOW = datetime(2027, 1, 4, tzinfo=UTC)


def read(parse, texts):
    def attempt(text):
        english = {"of", "me", "nobody"}.intersection(text.split())
        try:
            return parse(SimpleNamespace(**vars(TURN) | {"language": "en" if english else "id"}), text)
        except ValueError:
            return None

    return {text: attempt(text) for text in texts}


def test_team_sizes():
    expected = {
        **dict.fromkeys(["0", "belum ada", "blm ada admin", "nobody yet"], 0),
        **dict.fromkeys(
            ["cuma aku sendiri", "saya aja kak", "just me", "satu orang", "sendiri, udah 4 tahun"], 1
        ),
        **dict.fromkeys(["belum ada, masih saya sendiri", "1org"], 1),
        **dict.fromkeys(["berdua", "aku sama istri", "berdua sama suami", "me and my wife", "2-3 orang"], 2),
        **dict.fromkeys(["bertiga", "saya dan 2 admin", "three of us", "3 orang, 2 shift"], 3),
        **dict.fromkeys(["karyawan 9 tapi yang balas 3", "saya, istri, dan adik", "dulu 5 sekarang 3"], 3),
        **dict.fromkeys(["istri saya sama adik saya", "two people and thats including me"], 2),
        "dua belas orang": 12,
        "15": 15,
        **dict.fromkeys(["3 tahun", "banyak", "2 admin 5 sales", "-1", "1.5", "sehari 300 chat", "²³"], None),
    }
    assert read(team.team_size, expected) == expected


def test_urgency():
    expected = {
        **dict.fromkeys(
            ["kewalahan", "missed messages", "slow respon", "chat ga kebales", "sibuk, komplain"], "high"
        ),
        **dict.fromkeys(["ribet", "butuh bantuan", "no complaints, just busy"], "medium"),
        **dict.fromkeys(["iseng", "lihat-lihat", "stok susah dihitung"], "low"),
        **dict.fromkeys(
            ["not busy", "no complaints", "ga ada komplain", "belum ada", "tidak ada kak"], "none"
        ),
    }
    assert read(meanings.urgency, expected) == expected


def test_prices_are_found_and_counts_are_not():
    prices = [
        "Rp150.000",
        "Rp. 1,5 jt",
        "99rb",
        "300 ribuan",
        "IDR 250k",
        "$29",
        "29 USD",
        "150.000",
        "49/month",
    ]
    prices += ["lima ratus ribu", "sejuta", "twenty dollars", "harganya cuma 99", "diskon 20%", "**Rp** 99"]
    assert [text for text in prices if not has_price(f"Nah, {text} ya")] == []
    assert [text for text in prices if any(map(str.isdigit, without_prices(text)))] == []
    others = [
        "3 orang",
        "buka 09.00-17.00",
        "10.000 pelanggan",
        "500 chat per bulan",
        "soal harga [1]",
        "24 jam",
    ]
    assert [text for text in [*others, "2 kak", "terima kasih", "seribu pelanggan"] if has_price(text)] == []


def test_languages():
    choose = LanguageChooser(TURN.texts).choose
    first = {"hijab": "id", "hitung ongkir": "id", "hello kak": "id", "hello": "en", "my hair salon": "en"}
    assert {text: choose(text, None) for text in first} == first
    for text in (
        "fashion online",
        "food and beverage",
        "thank you",
        "tour and travel in Bali",
        "My Little Cake",
    ):
        assert choose(text, "id") == "id", text
    for text in ("how much?", "I sell cakes", "English please"):
        assert choose(text, "id") == "en", text
    choose = LanguageChooser(Texts(("en", "es"))).choose
    assert {choose(text, now) for text in ("Maria Lopez", "1420 San Jacinto St") for now in (None, "en")} == {
        "en"
    }


def test_opening_hours_may_run_past_midnight():
    settings = LeadSettings(open_days=["mon"], opens_at="20:00", closes_at="02:00")
    hours = [hour for hour in range(48) if settings.is_open(NOW + timedelta(hours=hour))]
    assert hours == [20, 21, 22, 23, 24, 25]


@pytest.mark.parametrize(
    "settings",
    [{"warm_score": 80}, {"weights": {"name": -1}}, {"timing": {"follow_up_hours": 24}}, {"timezone": "WIB"}],
)
def test_settings_that_make_no_sense_are_refused(settings):
    with pytest.raises(ValidationError):
        LeadSettings(**settings)


words = st.none() | st.just("x")
leads = st.builds(
    Lead,
    **dict.fromkeys(("name", "business_type", "pain_points", "goals"), words),
    team_size=st.none() | st.integers(0, 9),
    urgency=st.sampled_from(get_args(Urgency)),
    skipped=st.sampled_from([(), tuple(Lead.questions())]),
    turns=st.integers(1, 9),
    last_heard_at=st.just(NOW),
)


@given(leads, st.booleans())
def test_every_lead_ends_and_only_cold_ones_end_cold(lead, asked):
    lead = advance(lead, Signals(asked), SETTINGS, NOW)
    assert lead.score == sum(lead.breakdown.values()) <= 100
    if lead.is_open:
        assert advance(lead, Signals(asked), SETTINGS, NOW) == lead
        lead = advance(lead, None, SETTINGS, NOW + timedelta(days=5))
    assert lead.stage == ("completed" if lead.score < 40 else "handoff")


def test_the_best_lead_scores_a_hundred():
    lead = Lead(name="x", business_type="x", team_size=3, pain_points="x", goals="x", urgency="high")
    assert advance(lead, Signals(asked_question=True), SETTINGS, NOW).score == 100
