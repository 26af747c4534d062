"""Answer the long polls of phones in a lecture and of waiting reports, without entering the WSGI application.

`/pulse/TOKEN?after=N` waits until a course's counter has passed N. The reply is the counter and, on the following
lines, the page that the holder of a `ticket` may see. `/progress/TOKEN?after=STATE` waits until a submission has
another state. A waiting request is a coroutine. One thread reads the values for all of them from the database, so it
does not matter which process or machine made the change.
"""

import asyncio
import gzip
import logging
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from flask import Flask
from granian.rsgi import Scope

from app.core import drawings
from app.core.database import db
from app.core.pages.headers import SECURITY_HEADERS
from app.domain.work.submissions import progress
from app.features.study import broadcast

ADDRESS = re.compile(r"/(pulse|progress)/([\w-]{1,64})", re.ASCII)
COUNTER_READ_SECONDS = 0.1
PROGRESS_READ_SECONDS = 0.25
DRAWING_READ_SECONDS = 0.04
WAIT_SECONDS = 15  # less than the timeouts of a proxy and of `margem.request`
HEADERS = [("Content-Type", "text/plain; charset=utf-8"), ("Cache-Control", "no-store"), *SECURITY_HEADERS.items()]

Reply = tuple[int, list[tuple[str, str]], bytes]  # status, headers and body
T = TypeVar("T")

log = logging.getLogger(__name__)


class GzippedPages(NamedTuple):
    full_page: bytes
    open_round: bytes | None
    round: int


class Room(Generic[T]):
    """The requests that wait on one value."""

    def __init__(self) -> None:
        self.value: T | None = None
        self.changed = asyncio.Event()
        self.is_closed = False
        self.last_polled_at = time.monotonic()
        self.cache: dict[Hashable, asyncio.Future[Any]] = {}
        self.cache_expires_at = 0.0

    def set_value(self, value: T | None) -> None:
        """Wake the waiting requests. None closes the room."""
        self.value = value
        self.is_closed = value is None
        self.cache_expires_at = 0.0
        self.changed.set()
        self.changed = asyncio.Event()

    async def wait_for(self, is_news: Callable[[T], bool]) -> T | None:
        """Return the value once it is news, or the time is up. None means that it could not be read."""
        self.last_polled_at = time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                while not self.is_closed and (self.value is None or not is_news(self.value)):
                    await self.changed.wait()
        return self.value


class Watcher(Generic[T]):
    """Keeps a room for each token that was polled lately, and reads all their values at an interval."""

    def __init__(self, read: Callable[[list[str]], Awaitable[dict[str, T] | None]], interval: float) -> None:
        self.read = read
        self.interval = interval
        self.rooms: defaultdict[str, Room[T]] = defaultdict(Room)
        self.task: asyncio.Task[None] | None = None

    def room(self, token: str) -> Room[T]:
        if self.task is None or self.task.done():
            self.task = asyncio.create_task(self._watch())
        return self.rooms[token]

    async def _watch(self) -> None:
        while rooms := dict(self.rooms):
            values = await self.read(list(rooms)) or {}
            for token, room in rooms.items():
                is_idle = time.monotonic() > room.last_polled_at + 2 * WAIT_SECONDS
                value = None if is_idle else values.get(token)
                if value is None:
                    del self.rooms[token]
                if value is None or value != room.value:
                    room.set_value(value)
            await asyncio.sleep(self.interval)


class LongPolls:
    def __init__(self, app: Flask) -> None:
        self.app = app
        self.thread = ThreadPoolExecutor(1)
        self.counters = Watcher[int](partial(self._run_in_thread, broadcast.versions), COUNTER_READ_SECONDS)
        self.submissions = Watcher[str](partial(self._run_in_thread, progress.states), PROGRESS_READ_SECONDS)
        self.drawings = Watcher[bool](partial(self._run_in_thread, drawings.still_queued), DRAWING_READ_SECONDS)

    async def wait_for_drawing(self, key: str, seconds: float) -> None:
        """Return after `seconds`, or when the drawing leaves the queue, which closes its room."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.drawings.room(key).wait_for(lambda is_queued: not is_queued), seconds)

    async def reply(self, scope: Scope) -> Reply | None:
        """Answer a long poll. Return None for any other request, or a bad one: the application handles those."""
        match = ADDRESS.fullmatch(scope.path)
        if scope.method != "GET" or not match:
            return None
        kind, token = match.groups()
        query = dict(parse_qsl(scope.query_string[:500]))
        if kind == "pulse":
            return await self._pulse(scope, token, query)
        state = await self.submissions.room(token).wait_for(lambda state: state != query.get("after"))
        return None if state is None else (200, HEADERS, state.encode())

    async def _pulse(self, scope: Scope, token: str, query: dict[str, str]) -> Reply | None:
        after = int(query["after"]) if re.fullmatch("[0-9]{1,10}", query.get("after", "")) else -1
        room = self.counters.room(token)
        version = await room.wait_for(lambda version: version > after)
        if version is None:
            return None
        page = None
        if version > after and (holder := broadcast.verify_ticket(self.app, token, query.get("ticket", ""))):
            page = await self._page(room, token, version, *holder, is_next=version == after + 1)
        if not page:
            return 200, HEADERS, str(version).encode()
        if "gzip" in scope.headers.get("accept-encoding", ""):
            return 200, [*HEADERS, ("Content-Encoding", "gzip")], page
        return 200, HEADERS, gzip.decompress(page)

    async def _page(
        self, room: Room[int], token: str, version: int, user_id: int, language: str, *, is_next: bool
    ) -> bytes | None:
        """Return the shared page that suits this student, or None if they must fetch their own."""
        listeners = await self._cached(room, broadcast.students_sharing_page, token) or {}
        listener = listeners.get(user_id)
        if not listener:
            return None
        pages = await self._cached(room, _gzipped_pages, token, version, listener.section_id, language)
        if not pages:
            return None
        if listener.last_round is None:
            return pages.full_page
        return pages.open_round if is_next and listener.last_round < pages.round else None

    async def _cached(self, room: Room[int], work: Callable[..., T], *arguments: Hashable) -> T | None:
        """Call `work`, sharing its result among all who ask within a second and before the counter changes."""
        if time.monotonic() > room.cache_expires_at:
            room.cache = {}
            room.cache_expires_at = time.monotonic() + 1
        key = (work, *arguments)
        if key not in room.cache:
            room.cache[key] = self._run_in_thread(work, *arguments)
        result: asyncio.Future[T | None] = room.cache[key]
        return await asyncio.shield(result)  # a phone that leaves must not cancel it for the others

    def _run_in_thread(self, work: Callable[..., T], *arguments: Any) -> asyncio.Future[T | None]:
        def run() -> T | None:
            try:
                with self.app.app_context():
                    result = work(*arguments)
                    db.session.commit()  # at a rollback, psycopg forgets the statements that the connection prepared
                    return result
            except Exception as error:  # the pages then ask the application
                log.warning("Long polls could not be answered together: %s", type(error).__name__)
                return None

        return asyncio.get_running_loop().run_in_executor(self.thread, run)


def _gzipped_pages(token: str, version: int, section_id: int | None, language: str) -> GzippedPages | None:
    shared = broadcast.shared_page(token, version, section_id, language)
    if shared is None or shared.has_images:
        return None

    def compress(html: str) -> bytes:
        return gzip.compress(f"{version}\n{html}".encode())

    open_round = compress(shared.open_round) if shared.open_round else None
    return GzippedPages(compress(shared.full_page), open_round, shared.round)
