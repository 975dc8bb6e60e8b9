"""Starts the dashboard."""

import importlib
import os
import threading

from ndt_core.limits import limit
from ndt_core.ui import services
from ndt_core.ui.paths import ROOT


def _load_pages() -> None:
    """While the browser opens, so that the first visitor does not wait for the libraries or the first curve."""
    importlib.import_module("ndt_core.ui.loading")

    from ndt_core.models.recipes import RECIPES
    from ndt_core.tasks.classification import Classification
    from ndt_core.views.charts.curves import layout

    for metric in ("accuracy", "balanced_accuracy"):
        layout(metric, RECIPES["standard"].gammas, Classification.agreement_title)


def start(host: str, port: int | None, scheduler: str | None) -> None:
    if scheduler:
        os.environ["TREE_OR_NOT_SCHEDULER"] = scheduler
    services.queue()  # its worker warms the kernel meanwhile

    from streamlit.web import cli

    threading.Thread(target=_load_pages, daemon=True).start()
    options = [f"--server.address={host}", f"--server.maxUploadSize={max(limit('MAX_FILE_MB'), 1)}"]
    if port:
        options.append(f"--server.port={port}")
    if host in ("0.0.0.0", "::"):
        options.append("--browser.serverAddress=localhost")  # or Streamlit asks the internet for this machine's address
    cli.main(["run", str(ROOT / "app.py"), *options], prog_name="tree-or-not")
