"""Notices when the kernels are compiled, which is why a new installation's first run is slow to start."""

from collections.abc import Callable
from contextlib import AbstractContextManager

NOTICE = "Compiling the kernels for this machine. That may take a minute, and happens only once."


def on_compiling(announce: Callable[[str], None]) -> AbstractContextManager[object]:
    """Return a context in which `announce` is given the notice once, if anything is compiled.

    Loading a kernel from numba's cache does not count as compiling.
    """
    from numba.core import event  # numba is slow to import

    class CompileListener(event.Listener):
        has_announced = False

        def on_start(self, _: event.Event) -> None:
            if not self.has_announced:
                self.has_announced = True
                announce(NOTICE)

        def on_end(self, _: event.Event) -> None:
            pass

    listening: AbstractContextManager[object] = event.install_listener("numba:compile", CompileListener())
    return listening
