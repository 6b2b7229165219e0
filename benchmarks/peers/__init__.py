"""Other stacks to measure against. Each runs in an environment of its own, under `.peers/`."""

import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[2] / ".peers"

_BOT = ["openai[aiohttp]==3.77.0", "uvloop==0.24.0"]
PACKAGES = {
    "agno": [*_BOT, "agno==3.1.10", "sqlalchemy==2.1.10", "aiosqlite", "greenlet"],
    "langgraph": [
        *_BOT,
        "langchain==1.7.1",
        "langchain-openai==1.8.11",
        "langgraph==1.3.6",
        "langgraph-checkpoint-sqlite==3.2.0",
    ],
    "agents": [*_BOT, "openai-agents==0.30.0"],
    "pydantic_ai": [*_BOT, "pydantic-ai-slim[openai]==2.85.0"],
    "lancedb": ["lancedb==0.42.1"],
}


def python_of(peer):
    """Installs the peer on first use, with its bytecode compiled."""
    folder, packages = FOLDER / peer, PACKAGES[peer]
    python, installed = folder / "bin/python", folder / "installed"
    if not (installed.exists() and installed.read_text().split() == packages):
        print(f"Installing {peer} in {folder}", file=sys.stderr, flush=True)
        if uv := shutil.which("uv"):
            create = [uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable]
            install = [uv, "pip", "install", "--compile-bytecode", "--python", python]
        else:
            create, install = [sys.executable, "-m", "venv"], [python, "-m", "pip", "install"]
        subprocess.run([*create, folder], check=True)
        subprocess.run([*install, "--quiet", *packages], check=True)
        installed.write_text("\n".join(packages))
    return python
