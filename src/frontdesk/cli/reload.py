"""`frontdesk serve --reload`: a new server for each edit, which takes over only once it is known to start.

This process holds the listening socket, so a request that comes between two servers waits for the second.
"""

import multiprocessing
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from socket import socket
from tempfile import TemporaryDirectory

from watchfiles import Change, DefaultFilter, watch

from frontdesk.cli.common import run
from frontdesk.cli.serve import serve_on, with_channels
from frontdesk.config import DEFAULT_FILE, Config
from frontdesk.core.errors import FrontdeskError
from frontdesk.engine.desk import Desk
from frontdesk.web.server import bind

_START_SECONDS = 120


def keep_serving(file: Path | None, host: str, port: int) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    config = (file or DEFAULT_FILE).absolute()
    if not config.is_file():
        raise FrontdeskError(f"There is no {file or DEFAULT_FILE}. To write one: frontdesk init")
    edits = watch(
        config.parent,
        watch_filter=_Followed(config),
        ignore_permission_denied=True,
        rust_timeout=300,
        yield_on_timeout=True,
    )
    with bind(host, port) as listener, suppress(KeyboardInterrupt):
        next(edits)  # The watch begins here, so that an edit made during the start is not missed.
        server = _Server(file, listener)
        try:
            server.take_over()
            for changes in edits:
                if changes:
                    server = _replaced(server, file, listener, {Path(path).name for _, path in changes})
                server.report_an_end()
        finally:
            server.stop()


def _replaced(old: "_Server", file: Path | None, listener: socket, edited: set[str]) -> "_Server":
    print(f"{', '.join(sorted(edited))} changed. Reloading.", flush=True)
    try:
        new = _Server(file, listener)
    except FrontdeskError as error:
        meanwhile = "The last version that worked is still running." if old.running else "Nothing is running."
        print(f"Error: {error}\n{meanwhile} Save a fix, and it reloads.", file=sys.stderr, flush=True)
        return old
    old.stop()
    new.take_over()
    return new


class _Followed(DefaultFilter):
    def __init__(self, config: Path) -> None:
        super().__init__()
        self._config = config

    def __call__(self, change: Change, path: str) -> bool:
        file = Path(path)
        ours = file.name in (self._config.name, ".env") or file.suffix in (".py", ".toml")
        return ours and super().__call__(change, str(file.relative_to(self._config.parent)))


class _Server:
    """A process that has loaded and checked everything, and waits to take over. Raises `FrontdeskError`."""

    def __init__(self, file: Path | None, listener: socket) -> None:
        self.running = False
        spawning = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawning.Pipe()
        self._process = spawning.Process(target=_check_then_serve, args=(file, listener, theirs))
        self._process.start()
        theirs.close()
        problem = f"The server did not start within {_START_SECONDS} seconds."
        try:
            if self._pipe.poll(_START_SECONDS):
                problem = self._pipe.recv()
        except EOFError:
            problem = "The server did not start."
        finally:
            if problem:
                self._process.kill()
                self._process.join()
        if problem:
            raise FrontdeskError(problem)

    def take_over(self) -> None:
        self._pipe.send(None)
        self.running = True

    def report_an_end(self) -> None:
        if self.running and not self._process.is_alive():
            self.running = False
            print("The server has stopped. Save a fix, and it starts again.", file=sys.stderr, flush=True)

    def stop(self) -> None:
        """Returns once it has finished its work under way."""
        self._pipe.close()
        self._process.join()


def _check_then_serve(file: Path | None, listener: socket, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)
    try:
        config = with_channels(file)
        run(_rehearse(config))
    except FrontdeskError as error:
        pipe.send(str(error))
        return
    pipe.send("")
    try:
        pipe.recv()
        signal.signal(signal.SIGTERM, lambda *_: None)
        threading.Thread(target=_stop_when_closed, args=(pipe,), daemon=True).start()
        run(serve_on(listener, config), log_level="info")
    except EOFError:
        return
    except FrontdeskError as error:
        sys.exit(f"Error: {error}")


async def _rehearse(config: Config) -> None:
    """Check the channels, and open everything else on a store of its own: the real one is in use."""
    Desk(config)
    with TemporaryDirectory() as folder:
        async with Desk(
            config.model_copy(update={"channels": {}, "data_dir": Path(folder), "database_url": None})
        ):
            pass


def _stop_when_closed(pipe: Connection) -> None:
    with suppress(EOFError, OSError):
        pipe.recv()
    while True:  # Only a server that has finished starting listens for it.
        signal.raise_signal(signal.SIGTERM)
        time.sleep(0.2)
