"""A PostgreSQL cluster of the run's own, to restart and to starve of disk. It listens on no port."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil

PROGRAMS = max(
    Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name), default=None
)
# PostgreSQL refuses to run as root.
_OWNER = "postgres" if os.getuid() == 0 else None


class Postgres:
    def __init__(self, *, durable=False):
        # What was written outlives a process without a flush, so only a timing needs one.
        self._fsync = "on" if durable else "off"

    def __enter__(self):
        if PROGRAMS is None:
            raise SystemExit("This needs PostgreSQL's programs in /usr/lib/postgresql.")
        self._folder = Path(tempfile.mkdtemp(prefix="frontdesk-faults."))
        if _OWNER:
            shutil.chown(self._folder, _OWNER)
        self.url = f"postgresql+psycopg://postgres@/postgres?host={self._folder}"
        self._run(PROGRAMS / "initdb", "-D", ".", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop("immediate")
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-c listen_addresses='' -c unix_socket_directories={self._folder} -c fsync={self._fsync}"
        self._run(PROGRAMS / "pg_ctl", "start", "-t", "300", "-D", ".", "-l", "log", "-o", options)

    def stop(self, mode):
        """`immediate` is a crash. It may have stopped by itself."""
        self._run(PROGRAMS / "pg_ctl", "stop", "-m", mode, "-D", ".", check=False)

    def fill_disk(self):
        """None of its processes can write to a file until it is started again."""
        main = psutil.Process(int((self._folder / "postmaster.pid").read_text().split()[0]))
        for process in (main, *main.children()):
            self._run("prlimit", f"--pid={process.pid}", "--fsize=0:", check=process is main)

    def _run(self, *command, check=True):
        subprocess.run(command, cwd=self._folder, user=_OWNER, check=check, capture_output=True)
