"""The optional parts of an installation, and how to add one."""

import shlex
import sys
from importlib.metadata import distribution
from typing import Literal


def install_command(extra: Literal["documents", "postgres"]) -> str:
    """Names the extra's own packages: on a public index, `frontdesk[extra]` would be somebody else's project."""
    installed = distribution("frontdesk")
    listed = (line.partition(";") for line in installed.requires or ())
    packages = [package.strip() for package, _, marker in listed if extra in marker]
    if (installed.read_text("INSTALLER") or "").strip() == "uv":  # Its environments have no pip.
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *packages])
    return shlex.join([sys.executable, "-m", "pip", "install", *packages])
