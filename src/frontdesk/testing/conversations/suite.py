"""Running files of scripts, as `frontdesk test` does."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.text import Text

from frontdesk.config import Config
from frontdesk.core.errors import ConfigError
from frontdesk.engine.setup.deployment import narrowed
from frontdesk.testing.conversations.expect import ScriptError
from frontdesk.testing.conversations.files import ConversationTest, read_tests
from frontdesk.testing.conversations.outcome import spending
from frontdesk.testing.conversations.runner import Runs, assistant_for, details, expectations, play, summary
from frontdesk.testing.conversations.sandbox import Sandbox

_COLOURS = {"passed": "green", "failed": "bold red", "unjudged": "yellow"}


@dataclass(frozen=True, kw_only=True)
class Options:
    assistant: str | None = None
    models: Sequence[str] = ()
    knowledge: Sequence[Path] = ()
    only: str = ""
    repeat: int = 1
    at_least: int | None = None
    verbose: bool = False


async def run_files(paths: Sequence[Path], config: Config, options: Options, console: Console) -> list[Runs]:
    """Every script is read and understood before the first is played, so a typing slip costs no model calls."""
    tests = [test for file in _files(paths) for test in read_tests(file) if options.only in test.id]
    if not tests:
        raise ScriptError(f"No conversation has {options.only!r} in its id.")
    with TemporaryDirectory(prefix="frontdesk-test-") as folder:
        every, heading = [], ""
        for test, sandbox in _cast(tests, config, options, Path(folder)):
            deployment = sandbox.deployment
            mode = ", then ".join(deployment.model_names) or "guided mode"
            if heading != (heading := f"{test.place.file}: {deployment.name}, {mode}"):
                console.print(Text(heading, "bold"))
            results = [await play(test, sandbox) for _ in range(options.repeat)]
            runs = Runs(test.id, results, options.at_least or options.repeat)
            spent = f"  ({spending(each.outcome for each in results)})" if deployment.model_names else ""
            console.print(
                Text.assemble((f"  {runs.verdict:10}", _COLOURS[runs.verdict]), test.id, (spent, "dim"))
            )
            for line in details(runs, deployment.title, verbose=options.verbose):
                console.print(Text(f"{'':12}{line}".rstrip()))
            every.append(runs)
    console.print(Text(f"\n{summary(every)}"))
    return every


def _files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        found = sorted([*path.rglob("*.yaml"), *path.rglob("*.yml")]) if path.is_dir() else [path]
        if not found:
            raise ScriptError(f"{path} has no .yaml file in it.")
        files += found
    return files


def _cast(
    tests: Sequence[ConversationTest], config: Config, options: Options, folder: Path
) -> list[tuple[ConversationTest, Sandbox]]:
    sandboxes: dict[str, Sandbox] = {}
    cast = []
    for test in tests:
        name = options.assistant or assistant_for(test, config)
        if name not in sandboxes:
            try:
                site = narrowed(config, name)
            except ConfigError as error:
                raise error if options.assistant else test.place.error(error, "assistant") from None
            if options.models:
                chosen = {"model": list(options.models)}
                tables = {each: table.model_copy(update=chosen) for each, table in site.assistants.items()}
                site = site.model_copy(update={"assistants": tables})
            sandboxes[name] = Sandbox(site, folder / str(len(sandboxes)), options.knowledge)
        expectations(test, sandboxes[name].deployment.assistant)
        cast.append((test, sandboxes[name]))
    return cast
