"""A PostgreSQL cluster of the run's own, to restart and to starve of disk. It listens on no port."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

PROGRAMS = max(
    Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name), default=None
)
# PostgreSQL refuses to run as root.
_OWNER = "postgres" if os.getuid() == 0 else None


class Postgres:
    cpu_seconds = 0
    """Up to its last stop."""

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
        with suppress(OSError, psutil.NoSuchProcess):
            self.cpu_seconds += sum(sum(process.cpu_times()[:4]) for process in self._processes())
        self._run(PROGRAMS / "pg_ctl", "stop", "-m", mode, "-D", ".", check=False)

    def fill_disk(self):
        """None of its processes can write to a file until it is started again."""
        processes = self._processes()
        for process in processes:
            self._run("prlimit", f"--pid={process.pid}", "--fsize=0:", check=process is processes[0])

    @contextmanager
    def holding(self, customer):
        """Lock a conversation's row. Gives a function that says whether anyone is waiting for it."""
        waiting = "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        with psycopg.connect(host=str(self._folder), user="postgres") as connection:
            connection.execute("SELECT FROM conversations WHERE address = %s FOR UPDATE", [customer])
            yield lambda: connection.execute(waiting).rowcount > 0

    def _processes(self):
        main = psutil.Process(int((self._folder / "postmaster.pid").read_text().split()[0]))
        return [main, *main.children()]

    def _run(self, *command, check=True):
        subprocess.run(command, cwd=self._folder, user=_OWNER, check=check, capture_output=True)
