"""Answer requests for review, and list the open ones as an obstacle to closing the term."""

from collections import Counter

import sqlalchemy as sa
from flask import url_for
from flask_babel import _

from app.core.audit import Changes, record
from app.core.database import db, utcnow
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.changing import adjust, notify_phones
from app.domain.grades.formula.outside import enter_scores
from app.domain.grades.term.obstacles import Obstacle, Remedy, listing_obstacles
from app.features.reviews.models import IS_FOR_HELP, IS_OPEN, ReviewRequest
from app.features.reviews.subjects import grade_on, maximum_of, subject_name

ANSWERED = "review-answered"


def answer(by: Membership, request: ReviewRequest, reply: str, points: float | None = None) -> None:
    """Save the reply and, given `points`, the new score. The caller locks the item and the course."""
    subject = request.subject
    if points is not None:
        reason = _("Review at the student's request")
        if isinstance(subject, Item):
            override = points / maximum_of(subject, by.course)
            adjust(by, subject, request.user_id, {"override": override, "excused": False}, reason)
        else:
            enter_scores(by, {(subject, request.user_id): float(points)}, reason)
    db.session.flush()
    request.score_when_answered = grade_on(subject, by.course, request.user_id).as_student_sees_it().score
    request.reply = reply
    request.answered_at = utcnow()
    request.answerer_id = by.user_id
    changes: Changes = {} if isinstance(subject, Item) else {"column": (None, subject.name)}
    record(by, ANSWERED, changes | {"reply": (None, reply)}, item_id=request.item_id, student_id=request.user_id)
    notify_phones(by.course)


@listing_obstacles.connect
def _open_requests(course: Course) -> Obstacle:
    query = sa.select(ReviewRequest).filter_by(course_id=course.id).where(IS_OPEN, ~IS_FOR_HELP)
    waiting = db.session.scalars(query.order_by(ReviewRequest.id)).all()

    def answer_all(by: Membership) -> None:
        for request in waiting:
            answer(by, request, "")

    return Obstacle(
        "reviews",
        _("Requests for review that wait for an answer"),
        Counter(subject_name(request.subject) for request in waiting),
        {"keep": Remedy(_("Answer that the scores stand"), answer_all)},
        (url_for("reviews.queue"), _("Answer them one by one")),
        [request.id for request in waiting],
    )
