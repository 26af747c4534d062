"""A full hall: 1,000 phones follow a live pause, and all answer its block and its question within 10 s."""

from app.domain.work.answers.models import Answer
from benchmarks.postgres import Postgres, on_either_database

from benchmarks.clients import Phone, all_at_once, field, p95_ms, print_latencies, stats  # isort: skip

import os
import random
import re
import resource
import sys
import time
from pathlib import Path

import click
import gevent
import psutil
import sqlalchemy as sa

from app.core.database import db
from benchmarks.installation import Installation, cpu_seconds, family, free_port, verdict, wait_until_up

WINDOW_SECONDS = 10
chance = random.Random(0)


class Listener(Phone):
    def vote(self, live_round: int) -> bool:
        block = self.site.items["block", "1"]
        self.choices = [chance.random() < 0.5 for _ in range(4)]
        fields = {f"s{index}": str(choice).lower() for index, choice in enumerate(self.choices)}
        fields |= {"round": str(live_round), "attempt": "1", "edition": block.snapshot_id[:8], "live_page": ""}
        path = f"{self.site.home}/items/{block.id}/answer"
        return bool(self.post("block answer", path, fields, by_script=True).status_code == 204)

    def attend(self, opens_at: float) -> None:
        """Follow the pause and answer it. The phone goes on watching the counter meanwhile."""
        self.followed_after = self.follow() - opens_at
        self.watching = gevent.spawn(self.follow)
        self.acknowledged = self.reply(opens_at + WINDOW_SECONDS)

    def arrive(self, *, polls: bool) -> None:
        page = self.get("arrive", f"{self.site.home}/live").text
        self.ticket, self.polls, self.version = re.findall('data-ticket="(.*?)"', page)[0], polls, 0
        self.headers["Accept-Encoding"] = "gzip"

    def follow(self) -> float:
        """Do as pulse.js does until the counter moves. Returns when the phone had the new page."""
        pulse = f"/pulse/{self.site.course.live_token}"
        while True:
            if self.polls:
                gevent.sleep(chance.uniform(1.3, 1.9))
                reply = self.get("pulse", pulse)
            else:
                gevent.sleep(chance.uniform(0.1, 0.5))
                reply = self.get("waiting", f"{pulse}?after={self.version}&ticket={self.ticket}")
            latest, _newline, self.page = reply.text.partition("\n")
            if int(latest) != self.version:
                break
        self.version = int(latest)
        if not self.page:
            gevent.sleep(chance.uniform(0, 0.8))
            self.page = self.get("own page", f"{self.site.home}/live", by_script=True).text
        assert 'name="s3"' in self.page, "the page shows no block"
        return time.monotonic()

    def reply(self, deadline: float) -> bool:
        gevent.sleep(chance.uniform(0, max(0, deadline - time.monotonic())))
        return self.vote(1) and self.answer("1", f"The answer of {self.user_id}")


def show_projector(projector: Phone) -> str:
    return str(projector.get("projector", f"{projector.site.home}/live/svm/1", by_script=True).text)


def open_round(projector: Phone, number: int, page: str) -> None:
    """Press the button on that page of the projector."""
    fields = {"round": number, "version": field(page, "version")}
    projector.post("open the pause", f"{projector.site.home}/live/svm/1/open", fields)


def run_pause(site: Installation, phones: list[Listener]) -> tuple[int, float]:
    """Return the projector's last count, and the installation's memory."""
    projector, opens_at = Phone(site, site.instructor), time.monotonic() + 6

    def project() -> str:
        page = show_projector(projector)
        gevent.sleep(opens_at - time.monotonic())
        open_round(projector, 1, page)
        while not hall.ready():
            gevent.sleep(1)
            page = show_projector(projector)
        return page

    def arrive(phone: Listener) -> None:
        gevent.sleep(chance.uniform(0, 3))
        phone.attend(opens_at)

    hall = gevent.spawn(all_at_once, arrive, phones)
    shown = re.search(r'class="headcount">(\d+)', project())
    hall.get()
    return int(shown[1]) if shown else 0, site.megabytes()


