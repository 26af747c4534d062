"""An exam that is sat in Margem, set up and answered through the real pages."""

from datetime import timedelta

import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.courses.setup.lessons import item_key
from app.features.exams.models import Exam
from app.features.exams.paper import paper_of
from app.features.exams.queries import attempt_of

FETCH = {"X-Requested-With": "fetch"}


class TimedExam:
    """A published exam of 60 minutes, which opens in `opens` and closes in `closes`.

    A question is named as "KIND/PAUSE/ID" or "code/EXERCISE/", and these are fixed questions of one point.
    """

    def __init__(self, room, *questions, opens=timedelta(minutes=-5), closes=timedelta(hours=3), **settings):
        self.room = room
        self.staff = room.instructor
        dates = {"opens_at": self.local(opens), "closes_at": self.local(closes)}
        self.staff.edit(f"{room.url}/exams/new", {"name": "Prova 1", "minutes": "60", **dates, **settings})
        self.exam = db.session.scalars(sa.select(Exam).order_by(Exam.item_id.desc())).first()
        self.item = self.exam.item
        self.url = f"{room.url}/exams/{self.item.id}"
        if questions:
            self.add(*questions)
            self.publish()

    def local(self, from_now):
        return (utcnow() + from_now).astimezone(self.room.course.zone).strftime("%Y-%m-%dT%H:%M")

    def add(self, *questions, lesson=None, **fields):
        address = f"{self.url}/questions/add?lesson={lesson or self.room.lesson}"
        return self.staff.edit(address, {"chosen": list(questions), **fields})

    def publish(self):
        return self.staff.post(f"{self.url}/publish")

    def release(self):
        return self.staff.post(f"{self.room.rules_url(self.item)}/release")

    def add_time(self, minutes, **fields):
        return self.staff.send(f"{self.url}/room", {"minutes": minutes, **fields})

    def adjust(self, student, item=None, **values):
        return self.staff.edit(self.room.cell_url(student, item or self.item), {"reason": "Laudo", **values})

    def question(self, name):
        return next(child for child in self.item.children if "/".join(item_key(child)) == name)

    def begin(self, student, **fields):
        return student.post(f"{self.url}/begin", fields)

    def hand_in(self, student):
        return student.post(f"{self.url}/hand-in")

    def paper(self, student):
        return paper_of(attempt_of(self.item.id, student.id), student.id)

    def fields(self, student, name, *, right=True):
        """The form of a right or a wrong answer to the student's variant of the question."""
        entry = next(entry for entry in self.paper(student) if entry.item is self.question(name))
        return entry.question.simulate_form(entry.variant, lambda _part: right)

    def save(self, student, name, fields, typed_at=None):
        """Save as the page's script does."""
        stamp = {"typed_at": round(typed_at.timestamp() * 1000)} if typed_at else {}
        return student.post(f"{self.url}/questions/{self.question(name).id}", fields | stamp, headers=FETCH)

    def answer(self, student, name, *, right=True, typed_at=None):
        return self.save(student, name, self.fields(student, name, right=right), typed_at)

    def grade(self, student):
        return self.room.transcript(student).grades[self.item.id]
