"""The real `frontdesk` command in a process of its own, for what one process cannot show: a crash, or a cost."""

import asyncio
import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

_STARTED = re.compile(r"running at (http://[\w.]+:(\d+))")
_START_SECONDS = 120


class ServerProcess:
    """`frontdesk serve`, `demo` or `worker`, on a free loopback port for the length of an `async with` block.

    It runs in `folder`, with `config` as its frontdesk.toml. Of API keys and Frontdesk's own variables, it
    sees only those in `environment`. Once stopped or killed, it can be started again at the same `url`.
    """

    def __init__(
        self,
        folder: Path,
        config: Mapping[str, Any] | None = None,
        *,
        command: str = "serve",
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder
        self.data_dir = folder / "data"
        self.program = [sys.executable, "-m", "frontdesk", command]
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not (name.startswith("FRONTDESK_") or name.endswith(("_API_KEY", "_BASE_URL")))
        }
        self.environment = {**inherited, **(environment or {})}
        self._port = "0"
        self._log = folder / "server.log"
        folder.mkdir(parents=True, exist_ok=True)
        self._log.touch()
        if config:
            write_config(folder, config)

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def output(self) -> str:
        """What it has printed and logged, over all its runs."""
        return self._log.read_text("utf-8", "replace")

    async def start(self) -> None:
        """Returns once it accepts connections."""
        earlier = len(self.output)
        with self._log.open("ab") as log:
            self._process = await asyncio.create_subprocess_exec(
                *self.program,
                f"--port={self._port}",
                cwd=self.folder,
                env=self.environment,
                stdout=log,
                stderr=log,
            )
        try:
            async with asyncio.timeout(_START_SECONDS):
                while not (started := _STARTED.search(self.output, earlier)):
                    if self._process.returncode is not None:
                        raise RuntimeError(f"The server did not start:\n{self.output[earlier:]}")
                    await asyncio.sleep(0.02)
        except BaseException:
            await self.kill()
            raise
        self.url, self._port = started.groups()

    async def stop(self) -> None:
        """Ask it to finish its work and end, as Ctrl+C does."""
        if self._process.returncode is None:
            self._process.terminate()
            await self._process.wait()

    async def kill(self) -> None:
        """End it at once, with SIGKILL."""
        if self._process.returncode is None:
            self._process.kill()
            await self._process.wait()


def write_config(folder: Path, config: Mapping[str, Any]) -> None:
    lines = (f"{key} = {_toml(value)}\n" for key, value in config.items())
    (folder / "frontdesk.toml").write_text("".join(lines), "utf-8")


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
