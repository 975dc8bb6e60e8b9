"""Bounds the fitting that guests cause on a shared server."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ndt_core.errors import InputError
from ndt_core.limits import limit

_PATIENCE_SECONDS = 30  # of a guest who waits for a turn to fit
_ALLOWANCE_SECONDS = 60  # for which a fit counts against its run's allowance


class BusyError(InputError):
    """Guests must wait before they can fit more."""


class _GuestFit(NamedTuple):
    began_at: float
    run_id: str


class GuestRefits:
    """Lets one guest fit at a time, and the guests of each run only so often.

    The guests of a run share its allowance, as any of them can become a new visitor.
    """

    def __init__(self) -> None:
        self._fitting = threading.Lock()
        self._recent_fits: deque[_GuestFit] = deque()  # the oldest first

    @contextmanager
    def turn(self, run_id: str) -> Iterator[None]:
        """Wait until no other guest is fitting, and count the block as one fit against the run's allowance."""
        if not self._fitting.acquire(timeout=_PATIENCE_SECONDS):
            raise BusyError("The server is busy refitting models for other guests. Try again in a minute.")
        try:
            self._count_fit(run_id)
            yield
        finally:
            self._fitting.release()

    def _count_fit(self, run_id: str) -> None:
        """Note that a fit begins, or refuse it if the run's allowance is used up."""
        now = time.monotonic()
        while self._recent_fits and self._recent_fits[0].began_at < now - _ALLOWANCE_SECONDS:
            self._recent_fits.popleft()

        n_fits = sum(fit.run_id == run_id for fit in self._recent_fits)
        if n_fits >= limit("GUEST_REFITS_PER_MINUTE"):
            raise BusyError(
                "Guests have refitted this run's models as often as this server allows for now. Go back to the "
                "size that the run chose, or try again in a minute."
            )
        self._recent_fits.append(_GuestFit(now, run_id))
