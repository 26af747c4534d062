"""Calculate until when a student may ask for a score to be reviewed. The deadline is never stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, time

import sqlalchemy as sa

from app.core.audit import AuditEntry, audit_condition, record
from app.core.database import db
from app.domain.courses.items.listing import with_children_for_parents
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.grades import Grade
from app.domain.courses.rules.in_effect import days_later
from app.domain.courses.setup.copying import course_copied
from app.domain.grades.formula.outside import SCORE_ENTERED
from app.domain.grades.gradebook.confirmation import COLUMN_PREFIX, GRADES_CHANGED, ITEM_PREFIX
from app.domain.grades.gradebook.grades import OutsideGrade, subject_of
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.submissions.marked_part import answered_by
from app.domain.work.submissions.models import CodeSubmission, Result, Use
from app.domain.work.submissions.sharing import belongs_to_student
from app.features.reviews.models import ReviewWindow, Subject

WINDOW_CHANGED = "review-window-changed"
CHANGES_OF_SCORE = ("student-adjusted", "grade-corrected", SCORE_ENTERED)


def window_of(course: Course) -> ReviewWindow | None:
    return db.session.get(ReviewWindow, course.id, populate_existing=True)


def set_window(by: Membership, days: int | None) -> bool:
    """Set the days to ask for a review (None: no reviews), and return whether that changed. Lock the course first."""
    window = window_of(by.course)
    if days == (before := window.days if window else None):
        return False
    if window and days:
        window.days = days
    elif window:
        db.session.delete(window)
    else:
        db.session.add(ReviewWindow(course_id=by.course_id, days=days))
    record(by, WINDOW_CHANGED, {"review_days": (before, days)})
    return True


@course_copied.connect
def _copy_window(original: Course, *, copy: Course) -> None:
    if window := window_of(original):
        db.session.add(ReviewWindow(course_id=copy.id, days=window.days))


def review_deadlines(
    student: Membership, window: ReviewWindow, grades: Sequence[Grade | OutsideGrade]
) -> dict[Subject, datetime]:
    """Return each subject's deadline: the end of the last day, counted from when its score came out or changed."""
    zone = student.course.zone
    given = _when_given(student, [subject_of(grade) for grade in grades])
    moments = {}
    for grade in grades:
        subject = subject_of(grade)
        start = max(
            [window.since, *_when_shown(grade), *given[subject.id if isinstance(subject, Item) else subject.name]]
        )
        last_day = (days_later(start, window.days, zone) or start).astimezone(zone).date()
        moments[subject] = datetime.combine(last_day, time(23, 59), zone)
    return moments


def _when_shown(grade: Grade | OutsideGrade) -> Iterator[datetime]:
    """Yield the times at which the score came out. The student's deadline is one, so no window ends before it."""
    if isinstance(grade, OutsideGrade):
        yield from filter(None, [grade.column.shown_at])
        return
    rules = grade.rules
    shows_at_once = not rules.item.type.score_reveals_key
    waits_for_the_class = not (shows_at_once or rules.hold_key)
    for moment in (rules.late_until or rules.closes_at, rules.last_moment_for_anyone if waits_for_the_class else None):
        if moment:
            yield min(moment, rules.released_at or moment)
    # Otherwise only the release ends it, or shows it.
    if rules.released_at and not (rules.closes_at and (shows_at_once or waits_for_the_class)):
        yield rules.released_at


def _when_given(student: Membership, subjects: Sequence[Subject]) -> dict[int | str, list[datetime]]:
    """Return when work was received, marked, graded or changed, by item id or (as it is logged) by column name."""
    items = [subject for subject in subjects if isinstance(subject, Item)]
    asked = with_children_for_parents(items)
    item_ids = [item.id for item in asked]
    moments: dict[int | str, list[datetime]] = defaultdict(list)
    answers = sa.select(Answer.item_id, Answer.received_at, Mark.marked_at).outerjoin(Mark)
    verdicts = sa.select(CodeSubmission.item_id, Result.graded_at).join(Result).where(Result.regrade_id.is_(None))
    for query in (
        answers.where(answered_by(student.user_id), Answer.item_id.in_(item_ids)),
        verdicts.where(
            belongs_to_student(student.user_id),
            CodeSubmission.item_id.in_(item_ids),
            CodeSubmission.use == Use.ATTEMPT,
        ),
    ):
        for item_id, *times in db.session.execute(query):
            moments[item_id] += filter(None, times)
    changes = audit_condition(student.course_id, *CHANGES_OF_SCORE, student_id=student.user_id)
    for entry in db.session.scalars(sa.select(AuditEntry).where(changes)):
        moments[entry.item_id or entry.changes["column"][1]].append(entry.at)
    confirmed = audit_condition(student.course_id, GRADES_CHANGED, student_id=student.user_id)
    for entry in db.session.scalars(sa.select(AuditEntry).where(confirmed)):
        for name in entry.changes:
            if name.startswith(ITEM_PREFIX):
                moments[int(name.removeprefix(ITEM_PREFIX))].append(entry.at)
            elif name.startswith(COLUMN_PREFIX):
                moments[name.removeprefix(COLUMN_PREFIX)].append(entry.at)
    for item in asked:
        if item.parent_id:
            moments[item.parent_id] += moments[item.id]
    return moments