def print_delays(what: str, delays: list[float]) -> float:
    p50, p95 = (sorted(delays)[int(share * len(delays))] for share in (0.5, 0.95))
    print(f"Phones showed {what} after {p50:.2f} s (p50), {p95:.2f} s (p95)")
    return p95


def open_second_round(site: Installation, phones: list[Listener]) -> float:
    projector = Phone(site, site.instructor)
    page = show_projector(projector)
    opens_at = time.monotonic()
    open_round(projector, 2, page)
    delays = [phone.watching.get(timeout=120) - opens_at for phone in phones]
    assert all(field(phone.page[phone.page.index('id="block"') :], "round") == "2" for phone in phones)
    return print_delays("the second round", delays)


def cost_against_bare_route(site: Installation, phones: list[Listener]) -> float:
    """CPU of the servers' processes, for requests that alternate between them."""
    port = free_port()
    granian = [str(Path(sys.executable).with_name("granian")), "--interface=wsgi", "--factory", f"--port={port}"]
    variables = os.environ | {"BARE_DATABASE": f"sqlite:///{site.folder}/bare.db"}
    bare_server = psutil.Popen(
        [*granian, "--blocking-threads=4", "--no-log", "benchmarks.bare_app:create_app"], env=variables
    )
    site.callback(site.stop, bare_server)
    wait_until_up(f"http://127.0.0.1:{port}/")
    bare = Phone(site, url=f"http://127.0.0.1:{port}")
    servers = family(site.children("web")[0]), family(bare_server)
    before = [cpu_seconds(server) for server in servers]
    for phone in phones:
        assert phone.vote(2)
        bare.post("bare route", "/", {"s0": "true"})
    ours, theirs = (
        1000 * (cpu_seconds(server) - start) / len(phones) for server, start in zip(servers, before, strict=True)
    )
    print(f"CPU for an answer: {ours:.2f} ms; for the bare route: {theirs:.2f} ms; ratio {ours / theirs:.2f}")
    return ours / theirs


@click.command(help=__doc__)
@click.option("--students", default=1000, type=click.IntRange(1, 5000))
@click.option("--poll", is_flag=True, help="Phones poll, as they do where a request cannot wait.")
@click.option("--web-processes", default=1, type=click.IntRange(1, 8))
@on_either_database
def main(students: int, poll: bool, web_processes: int, postgres: Postgres | None) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    database_url = postgres.url if postgres else None
    with Installation(students, database_url=database_url, MARGEM_WEB_PROCESSES=str(web_processes)) as site:
        phones = [Listener(site, student) for student in site.students]
        for phone in phones:
            phone.arrive(polls=poll)
        stats.reset_all()
        stats.entries.clear()
        shown, megabytes = run_pause(site, phones)
        print_latencies()
        slowest_answers = max(p95_ms("block answer"), p95_ms("open answer"))
        delay = print_delays("the pause", [phone.followed_after for phone in phones])
        delay = max(delay, open_second_round(site, phones))
        print(f"Memory of the whole installation: {megabytes:.0f} MB")
        votes = [
            (answer.user_id, [vote["choice"] for vote in answer.response["votes"]])
            for answer in db.session.scalars(sa.select(Answer).where(Answer.live_round > 0))
        ]
        texts = [
            (answer.user_id, answer.text) for answer in db.session.scalars(sa.select(Answer).filter_by(live_round=0))
        ]
        conditions = {
            "no request failed": stats.total.num_failures == 0 and all(phone.acknowledged for phone in phones),
            "each vote is stored once, as sent": sorted(votes)
            == sorted((phone.user_id, phone.choices) for phone in phones),
            "each open answer is stored once, as sent": sorted(texts)
            == sorted((phone.user_id, f"The answer of {phone.user_id}") for phone in phones),
            "the projector counted everyone": shown == students,
            "p95 of answers under 1 s": slowest_answers < 1000,
            "p95 of reaching a phone under 1 s, unless it polls": poll or delay < 1,
            "memory under 1 GB": megabytes < 1024,
        }
        if not postgres:  # the bare route writes to SQLite
            conditions["an answer costs at most 3 bare routes"] = cost_against_bare_route(site, phones) <= 3
        verdict(conditions)


if __name__ == "__main__":
    main()
