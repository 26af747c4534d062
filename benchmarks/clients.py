"""Phones, as Locust sessions that make the requests that the pages' scripts make. Import this module first."""

import locust  # isort: skip (it patches the standard library for gevent)

import random
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar
from urllib.parse import urlencode

import gevent
from itsdangerous import URLSafeTimedSerializer
from locust.contrib.fasthttp import FastHttpSession
from locust.env import Environment

from app.domain.identity.models import User
from benchmarks.installation import Installation

T = TypeVar("T")
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
SCRIPT = {"X-Requested-With": "fetch"}

environment = Environment(events=locust.events)
environment.create_local_runner()  # it collects the statistics
stats = environment.stats


def all_at_once(behave: Callable[[T], Any], actors: Iterable[T]) -> None:
    gevent.joinall([gevent.spawn(behave, actor) for actor in actors], raise_error=True)


def print_latencies() -> None:
    print(f"{'request':<22}{'count':>7}{'failed':>8}{'p50 ms':>8}{'p95 ms':>8}")
    for entry in sorted(stats.entries.values(), key=lambda entry: entry.name):
        p50, p95 = (round(entry.get_response_time_percentile(share)) for share in (0.5, 0.95))
        print(f"{entry.name:<22}{entry.num_requests:>7}{entry.num_failures:>8}{p50:>8}{p95:>8}")


def p95_ms(name: str) -> int:
    return int(max(entry.get_response_time_percentile(0.95) for entry in stats.entries.values() if entry.name == name))


def field(page: str, name: str) -> str:
    found = re.search(rf'name="{name}" value="([^"]*)"', page)
    assert found, f"the page has no field {name}"
    return found[1]


class Phone:
    """Already signed in, if given a user: signing in has a scenario of its own."""

    def __init__(self, site: Installation, user: User | None = None, url: str | None = None) -> None:
        self.site, self.user_id = site, user.id if user else 0
        # A browser opens a second connection while its first waits on the counter.
        self.http = FastHttpSession(
            url or site.url, environment.events.request, user=None, network_timeout=60, max_retries=0, concurrency=2
        )
        self.headers = {"Accept-Language": "en"}
        self.token = URLSafeTimedSerializer(str(site.app.secret_key), salt="wtf-csrf-token").dumps("token")
        if user:
            signer = site.app.session_interface.get_signing_serializer(site.app)  # type: ignore[attr-defined]
            self.headers["Cookie"] = "margem=" + signer.dumps({"_user_id": user.get_id(), "csrf_token": "token"})

    def get(self, name: str, path: str, *, by_script: bool = False) -> Any:
        return self.http.get(
            path, name=name, headers=self.headers | (SCRIPT if by_script else {}), allow_redirects=False
        )

    def post(self, name: str, path: str, fields: dict[str, Any], *, by_script: bool = False) -> Any:
        headers = self.headers | FORM | (SCRIPT if by_script else {})
        body = urlencode({"csrf_token": self.token, "idempotency_key": secrets.token_urlsafe()} | fields)
        return self.http.post(path, name=name, data=body, headers=headers, allow_redirects=False)

    def answer(self, slug: str, text: str, attempt: int = 1) -> bool:
        """Send an open answer, and say whether it was acknowledged."""
        item = self.site.items["open", slug]
        fields = {"attempt": attempt, "edition": item.snapshot_id[:8], "text": text}
        return bool(
            self.post("open answer", f"{self.site.home}/items/{item.id}/answer", fields, by_script=True).status_code
            == 204
        )

    def follow_report(self, submission_id: int) -> Iterator[str]:
        """Do as report.js does, until nothing more is to come. Yield the page at each new stage."""
        state = None
        while state != "":
            page = self.get("report", f"{self.site.home}/submissions/{submission_id}", by_script=True).text or ""
            if not (found := re.search(r'data-progress="(.*?)" data-state="(.*?)"', page)):
                gevent.sleep(2)
                continue
            yield page
            address, state = found.groups()
            if state:
                self._wait_for_next_stage(address, state)

    def _wait_for_next_stage(self, address: str, state: str) -> None:
        stage = state.partition(":")[0]
        while state.startswith(f"{stage}:"):
            reply = self.get("waiting report", f"{address}?after={state}")
            state = reply.text if reply.status_code == 200 else state
            gevent.sleep(random.uniform(0.1, 0.5) if reply.status_code == 200 else 1.6)

    def upload(self, source: str, exercise: str = "soft-margin") -> int | None:
        """Send a solver, and return the submission's id if it was acknowledged."""
        path = f"{self.site.home}/exercises/{self.site.items['code', exercise].id}"
        response = self.post("upload", path, {"code": source})
        return int(response.headers["Location"].rpartition("/")[2]) if response.status_code == 303 else None
