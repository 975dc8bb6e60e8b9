"""The `serve` command."""

from typing import Annotated

import typer

from ndt_core.cli.flags import Scheduler, option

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
