"""The JavaScript that draws a report's charts offline."""

import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version

import platformdirs
from markupsafe import Markup

from ndt_core.errors import InputError
from ndt_core.files import write_whole

_BUILD = (
    "import sys, vl_convert; "
    "sys.stdout.buffer.write(vl_convert.javascript_bundle('window.vegaEmbed = vegaEmbed;').encode())"
)


def _bundle() -> bytes:
    """Building it holds Python's lock for seconds, which would freeze every visitor, so another process does it."""
    kept = platformdirs.user_cache_path("tree-or-not") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_bytes()
    built = subprocess.run([sys.executable, "-P", "-c", _BUILD], capture_output=True, check=True).stdout
    with suppress(InputError):  # with nowhere to keep it, each process builds its own
        write_whole(kept, built)
    return built


@cache
def vega_bundle() -> Markup:
    """Ready to stand inside a script tag."""
    return Markup(_bundle().decode().replace("</script", r"<\/script").replace("<!--", r"\x3C!--"))
