"""What the Bot API's refusals mean."""

from frontdesk.channels import Reply, SendError

WEBHOOK_IN_THE_WAY = (
    "The bot has a webhook, so Telegram refuses to be polled. Set webhook_secret to use a webhook. Or, if no "
    "other server needs it, remove it: open https://api.telegram.org/botTOKEN/deleteWebhook with your token."
)


def send_error(reply: Reply, token: str) -> SendError:
    description = str(reply.body.get("description")).replace(token, "TOKEN")[:200]
    message = f"Telegram error {reply.status}: {description}"
    match reply.body.get("error_code"), reply.body.get("parameters"):
        case _, {"retry_after": int(seconds) | float(seconds)}:
            return SendError("retry", message, seconds)
        case 401 | 404, _:  # A token of the wrong shape gets 404.
            return SendError("fault", f"{message}: the bot's token is wrong or was revoked")
        case 409, _ if "webhook" in description.lower():
            return SendError("fault", WEBHOOK_IN_THE_WAY)
        case 409, _:
            return SendError("retry", "Another program is polling this bot. Stop it, or make a second bot.")
        case int(code), _ if code == 429 or code >= 500:
            return SendError("retry", message, reply.retry_after)
        case 400, _ if "temporarily unavailable" in description:  # Said of a file.
            return SendError("retry", message)
        case int(), _:  # Such as 403, when this one customer has blocked the bot.
            return SendError("permanent", message)
    return reply.unexplained()
