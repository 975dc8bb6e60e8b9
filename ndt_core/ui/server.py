"""Starts the dashboard."""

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


def _load_pages() -> None:
    """While the browser opens, so that the first visitor does not wait for the libraries or the first curve."""
    importlib.import_module("ndt_core.ui.loading")

    from ndt_core.models.recipes import RECIPES
    from ndt_core.tasks.classification import Classification
    from ndt_core.views.charts.curves import layout

    for metric in ("accuracy", "balanced_accuracy"):
        layout(metric, RECIPES["standard"].gammas, Classification.agreement_title)


def _take_settings_from_secrets() -> None:
    """Streamlit puts them into the environment only once it has started, which is after the worker."""
    for folder in (Path("~"), Path.cwd(), ROOT):  # a later one wins, as in Streamlit
        with suppress(OSError, RuntimeError, ValueError):  # the pages say so if the file is there, and cannot be read
            found = tomllib.loads((folder.expanduser() / ".streamlit" / "secrets.toml").read_text("utf-8"))
            os.environ.update({name: str(value) for name, value in found.items() if name.startswith("TREE_OR_NOT_")})


def start(host: str, port: int | None, scheduler: str | None) -> None:
    _take_settings_from_secrets()
    if scheduler:
        os.environ["TREE_OR_NOT_SCHEDULER"] = scheduler
    services.queue()  # its worker warms the kernel meanwhile

    from streamlit.web import cli

    sys.setswitchinterval(_SWITCH_SECONDS)
    threading.Thread(target=_load_pages, daemon=True).start()
    options = [f"--server.address={host}", f"--server.maxUploadSize={max(limit('MAX_FILE_MB'), 1)}"]
    if port:
        options.append(f"--server.port={port}")
    if host in ("0.0.0.0", "::"):
        options.append("--browser.serverAddress=localhost")  # or Streamlit asks the internet for this machine's address
    cli.main(["run", str(ROOT / "app.py"), *options], prog_name="tree-or-not")
