"""Servers and workers. Each is forked from a process that has done their imports, so a restart is cheap."""

import asyncio
import multiprocessing
import os
import re
import sys
from contextlib import suppress

import psutil

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["faults.warm_up"])
_STARTED = re.compile(rb"running at (http://\S+)|worker is running")


class Process:
    """`frontdesk serve` or `frontdesk worker`, in `folder`."""

    def __init__(self, name, command, folder, environment, *, scale, broken):
        self.name = name
        self.url = None
        """Set while it is a server that is up."""
        self.cpu_seconds = 0
        """Of its lives that have ended."""
        self.log = folder / f"{name}.log"
        self._arguments = command, folder, self.log, environment, scale, broken
        self._process = None
        self.log.touch()

    @property
    def pid(self):
        return self._process.pid

    @property
    def is_alive(self):
        return self._process is not None and self._process.is_alive()

    async def start(self):
        with self.log.open("rb") as log:
            start = log.seek(0, os.SEEK_END)
            self._process = _FORKS.Process(target=_main, args=self._arguments, daemon=True)
            await asyncio.to_thread(self._process.start)
            while not (started := _STARTED.search(output := os.pread(log.fileno(), 2**20, start))):
                if not self.is_alive:
                    raise RuntimeError(f"{self.name} did not start:\n{output.decode()}")
                await asyncio.sleep(0.02)
        self.url = started[1] and started[1].decode()

    async def end(self, signal):
        """Returns its exit code."""
        self.url = None
        if self.is_alive:
            with suppress(psutil.NoSuchProcess):
                self.cpu_seconds += sum(psutil.Process(self.pid).cpu_times()[:2])
                os.kill(self.pid, signal)
        while self.is_alive:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return self._process and self._process.exitcode


def _main(command, folder, log, environment, scale, broken):
    from faults import tampering
    from frontdesk.cli import main

    with log.open("ab") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    os.chdir(folder)
    os.environ.update(environment)
    tampering.name_telegram_sends()
    tampering.shorten_waits(scale)
    if broken:
        tampering.BREAKS[broken].apply()
    sys.argv = ["frontdesk", command, *(["--port=0"] if command == "serve" else [])]
    main()
