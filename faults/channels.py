"""The little that differs between the three providers. Each wraps one of the simulator's."""

from faults.evidence import Channel
from frontdesk.testing.simulator.whatsapp.number import id_of


class Messenger:
    channel = Channel("messenger", has_receipts=True, ticks=1000)
    events_in_a_webhook = 100

    def __init__(self, sim):
        self.service = sim.messenger
        self.service.echoes = False  # The provider posts receipts itself, so that it can lose some.

    def mid(self, event):
        return event["message"]["mid"]

    def receipt(self, sent):
        event = self.service.staff_reply(sent.recipient, sent.text)
        event["message"] |= {"mid": sent.id, "app_id": self.service.app_id, "metadata": sent.key}
        return event


class WhatsApp:
    channel = Channel("whatsapp", has_receipts=True, ticks=1)
    events_in_a_webhook = 100

    def __init__(self, sim):
        self.service = sim.whatsapp
        self.service.statuses = ()

    def mid(self, event):
        return id_of(event)

    def receipt(self, sent):
        return self.service.status(sent, "delivered")


class Telegram:
    channel = Channel("telegram", has_receipts=False, ticks=1)
    events_in_a_webhook = 1

    def __init__(self, sim):
        self.service = sim.telegram

    def mid(self, event):
        return str(event["message"]["message_id"] if "message" in event else event["callback_query"]["id"])


APIS = Messenger, WhatsApp, Telegram
