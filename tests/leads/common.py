from datetime import datetime
from zoneinfo import ZoneInfo

from frontdesk.assistants.leads.lead import Lead

PHONE = "6281100000042"
HOT = ("halo", "Nadia", "toko kosmetik", "berempat", "chat numpuk, pembeli kabur", "balasan otomatis")
WARM = ("halo", "Tono", "cuci sepatu", "sendiri", "masih penasaran", "tambah pelanggan")


def in_jakarta(hour, minute=0, day=4):
    """January 4 is a Monday."""
    return datetime(2027, 1, day, hour, minute, tzinfo=ZoneInfo("Asia/Jakarta")).timestamp()


async def talk(customer, *texts):
    """The reply to the last of them."""
    return [await customer.say(text) for text in texts][-1]


async def latest_lead(rig):
    return (await rig.records(Lead))[-1]
