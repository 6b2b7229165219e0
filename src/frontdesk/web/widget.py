"""The script that puts a web chat on another site."""

from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json

from frontdesk.web.chat import LineOf
from frontdesk.web.pages import DeskOf

_FOLDER = Path(__file__).with_name("static")
_SCRIPT, _STYLE = ((_FOLDER / name).read_text("utf-8") for name in ("widget.js", "widget.css"))
_HEADERS = {"Cache-Control": "private, max-age=300", "Vary": "Referer", "X-Content-Type-Options": "nosniff"}

router = APIRouter()


@router.get("/chat/{name}/widget.js")
async def script(desk: DeskOf, line: LineOf, request: Request) -> Response:
    """The chat page's `frame-ancestors` is what keeps other sites out. This check only tells their owner why."""
    site = _origin(request.headers.get("referer", ""))
    allowed = (_origin(desk.site_url), _origin(str(request.url)), *line.channel.settings.allowed_origins)
    if site and not any(site == each or fnmatchcase(site, each.lower()) for each in allowed):
        advice = f"Frontdesk: add {site} to allowed_origins in [channels.{line.channel.name}]."
        body = f"console.error({to_json(advice).decode()});"
    else:
        settings = to_json({"title": line.deployment.title, "style": _STYLE}).decode()
        body = f"(() => {{\n{_SCRIPT}\nmount({settings});\n}})();"
    return Response(body, media_type="text/javascript", headers=_HEADERS)


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower() if parts.netloc else ""
