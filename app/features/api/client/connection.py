"""Make requests to the API, and sign in."""

from __future__ import annotations

import html
import http.client
import json
import os
import ssl
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any

from .messages import LANGUAGE, MargemError, _
from .screen import Screen

RETRY_SECONDS = 45
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


class NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_arguments: Any) -> None:
        """Follow no redirect: it would drop the code that is being sent, or take the token elsewhere."""


class SavedTokens:
    """A terminal's tokens, kept in a private file. A notebook's tokens stay in its kernel's memory."""

    def __init__(self) -> None:
        self.path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "margem", "tokens.json")
        self.tokens: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            self.tokens.update(json.loads(self.path.read_text()))

    def save(self) -> None:
        with suppress(OSError):  # then the next command signs in again
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self.path.parent, delete=False) as file:
                json.dump(self.tokens, file)
            Path(file.name).replace(self.path)


class ApiConnection:
    """Makes requests to one course's API, signing in and retrying as needed."""

    def __init__(self, site: str, course: str, saved: SavedTokens | None = None) -> None:
        self.site = site
        self.course = course
        self._saved = saved
        self._key = f"{site} {course}"
        # Kept on `sys`, so that loading this file again signs nobody out.
        self._tokens: dict[str, str] = saved.tokens if saved else vars(sys).setdefault("_margem_tokens", {})
        self.screen = Screen()

    def _request_once(self, path: str, body: bytes | None, headers: dict[str, str]) -> tuple[int, Any]:
        request = urllib.request.Request(f"{self.site}/api/v1{path}", body, headers)
        request.add_header("Accept-Language", LANGUAGE)
        request.add_header("User-Agent", "margem-client/1")
        if self._key in self._tokens:
            request.add_header("Authorization", f"Bearer {self._tokens[self._key]}")
        try:
            reply = urllib.request.build_opener(NoRedirects).open(request, timeout=30)
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            if reply.code >= 500 or reply.headers.get_content_type() != "application/json":
                where = f" → {reply.headers['Location']}" if "Location" in reply.headers else ""
                failure = ConnectionError if reply.code >= 500 or reply.code == 429 else ValueError
                raise failure(f"HTTP {reply.code}{where}")
            return reply.code, json.load(reply)

    def ask(
        self, path: str, body: bytes | None = None, content_type: str = "application/x-www-form-urlencoded"
    ) -> tuple[int, Any]:
        """Make a request, and return its status and JSON. Retrying is safe: the same code is the same submission."""
        until = time.monotonic() + RETRY_SECONDS
        pause = 0.5
        while True:
            try:
                status, reply = self._request_once(path, body, {} if body is None else {"Content-Type": content_type})
                break
            except (OSError, http.client.HTTPException, ValueError) as error:
                why = getattr(error, "reason", error)
                if time.monotonic() + pause > until or isinstance(why, (ssl.SSLCertVerificationError, ValueError)):
                    raise MargemError(
                        _("%(site)s cannot be reached (%(why)s).", site=self.site, why=why), "network"
                    ) from None
            self.screen.show(_("The connection failed. Trying again…"))
            time.sleep(pause)
            pause = min(2 * pause, 8)
        if status >= 400:
            raise MargemError(reply.get("error_description", f"HTTP {status}"), reply.get("error", ""))
        return status, reply

    def in_course(self, path: str, *body: Any) -> tuple[int, Any]:
        """Make a request under the course's address, signing in first if there is no valid token."""
        if self._key in self._tokens:
            try:
                return self.ask(f"/courses/{self.course}{path}", *body)
            except MargemError as error:
                if error.code != "invalid_token":
                    raise
        self._sign_in()
        return self.ask(f"/courses/{self.course}{path}", *body)

    def _client_name(self) -> str:
        if not self.screen.is_rich:
            return "Terminal"
        if "google.colab" in sys.modules:
            return "Colab"
        return "VS Code" if "VSCODE_PID" in os.environ else "Jupyter"

    def _post_form(self, path: str, **fields: str) -> Any:
        _status, reply = self.ask(path, urllib.parse.urlencode(fields).encode())
        return reply

    def _sign_in(self) -> None:
        """Get a token by the device flow (RFC 8628): show a code, and poll until the student confirms it."""
        self._tokens.pop(self._key, None)
        grant = self._post_form("/device/code", course=self.course, client_id=self._client_name())
        link = grant["verification_uri_complete"]
        code = grant["user_code"]
        advice = _("Open this link and confirm the code. It works on your phone too.")
        waiting = _("Waiting for you…")
        markup = (
            f'<p>{advice}</p><p style="font:700 26px monospace;letter-spacing:2px;margin:8px 0">{html.escape(code)}</p>'
            f'<p><a href="{html.escape(link)}" target="_blank" rel="noopener">{html.escape(link)}</a></p>'
            f"<p>{waiting}</p>"
        )
        while self._key not in self._tokens:
            self.screen.show(f"{advice}\n\n    {code}\n    {link}\n\n{waiting}", markup)
            time.sleep(grant["interval"])
            try:
                reply = self._post_form("/device/token", grant_type=DEVICE_GRANT, device_code=grant["device_code"])
                self._tokens[self._key] = reply["access_token"]
            except MargemError as error:
                if error.code == "slow_down":
                    grant["interval"] += 5
                elif error.code != "authorization_pending":
                    raise
        self.screen.show(_("Connected."))
        if self._saved:
            self._saved.save()
