"""`frontdesk chat` and `test`: trying an assistant, by typing or by script."""

from pathlib import Path
from typing import Annotated

import typer

from frontdesk.cli.common import AssistantName, ConfigFile, run


def chat(
    name: AssistantName,
    person: Annotated[
        str, typer.Option("--as", help="An account's email, or any name. Each has its own conversation.")
    ] = "me",
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each reply.")] = False,
    config: ConfigFile = None,
) -> None:
    """Chat in the terminal, through the real engine. When piped, each line is a message.

    Attach a photo with "/photo PATH", and a location with "/pin LATITUDE LONGITUDE".
    """
    from frontdesk.cli.terminal import converse
    from frontdesk.engine.setup.deployment import only_assistant

    run(converse(*only_assistant(config, name), person, as_json=as_json))


def test(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="YAML files, or folders of them.")],
    assistant: Annotated[
        str | None,
        typer.Option(help="Default: the script's own, the file's name, or the only one configured."),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="In place of the configured one. `guided` is no model.")
    ] = None,
    customer: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Plays the customer in scripts that have a `brief`.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Rules on the scripts' `checks`.")
    ] = None,
    record: Annotated[
        bool, typer.Option("--record", help="Keep the models' answers beside each script.")
    ] = False,
    replay: Annotated[
        bool, typer.Option("--replay", help="Use the recorded answers. It calls no model, and needs no key.")
    ] = False,
    knowledge: Annotated[
        list[Path] | None, typer.Option(exists=True, help="A file or folder for it to answer from.")
    ] = None,
    only: Annotated[str, typer.Option(help="Only conversations with this text in their id.")] = "",
    repeat: Annotated[int, typer.Option(min=1, help="Run each conversation so many times.")] = 1,
    at_least: Annotated[
        int | None, typer.Option(min=1, help="How many of its repeats must pass. Default: all.")
    ] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Show every check and transcript.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Run conversation scripts through the real engine. Your data, channels and alerts are not touched."""
    from rich.console import Console

    from frontdesk.config import load_config
    from frontdesk.testing.conversations.runner import Options, run_files
    from frontdesk.testing.conversations.sandbox import UNUSED

    if at_least and at_least > repeat:
        raise typer.BadParameter("it cannot be more than --repeat", param_hint="--at-least")
    if replay and (record or model or customer or judge):
        raise typer.BadParameter(
            "it uses the recorded models: leave out --record, --model, --customer and --judge",
            param_hint="--replay",
        )
    if record and repeat > 1:
        raise typer.BadParameter("a recording is of one run: leave out --repeat", param_hint="--record")
    if "guided" in (customer, judge):
        raise typer.BadParameter(
            "name a model: guided mode cannot play this part", param_hint="--customer or --judge"
        )
    options = Options(
        assistant=assistant,
        models=model or (),
        customer=customer,
        judge=judge,
        record=record,
        replay=replay,
        knowledge=knowledge or (),
        only=only,
        repeat=repeat,
        at_least=at_least,
        verbose=verbose,
    )
    site = load_config(config, without=UNUSED)
    every = run(run_files(files, site, options, Console(soft_wrap=True)), log_level="error")
    raise typer.Exit(1 if any(runs.verdict == "failed" for runs in every) else 0)
