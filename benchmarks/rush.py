"""A deadline rush: 300 uploads in a minute, 5 % of them endless loops, while one student tries to flood the queue."""

import click

from benchmarks.postgres import Postgres, on_either_database

from benchmarks.clients import Phone, all_at_once, p95_ms, print_latencies  # isort: skip

import random
import re
import statistics
import time

import gevent
import sqlalchemy as sa

from app.core.database import db
from app.domain.work.submissions.models import CodeSubmission, Result
from app.domain.work.submissions.submitting import queue_for_grading
from benchmarks.installation import SOLVER, Installation, verdict

WINDOW_SECONDS, PATIENCE_SECONDS = 60, 600
ENDLESS = "def fit_soft_margin(X, y, C):\n    while True:\n        pass\n"
STOPS_EARLY = SOLVER.replace("200_000", "25")
chance = random.Random(0)
uploads_option = click.option("--uploads", default=300, type=click.IntRange(20, 1000), help="How many, in the minute.")


class Rush:
    def __init__(self, site: Installation, uploads: int) -> None:
        self.site = site
        self.uploads = uploads
        self.sent: dict[int, str] = {}
        self.told: dict[int, int] = {}  # the score that each report showed, in percent
        self.places: list[int] = []
        self.waits: list[float] = []  # from upload to report, for code that ends

    def take_part(self, number: int) -> None:
        """Upload until it is acknowledged, then watch the report as its page does."""
        gevent.sleep(chance.uniform(0, WINDOW_SECONDS))
        phone, deadline = Phone(self.site, self.site.students[number]), time.monotonic() + PATIENCE_SECONDS
        source = (ENDLESS if number % 20 == 0 else STOPS_EARLY if number % 5 == 1 else SOLVER) + f"# copy {number}\n"
        while (submission_id := phone.upload(source)) is None and time.monotonic() < deadline:
            gevent.sleep(2)
        self.sent[submission_id or 0], sent_at = source, time.monotonic()
        if submission_id is None:
            return
        with gevent.Timeout(PATIENCE_SECONDS, False):
            for page in phone.follow_report(submission_id):
                if score := re.search(r"verdict-score[^>]*>(\d+)%", page):
                    self.told[submission_id] = int(score[1])
                    self.waits += [time.monotonic() - sent_at] * (ENDLESS not in source)
                    return
                self.places += map(int, re.findall(r'id="place">(\d+)', page))

    def scores_when_idle(self, submission_ids: list[int]) -> dict[int, float]:
        """Forget these results, and have the same workers grade them again with nothing else to do."""
        db.session.execute(sa.delete(Result).where(Result.submission_id.in_(submission_ids)))
        for submission in db.session.scalars(
            sa.select(CodeSubmission).where(CodeSubmission.id.in_(submission_ids))
        ).all():
            queue_for_grading(submission, submission.item)
        db.session.commit()
        self.site.wait_for_verdicts()
        scores = dict(db.session.execute(sa.select(Result.submission_id, Result.score)).all())
        return {number: scores[number] for number in submission_ids}

    def run(self) -> dict[str, bool]:
        started = time.monotonic()
        all_at_once(self.take_part, range(self.uploads))
        print_latencies()
        print(
            f"All graded after {time.monotonic() - started:.0f} s; the longest line had {max(self.places, default=0)}"
        )
        cuts = statistics.quantiles(self.waits, n=20)
        print(f"Code that ends had its report after {cuts[9]:.1f} s (p50), {cuts[18]:.1f} s (p95)")
        rows = db.session.execute(sa.select(CodeSubmission.id, CodeSubmission.source, Result.score).join(Result))
        stored = [row for row in rows if row.id in self.sent]
        idle = self.scores_when_idle([row.id for row in stored if ENDLESS not in row.source])
        return {
            "every upload is stored as sent, with one result": sorted((row.id, row.source.strip()) for row in stored)
            == sorted((number, source.strip()) for number, source in self.sent.items())
            and len(stored) == self.uploads,
            "each student was shown the stored score": all(
                abs(self.told.get(row.id, -9) - 100 * row.score) < 0.51 for row in stored
            ),
            "each score is that of an idle machine": all(row.score == idle.get(row.id, 0) for row in stored),
            "students saw their place in the queue": bool(self.places),
        }


@click.command(help=__doc__)
@uploads_option
@on_either_database
def main(uploads: int, postgres: Postgres | None) -> None:
    with Installation(uploads + 1, database_url=postgres.url if postgres else None) as site:
        flooder = Phone(site, site.students[-1])
        flood = gevent.spawn_later(
            20, lambda: sum(flooder.upload(f"{ENDLESS}# {number}") is not None for number in range(50))
        )
        conditions = Rush(site, uploads).run()
        conditions["p95 of pages under 1 s"] = max(p95_ms("upload"), p95_ms("report")) < 1000
        verdict(conditions | {f"of one student's 50 uploads at once, {flood.get()} were taken": flood.get() <= 2})


if __name__ == "__main__":
    main()
