"""Made-up leads for the demo. Some talk to Sarah, and all are scored by her rules."""

import random
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import product

from frontdesk import Sample
from frontdesk.assistants.leads.lead import Lead
from frontdesk.assistants.leads.settings import LeadSettings
from frontdesk.assistants.leads.stages import Signals, advance

_NAMES = (("Ayu", "Budi", "Citra", "Dewi", "Eko", "Fitri", "Gita", "Hadi"), ("Contoh", "Rekaan", "Fiktif"))
_BUSINESSES = ("Katering", "Klinik gigi", "Toko bunga", "Laundry", "Sewa motor", "Kursus bahasa", "Salon")
_PAINS = (("Chat sering kelewat", "high"), ("Semua masih manual", "medium"), ("Baru lihat-lihat", "low"))


def _earlier_leads(today: date) -> Iterator[Sample]:
    dice, settings = random.Random(0), LeadSettings()
    for first, last in product(*_NAMES):
        pain, urgency = dice.choice(_PAINS)
        steps: list[dict[str, object]] = [
            {"name": f"{first} {last}"},
            {"business_type": dice.choice(_BUSINESSES)},
            {"team_size": dice.randint(1, 4)},
            {"pain_points": pain, "urgency": urgency},
            {"goals": "Balas lebih cepat"},
        ]
        del steps[dice.choice((0, 2, 2, 4, 5, 5, 5)) :]
        heard = datetime.combine(today, time(), UTC) - timedelta(minutes=dice.randrange(600, 10_000))
        lead = Lead(profile_name=f"{first} {last}", language="id", turns=len(steps) + 1, last_heard_at=heard)
        lead = lead.changed(**{name: value for step in steps for name, value in step.items()})
        yield Sample(f"{first} {last}", records=[advance(lead, Signals(), settings, heard)])


def samples(today: date) -> list[Sample]:
    from_an_ad = Lead(referral={"source_type": "ad", "headline": "Balas chat lebih cepat (sample ad)"})
    return [
        Sample(
            "Sinta Contoh",
            [
                "Halo kak",
                "Sinta",
                "Toko sepatu online",
                "berempat",
                "Chat sering kelewat",
                "Balas lebih cepat",
            ],
            [from_an_ad],
        ),
        Sample(
            "Eli Example",
            [
                "Hello, how much does it cost?",
                "I'm Eli",
                "Surf school",
                "me and my brother",
                "We copy every booking by hand",
                "One calendar for all bookings",
                "Can I talk to a person?",
            ],
            staff_note="Two instructors, and bookings by hand. Show the calendar first.",
            staff_reply="Hi Eli, I can show you the shared calendar. Does tomorrow at 10 suit you?",
        ),
        Sample(
            "Putu Contoh",
            ["Selamat pagi", "Putu", "Warung kopi", "saya sendiri", "Baru lihat-lihat", "Tambah pelanggan"],
        ),
        Sample("Joko Contoh", ["Permisi", "Joko", "Servis AC"]),
        Sample("Mega Contoh", ["Info dong", "Mega", "Maaf, tidak tertarik"]),
        *_earlier_leads(today),
    ]
