"""Starts the dashboard. The slow imports are made inside the functions, so that the queue's worker starts first."""

import importlib
import os
import sys
import threading
import tomllib
from contextlib import suppress
from pathlib import Path

from ndt_core.limits import limit
from ndt_core.ui import services
from ndt_core.ui.paths import ROOT

# A page gives up the interpreter at each query and message, and then waits this long for it if another page is busy.
_SWITCH_SECONDS = 0.0005
_EVERY_INTERFACE = ("0.0.0.0", "::")


def _warm_up_pages() -> None:
    """Load the pages' libraries and lay out the usual curves, so that the first visitor waits for neither."""
    importlib.import_module("ndt_core.ui.loading")

    from ndt_core.models.recipes import RECIPES
    from ndt_core.tasks.classification import Classification
    from ndt_core.views.charts.curves import empty_curves

    for metric in ("accuracy", "balanced_accuracy"):
        empty_curves(metric, RECIPES["standard"].gammas, Classification.agreement_title)


def _take_settings_from_secrets() -> None:
    """Copy the program's settings from Streamlit's secrets into the environment.

    Streamlit does so too, but only once it has started, which is after the worker has.
    """
    # A later folder wins, as it does in Streamlit.
    for folder in (Path("~"), Path.cwd(), ROOT):
        # If a file is there but cannot be read, the pages say so.
        with suppress(OSError, RuntimeError, ValueError):
            secrets_file = folder.expanduser() / ".streamlit" / "secrets.toml"
            secrets = tomllib.loads(secrets_file.read_text("utf-8"))
            for name, value in secrets.items():
                if name.startswith("TREE_OR_NOT_"):
                    os.environ[name] = str(value)


def _streamlit_options(host: str, port: int | None) -> list[str]:
    """Return the options for the command `streamlit run`."""
    upload_megabytes = max(limit("MAX_FILE_MB"), 1)
    options = [f"--server.address={host}", f"--server.maxUploadSize={upload_megabytes}"]
    if port:
        options.append(f"--server.port={port}")
    if host in _EVERY_INTERFACE:
        # Without this, Streamlit asks the internet for this machine's address.
        options.append("--browser.serverAddress=localhost")
    return options


def start(host: str, port: int | None, scheduler: str | None) -> None:
    """Start the queue, and then serve the dashboard until the process is stopped."""
    _take_settings_from_secrets()
    if scheduler:
        os.environ["TREE_OR_NOT_SCHEDULER"] = scheduler
    services.queue()  # Its worker warms the kernel while Streamlit loads.

    from streamlit.web import cli

    sys.setswitchinterval(_SWITCH_SECONDS)
    threading.Thread(target=_warm_up_pages, daemon=True).start()
    cli.main(["run", str(ROOT / "app.py"), *_streamlit_options(host, port)], prog_name="tree-or-not")
