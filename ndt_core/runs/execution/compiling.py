"""Notices when the kernels are compiled, which is why a new installation's first run is slow to start."""

from collections.abc import Callable
from contextlib import AbstractContextManager

NOTICE = "Compiling the kernels for this machine. That takes a minute or two, and happens only once."


def on_compiling(announce: Callable[[str], None]) -> AbstractContextManager[object]:
    """Within this, `announce` is given the notice once if anything is compiled. Loading a kept kernel is not that."""
    from numba.core import event

    class Listener(event.Listener):
        said = False

        def on_start(self, _: event.Event) -> None:
            if not self.said:
                self.said = True
                announce(NOTICE)

        def on_end(self, _: event.Event) -> None:
            pass

    listening: AbstractContextManager[object] = event.install_listener("numba:compile", Listener())
    return listening
