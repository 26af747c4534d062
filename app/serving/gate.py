"""Let a few requests into the application at a time, and only once they have arrived whole."""

import io
import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from werkzeug.wsgi import get_content_length

# More would only fight over the interpreter's lock and SQLite's.
CONCURRENT_REQUESTS = 8


class Gate:
    def __init__(self, app: Flask) -> None:
        self.app = app
        self.limit: int = app.config["MAX_CONTENT_LENGTH"]
        self.places = threading.BoundedSemaphore(CONCURRENT_REQUESTS)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] == "POST" and (get_content_length(environ) or 0) <= self.limit:
            environ["wsgi.input"] = io.BytesIO(environ["wsgi.input"].read(self.limit + 1))
            # With this flag Werkzeug would take an upload that was cut short for a whole one.
            if get_content_length(environ) is not None:
                del environ["wsgi.input_terminated"]
        with self.places:
            return [b"".join(self.app(environ, start_response))]
