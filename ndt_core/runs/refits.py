"""Bounds the fitting that holders of a link can make a server do."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from ndt_core.errors import InputError
from ndt_core.limits import limit

_PATIENCE_SECONDS = 30


class BusyError(InputError):
    """Guests must wait before they can fit more."""


class GuestRefits:
    """All guests of one run share its allowance, since a guest can become a new visitor at will."""

    def __init__(self) -> None:
        self._fitting = threading.Lock()
        self._begun: deque[tuple[float, str]] = deque()  # when each fit of the last minute began, and its run

    @contextmanager
    def turn(self, run_id: str) -> Iterator[None]:
        """Wait until no other guest is fitting, and count this fit against the run's allowance."""
        if not self._fitting.acquire(timeout=_PATIENCE_SECONDS):
            raise BusyError("The server is busy refitting models for other guests. Try again in a minute.")
        try:
            now = time.monotonic()
            while self._begun and self._begun[0][0] < now - 60:
                self._begun.popleft()
            if sum(run == run_id for _, run in self._begun) >= limit("GUEST_REFITS_PER_MINUTE"):
                raise BusyError(
                    "Guests have refitted this run's models as often as this server allows for now. Go back to the "
                    "size that the run chose, or try again in a minute."
                )
            self._begun.append((now, run_id))
            yield
        finally:
            self._fitting.release()


guest_refits = GuestRefits()
