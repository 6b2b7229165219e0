"""Playing scripts with the assistants that they name, and reporting the results, as `frontdesk test` does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.text import Text

from frontdesk.config import Config
from frontdesk.core.errors import ConfigError
from frontdesk.engine.setup.deployment import installed_assistants, narrowed
from frontdesk.testing.conversations.checks import Check, Outcome, Verdict, counted, spending
from frontdesk.testing.conversations.expect import ScriptError
from frontdesk.testing.conversations.files import ConversationTest, Improvise, read_tests
from frontdesk.testing.conversations.playing import Result, expectations, play
from frontdesk.testing.conversations.recording import (
    Recorder,
    Recording,
    read_recordings,
    recordings_file,
    save_recording,
)
from frontdesk.testing.conversations.sandbox import Sandbox, with_models

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_COLOURS = {"passed": "green", "failed": "bold red", "unjudged": "yellow"}


def assistant_for(test: ConversationTest, config: Config) -> str:
    stem = test.place.file.stem
    if test.assistant:
        return test.assistant
    if any(stem in (name, assistant.use) for name, assistant in config.assistants.items()):
        return stem
    if len(config.assistants) == 1:
        return next(iter(config.assistants))
    if stem in installed_assistants():
        return stem
    known = ", ".join(dict.fromkeys([*config.assistants, *installed_assistants()]))
    raise test.place.error(f"which assistant is this for? Add `assistant:`, or use --assistant: {known}")


@dataclass(frozen=True)
class Runs:
    """Every run of one script."""

    id: str
    results: Sequence[Result]
    needed: int
    """How many of them must not fail."""

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.verdict == "failed"]

    @property
    def verdict(self) -> Verdict:
        others = [result.verdict for result in self.results if result.verdict != "failed"]
        return others[0] if len(others) >= self.needed else "failed"


def details(runs: Runs, title: str, *, verbose: bool) -> Iterator[str]:
    """What failed and what is unjudged, with the transcript of the first run that failed."""
    total, shown = len(runs.results), (runs.failures or runs.results)[0]
    if total > 1:
        yield f"{total - len(runs.failures)} of {total} runs had no failure"
    failed = [text for result in runs.failures for text in result.texts("failed")]
    for text in dict.fromkeys(failed):
        yield f"failed: {text}" + (f" ({counted(failed.count(text), 'run')})" if total > 1 else "")
    if verbose:
        yield from (f"passed: {text}" for text in shown.texts("passed"))
    yield from (f"unjudged: {text}" for text in shown.texts("unjudged"))
    if verbose or runs.failures:
        yield from ("", *transcript(shown.outcome, title), "")


def transcript(outcome: Outcome, title: str) -> Iterator[str]:
    width = max(len("Customer"), len(title)) + 2
    for exchange in outcome.exchanges:
        spoken = [("Customer", text) for text in exchange.written]
        for reply in exchange.replies:
            spoken.append((title, "\n".join([reply.text, " ".join(f"[{each}]" for each in reply.buttons)])))
        for speaker, text in spoken:
            for number, line in enumerate(filter(str.strip, _CONTROL_CHARACTERS.sub("", text).splitlines())):
                yield f"{'' if number else speaker:{width}}{line}"


def summary(every: Sequence[Runs]) -> str:
    verdicts = [runs.verdict for runs in every]
    results = [result for runs in every for result in runs.results]
    checks = [check.verdict for result in results for check in result.checks]
    report = f"Conversations: {_tally(verdicts)}\nChecks: {_tally(checks)}\nSpent: {_spent(results)}"
    if others := [vars(usage) for result in results for usage in result.spent]:
        report += f"\nSpent on the customer and the judge: {spending(others)}"
    return report


def _spent(results: Sequence[Result]) -> str:
    return spending([call for result in results for call in result.outcome.steps("model")])


def _tally(verdicts: Sequence[Verdict]) -> str:
    counts = f"{verdicts.count('passed')} passed, {verdicts.count('failed')} failed"
    return f"{counts}, {verdicts.count('unjudged')} unjudged" if "unjudged" in verdicts else counts


@dataclass(frozen=True, kw_only=True)
class Options:
    assistant: str | None = None
    models: Sequence[str] = ()
    customer: str | None = None
    judge: str | None = None
    record: bool = False
    replay: bool = False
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
    if options.record or options.replay:
        _check_recordings(tests, options)
    with TemporaryDirectory(prefix="frontdesk-test-") as folder:
        every, heading = [], ""
        for test, sandbox in _with_sandboxes(tests, config, options, Path(folder)):
            deployment = sandbox.deployment
            mode = "replayed" if options.replay else ", then ".join(deployment.model_names) or "guided mode"
            if heading != (heading := f"{test.place.file}: {deployment.name}, {mode}"):
                console.print(Text(heading, "bold"))
            results = [await _run(test, sandbox, options) for _ in range(options.repeat)]
            runs = Runs(test.id, results, options.at_least or options.repeat)
            spent = f"  ({_spent(results)})" if deployment.model_names and not options.replay else ""
            console.print(
                Text.assemble((f"  {runs.verdict:10}", _COLOURS[runs.verdict]), test.id, (spent, "dim"))
            )
            for line in details(runs, deployment.title, verbose=options.verbose):
                console.print(Text(f"{'':12}{_CONTROL_CHARACTERS.sub('', line)}".rstrip()))
            every.append(runs)
    console.print(Text(f"\n{summary(every)}"))
    return every


async def _run(test: ConversationTest, sandbox: Sandbox, options: Options) -> Result:
    if options.replay:
        recording = read_recordings(test.place.file)[test.id]
        recorder = Recorder(recording, replaying=True)
        if test.start and sandbox.starting_time(test.start).timestamp() != recording.start.timestamp():
            recorder.misfit = "its start has changed"
        return await play(test, sandbox, recording.models, recorder)
    models = {
        role: [name] for role, name in (("customer", options.customer), ("judge", options.judge)) if name
    }
    if sandbox.deployment.model_names:
        models["assistant"] = sandbox.deployment.model_names
    if not options.record:
        return await play(test, sandbox, models, None)
    recorder = Recorder(Recording(start=sandbox.starting_time(test.start), models=models), replaying=False)
    result = await play(test, sandbox, models, recorder)
    if not recorder.whole:
        unsaved = Check("failed", "not recorded, because a model gave no answer")
        return replace(result, checks=[*result.checks, unsaved])
    save_recording(test.place.file, test.id, recorder.recording)
    return result


def _check_recordings(tests: Sequence[ConversationTest], options: Options) -> None:
    seen = set()
    for test in tests:
        file = recordings_file(test.place.file)
        if test.id == str(test.place) or (file, test.id) in seen:
            raise test.place.error("give it an id of its own, by which its recording is found")
        seen.add((file, test.id))
        if test.id not in read_recordings(test.place.file) and options.replay:
            raise test.place.error(f"{file} has no recording of {test.id}. Make one with --record.")
        if (
            options.record
            and not options.customer
            and any(isinstance(each, Improvise) for each in test.steps)
        ):
            raise test.place.error("a brief cannot be recorded without --customer MODEL", "brief")


def _files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        found = sorted([*path.rglob("*.yaml"), *path.rglob("*.yml")]) if path.is_dir() else [path]
        if not found:
            raise ScriptError(f"{path} has no .yaml file in it.")
        files += found
    return files


def _with_sandboxes(
    tests: Sequence[ConversationTest], config: Config, options: Options, folder: Path
) -> list[tuple[ConversationTest, Sandbox]]:
    sandboxes: dict[str, Sandbox] = {}
    pairs = []
    for test in tests:
        name = options.assistant or assistant_for(test, config)
        if name not in sandboxes:
            try:
                site = narrowed(config, name)
            except ConfigError as error:
                raise error if options.assistant else test.place.error(error, "assistant") from None
            if options.models:
                site = with_models(site, options.models)
            sandboxes[name] = Sandbox(site, folder / str(len(sandboxes)), options.knowledge)
        expectations(test, sandboxes[name].deployment.assistant)
        pairs.append((test, sandboxes[name]))
    return pairs
