"""Save and answer requests for help with code. They share the reviews' queue, but have no window and move no score."""

from datetime import timedelta

from flask_babel import _

from app.core.audit import record
from app.core.database import db, utcnow
from app.core.refusal import Refusal
from app.domain.comments.models import CommentKind
from app.domain.comments.reading import withheld_items
from app.domain.comments.writing import add_comment
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.work.submissions.models import CodeSubmission
from app.features.reviews.asking import requests_of
from app.features.reviews.models import ReviewRequest

HELPED = "help-given"
# For each student and course.
MAX_OPEN = 3
MAX_PER_DAY = 20


def why_closed(student: Membership, item: Item) -> str | None:
    """Return why the student's code for this item gets no help now, or None if it does."""
    if student.dropped_at or student.course.closed_at or student.course.archived:
        return _("This course is not taking requests for help.")
    if withheld_items(student, [item]):
        return _("Because of an exam, you cannot ask about this code now.")
    return None


def refusal_reason(student: Membership, item: Item) -> str | None:
    """Return why the student cannot ask another question now, or None if they can."""
    if reason := why_closed(student, item):
        return reason
    requests = requests_of(student, for_help=True)
    if sum(request.is_open for request in requests) >= MAX_OPEN:
        return _("You have %(count)s questions waiting. Wait for an answer, or withdraw one.", count=MAX_OPEN)
    if sum(request.asked_at > utcnow() - timedelta(days=1) for request in requests) >= MAX_PER_DAY:
        return _("You can ask %(count)s questions in a day. Try again tomorrow.", count=MAX_PER_DAY)
    return None


def ask_for_help(student: Membership, submission: CodeSubmission, line: int, text: str) -> ReviewRequest:
    """Save the question, unless the same one is waiting. The caller locks the course and the submission."""
    for request in requests_of(student, for_help=True):
        asked = request.question
        if request.is_open and asked and (asked.submission_id, asked.line, asked.text) == (submission.id, line, text):
            return request
    if reason := refusal_reason(student, submission.item):
        raise Refusal(reason)
    request = ReviewRequest(
        course_id=student.course_id,
        user_id=student.user_id,
        item_id=submission.item_id,
        question=add_comment(student, submission, line, text, CommentKind.QUESTION, student.user_id),
        grounds=text,
        score_when_asked=submission.result.score if submission.result else 0,
    )
    db.session.add(request)
    return request


def give_help(by: Membership, request: ReviewRequest, reply: str) -> None:
    """Put the reply beside the question's line. The caller locks the course."""
    question = request.question
    assert question and question.submission
    add_comment(by, question.submission, question.line, reply, CommentKind.ANSWER, request.user_id)
    request.answered_at = utcnow()
    request.answerer_id = by.user_id
    record(by, HELPED, {"reply": (None, reply)}, item_id=request.item_id, student_id=request.user_id)
