"""`frontdesk chat`."""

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
