"""Made-up leads for the demo. They talk to Sarah, so their scores are her own work."""

from datetime import date

from frontdesk import Sample
from frontdesk.assistants.leads.lead import Lead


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
    ]
