"""Steady answers and uploads that note what was acknowledged, to run while something breaks."""

from app.domain.work.answers.models import Answer

from benchmarks.clients import Phone  # isort: skip

import random
import time

import gevent
import sqlalchemy as sa

from app.core.database import db
from app.domain.work.submissions.models import CodeSubmission, Result
from benchmarks.installation import SOLVER, Installation

ATTEMPTS = 100  # which also bounds each client's loop
chance = random.Random(0)


class Traffic:
    def __init__(self, site: Installation, seconds: float) -> None:
        self.site, self.deadline = site, time.monotonic() + seconds
        self.answers: list[tuple[int, str]] = []
        self.uploads: list[tuple[int, str]] = []
        self.is_stopping = False
        for item in site.items.values():
            item.rules.attempts = ATTEMPTS
        db.session.commit()
        self.clients = [gevent.spawn(self._work, Phone(site, student)) for student in site.students]

    def _work(self, phone: Phone) -> None:
        """Repeat each request until it is acknowledged, as a page does."""
        for attempt in range(1, ATTEMPTS + 1):
            gevent.sleep(chance.uniform(2, 8))
            if self.is_stopping:
                return
            text, source = f"Answer {attempt} of {phone.user_id}", f"{SOLVER}# {phone.user_id} {attempt}"
            while not phone.answer("1", text, attempt):
                self._wait()
            self.answers.append((phone.user_id, text))
            while (submission_id := phone.upload(source)) is None:
                self._wait()
            self.uploads.append((submission_id, source))

    def _wait(self) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError(f"The server did not recover:\n{self.site.output[-3000:]}")
        gevent.sleep(1)

    def reconcile(self) -> dict[str, bool]:
        """Stop, and compare what clients were told with what is stored."""
        self.is_stopping = True
        gevent.joinall(self.clients, raise_error=True)
        self.site.wait_for_verdicts()
        answers = [(answer.user_id, answer.text) for answer in db.session.scalars(sa.select(Answer))]
        uploads = [
            (row.id, row.source.strip())
            for row in db.session.execute(sa.select(CodeSubmission.id, CodeSubmission.source))
        ]
        graded = list(db.session.scalars(sa.select(Result.submission_id)))
        return {
            f"the {len(self.answers)} acknowledged answers are stored, once each": sorted(answers)
            == sorted(self.answers),
            f"the {len(self.uploads)} acknowledged uploads are stored, at one attempt each": sorted(uploads)
            == sorted(self.uploads),
            "each upload has exactly one result": sorted(graded) == sorted(number for number, _ in self.uploads),
            "no fault of ours became a wrong answer": self.site.count(Result.score < 1) == 0,
        }
