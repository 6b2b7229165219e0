"""Leads who stop writing, on the movable clock."""

from datetime import timedelta

from frontdesk.assistants.leads.lead import Lead
from tests.fixtures import typed_by_staff
from tests.leads.common import PHONE, WARM, latest_lead, talk


async def stages(rig):
    return [(lead.stage, lead.reason) for lead in await rig.records(Lead)]


async def test_six_days_of_silence_across_restarts(open_sarah, database_url):
    rig = await open_sarah(database_url=database_url)
    cold, warm, unfinished = customers = [rig.customer(f"628110000000{number}") for number in range(3)]
    await talk(cold, "halo", "Ari")
    await talk(warm, *WARM)
    await talk(unfinished, *WARM[:4])
    replies = [len(each.received) for each in customers]
    qualifying, scoring, handed_off = ("qualifying", None), ("scoring", None), ("handoff", "warm_lead")
    gone_cold = ("completed", "timed_out")

    hour = 0
    for until, follow_ups, expected in [
        (22.9, 0, [qualifying, scoring, qualifying]),
        (47.9, 1, [qualifying, scoring, qualifying]),
        (71.9, 1, [gone_cold, scoring, qualifying]),
        (119.9, 1, [gone_cold, handed_off, qualifying]),
        (144, 1, [gone_cold, handed_off, handed_off]),
    ]:
        await rig.wait(timedelta(hours=until - hour))
        await rig.restart()
        hour = until
        assert await stages(rig) == expected, until
        assert [len(each.received) for each in customers] == [count + follow_ups for count in replies]

    assert [lead.tier for lead in await rig.records(Lead)] == ["cold", "warm", "warm"]
    assert sum("is needed" in alert.title for alert in rig.sim.alerts.received) == 2
    assert all(message.status != "failed" for message in await rig.transcript(warm.id))
    assert 22.9 * 3600 < cold.received[-1].at - cold.received[-2].at < 24 * 3600

    assert "berapa orang" in await cold.say("toko roti")
    assert (await stages(rig))[0] == qualifying


async def test_the_follow_up_asks_the_open_question_and_takes_its_answer(rig):
    ari = rig.customer(PHONE)
    await talk(ari, "halo", "Ari", "toko roti", "ubah", "Nama")
    await rig.wait(timedelta(hours=23.5))
    assert ari.received[-1].text.startswith("Halo Kak Ari")
    await ari.tap("2 orang")
    lead = await latest_lead(rig)
    assert (lead.name, lead.team_size) == ("Ari", 2)


async def test_someone_who_keeps_writing_but_never_answers_is_cold_after_five_days(open_sarah):
    rig = await open_sarah(settings={"timing": {"follow_up_hours": 0}})
    ari = rig.customer(PHONE)
    for _ in range(4):
        await ari.say("halo")
        assert await stages(rig) == [("qualifying", None)]
        await rig.wait(timedelta(hours=31))
    assert await stages(rig) == [("completed", "timed_out")]
    assert len(ari.received) == 4


async def test_nothing_times_out_after_stop_a_refusal_or_a_takeover(rig):
    stopped, refused, taken = customers = [rig.customer(f"628110000000{number}") for number in range(3)]
    await talk(stopped, *WARM, "STOP")
    await talk(refused, *WARM[:4], "ga jadi deh")
    await talk(taken, *WARM)
    await taken.send(typed_by_staff(taken, "Halo, ini Dian."))
    replies = [len(each.received) for each in customers]
    await rig.wait(timedelta(days=6))
    assert [len(each.received) for each in customers] == replies
    assert [reason for _, reason in await stages(rig)] == ["opted_out", "not_interested", "staff_took_over"]
    assert rig.sim.alerts.received == []
