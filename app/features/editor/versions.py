"""Which version of a lesson each course has pinned, and what another would change."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from app.core.database import db
from app.domain.content.models import AuthoredLesson, Bundle
from app.domain.content.snapshots import digest_of, exercise_of
from app.domain.courses.items.access import lesson_of
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course, Membership, Role
from app.domain.courses.setup.lessons import item_key, lesson_contents, rules_for_new_items
from app.domain.identity.models import User
from app.domain.identity.sessions import me
from app.domain.work.answers.models import Answer
from app.domain.work.submissions.models import CodeSubmission, SubmissionShare
from grading.lessons import Exercise, Lesson
from grading.questions import Question


def items_using(lesson: AuthoredLesson, course_id: int) -> list[Item]:
    """Return the course's items from any version of the lesson, or else from the installed lesson that it copies."""
    in_course = sa.select(Item).filter_by(course_id=course_id, parent_id=None).order_by(Item.position)
    published = in_course.where(Item.bundle.in_(sa.select(Bundle.digest).filter_by(lesson_id=lesson.id)))
    original = in_course.filter_by(lesson_id=lesson.copy_of or lesson.id, bundle=None)
    return list(db.session.scalars(published)) or list(db.session.scalars(original))


def taught_courses() -> Sequence[Course]:
    """Return the unarchived courses that the user is an instructor of, newest first."""
    taught = sa.select(Course).join(Membership).where(Membership.user_id == me().id, Membership.role == Role.INSTRUCTOR)
    return db.session.scalars(taught.where(~Course.archived).order_by(Course.id.desc())).all()


def lessons_in(course: Course) -> dict[str, str]:
    """Return the course's id for each lesson that it has. A copy that replaced an installed lesson goes by that id."""
    query = sa.select(Item.lesson_id, Bundle.lesson_id).select_from(Item).outerjoin(Bundle)
    pairs = db.session.execute(query.where(Item.course_id == course.id, Item.parent_id.is_(None)).distinct())
    return {name: in_course for in_course, authored in pairs for name in (in_course, authored) if name}


def versions_by_course(lesson: AuthoredLesson, bundles: list[Bundle]) -> list[tuple[Course, int | None]]:
    """Return the user's courses, each with its version number: 0 for the installed original, None if it has none."""
    numbers = {bundle.digest: bundle.number for bundle in bundles}
    versions = []
    for course in taught_courses():
        items = items_using(lesson, course.id)
        versions.append((course, numbers.get(str(items[0].bundle), 0) if items else None))
    return versions


@dataclass
class ItemChange:
    names: dict[str, Any]  # its title and number
    item: Item | None  # None where it is new
    before: Question | Exercise | None
    after: Question | Exercise | None
    answered: list[User] = field(default_factory=list)
    weight: float = 1  # that a new one arrives with


def students_with_work(items: list[Item]) -> dict[int, list[User]]:
    """Return the students who have work on each item, by item id."""
    ids = [item.id for item in items]
    work = sa.union(
        *(
            sa.select(model.item_id, model.user_id).where(model.item_id.in_(ids))
            for model in (Answer, CodeSubmission, SubmissionShare)
        )
    ).subquery()
    student = (
        (Membership.user_id == User.id)
        & (Membership.course_id == items[0].course_id)
        & (Membership.role == Role.STUDENT)
    )
    query = sa.select(work.c.item_id, User).join(User, User.id == work.c.user_id).join(Membership, student)
    answered: dict[int, list[User]] = {}
    for item_id, user in db.session.execute(query.order_by(User.name)):
        answered.setdefault(item_id, []).append(user)
    return answered


def differences(items: list[Item], target: Lesson) -> list[ItemChange]:
    """Return the items that moving to `target` would add, edit or remove."""
    items = [item for item in items if item.type.is_in_lesson]  # the others follow their parents
    contents = lesson_contents(target)
    answered = students_with_work(items)
    new_rules = rules_for_new_items(items, contents, is_untouched=not answered)
    present = {item_key(item): item for item in items}
    changes = []
    for key, (after, names) in contents.items():
        item = present.get(key)
        before = exercise_of(item.snapshot_id) if item and not item.withdrawn_at else None
        if before is None or digest_of(before) != digest_of(after):
            weight = new_rules.get(key, {}).get("weight", item.rules.weight if item else 1)
            changes.append(ItemChange(names, item, before, after, answered.get(item.id, []) if item else [], weight))
    for key, item in present.items():
        if key not in contents and not item.withdrawn_at:
            names = {"title": item.title, "number": item.number}
            before = exercise_of(item.snapshot_id)
            changes.append(ItemChange(names, item, before, None, answered.get(item.id, []), item.rules.weight))
    return changes


def other_texts_differ(items: list[Item], target: Lesson) -> bool:
    """Whether `target` changes any text that is not a question or an exercise."""

    def texts(lesson: Lesson) -> object:
        pauses = [(pause.id, pause.title, pause.recap, pause.figures, pause.practice) for pause in lesson.pauses]
        return lesson.title, lesson.intro, lesson.closing, pauses

    current = lesson_of(items[0])
    return current is None or texts(current) != texts(target)
