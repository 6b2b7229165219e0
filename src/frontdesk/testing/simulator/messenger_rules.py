"""What Messenger's Send API refuses."""

from frontdesk.testing.simulator.meta import DAY, at_most, one_of, require
from frontdesk.testing.simulator.service import Json, Rejected


def check_send(body: Json) -> None:
    if "sender_action" in body:
        require("message" not in body, "Cannot send a sender action and a message at the same time")
        one_of(body, "sender_action", "typing_on", "typing_off", "mark_seen")
        return
    one_of(body, "messaging_type", "RESPONSE", "UPDATE", "MESSAGE_TAG")
    if "tag" in body or body["messaging_type"] == "MESSAGE_TAG":
        one_of(body, "messaging_type", "MESSAGE_TAG")
        # The tags for event, account and purchase updates were retired on 2026-04-27.
        one_of(body, "tag", "HUMAN_AGENT")
    message = body["message"]
    text = message.get("text", "")
    require(bool(text.strip() or message.get("attachment")), "Param message[text] must not be empty")
    at_most(1999, text, "message[text]")
    at_most(999, message.get("metadata", ""), "message[metadata]")
    if "quick_replies" in message:
        require(1 <= len(message["quick_replies"]) <= 13, "Param quick_replies must have 1 to 13 elements")
    for choice in message.get("quick_replies", ()):
        one_of(choice, "content_type", "text", "user_phone_number", "user_email")
        if choice["content_type"] == "text":
            require(bool(choice["title"].strip()), "Param quick_replies[title] must not be empty")
            at_most(20, choice["title"], "quick_replies[title]")
            at_most(1000, choice["payload"], "quick_replies[payload]")


def check_window(body: Json, last_heard: float | None, now: float) -> None:
    if last_heard is None:
        raise Rejected(400, "No matching user found", 100, 2018001)
    if now - last_heard > (7 * DAY if body.get("tag") == "HUMAN_AGENT" else DAY):
        raise Rejected(400, "This message is sent outside of allowed window.", 10, 2018278)
