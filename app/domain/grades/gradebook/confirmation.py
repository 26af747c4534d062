"""No grade moves unseen: a staff request that changes grades commits only once its sender has seen the changes.

It holds for every POST to a staff view of a course, with no code in the view. At the commit, the gradebook is compared
with the committed one. If it differs, the transaction is rolled back and a page lists the changes, with a button that
sends the same form again together with their fingerprint.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from flask import Flask, Response, g, get_flashed_messages, has_request_context, redirect, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from app.core.audit import Changes, record, recorded_entries
from app.core.database import db
from app.core.pages.access import STAFF_ACCESS, policy_of
from app.core.pages.responses import GO_BACK_FIELD, is_going_back, local_path, previous_page
from app.core.pages.versions import fingerprint, is_saving
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import course
from app.domain.courses.members.models import Course, Membership
from app.domain.grades.formula.models import OutsideColumn
from app.domain.grades.formula.syllabus import formula_of
from app.domain.grades.gradebook.changes import (
    ScoreChange,
    StudentChange,
    compare_items,
    standing_name,
    uncommitted_changes,
)
from app.domain.identity.models import User

FIELD = "confirmed_changes"
GRADE_CORRECTED = "grade-corrected"  # in the audit log, once for each score that a correction changed
GRADES_CHANGED = "grades-changed"  # in the audit log, once for each student
ITEM_PREFIX, COLUMN_PREFIX = "item:", "column:"  # of that entry's fields, before an item's id or a column's name


class GoingBack(Exception):
    """The request came from the confirmation page's "Go back", so it must store nothing."""


class UnconfirmedChanges(Exception):
    def __init__(self, changes: Sequence[StudentChange]) -> None:
        self.changes = changes


@dataclass
class GradeCheck:
    """What to compare at the request's commit, and which scores its sender is setting on purpose."""

    students: dict[int, set[int] | None]  # by course id; None for the whole class
    edited_cells: set[tuple[int, int]] = field(default_factory=set)  # student id, and key in `Transcript.by_key`
    live_item_ids: set[int] = field(default_factory=set)
    merged_into: dict[int, int] = field(default_factory=dict)  # the id of the account that stays, by that of the other

    def is_intended(self, change: StudentChange, score: ScoreChange) -> bool:
        """Return whether the request declared this change of score, so that it needs no confirmation."""
        if score.key not in self.live_item_ids:
            return (change.student_id, score.key) in self.edited_cells
        grade = change.before.grades[score.key]
        loses_time = grade.rules.closes_at is not None and not grade.used  # homework that is run in the lecture
        return not (score.was_shown or loses_time)

    def needs_confirming(self, change: StudentChange) -> bool:
        """Return whether any change was not intended, or the new total overturns a pass or a fail."""
        scores = change.scores
        return change.overturns_standing or not scores or not all(self.is_intended(change, score) for score in scores)


def limit_grade_check_to(student_user_ids: Collection[int], course_ids: Iterable[int]) -> None:
    """Compare these students alone, in these courses. It spares reading the whole class."""
    g.grade_check.students = {course_id: set(student_user_ids) for course_id in course_ids}


def declare_merge(gone_id: int, kept_id: int, course_ids: Iterable[int]) -> None:
    """Declare that one account is merged into another, so that what either loses is shown."""
    limit_grade_check_to([gone_id, kept_id], course_ids)
    g.grade_check.merged_into[gone_id] = kept_id


def declare_edited_cells(cells: Iterable[tuple[Item | OutsideColumn, int]]) -> None:
    """Declare that the request sets these scores, each with its student's id, and affects nobody else.

    With no cells, it declares that the request changes no grade.
    """
    check: GradeCheck = g.grade_check
    for subject, student_id in cells:
        check.edited_cells.add(
            (student_id, (subject.parent or subject).id if isinstance(subject, Item) else -subject.id)
        )
    limit_grade_check_to({student_id for student_id, _key in check.edited_cells}, [g.course_id])


def declare_live_step(items: Iterable[Item]) -> None:
    """Declare that the request is a step of a live pause, which settles the scores that no student has seen yet.

    Any other change is still confirmed, with the list of names folded, since the page is on the projector.
    """
    g.grade_check.live_item_ids.update(item.id for item in items)


def _begin_check() -> None:
    if is_saving() and request.endpoint and policy_of(request.endpoint).access in STAFF_ACCESS:
        g.grade_check = GradeCheck({g.course_id: None})


def _end_check(response: Response) -> Response:
    g.pop("grade_check", None)
    return response


