"""The requests of the course, or of the chosen section, as staff work through them."""

import sqlalchemy as sa
from flask import abort, url_for

from app.core.database import db
from app.domain.courses.members.access import course
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.sections import chosen_section_id
from app.features.reviews.models import IS_OPEN, ReviewRequest


def requests_where(condition: sa.ColumnElement[bool]) -> sa.Select[ReviewRequest]:
    students = student_user_ids(course().id, chosen_section_id(), with_dropped=True)
    return (
        sa.select(ReviewRequest).filter_by(course_id=course().id).where(condition, ReviewRequest.user_id.in_(students))
    )


def request_or_404(request_id: int, condition: sa.ColumnElement[bool]) -> ReviewRequest:
    """Return the course's request as it is now, for a caller that may just have waited for a lock."""
    query = sa.select(ReviewRequest).filter_by(id=request_id, course_id=course().id).where(condition)
    return db.session.scalar(query.execution_options(populate_existing=True)) or abort(404)


def answering_url(asked: ReviewRequest) -> str:
    return url_for("help.answer" if asked.question_id else "reviews.review", request_id=asked.id)


def url_after(asked: ReviewRequest) -> str:
    """Return the page of the next request that waits, or else the queue."""
    later = requests_where(IS_OPEN).order_by(ReviewRequest.id < asked.id, ReviewRequest.id).limit(1)
    following = db.session.scalar(later)
    return answering_url(following) if following else url_for("reviews.queue")
