"""Let requests wait for their drawings as coroutines, which hold no thread. One query serves all that wait."""

import asyncio
from contextlib import suppress

import sqlalchemy as sa
from flask import Flask

from app.core.drawings import still_queued

READ_SECONDS = 0.04


class DrawingWaits:
    def __init__(self, app: Flask) -> None:
        self.app = app
        self.waiting: dict[asyncio.Event, str] = {}  # the key that each request waits for
        self.watcher: asyncio.Task[None] | None = None

    async def wait(self, key: str, seconds: float) -> None:
        """Return when the drawing is done or given up, or after `seconds`."""
        done = asyncio.Event()
        self.waiting[done] = key
        if self.watcher is None or self.watcher.done():
            self.watcher = asyncio.create_task(self._watch_queue())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), seconds)
        finally:
            del self.waiting[done]

    async def _watch_queue(self) -> None:
        while waiting := dict(self.waiting):
            queued = await asyncio.to_thread(self._still_queued, set(waiting.values()))
            for done, key in waiting.items():
                if key not in queued:
                    done.set()
            await asyncio.sleep(READ_SECONDS)

    def _still_queued(self, keys: set[str]) -> set[str]:
        try:
            with self.app.app_context():
                return still_queued(keys)
        except sa.exc.SQLAlchemyError:  # the database may be back before the requests' time is up
            return keys
