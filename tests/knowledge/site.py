"""A website on a loopback address, whose pages a test can change."""

from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

FOOTER = "<footer><a href=/>Home</a><p>Call 202-555-0143.</p><p>Open Monday to Friday, 9 to 5.</p></footer>"


def page(title, text, *links, head="", footer=FOOTER):
    menu = "".join(f'<a href="{link}">More</a>' for link in links)
    return f"<title>{title}</title>{head}<nav>{menu}</nav><h1>{title}</h1><p>{text}</p>{footer}"


class Site(dict):
    """Maps a path to its HTML, its status, its content and type, or a function of the request."""

    url: str
    asked: list[str]

    async def answer(self, request):
        self.asked.append(request.path_qs)
        found = self.get(request.path, 404)
        match found(request) if callable(found) else found:
            case int(status):
                return web.Response(status=status)
            case (body, type):
                return web.Response(body=body, headers={"Content-Type": type})
            case str(html):
                return web.Response(text=html, content_type="text/html")
            case response:
                return response


@asynccontextmanager
async def serving(host="127.0.0.1"):
    site, app = Site(), web.Application()
    app.router.add_get("/{path:.*}", site.answer)
    async with TestServer(app, host=host) as server:
        site.url, site.asked = str(server.make_url("/")), []
        yield site


def redirect(to):
    return lambda _: web.Response(status=302, headers={"Location": to})
