"""Checks against outside data. Each module with a `main(quick) -> bool` is one evaluation."""

import importlib
import json
import os
import pkgutil
from pathlib import Path

REFERENCE = Path(os.environ.get("SHARED", "../shared")) / "reference"


def read_lines(path):
    """The objects in a JSON Lines file under the reference folder."""
    with (REFERENCE / path).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def programs(package, names):
    """The modules of `package` that have a `main`, or just the named ones."""
    found = [module.name for module in pkgutil.iter_modules(package.__path__) if module.name != "__main__"]
    for name in names or found:
        module = importlib.import_module(f"{package.__name__}.{name}")
        if hasattr(module, "main"):
            print(f"\n== {name} ==", flush=True)
            yield name, module.main
