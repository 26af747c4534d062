"""Play an exam with random saves, waits and acts of staff, against a model of each student's clock and answers."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from app.core.database import db, utcnow
from app.domain.grades.gradebook.book import gradebook, visible_transcript
from tests.support.school import Classroom, Person
from tests.support.timed_exams import TimedExam

MINUTE = timedelta(minutes=1)
POINTS = {"block/1/": 1, "block/2/": 3}
STUDENTS = st.sampled_from([0, 1])
# Waits are multiples of 10 minutes and every end is 5 past one, so the seconds that requests take never count.
DURATION, WINDOW = 35 * MINUTE, 65 * MINUTE


@dataclass
class Candidate:
    person: Person
    closes_at: datetime
    extra: timedelta = timedelta()
    clock_end: datetime | None = None
    handed_in: bool = False
    answers: dict = field(default_factory=dict)  # whether it is right, by question

    @property
    def end(self):
        return min(self.clock_end or self.closes_at, self.closes_at)


class Hall(RuleBasedStateMachine):
    def __init__(self, room, clock):
        super().__init__()
        self.room, self.clock = room, clock
        self.start = utcnow()
        self.released = self.was_released = False
        self.source = room.item("block", released_at=self.start)
        self.exam = TimedExam(room, minutes=DURATION // MINUTE, closes=WINDOW)
        for name, points in POINTS.items():
            self.exam.add(name, points=points)
        self.exam.publish()
        self.students = [Candidate(room.add(), self.start + WINDOW) for _student in range(2)]

    def has_time(self, student):
        return not (self.released or student.handed_in) and utcnow() < student.end

    def is_sitting(self, student):
        return bool(student.clock_end) and self.has_time(student)

    @initialize(question=st.sampled_from(list(POINTS)))
    def one_has_answered(self, question):
        self.begin(0)
        self.answer(0, question, right=True, is_delayed=False)

    @rule(who=STUDENTS)
    def begin(self, who):
        student = self.students[who]
        self.exam.begin(student.person)
        if not student.clock_end and self.has_time(student):
            student.clock_end = utcnow() + DURATION + student.extra

    @rule(who=STUDENTS, question=st.sampled_from(list(POINTS)), right=st.booleans(), is_delayed=st.booleans())
    def answer(self, who, question, right, is_delayed):
        student = self.students[who]
        if not student.clock_end:
            return
        is_older = is_delayed and question in student.answers
        self.exam.answer(student.person, question, right=right, typed_at=self.start if is_older else None)
        if self.is_sitting(student) and not is_older:
            student.answers[question] = right

    @rule(who=STUDENTS)
    def hand_in(self, who):
        student = self.students[who]
        self.exam.hand_in(student.person)
        student.handed_in |= self.is_sitting(student)

    @rule(who=STUDENTS)
    def reopen(self, who):
        student = self.students[who]
        self.room.instructor.post(f"{self.exam.url}/room/students/{student.person.id}/reopen")
        student.handed_in &= self.released

    @rule(tens=st.sampled_from([1, 2, 4, 7]))
    def wait(self, tens):
        self.clock.shift(10 * tens * MINUTE)

    @rule(who=STUDENTS)
    def give_extra_time(self, who):
        student = self.students[who]
        student.extra += 20 * MINUTE
        student.closes_at += 20 * MINUTE
        student.clock_end = student.clock_end and student.clock_end + 20 * MINUTE
        self.exam.adjust(student.person, extra_minutes=student.extra // MINUTE)

    @rule()
    def make_up_for_an_outage(self):
        now = utcnow()
        # Whoever has ended gets the minutes from now, and whoever has not gets them from their end.
        minutes = 10 * MINUTE if all(student.end > now for student in self.students) else 15 * MINUTE
        if len({student.end > now for student in self.students}) > 1:
            return
        self.exam.add_time(minutes // MINUTE, since=self.exam.local(-20 * MINUTE))
        for student in self.students:
            lost_nothing = not student.clock_end and student.end > now + DURATION + student.extra
            if not (self.released or student.handed_in or lost_nothing or student.end < now - 20 * MINUTE):
                end = max(student.end, now) + minutes
                student.clock_end = student.clock_end and max(student.clock_end, end)
                student.closes_at = max(student.closes_at, end)

    @rule(really=st.sampled_from([False, False, True]))
    def release(self, really):
        if really:
            self.exam.release()
            self.released = self.was_released = True

    @precondition(lambda self: self.released)
    @rule()
    def take_the_release_back(self):
        self.room.instructor.edit(f"{self.exam.url}/settings", {"released_at": ""})
        self.released = False

    @invariant()
    def the_grade_is_what_was_saved_in_time(self):
        db.session.expire_all()
        book = gradebook(self.room.course, [self.exam.item])
        for student in self.students:
            grade = book[student.person.id].grades[self.exam.item.id]
            earned = sum(POINTS[name] for name, right in student.answers.items() if right) / sum(POINTS.values())
            assert grade.score == (None if self.has_time(student) else pytest.approx(earned))

    @invariant()
    def no_key_is_out_while_anyone_has_time(self):
        grades = visible_transcript(self.room.course, self.students[0].person.id, [self.source, self.exam.item]).grades
        is_locked = not self.released and utcnow() < max(student.closes_at for student in self.students) + 60 * MINUTE
        assert grades[self.source.id].key_is_visible != is_locked
        if is_locked or self.released or not self.was_released:  # otherwise whoever was shown the key keeps it
            assert grades[self.exam.item.id].key_is_visible == self.released


def test_random_exams(app, clock):
    options = settings(max_examples=6, stateful_step_count=14, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Hall(Classroom(app), clock), settings=options)
