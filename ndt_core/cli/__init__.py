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
from ndt_core.cli.stored_runs import delete, runs
from ndt_core.errors import InputError

_EXIT_REFUSED = 2
_EXIT_INTERRUPTED = 130  # the exit code that Typer gives for Ctrl-C
# Python's 700 would spend a fifth of a short command on garbage that is not there.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000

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


# Typer makes each function's docstring its help text, and each parameter an argument or a flag.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(default)
for command in (serve, inspect, run, predict, evaluate, runs, delete):
    app.command()(command)


def _set_up_process() -> None:
    # A terminal that lacks "−" must not end the run.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Without this, the last collection would look at all that the libraries hold.
    atexit.register(gc.freeze)


def main() -> None:
    """Run a command. A fault that the analyst can mend ends it with one plain message and exit code 2."""
    _set_up_process()
    try:
        app()
    except SystemExit as ending:
        if ending.code == _EXIT_INTERRUPTED:
            # All is saved and closed by now. Python's own exit is slow, and unsafe while a kernel still runs.
            os._exit(_EXIT_INTERRUPTED)
        raise
    except InputError as error:
        show(str(error), error=True)
        sys.exit(_EXIT_REFUSED)
    except OSError as error:  # from a library that writes by itself, as Typer does for --help
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        silence(sys.stdout)
        show("The disk is full. Free some space and try again.", error=True)
        sys.exit(_EXIT_REFUSED)
