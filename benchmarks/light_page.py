"""An open page without a browser: it asks of the server what Streamlit's own client would, and draws nothing."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect


class LightPage:
    def __init__(self, port: int, page: str, query: str, secret: str) -> None:
        self._address = f"ws://127.0.0.1:{port}/_stcore/stream"
        self._cookie = {"Cookie": f"tree_or_not_owner={secret}"}
        self._state: dict[str, Any] = {"page_name": page, "query_string": query}
        self._timers: dict[str, asyncio.Task[None]] = {}
        self._drawn = asyncio.Event()  # the whole page has been sent once
        self.has_verdict = False
        self.errors: list[str] = []

    async def stay(self) -> None:
        """Keep the page open until the task is cancelled. A lost connection raises."""
        async with connect(self._address, additional_headers=self._cookie, max_size=None, proxy=None) as self._socket:
            await self._rerun()
            try:
                while True:
                    self._receive(ForwardMsg.FromString(await self._socket.recv(decode=False)))
            finally:
                self._stop_timers()

    async def seconds_to_open(self) -> float:
        """From connecting until the server has sent the whole page."""
        start, visit = time.perf_counter(), asyncio.create_task(self.stay())
        await self.until_drawn(visit)
        spent = time.perf_counter() - start
        visit.cancel()
        with suppress(asyncio.CancelledError):
            await visit
        return spent

    async def until_drawn(self, visit: asyncio.Task[None]) -> None:
        """Wait for the whole page, and raise at once whatever ends the task that runs `stay`."""
        drawn = asyncio.create_task(self._drawn.wait())
        done, _ = await asyncio.wait([drawn, visit], timeout=120, return_when=asyncio.FIRST_COMPLETED)
        if not done:
            raise TimeoutError("The page was not drawn in two minutes.")
        done.pop().result()

    async def _rerun(self, **more: Any) -> None:
        await self._socket.send(BackMsg(rerun_script=self._state | more).SerializeToString())

    async def _poll(self, fragment: str, seconds: float) -> None:
        while True:
            await asyncio.sleep(seconds)
            await self._rerun(fragment_id=fragment, is_auto_rerun=True)

    def _stop_timers(self) -> None:
        while self._timers:
            self._timers.popitem()[1].cancel()

    def _receive(self, message: ForwardMsg) -> None:
        kind, element = message.WhichOneof("type"), message.delta.new_element
        if kind == "new_session" and not message.metadata.run.fragment_ids:
            self._stop_timers()
        elif kind == "navigation":
            self._state["page_script_hash"] = message.navigation.page_script_hash
        elif kind == "auto_rerun" and (fragment := message.auto_rerun.fragment_id) not in self._timers:
            self._timers[fragment] = asyncio.create_task(self._poll(fragment, message.auto_rerun.interval))
        elif kind == "script_finished" and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
            self._drawn.set()
        elif element.HasField("exception") or element.alert.format == Alert.ERROR:
            self.errors.append(element.alert.body or element.exception.type)
        elif message.delta.add_block.id.endswith("-verdict"):
            self.has_verdict = True
