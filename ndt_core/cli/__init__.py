"""The `tree-or-not` command. Each subcommand imports what it needs, so that `--help` is quick."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Annotated

import typer

from ndt_core.cli.flags import Scheduler, option
from ndt_core.cli.inspect import inspect
from ndt_core.cli.output import show, silence
from ndt_core.cli.run import run
from ndt_core.cli.scoring import evaluate, predict
from ndt_core.errors import InputError

Host = Annotated[str, option("The address to listen on.")]
Port = Annotated[int | None, typer.Option(help="8501, or the next free one.", min=1, max=65535)]


def default(context: typer.Context, host: Host = "127.0.0.1", port: Port = None, scheduler: Scheduler = None) -> None:
    """Are plain if-then rules enough for your data? With no command, opens the dashboard."""
    if context.invoked_subcommand is None:
        serve(host, port, scheduler)


def serve(host: Host = "127.0.0.1", port: Port = None, scheduler: Scheduler = None) -> None:
    """Open the dashboard."""
    from ndt_core.ui.server import start

    start(host, port, scheduler)


_INTERRUPTED = 130  # the exit code that Typer gives for Ctrl-C
_OBJECTS_BETWEEN_COLLECTIONS = (
    200_000  # Python's 700 would spend a fifth of a short command on garbage that is not there
)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(default)
for command in (serve, inspect, run, predict, evaluate):
    app.command()(command)


def main() -> None:
    """Run a command. A fault that the analyst can mend ends it with one plain message and exit code 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a terminal that lacks "−" must not end the run
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or the last collection would look at all that the libraries hold
    try:
        app()
    except SystemExit as ended:
        if ended.code == _INTERRUPTED:
            # All is saved and closed by now. Python's own exit is slow, and unsafe while a kernel still runs.
            os._exit(_INTERRUPTED)
        raise
    except InputError as error:
        show(str(error), error=True)
        sys.exit(2)
    except OSError as error:  # from a library that writes by itself, as Typer does for --help
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        silence(sys.stdout)
        show("The disk is full. Free some space and try again.", error=True)
        sys.exit(2)
