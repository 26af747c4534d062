"""Play random changes of teams, and check after every step each student's attempts and score, late penalty included."""

import math
from datetime import timedelta

import pytest
import sqlalchemy as sa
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
from app.domain.courses.rules.class_grades import grade_items
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.submitting import submissions_of
from tests.support.school import Classroom
from tests.support.teams import TeamExercise

STUDENTS = st.sampled_from([0, 1, 2])
TWO_STUDENTS = st.permutations([0, 1, 2]).map(lambda order: order[:2])
PENALTY, CEILING = 0.2, 0.5
LATE_WORK = {"late_days": 3, "late_penalty": PENALTY, "late_ceiling": CEILING}
SCORES = st.sampled_from([0.2, 0.5, 0.9])


def after_penalty(submission, deadline):
    days_late = max(math.ceil((submission.received_at - deadline) / timedelta(days=1)), 0)
    return submission.result.score * (1 - min(days_late * PENALTY, CEILING))


class Teams(RuleBasedStateMachine):
    def __init__(self, app, clock):
        super().__init__()
        self.room, self.clock = Classroom(app), clock
        self.exercise = TeamExercise(self.room, closes_at=utcnow() + timedelta(hours=2), **LATE_WORK)
        self.set_aside = []
        self.students = [self.room.add() for _ in range(3)]
        self.had = [set(), set(), set()]  # the ids of the submissions that have ever counted for each
        self.best = [0, 0, 0]
        self.merged = set()  # they may be over the limit, with the work of two accounts

    def grade(self, who):
        student_id, item = self.students[who].id, self.exercise.item
        return grade_items(self.room.course, [item], [student_id])[student_id][item.id]

    @initialize(pair=TWO_STUDENTS, score=SCORES)
    def begin_with_a_team_at_work(self, pair, score):
        self.join(pair, by_staff=False)
        self.send(pair[0], [score])

    @rule(who=STUDENTS, scores=st.lists(SCORES, min_size=1, max_size=2))
    def send(self, who, scores):
        for score in scores:
            could = [self.grade(each).can_answer for each in range(3)]
            partners = self.exercise.partners(self.students[who])
            submission = self.exercise.send(self.students[who], score)
            assert bool(submission) == could[who]
            for each, student in enumerate(self.students):
                counts = could[who] and could[each] and (each == who or student.id in partners)
                assert (submission in submissions_of(self.exercise.item, student.id)) == counts

    @rule(who=STUDENTS)
    def send_what_the_grader_fails_on(self, who):
        if submission := self.exercise.send(self.students[who], None):
            submission.set_aside = True
            self.set_aside.append((submission.id, submission.source))
            db.session.commit()

    @precondition(lambda self: self.set_aside)
    @rule(who=st.none() | STUDENTS)
    def retry(self, who):
        """Staff queue it again, or else a student sends the same code."""
        submission_id, source = self.set_aside.pop()
        if who is None:
            self.room.instructor.post(f"{self.room.url}/submissions/{submission_id}/retry")
        else:
            self.students[who].post(self.exercise.page, {"code": source}, follow_redirects=False)
        waiting = sa.select(CodeSubmission).filter_by(item=self.exercise.item, result=None, set_aside=False)
        for submission in db.session.scalars(waiting).all():
            self.exercise.give_verdict(submission, 0.5)

    @rule(pair=TWO_STUDENTS, by_staff=st.booleans())
    def join(self, pair, by_staff):
        first, second = (self.students[who] for who in pair)
        if by_staff:
            self.exercise.assign(first, second)
            return
        (third,) = {0, 1, 2} - set(pair)
        shared_with_third = self.had[third] & (self.had[pair[0]] | self.had[pair[1]])
        is_in_team = self.students[third].id in self.exercise.partners(first) + self.exercise.partners(second)
        partners = self.exercise.partners(first)
        self.exercise.pair(first, second)
        self.exercise.accept(first, second)  # if it came back to be confirmed
        if shared_with_third and not is_in_team:
            assert self.exercise.partners(first) == partners

    @rule(who=STUDENTS, by_staff=st.booleans())
    def part(self, who, by_staff):
        (self.exercise.remove if by_staff else self.exercise.leave)(self.students[who])

    @rule(who=STUDENTS, rule=st.sampled_from(["extra_days", "extra_attempts"]))
    def make_an_exception(self, who, rule):
        self.exercise.adjust(self.students[who], **{rule: 1})

    @rule(size=st.sampled_from([1, 2, 3]))
    def resize(self, size):
        self.room.item("code", "soft-margin", team_size=size)

    @rule(minutes=st.sampled_from([70, 1500, 3000]))
    def wait(self, minutes):
        self.clock.shift(timedelta(minutes=minutes))
        for person in (self.room.instructor, *self.students):  # which keeps them signed in
            with person.client.session_transaction() as session:
                session.modified = True

    def replace(self, who):
        self.students[who], self.had[who], self.best[who] = self.room.add(), set(), 0
        self.merged.discard(who)

    @rule(pair=TWO_STUDENTS)
    def merge(self, pair):
        kept, gone = pair
        address = f"{self.room.url}/people/{self.students[kept].id}/merge?other={self.students[gone].id}"
        assert self.room.instructor.edit(address, {}, selector="main form").status_code == 200
        self.had[kept] |= self.had[gone]
        self.merged.add(kept)
        self.replace(gone)

    @rule(who=STUDENTS)
    def erase(self, who):
        student = self.students[who]
        address = f"{self.room.url}/people/{student.id}/erasure"
        assert self.room.instructor.post(address, {"confirmation": student.user.name}).status_code == 200
        self.replace(who)

    @invariant()
    def nobody_gains_attempts_or_loses_a_score(self):
        for who, student in enumerate(self.students):
            grade = self.grade(who)
            submissions = submissions_of(self.exercise.item, student.id)
            graded = [submission for submission in submissions if not submission.set_aside]
            has = {submission.id for submission in submissions}
            assert has >= self.had[who] and grade.used == len(graded)
            scores = [after_penalty(submission, grade.rules.closes_at) for submission in graded]
            assert (grade.score or 0) == pytest.approx(max(scores, default=0))
            assert grade.used <= grade.rules.attempts or (who in self.merged and has == self.had[who])
            assert (grade.score or 0) >= self.best[who]
            self.had[who], self.best[who] = has, grade.score or 0


def test_random_teams(app, clock):
    options = settings(max_examples=4, stateful_step_count=12, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Teams(app, clock), settings=options)
