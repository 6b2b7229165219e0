"""Sarah with no model."""

import csv
import io
from datetime import date

import pytest

from frontdesk.admin import export
from frontdesk.assistants.leads.lead import Lead
from frontdesk.assistants.leads.samples import samples
from frontdesk.engine import staff
from tests.fixtures import photo
from tests.leads.common import HOT, PHONE, WARM, in_jakarta, latest_lead, talk

NOTICE = "Saya teruskan ke konsultan kami"


@pytest.mark.parametrize("channel", ["whatsapp", "kapso"])
async def test_halo_becomes_a_scored_handoff_and_an_alert(open_sarah, channel):
    rig = await open_sarah(channel=channel, settings={"business_name": "Balas*In"})
    nadia = rig.customer(PHONE)
    assert (await nadia.say("halo")).startswith("Selamat pagi, Kak! Saya Sarah, asisten otomatis Balas*In.")
    assert await nadia.say("aku nadia kak") == "Salam kenal, Kak Nadia! Usahanya di bidang apa?"
    await nadia.say("fashion online")
    await nadia.tap("3 orang")
    await nadia.tap("Chat sering terlewat")
    assert rig.sim.alerts.received == []
    assert NOTICE in await nadia.say("auto reply")

    lead = await latest_lead(rig)
    assert (lead.score, lead.tier, lead.stage, lead.reason) == (90, "hot", "handoff", "hot_lead")
    conversation = await rig.conversation(PHONE)
    assert conversation.status == "handoff" and conversation.unread
    [alert] = rig.sim.alerts.received
    assert "hot_lead" in alert.title
    for fact in ("90/100", "team size 20", "Nadia", "Pain points: Chat sering terlewat", f"wa.me/{PHONE}"):
        assert fact in alert.body
    assert f"{rig.url}/console/conversations/{conversation.id}" in alert.body

    assert "sudah diberi tahu" in await nadia.say("halo?")
    assert await nadia.say("kak") == ""
    await rig.wait(16 * 60)
    assert [alert.title.count("Still waiting") for alert in rig.sim.alerts.received] == [0, 1]


async def test_a_warm_lead_is_handed_off_when_the_questions_stop(rig):
    tono = rig.customer(PHONE)
    assert "Ada yang mau ditanyakan" in await talk(tono, *WARM)
    assert (await latest_lead(rig)).tier == "warm"
    assert NOTICE in await tono.tap("Tidak ada")

    ani = rig.customer("6281100000043")
    assert NOTICE in await talk(ani, *WARM, "no thanks")
    assert (await latest_lead(rig)).reason == "warm_lead"


async def test_a_warm_lead_is_answered_for_five_more_messages(open_sarah):
    rig = await open_sarah(settings={"hot_score": 90})
    tono = rig.customer(PHONE)
    await talk(tono, *WARM)
    assert "mau tanya apa" in await tono.say("ada kak")
    assert "Soal harga" in await tono.say("sebulan biayanya berapa kak")
    assert "bukan manusia" in await tono.say("kamu robot ya")
    assert "Ada lagi yang mau ditanyakan" in await tono.say("bisa buat instagram ga")
    assert NOTICE in await tono.say("kalau tiktok?")
    assert (await latest_lead(rig)).reason == "warm_lead"


async def test_a_cold_lead_is_closed_politely_and_served_if_they_return(rig):
    budi = rig.customer(PHONE)
    assert "sudah mampir" in await talk(budi, "hai", "Budi", "lewati", "belum ada", "ga ada kendala", "gatau")
    lead = await latest_lead(rig)
    assert (lead.team_size, lead.score, lead.reason) == (0, 20, "cold_lead")
    assert await budi.say("ok makasih") == "Sama-sama, Kak!"
    assert "Soal harga" in await budi.say("harganya berapa?")
    assert rig.sim.alerts.received == []
    await budi.tap("Bicara dengan tim")
    assert "Team size: 0" in rig.sim.alerts.received[0].body


async def test_the_first_message_counts_and_answers_can_be_corrected(rig):
    sari = rig.customer(PHONE)
    reply = await sari.say("siang min, nama saya Sari Dewi", "admin kami keteteran, ada solusi?")
    assert reply.endswith("Usahanya di bidang apa?")
    lead = await latest_lead(rig)
    assert (lead.name, lead.urgency, lead.asked_question) == ("Sari Dewi", "high", True)

    assert "belum menangkap" in await talk(sari, "sales mobil", "udah 3 tahun")
    await sari.say("tim CS 6 orang")
    assert "Mana yang mau diubah?" in await sari.say("eh salah ketik")
    await sari.tap("Yang balas chat")
    assert "Terakhir" in await sari.say("aku sama istri")
    lead = await latest_lead(rig)
    assert (lead.business_type, lead.team_size, lead.breakdown["team_size"]) == ("sales mobil", 2, 15)
    assert (lead.stage, lead.goals) == ("qualifying", None)


