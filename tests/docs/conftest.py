"""The built wheel, installed outside the checkout with only what it asks for."""

import os
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import Distribution, distribution
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


class Installation:
    """Dependencies are linked from this environment, which takes no time. What nobody declared is missing."""

    def __init__(self, folder):
        venv.create(folder / "venv", symlinks=True)
        self.bin = folder / "venv" / "bin"
        self.python = self.bin / "python"
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "venv"}))
        self.wheel = next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))
        install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", self.wheel]
        subprocess.run([sys.executable, "-m", "pip", "--python", self.python, *install], check=True)
        self._linked = set()
        [own] = self.packages.glob("frontdesk-*.dist-info")
        self._add_needs(Distribution.at(own), "")

    @property
    def environment(self):
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "FRONTDESK"))
        }
        return {**inherited, "PATH": f"{self.bin}{os.pathsep}{os.defpath}", "PYTHONPATH": ""}

    def add(self, requirement):
        wanted = Requirement(requirement)
        found = distribution(wanted.name)
        assert wanted.specifier.contains(found.version, prereleases=True), f"The lock does not meet {wanted}"
        for extra in {"", *wanted.extras}:
            if (found.name, extra) not in self._linked:
                self._linked.add((found.name, extra))
                self._add_needs(found, extra)
                self._link(found)

    def _add_needs(self, package, extra):
        for each in package.requires or ():
            if (marker := Requirement(each).marker) is None or marker.evaluate({"extra": extra}):
                self.add(each)

    def _link(self, package):
        for name in {
            line.partition(",")[0].partition("/")[0] for line in package.read_text("RECORD").splitlines()
        }:
            if name not in ("..", "__pycache__") and not (self.packages / name).exists():
                (self.packages / name).symlink_to(package.locate_file(name))


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installed"))
