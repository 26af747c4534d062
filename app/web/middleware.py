"""Adapt the WSGI application to Granian's event loop.

A request gets a thread only once it has arrived whole, so a stalled upload holds nothing. There are few threads: more
would only fight over the interpreter's lock and SQLite's.
"""

import asyncio
import io
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from wsgiref.types import WSGIEnvironment

from flask import Flask
from granian.rsgi import HTTPProtocol, ProtocolClosed, Scope
from werkzeug.test import run_wsgi_app
from werkzeug.wsgi import get_content_length

from app.core.database import utcnow
from app.core.drawings import AWAITED
from app.core.pages.responses import RECEIVED_AT
from app.web.long_poll import LongPolls, Reply

CONCURRENT_REQUESTS = 6
# When a whole hall asks for its own pages, votes and the projector do not queue behind it.
HALL_PAGE = "/live"
CONCURRENT_HALL_PAGES = 2
# These wait for the university's sign-in service, so they have threads of their own.
OIDC_PATHS = ("/oidc/login", "/oidc/callback")
CONCURRENT_OIDC_REQUESTS = 32
# Bodies wait in memory.
LARGE_BYTES = 2**16
CONCURRENT_LARGE_BODIES = 256


def _environ(scope: Scope) -> WSGIEnvironment:
    """Return the request's WSGI environment (PEP 3333), without its body."""
    host, _colon, port = scope.server.rpartition(":")
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": io.BytesIO(),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for name, value in scope.headers.items():
        if "_" in name:  # it would pass for the header with a hyphen, which a proxy vouches for
            continue
        key = name.upper().replace("-", "_")
        if name not in ("content-type", "content-length"):
            key = f"HTTP_{key}"
        separator = "; " if name == "cookie" else ","
        environ[key] = environ[key] + separator + value if key in environ else value
    return environ


class Middleware:
    """An application of RSGI, which is Granian's own interface."""

    def __init__(self, app: Flask) -> None:
        self.app = app
        self.long_polls = LongPolls(app)
        self.limit: int = app.config["MAX_CONTENT_LENGTH"]
        self.threads = ThreadPoolExecutor(CONCURRENT_REQUESTS)
        self.oidc_threads = ThreadPoolExecutor(CONCURRENT_OIDC_REQUESTS)
        self.hall_pages = asyncio.Semaphore(CONCURRENT_HALL_PAGES)
        self.large_bodies = asyncio.Semaphore(CONCURRENT_LARGE_BODIES)

    async def __rsgi__(self, scope: Scope, protocol: HTTPProtocol) -> None:
        reply = await self.long_polls.reply(scope)
        if reply is None:
            reply = await self._call_app(scope, protocol)
        protocol.response_bytes(*reply)

    async def _call_app(self, scope: Scope, protocol: HTTPProtocol) -> Reply:
        environ = _environ(scope)
        if scope.method in ("GET", "HEAD"):
            async with self.hall_pages if scope.path.endswith(HALL_PAGE) else nullcontext():
                return await self._get(environ)
        length = get_content_length(environ)
        async with self.large_bodies if length is None or length > LARGE_BYTES else nullcontext():
            try:
                body = await self._receive(protocol, length)
            except ProtocolClosed:
                return 400, [], b""
            environ |= {"wsgi.input": io.BytesIO(body), RECEIVED_AT: utcnow()}
            if length is None:
                environ.pop("HTTP_TRANSFER_ENCODING", None)
                environ["CONTENT_LENGTH"] = str(len(body))
            return await self._in_a_thread(environ)

    async def _get(self, environ: WSGIEnvironment) -> Reply:
        """Answer a request that can be repeated. If its view lacks a drawing, wait for that and ask again."""
        awaited: list[tuple[str, float]] = []
        reply = await self._in_a_thread(environ | {AWAITED: awaited})
        if not awaited:
            return reply
        await self.long_polls.wait_for_drawing(*awaited[0])
        return await self._in_a_thread(environ)

    async def _receive(self, protocol: HTTPProtocol, length: int | None) -> bytes:
        """Read the body, up to the limit. The application refuses a longer one by its length alone."""
        if length is not None:
            return await protocol() if length <= self.limit else b""
        body = bytearray()
        async for chunk in protocol:
            body += chunk
            if len(body) > self.limit:
                break
        return bytes(body)

    async def _in_a_thread(self, environ: WSGIEnvironment) -> Reply:
        threads = self.oidc_threads if environ["PATH_INFO"] in OIDC_PATHS else self.threads
        return await asyncio.get_running_loop().run_in_executor(threads, self._reply, environ)

    def _reply(self, environ: WSGIEnvironment) -> Reply:
        body, status, headers = run_wsgi_app(self.app, environ, buffered=True)
        return int(status[:3]), headers.to_wsgi_list(), b"".join(body)
