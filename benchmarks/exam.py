"""An exam in a full hall: 1,000 students begin within a minute, and all save their last answer as it closes."""

from benchmarks.clients import Phone, all_at_once, field, p95_ms, print_latencies  # isort: skip

import random
import re
import resource
import time
from datetime import timedelta
from typing import Any

import click
import gevent
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.content.bundles import AvailableLesson
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.changing import assign_settings
from app.domain.courses.rules.grades import Status
from app.domain.courses.setup.lessons import ItemKey
from app.domain.grades.gradebook.book import gradebook
from app.domain.work.answers.models import Answer
from app.domain.work.attempts.models import GRACE
from app.features.exams.models import Exam
from app.features.exams.pools import Pool, arrange, new_questions
from app.features.exams.setup import create_exam
from benchmarks.installation import Installation, verdict
from benchmarks.postgres import Postgres, on_either_database

ROOM_CODE = "123456"
chance = random.Random(0)


def set_exam(site: Installation, seconds: float) -> Exam:
    """Publish four blocks of five and one open question of five, in a window that closes in so many seconds."""
    instructor = db.session.get_one(Membership, (site.course.id, site.instructor.id))
    exam = create_exam(instructor, "Exam")
    pools = []
    for kind, count in (("block", 4), ("open", 1)):
        keys = [ItemKey(kind, str(number)) for number in range(1, 6)]
        pools.append(Pool(new_questions(exam, AvailableLesson("svm", {}), keys), count, 1))
    arrange(instructor, exam, pools)
    closes_at = utcnow() + timedelta(seconds=seconds) + GRACE  # every clock reaches zero `GRACE` before it
    assign_settings(exam.item, {"minutes": 60, "opens_at": utcnow(), "closes_at": closes_at})
    exam.room_code = ROOM_CODE
    exam.item.is_draft = False
    db.session.commit()
    return exam


class Candidate(Phone):
    def until_answered(self, send: Any, name: str, *arguments: Any, **options: Any) -> Any:
        """Send it again while the server is away, as the page's script does."""
        while not 0 < (response := send(name, *arguments, **options)).status_code < 500:
            gevent.sleep(chance.uniform(1, 3))
        return response

    def begin(self, address: str) -> None:
        self.until_answered(self.get, "cover", address)
        self.until_answered(self.post, "begin", f"{address}/begin", {"room_code": ROOM_CODE})
        page = self.until_answered(self.get, "paper", address).text
        self.address = address
        self.end = int(re.findall(r'data-end="(\d+)"', page)[0]) / 1000
        forms = re.findall(r'action="[^"]*/questions/(\d+)">(.*?)</form>', page, re.DOTALL)
        self.is_open = {int(item_id): "<textarea" in form for item_id, form in forms}
        self.given: dict[int, object] = {}
        self.refused = 0

    def save(self, name: str, item_id: int) -> None:
        choices = [chance.random() < 0.5 for _ in range(4)]
        fields: dict[str, Any] = {f"s{index}": str(choice).lower() for index, choice in enumerate(choices)}
        if self.is_open[item_id]:
            fields = {"text": f"The answer of {self.user_id} is {chance.random()}"}
        self.given[item_id] = fields.get("text", choices)
        fields["typed_at"] = int(time.time() * 1000)
        path = f"{self.address}/questions/{item_id}"
        self.refused += self.until_answered(self.post, name, path, fields, by_script=True).status_code != 200

    def sit(self, address: str, spread: float) -> None:
        gevent.sleep(chance.uniform(0, spread))
        self.begin(address)
        moments = sorted(chance.uniform(time.time(), self.end - 15) for _item in range(len(self.is_open) + 1))
        for item_id, moment in zip(self.is_open, moments, strict=False):
            gevent.sleep(moment - time.time())
            self.save("save", item_id)
        gevent.sleep(moments[-1] - time.time())
        self.get("clock", f"{address}/clock", by_script=True)
        gevent.sleep(self.end - chance.random() - time.time())
        self.save("last save", chance.choice(list(self.is_open)))


def stored_answers(exam: Exam) -> list[tuple[int, int, object]]:
    answers = db.session.scalars(sa.select(Answer).join(Item).where(Item.parent_id == exam.item_id))
    return sorted(
        (row.user_id, row.item_id, row.response.get("text") or [vote["choice"] for vote in row.response["votes"]])
        for row in answers
    )


def add_time(site: Installation, exam: Exam) -> None:
    """Give everyone five minutes, as after an outage."""
    staff, room = Phone(site, site.instructor), f"{site.home}/exams/{exam.item_id}/room"
    since = (utcnow() - timedelta(minutes=5)).astimezone(site.course.zone).strftime("%Y-%m-%dT%H:%M")
    fields = {"minutes": 5, "since": since, "version": field(staff.get("room", room).text, "version")}
    staff.post("add time", room, fields)


def kill_and_restart(site: Installation) -> None:
    for process in [*site.server.children(recursive=True), site.server]:
        process.kill()
    site.server.wait()
    site.server = site.start("serve", "--port", str(site.port))


@click.command(help=__doc__)
@click.option("--students", default=1000, type=click.IntRange(1, 5000))
@click.option("--seconds", default=180, type=click.IntRange(60, 3600), help="All begin in the first third.")
@click.option("--restart", is_flag=True, help="Kill the server halfway, and start it again.")
@on_either_database
def main(students: int, seconds: int, restart: bool, postgres: Postgres | None) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with Installation(students, database_url=postgres.url if postgres else None) as site:
        with site.app.test_request_context():
            exam = set_exam(site, seconds)
        phones = [Candidate(site, student) for student in site.students]
        if restart:
            gevent.spawn_later(seconds / 2, kill_and_restart, site)
        all_at_once(lambda phone: phone.sit(f"{site.home}/exams/{exam.item_id}", seconds / 3), phones)
        gevent.sleep(max(phones[0].end + GRACE.total_seconds() - time.time(), 0))
        print(f"CPU of the web process: {site.cpu_of('web'):.0f} s; memory: {site.megabytes():.0f} MB")
        slowest = max(map(p95_ms, ("begin", "paper", "save")))
        start = time.process_time()
        grades = [transcript.grades[exam.item_id] for transcript in gradebook(site.course).values()]
        print(f"CPU for the gradebook: {time.process_time() - start:.2f} s")
        add_time(site, exam)
        new_end = phones[0].get("clock", f"{phones[0].address}/clock").json()["end"] / 1000
        print_latencies()
        given = sorted((phone.user_id, *answer) for phone in phones for answer in phone.given.items())
        verdict(
            {
                "all end at the same second": len({phone.end for phone in phones}) == 1,
                "no save was refused": not any(phone.refused for phone in phones),
                "each last answer is stored once, as sent": stored_answers(exam) == given,
                "every attempt ended by itself": [grade.status for grade in grades] == [Status.PENDING] * students,
                "time can be added afterwards": new_end > time.time(),
                "p95 of beginning and of saving under 1 s, unless it restarts": restart or slowest < 1000,
            }
        )


if __name__ == "__main__":
    main()
