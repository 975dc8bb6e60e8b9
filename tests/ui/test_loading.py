"""Visitors who reach a server while it is still starting must not import libraries side by side."""

import subprocess
import sys

from tests import support

# Stops each script at its first import of the gate, or of a library that the gate should load.
FIRST_IMPORT = """
import runpy, sys

class Watch:
    def find_spec(self, name, *_):
        if name in ("ndt_core.ui.loading", "pandas", "altair", "narwhals", "sklearn", "numba"):
            raise ImportError(name)

sys.meta_path.insert(0, Watch())
for script in sys.argv[1:]:
    try:
        runpy.run_path(script)
    except ImportError as error:
        print(error)
"""


def test_every_way_in_waits_for_the_one_thread_that_loads_the_libraries():
    scripts = [support.ROOT / "app.py", *(support.ROOT / "pages").glob("*.py")]
    done = subprocess.run([sys.executable, "-c", FIRST_IMPORT, *scripts], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["ndt_core.ui.loading"] * len(scripts)
