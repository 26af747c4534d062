"""Decide which scores a student may ask about, and save or withdraw a request. The caller locks the course."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from flask_babel import _

from app.core.database import db, utcnow
from app.core.grouping import group_by
from app.core.pages.responses import received_at
from app.core.refusal import Refusal
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import when
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.grades import Grade
from app.domain.courses.rules.in_effect import is_past
from app.domain.grades.gradebook.grades import OutsideGrade, subject_of
from app.features.reviews.models import IS_FOR_HELP, ReviewRequest, Subject, is_same_score
from app.features.reviews.windows import review_deadlines, window_of


@dataclass(frozen=True)
class ReviewCase:
    """One score as its student sees it, with their requests about it, newest first."""

    student: Membership
    grade: Grade | OutsideGrade
    requests: list[ReviewRequest]
    deadline: datetime | None  # None where the course takes no requests

    @property
    def subject(self) -> Subject:
        return subject_of(self.grade)

    @property
    def not_withdrawn(self) -> list[ReviewRequest]:
        return [request for request in self.requests if not request.withdrawn_at]

    @property
    def refusal_reason(self) -> str | None:
        """The reason why the student cannot ask for a review now, or None if they can."""
        course = self.student.course
        last = next(iter(self.not_withdrawn), None)
        if last and last.is_open:
            return _("Your request is waiting for an answer.")
        if last and is_same_score(last.score_when_answered, self.grade.score):
            return _("This score has been reviewed.")
        if self.deadline is None or course.closed_at or course.archived or self.student.dropped_at:
            return _("This course is not taking requests for review.")
        if self.grade.score is None:
            return _("There is no score to review yet.")
        if is_past(received_at(), self.deadline):
            return _("The time to ask for a review ended on %(time)s.", time=when(self.deadline))
        return None


def requests_of(student: Membership, *, for_help: bool = False) -> list[ReviewRequest]:
    query = sa.select(ReviewRequest).filter_by(course_id=student.course_id, user_id=student.user_id)
    query = query.where(IS_FOR_HELP if for_help else ~IS_FOR_HELP)
    return list(db.session.scalars(query.order_by(ReviewRequest.id.desc()).execution_options(populate_existing=True)))


def cases_of(student: Membership, grades: Sequence[Grade | OutsideGrade]) -> list[ReviewCase]:
    seen = [grade.as_student_sees_it() for grade in grades]
    window = window_of(student.course)
    asked = group_by(requests_of(student), lambda request: request.subject)
    moments = review_deadlines(student, window, seen) if window else {}
    return [ReviewCase(student, grade, asked[subject_of(grade)], moments.get(subject_of(grade))) for grade in seen]


def ask(case: ReviewCase, grounds: str) -> None:
    if refusal_reason := case.refusal_reason:
        raise Refusal(refusal_reason)
    for request in case.requests:
        if request.withdrawn_at:
            db.session.delete(request)
    about = {"item_id" if isinstance(case.subject, Item) else "column_id": case.subject.id}
    who = {"course_id": case.student.course_id, "user_id": case.student.user_id}
    db.session.add(ReviewRequest(grounds=grounds, score_when_asked=case.grade.score, **who, **about))


def withdraw(request: ReviewRequest) -> None:
    if request.answered_at:
        raise Refusal(_("Your request has just been answered, so it was not withdrawn."))
    request.withdrawn_at = request.withdrawn_at or utcnow()
    if request.question:
        request.question.deleted_at = request.withdrawn_at
