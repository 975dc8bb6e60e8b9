"""Loads the pages' libraries. The server's start and every visitor import this module before any of them.

Threads that import the same libraries in different orders can deadlock. Python lets one thread at a time import this
module, so the others wait until all is loaded.
"""

import ndt_core.ui.data.page
import ndt_core.ui.results.page  # noqa: F401
