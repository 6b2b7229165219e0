"""One stream of structured lines, for our own events and for whatever uses `logging`."""

import linecache
import logging
import os
import sys
import sysconfig
from contextlib import suppress
from typing import Any

import structlog
from structlog.processors import JSONRenderer, LogfmtRenderer, TimeStamper, add_log_level

from frontdesk.core.errors import ConfigError

_LEVELS = ("debug", "info", "warning", "error")
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_RENDERERS: dict[str, Any] = {
    "logfmt": LogfmtRenderer(key_order=["timestamp", "level", "event"]),
    "json": JSONRenderer(),
}


def configure(default_level: str) -> None:
    level = _chosen("FRONTDESK_LOG_LEVEL", _LEVELS, default_level)
    renderer = _RENDERERS[_chosen("FRONTDESK_LOG_FORMAT", tuple(_RENDERERS), "logfmt")]
    structlog.configure(
        processors=[add_log_level, TimeStamper(fmt="iso"), renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(),
    )
    # Below a warning, libraries log URLs and bodies.
    logging.basicConfig(handlers=[_Relay()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def _chosen(variable: str, choices: tuple[str, ...], default: str) -> str:
    if (value := os.environ.get(variable, "").lower() or default) not in choices:
        raise ConfigError(f"{variable} must be one of {', '.join(choices)}")
    return value


class _Stderr:
    def msg(self, line: str) -> None:
        # The log may be on the disk that has filled. That must not break the code that was handling the failure.
        with suppress(OSError):
            sys.stderr.write(f"{line}\n")
            sys.stderr.flush()

    debug = info = warning = error = critical = msg


class _Relay(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from frontdesk.engine.services.failures import error_location

        error = record.exc_info[1] if record.exc_info else None
        details = error_location(error) if error else {"place": f"{record.pathname}:{record.lineno}"}
        level = min(max(record.levelno // 10 * 10, logging.DEBUG), logging.CRITICAL)
        structlog.get_logger().log(level, _wording(record), logger=record.name, **details)


def _wording(record: logging.LogRecord) -> str:
    """Of a library's message, only what its own source spells out. The values in it could be anyone's words."""
    # Compiled code, such as the event loop, logs under its own name and its caller's path.
    module = getattr(sys.modules.get(record.name.partition(".")[0]), "__file__", None) or ""
    if not (record.pathname.startswith(_LIBRARIES) or module.startswith(_LIBRARIES)):
        return record.getMessage()
    line = str(record.msg).strip().partition("\n")[0]
    return line if line and line in "".join(linecache.getlines(record.pathname)) else "library_message"
