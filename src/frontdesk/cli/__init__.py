"""The `frontdesk` command. Commands import what they need when they run, so that `--help` is quick."""

import gc
import sys
from importlib.metadata import entry_points

import typer

from frontdesk.cli import account, conversations, data, knowledge, serve, setup
from frontdesk.core.errors import FrontdeskError

app = typer.Typer(
    help="Assistants that talk to customers.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"max_content_width": 110},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Loading Rich would double the time that `--help` takes.
)
app.command()(serve.demo)
app.command()(setup.init)
app.command()(serve.serve)
app.command()(serve.worker)
app.command()(conversations.chat)
app.command()(conversations.test)
app.command()(setup.doctor)
app.command()(data.export)
app.command()(data.backup)
app.command()(data.restore)
app.command()(data.forget)
app.command()(data.rename)
app.add_typer(account.app, name="account")
app.add_typer(knowledge.app, name="knowledge")


def main() -> None:
    # By default Python searches for cycles after every 700 new objects: in each import, and each turn under way.
    # A search stops the event loop, so the middle generation is kept small: to 60,000 objects.
    gc.set_threshold(20_000, 1, 40)
    own = {command.callback.__name__ for command in app.registered_commands if command.callback}
    if own.isdisjoint(sys.argv[1:2]):
        for plugin in entry_points(group="frontdesk.commands"):
            app.add_typer(plugin.load(), name=plugin.name)
    try:
        app()
    except FrontdeskError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit(
            "Error: There is not enough memory for this. Allow the command more, or give it a smaller file."
        )
