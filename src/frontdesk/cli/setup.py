"""`frontdesk init` and `doctor`: making a project, and checking it."""

import re
import shlex
import textwrap
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from frontdesk.cli.common import ConfigFile, run
from frontdesk.core.errors import FrontdeskError

_SCAFFOLD = Path(__file__).with_name("scaffold")
_OWN = ("config", "python")
_KEPT = {
    ".gitignore": "It should list .env and data/.",
    ".env.example": "The key for a model is OPENAI_API_KEY or GEMINI_API_KEY.",
    "knowledge": "With knowledge_folder set, customers are quoted whatever is in it.",
}

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}
_MARGIN = 9


def init(
    folder: Annotated[
        Path, typer.Argument(file_okay=False, help="Where to write. It is made if need be.")
    ] = Path(),
    template: Annotated[
        str,
        typer.Option(
            help="config: an assistant with no code. python: a small one with a test. "
            "Or a built-in: damage, leads, perm."
        ),
    ] = "config",
    name: Annotated[
        str | None, typer.Option(help="What commands call it. Default: shop, or the built-in's.")
    ] = None,
    config: Annotated[
        Path, typer.Option(help="The configuration file to write, from FOLDER. The rest go beside it.")
    ] = Path("frontdesk.toml"),
) -> None:
    """Write an assistant of your own, ready to run. It overwrites nothing."""
    from importlib.metadata import entry_points

    known = [*_OWN, *sorted(entry_points(group="frontdesk.assistants").names)]
    if template not in known:
        raise FrontdeskError(f"There is no template called {template!r}. Choose from: {', '.join(known)}.")
    name = name or ("shop" if template in _OWN else template)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise FrontdeskError("Write --name with letters, digits, - and _, such as rosas-bakery.")

    file = folder / config
    texts = _texts(template, name)
    texts = {file.name: texts.pop("frontdesk.toml"), **texts}
    kept = {each: note for each, note in _KEPT.items() if (file.parent / each).exists()}
    _write({file.parent / path: text for path, text in texts.items() if path.partition("/")[0] not in kept})
    for each, note in kept.items():
        print(f"Kept your {file.parent / each}. {note}")
    _print_next_steps(file, template, name)


def _print_next_steps(file: Path, template: str, name: str) -> None:
    option = "" if file.name == "frontdesk.toml" else f" --config {shlex.quote(file.name)}"
    steps = {
        **({f"cd {shlex.quote(str(file.parent))}": ""} if file.parent != Path() else {}),
        f"frontdesk chat {name}{option}": "talk to it in the terminal",
        f"frontdesk serve --reload{option}": "and in a browser, while you edit it",
        **({f"frontdesk test conversations.yaml{option}": "test it"} if template == "config" else {}),
        **({"pytest": "test it, once pytest is installed"} if template == "python" else {}),
    }
    width = max(len(step) for step, purpose in steps.items() if purpose)
    print("\nNext:")
    for step, purpose in steps.items():
        print(f"  {step:{width}}  # {purpose}" if purpose else f"  {step}")
    print("\nIt works with no API key. To give it a model, copy .env.example to .env and fill in a key.")


def _texts(template: str, name: str) -> dict[str, str]:
    """By path. A file that two layers have is joined. A dot is written "dot-", so that packaging keeps the file."""
    layers = [template, "documents", "every"] if template in _OWN else ["built_in", "every"]
    texts: dict[str, str] = {}
    for layer in (_SCAFFOLD / each for each in layers):
        for source in sorted(layer.rglob("*.txt")):
            relative = source.relative_to(layer).as_posix().removesuffix(".txt").replace("dot-", ".")
            text = Template(source.read_text("utf-8")).safe_substitute(name=name, use=template)
            texts[relative] = texts.get(relative, "") + text
    return texts


def _write(files: dict[Path, str]) -> None:
    if taken := [str(path) for path in files if path.exists() or path.is_symlink()]:
        raise FrontdeskError(
            f"Nothing was written, because it would replace {', '.join(taken)}. "
            "Name a new folder: frontdesk init FOLDER"
        )
    try:
        for path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            with path.open("x", encoding="utf-8") as opened:
                opened.write(text)
            print(f"Wrote {path}")
    except OSError as error:
        raise FrontdeskError(f"Cannot write {error.filename}: {error.strerror}.") from None


def doctor(config: ConfigFile = None) -> None:
    """Check the configuration, database, models, channels and embedder, and print the webhook URLs.

    It changes nothing and writes to nobody. Each model is sent one request of a few tokens.
    """
    problems = run(_examine(config), log_level="error")
    print(f"\nProblems to fix: {problems}." if problems else "\nNo problem found.")
    raise typer.Exit(1 if problems else 0)


async def _examine(path: Path | None) -> int:
    from frontdesk.admin.doctor import Doctor
    from frontdesk.config import load_config

    problems = 0
    async for finding in Doctor(load_config(path)).examine():
        text = textwrap.indent(f"{finding.topic}: {finding.text}", " " * _MARGIN).lstrip()
        typer.echo(typer.style(finding.level.ljust(_MARGIN), fg=_COLOURS[finding.level]) + text)
        problems += finding.level == "problem"
    return problems