def _logged_fields(change: StudentChange) -> Changes:
    fields: Changes = {}
    for score in change.scores:
        subject = score.subject
        name = f"{ITEM_PREFIX}{subject.id}" if isinstance(subject, Item) else f"{COLUMN_PREFIX}{subject.name}"
        fields[name] = (score.before, score.after)
    for name, (before, after) in {"total": change.totals, "standing": change.standings}.items():
        if before != after:
            fields[name] = (before, after)
    return fields


def _fingerprint(changes: Sequence[StudentChange]) -> str:
    """Identify whose grades change, and their changes of score and standing.

    Totals are left out, since they move whenever a student answers anything. So are the ids of items, since an item
    that the request adds gets another id each time.
    """
    listed = []
    for change in changes:
        scores = [(score.before, score.after) for score in change.scores]
        listed.append((change.student_id, scores, change.standings))
    return fingerprint(listed)


def _is_routine_live_step(check: GradeCheck) -> bool:
    """Return whether a live step needs no confirmation. It reads the pause's items, and few whole transcripts."""
    has_pass_mark = formula_of(course()).pass_mark is not None
    in_doubt = []
    for change in compare_items(course().id, check.live_item_ids):
        if not all(check.is_intended(change, score) for score in change.scores):
            return False
        if has_pass_mark and change.may_affect_standing:
            in_doubt.append(change.student_id)
    return not (in_doubt and any(map(check.needs_confirming, uncommitted_changes(course().id, in_doubt, {}))))


# First among the listeners, so that the others do not take the commit for granted.
@sa.event.listens_for(Session, "before_commit", insert=True)
def _check_before_commit(_session: Session) -> None:
    check: GradeCheck | None = g.get("grade_check") if has_request_context() else None
    if check is None:
        return
    if is_going_back():
        raise GoingBack
    if check.live_item_ids and _is_routine_live_step(check):
        return
    changes: list[StudentChange] = []
    for course_id, students in check.students.items():
        changes += uncommitted_changes(course_id, students, check.merged_into)
    if not any(map(check.needs_confirming, changes)):
        return
    changes.sort(key=lambda change: (change.course_id, change.student_id))
    if request.form.get(FIELD) != _fingerprint(changes):
        raise UnconfirmedChanges(changes)
    for change in changes:
        by = db.session.get_one(Membership, (change.course_id, g.member.user_id))
        student_id = check.merged_into.get(change.student_id, change.student_id)
        record(by, GRADES_CHANGED, _logged_fields(change), student_id=student_id)


def _most_harmful_first(change: StudentChange) -> tuple[bool, float]:
    return not change.overturns_standing, change.total_difference


def _by_id(model: Any, ids: Collection[int]) -> dict[int, Any]:
    return {row.id: row for row in db.session.scalars(sa.select(model).where(model.id.in_(ids)))}


def _confirmation_page(unconfirmed: UnconfirmedChanges) -> tuple[str, int]:
    actions = [entry for entry in recorded_entries() if entry.action != GRADE_CORRECTED]
    db.session.rollback()
    # Warnings bear on the decision. Any other message speaks of what has just been undone.
    warnings = get_flashed_messages(category_filter=["warning"])
    changes = unconfirmed.changes
    is_stale = FIELD in request.form
    memberships = sa.select(Membership.course_id, Membership.user_id).where(
        Membership.course_id.in_({change.course_id for change in changes}), Membership.dropped_at.is_not(None)
    )
    page = render_template(
        "gradebook/confirmation.html",
        actions=actions,
        changes=sorted(changes, key=_most_harmful_first),
        students=_by_id(User, {change.student_id for change in changes}),
        courses=_by_id(Course, {change.course_id for change in changes}),
        dropped={(course_id, user_id) for course_id, user_id in db.session.execute(memberships)},
        fields=[(name, value) for name, value in request.form.items(multi=True) if name != FIELD],
        confirmation=(FIELD, _fingerprint(changes)),
        is_stale=is_stale,
        is_projected=bool(g.grade_check.live_item_ids),
        warnings=warnings,
        standing_name=standing_name,
        go_back=(GO_BACK_FIELD, previous_page()),
    )
    return page, 409 if is_stale else 200


def _back_to_previous_page(_going_back: GoingBack) -> ResponseReturnValue:
    """Answer "Go back" with a redirect, for a view that has no form to show again."""
    db.session.rollback()
    get_flashed_messages()
    return redirect(local_path(request.form[GO_BACK_FIELD]), 303)


def init_app(app: Flask) -> None:
    """Register the check. Call this after the access guard's `init_app`, which finds the course."""
    app.before_request(_begin_check)
    app.after_request(_end_check)
    app.register_error_handler(GoingBack, _back_to_previous_page)
    app.register_error_handler(UnconfirmedChanges, _confirmation_page)
