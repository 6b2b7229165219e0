"""What is imported is declared, and what is declared is used."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
NEEDS = [
    *PROJECT["project"]["dependencies"],
    *(each for extra in PROJECT["project"]["optional-dependencies"].values() for each in extra),
]
LOADED_BY_OTHERS = {"httptools", "python-multipart", "tzdata"}
"""By uvicorn, Starlette and zoneinfo."""


def names(requirements):
    """With those that an extra brings by name, as `psycopg[pool]` brings psycopg-pool."""
    parsed = [Requirement(each) for each in requirements]
    return {
        canonicalize_name(f"{each.name}{end}")
        for each in parsed
        for end in ("", *(f"-{x}" for x in each.extras))
    }


def imports(*folders):
    """For each imported module from outside the project, the packages that could provide it."""
    modules = set()
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        if "peers" in file.parts:  # They run in environments of their own.
            continue
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                modules |= {each.name.partition(".")[0] for each in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    own = {"frontdesk", *(each.name for each in ROOT.iterdir())}
    providers = packages_distributions()
    return {each: names(providers.get(each, [each])) for each in modules - own - sys.stdlib_module_names}


def undeclared(imported, requirements):
    return sorted(module for module, packages in imported.items() if not packages & names(requirements))


def test_the_package_declares_all_that_it_imports_and_no_more():
    imported = imports("src")
    assert undeclared(imported, NEEDS) == ["pytest"]  # Only pytest loads the plugin.
    declared = {canonicalize_name(Requirement(each).name) for each in NEEDS}
    assert declared.difference(*imported.values()) == LOADED_BY_OTHERS


def test_the_tests_and_benchmarks_import_only_what_is_declared():
    imported = imports("tests", "benchmarks", "evals", "faults", "examples")
    assert undeclared(imported, [*NEEDS, *PROJECT["dependency-groups"]["dev"]]) == []


def test_the_model_libraries_are_held_to_the_locked_minor_release():
    locked = dict(
        line.split()[0].split("==") for line in (ROOT / "requirements.lock").read_text().splitlines()
    )
    allowed = {each.name: each.specifier for each in map(Requirement, NEEDS)}
    for name in ("pydantic-ai-slim", "openai", "google-genai"):
        major, minor, *_ = locked[name].split(".")
        assert locked[name] in allowed[name]
        assert f"{major}.{int(minor) + 1}" not in allowed[name]
