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

_BUILD_PROGRAM = (
    "import sys, vl_convert; "
    "sys.stdout.buffer.write(vl_convert.javascript_bundle('window.vegaEmbed = vegaEmbed;').encode())"
)


def _build_bundle() -> bytes:
    """Build the script in another process, as that holds Python's lock for seconds and would freeze every visitor."""
    process = subprocess.run([sys.executable, "-P", "-c", _BUILD_PROGRAM], capture_output=True, check=True)
    return process.stdout


def _load_bundle() -> bytes:
    """Return the script from the user's cache. If it is not there, build it and keep it there."""
    path = platformdirs.user_cache_path("tree-or-not") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return path.read_bytes()
    bundle = _build_bundle()
    with suppress(InputError):  # With nowhere to keep it, each process builds its own.
        write_whole(path, bundle)
    return bundle


@cache
def vega_bundle() -> Markup:
    """Return the script, ready to stand inside a script tag."""
    script = _load_bundle().decode()
    # HTML would take these two for the end of the tag and for the start of a comment.
    script = script.replace("</script", r"<\/script")
    script = script.replace("<!--", r"\x3C!--")
    return Markup(script)
