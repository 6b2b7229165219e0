"""`frontdesk serve`, `worker` and `demo`."""

import gc
import signal
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frontdesk.cli.common import ConfigFile, run

if TYPE_CHECKING:
    from socket import socket

    from frontdesk.config import Config

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


def serve(
    config: ConfigFile = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    reload: Annotated[
        bool, typer.Option("--reload", help="Follow edits of the configuration, .env and your code.")
    ] = False,
) -> None:
    """Run the server: webhooks, web chats, turns and sends."""
    if reload:
        from frontdesk.cli.reload import keep_serving

        keep_serving(config, host, port)
    else:
        run(_serve(with_channels(config), host, port, demo=False), log_level="info")


def worker(
    config: ConfigFile = None,
    host: Host = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve /healthz and /metrics on this port.")
    ] = None,
) -> None:
    """Run turns and sends only, beside one or more servers on PostgreSQL."""
    run(_work(with_channels(config), host, port), log_level="info")


def with_channels(config: Path | None) -> "Config":
    from frontdesk.config import DEFAULT_FILE, load_config
    from frontdesk.core.errors import ConfigError

    loaded = load_config(config)
    if not loaded.channels:
        raise ConfigError(
            f"{config or DEFAULT_FILE} has no channels to serve. "
            "To make an assistant: frontdesk init. To look around first: frontdesk demo"
        )
    return loaded


def demo(config: ConfigFile = None, host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Try the built-in assistants in a browser. They have made-up sample data, and need no API key."""
    from frontdesk.config import load_config
    from frontdesk.engine.demo import demo_config

    run(_serve(demo_config(load_config(config)), host, port, demo=True))


async def _work(config: "Config", host: str, port: int | None) -> None:
    import asyncio

    from frontdesk.engine.desk import Desk
    from frontdesk.engine.serving import serving
    from frontdesk.web import open_files

    open_files.raise_limit()
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    desk, where = Desk(config), ""
    async with serving(desk, worker=True), AsyncExitStack() as monitoring:
        if port is not None:
            from frontdesk.web.app import create_worker_app
            from frontdesk.web.server import Server, address_of, bind

            listener = monitoring.enter_context(bind(host, port))
            await monitoring.enter_async_context(
                Server(desk, create_worker_app(desk)).in_background(listener)
            )
            where = f" at {address_of(listener)}"
        print(f"The Frontdesk worker is running{where}. Ctrl+C stops it.", flush=True)
        _collect_less_garbage()
        await stop.wait()


async def _serve(config: "Config", host: str, port: int, *, demo: bool) -> None:
    from frontdesk.web.server import bind

    with bind(host, port) as listener:
        await serve_on(listener, config, demo=demo)


async def serve_on(listener: "socket", config: "Config", *, demo: bool = False) -> None:
    import asyncio

    from frontdesk.engine.demo import add_samples, sign_in_path
    from frontdesk.engine.desk import Desk
    from frontdesk.engine.renaming import hidden_data
    from frontdesk.engine.serving import serving
    from frontdesk.web import open_files
    from frontdesk.web.server import Server, address_of

    open_files.raise_limit()
    address = address_of(listener)
    desk = Desk(config.model_copy(update={"site_url": config.site_url or address}))
    if demo:
        await add_samples(config)
    async with serving(desk):
        lines = [f"Frontdesk is running at {address} with its data in {config.data_dir}. Ctrl+C stops it."]
        for name, line in desk.lines.items():
            models = ", then ".join(line.deployment.model_names) or "guided mode, no model"
            url = f"{desk.site_url}/{'chat' if line.channel.local else 'webhooks'}/{name}"
            where = url if line.channel.local or line.channel.has_webhook else f"{name}, by polling"
            lines.append(f"  {line.deployment.title} ({models}): {where}")
        if config.site_url is None and not all(line.channel.local for line in desk.lines.values()):
            lines.append("Set site_url to this server's public address, or customers' links will not open.")
        if not demo and not all(each.alert_urls for each in desk.deployments.values()):
            lines.append("Set alerts, or nobody is told of an emergency or a request for a person.")
        lines += await desk.store.read(hidden_data, config)
        if demo:
            path = await desk.store.write(sign_in_path)
            lines.append(f"Start here. This link signs you in, once: {desk.site_url}{path}")
        _collect_less_garbage()
        print("\n".join(lines), flush=True)
        reading = asyncio.create_task(desk.shelf.read_folders(desk.deployments.values()))
        try:
            await Server(desk, demo=demo).serve([listener])
        finally:
            reading.cancel()


def _collect_less_garbage() -> None:
    """By default Python keeps searching every loaded module for cycles, and the event loop waits."""
    spared = 0

    def spare_what_is_loaded(phase: str, _: object) -> None:
        nonlocal spared
        if phase == "stop" and spared < len(sys.modules):  # Search and documents load theirs on first use.
            spared = len(sys.modules)
            gc.freeze()

    gc.callbacks.append(spare_what_is_loaded)
    gc.collect()