async def test_words_that_answer_nothing_earn_nothing(open_sarah):
    rig = await open_sarah(settings={"about": "Kami membalas chat toko, mulai Rp99.000."})
    ina = rig.customer(PHONE)
    reply = await ina.say("Assalamualaikum, ini layanan apa ya")
    assert reply.startswith("Waalaikumsalam, Kak!") and "membalas chat toko" in reply and "99" not in reply
    await talk(ina, "anu mbak", "ga mau", "7", "belum punya usaha", "1", "2", "ga ada")
    lead = await latest_lead(rig)
    assert (lead.skipped, lead.team_size) == (("name", "business_type", "goals"), 1)
    assert (lead.pain_points, lead.urgency, lead.score) == ("Masih serba manual", "medium", 55)


async def test_a_photo_a_voice_note_and_a_sticker_keep_her_place(rig):
    lia = rig.customer(PHONE)
    await talk(lia, "pagi", "Lia")
    sticker = lia.provider.message(PHONE, "sticker", lia.provider.file(photo(), "image/webp"))
    for event in (lia.provider.photo(PHONE, photo()), lia.provider.voice(PHONE, b"OggS"), sticker):
        assert (await lia.send(event)).endswith("Usahanya di bidang apa?")
    assert (await latest_lead(rig)).business_type is None


async def test_what_ends_the_questions_at_any_score(rig):
    for number, (text, stage, reason) in enumerate(
        [
            ("boleh minta demo?", "handoff", "demo"),
            ("cara daftarnya gimana", "handoff", "buying"),
            ("pengen ngobrol sama admin aja", "handoff", "user_requested"),
            ("tolong hapus data saya", "handoff", "user_requested"),
            ("maaf kak, kurang tertarik", "completed", "not_interested"),
            ("udah ya jgn hubungi aku lagi", "completed", "opted_out"),
            ("personal trainer", "qualifying", None),
            ("jasa chat sama admin", "qualifying", None),
        ]
    ):
        await talk(rig.customer(f"62811000001{number}"), "halo, saya Eko", text)
        lead = await latest_lead(rig)
        assert (lead.stage, lead.reason) == (stage, reason), text
        assert lead.business_type == (text if lead.is_open else None)


async def test_what_their_customers_ask_of_them_is_a_pain_point_and_no_request(rig):
    for number, pain in enumerate(
        [
            "customer sering minta penawaran lewat chat",
            "calon murid suka minta trial gratis terus",
            "pembeli bolak balik tanya cara bayar",
            "guests keep wanting a quote before they book",
            "half of them say they are not interested in the end",
        ]
    ):
        await talk(rig.customer(f"62811000003{number}"), *WARM[:4], pain)
        lead = await latest_lead(rig)
        assert (lead.pain_points, lead.stage) == (pain, "qualifying")


async def test_an_aside_is_kept_but_is_no_answer(rig):
    asides = ["sebentar ya lagi ada pembeli", "bntr angkat telpon", "hang on, got a delivery here"]
    await talk(rig.customer(PHONE), "halo", "Ina", *asides)
    lead = await latest_lead(rig)
    assert (lead.business_type, lead.skipped, list(lead.in_their_words[-3:])) == (None, (), asides)


async def test_one_message_can_give_every_answer(rig):
    text = "halo, saya Ina. usaha toko sepeda, adminnya 3 orang. chat sering numpuk, pengen dibalas otomatis"
    assert NOTICE in await rig.customer(PHONE).say(text)
    lead = await latest_lead(rig)
    assert (lead.name, lead.business_type, lead.team_size) == ("Ina", "usaha toko sepeda", 3)
    assert (lead.urgency, lead.goals) == ("high", "pengen dibalas otomatis")


async def test_names(rig):
    for number, (text, name) in enumerate(
        {
            "nama saya siti aminah kak": "Siti Aminah",
            "Halo, saya Bu Ratna dari Solo": "Bu Ratna",
            "panggil aja Ucok 😊": "Ucok",
            "Rnia *Rina": "Rina",
            "I'm D'Arcy.": "D'Arcy",
            "I Made Wirawan": "I Made Wirawan",
            "M. Rizky": "M. Rizky",
            **dict.fromkeys(["saya mau tanya soal aplikasi", "08123456789", "ga", "kak", "saya Tertarik"]),
        }.items()
    ):
        await talk(rig.customer(f"62811000004{number}"), "halo", text)
        assert (await latest_lead(rig)).name == name, text


async def test_a_lead_that_staff_hand_back_is_served_and_not_handed_off_again(rig):
    nadia = rig.customer(PHONE)
    await talk(nadia, *HOT[:-1])
    await rig.wait(16 * 60)
    assert NOTICE in nadia.received[-1].text
    await rig.desk.store.write(staff.hand_back, (await rig.conversation(PHONE)).id)

    assert (await nadia.say("biayanya berapa ya?")).endswith("Ada lagi yang bisa dibantu?")
    await rig.wait(6 * 24 * 3600)
    assert len(rig.sim.alerts.received) == 1
    assert (await latest_lead(rig)).reason == "hot_lead"


async def test_the_language_follows_each_message(rig):
    sam = rig.customer(PHONE)
    await talk(sam, "hi kak", "Sam")
    assert "How many people" in await sam.say("We sell surfboards")
    assert "kendala" in await sam.say("yang balas chat ada dua orang")
    assert "Terakhir" in await sam.say("slow response")


async def test_settings_change_her_words_her_clock_and_her_scores(open_sarah):
    settings = {
        "honorific": "Bapak/Ibu",
        "timezone": "Asia/Jayapura",
        "opens_at": "08:30",
        "questions_id": {"name": "Dengan siapa {ini}?"},
        "weights": {"name": 60},
        "timing": {"hot_wait_minutes": 0},
    }
    rig = await open_sarah(start=in_jakarta(16, 30), settings=settings)
    guest = rig.customer(PHONE)
    greeting = await guest.say("halo")
    assert greeting.startswith("Selamat malam, Bapak/Ibu!") and greeting.endswith("Dengan siapa {ini}?")
    assert (await guest.say("Yos")).endswith("mulai pukul 08.30.")
    assert (await latest_lead(rig)).score == 75


async def test_the_export_puts_the_best_first_with_points_and_the_ad(rig):
    ad = {"source_type": "ad", "source_id": "77", "headline": "Promo Lebaran"}
    await talk(rig.customer("6281100000001"), "halo", "José", '=HYPERLINK("http://x","klik")')
    await talk(rig.customer("6281100000002"), *HOT[:-1], "STOP")
    tono = rig.customer(PHONE)
    await tono.send(tono.provider.text(PHONE, WARM[0], referral=ad))
    await talk(tono, *WARM[1:], "tidak ada")
    assert "Came from: Promo Lebaran" in rig.sim.alerts.received[0].body

    data = b"".join(
        export.render(await rig.desk.store.read(export.rows, rig.desk.deployments["assistant"]), "csv")
    )
    assert data.startswith(b"\xef\xbb\xbf")
    best, second, refused = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert (best["name"], best["score"], best["points.pain_points"]) == ("Tono", "60", "10")
    assert (best["referral.headline"], best["whatsapp"]) == ("Promo Lebaran", f"https://wa.me/{PHONE}")
    assert best["created_at"].startswith("2027-01-04 10:0")
    assert (second["name"], second["business_type"][:2]) == ("José", "'=")
    assert (refused["score"], refused["opted_out"]) == ("80", "True")


async def test_the_samples_cover_each_stage(rig):
    for number, sample in enumerate(each for each in samples(date(2030, 1, 1)) if each.messages):
        await talk(rig.customer(f"62811000002{number}"), *sample.messages)
    assert [(lead.stage, lead.tier) for lead in await rig.records(Lead)] == [
        ("handoff", "hot"),
        ("handoff", "hot"),
        ("scoring", "warm"),
        ("qualifying", "cold"),
        ("completed", "cold"),
    ]


async def test_an_introduction_too_long_for_a_name_is_asked_about(rig):
    assert "What's your name?" in await rig.customer(PHONE).say(f"hello, my name is {'Abc' * 30}")


async def test_two_people_who_turn_out_to_be_one_are_one_lead(rig):
    by_number, hidden = rig.customer(PHONE), rig.customer("ID.1")
    await talk(hidden, "halo", "lewati", "toko roti")
    await rig.wait(60)
    await talk(by_number, "halo", "Nadia", "toko kue", "berdua")
    await rig.wait(60)
    await hidden.say("kak")
    by_number.provider.user_ids[PHONE] = "ID.1"

    assert "kendala" in await by_number.say("lewati")
    [lead] = [each for each in await rig.records(Lead) if each.status == "pending"]
    assert (lead.name, lead.business_type, lead.team_size) == ("Nadia", "toko roti", 2)
    other = min(await rig.records(Lead), key=lambda each: each.rank)
    assert (other.reason, other.business_type) == ("merged", "toko kue")

    await rig.wait(6 * 24 * 3600)
    assert len(rig.sim.alerts.received) - sum("Still" in title for title, _ in rig.sim.alerts.received) == 1
