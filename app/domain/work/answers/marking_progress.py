"""Count and find the answers that staff have to mark."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from app.core.database import db
from app.core.grouping import group_by
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Course
from app.domain.courses.rules.class_grades import grade_items
from app.domain.courses.rules.embargo import is_under_way
from app.domain.work.answers.markable import markable_kind, marked_items
from app.domain.work.answers.models import Mark


@dataclass(frozen=True)
class MarkingProgress:
    answered: int = 0
    marked: int = 0

    @property
    def waiting(self) -> int:
        return self.answered - self.marked


def still_sitting(exam: Item | None) -> list[int]:
    """Return the students who have begun the exam and can still change their answers."""
    grades = grade_items(exam.course, [exam]) if exam and is_under_way(exam) else {}
    return [
        user_id
        for user_id, by_item in grades.items()
        for grade in by_item.values()
        if grade.children and grade.can_answer
    ]


def queued_answers(items: Sequence[Item], section_id: int | None = None) -> sa.Subquery:
    """Return the rows of `marking_query` for the course's students. The items are of one course and one kind."""
    query = markable_kind(items[0]).marking_query([item.id for item in items])
    columns = query.selected_columns
    for exam, questions in group_by(items, lambda item: item.parent).items():
        if sitting := still_sitting(exam):  # their next keystroke would replace what was marked
            query = query.where(~(columns.item_id.in_([item.id for item in questions]) & columns.user_id.in_(sitting)))
    return query.where(columns.user_id.in_(student_user_ids(items[0].course_id, section_id))).subquery()


def _by_kind(items: Sequence[Item]) -> Collection[list[Item]]:
    return group_by(marked_items(items), markable_kind).values()


def marking_progress(items: Sequence[Item], section_id: int | None = None) -> dict[int, MarkingProgress]:
    """Count the answers and marks of each item that staff mark, by item id."""
    progress = {item.id: MarkingProgress() for item in marked_items(items)}
    for of_kind in _by_kind(items):
        queued = queued_answers(of_kind, section_id).c
        counts = (sa.func.count(queued.answer_id.distinct()), sa.func.count(Mark.answer_id.distinct()))
        query = sa.select(queued.item_id, *counts).outerjoin(Mark, Mark.answer_id == queued.answer_id)
        for item_id, answered, marked in db.session.execute(query.group_by(queued.item_id)):
            progress[item_id] = MarkingProgress(answered, marked)
    return progress


def lessons_to_mark(course: Course, section_id: int | None = None) -> set[str]:
    """Return the ids of the lessons with an answer that waits for a mark."""
    lessons: set[str] = set()
    for of_kind in _by_kind(course_items(course, with_unlisted=True)):
        queued = queued_answers(of_kind, section_id).c
        unmarked = sa.select(queued.item_id).where(~sa.exists().where(Mark.answer_id == queued.answer_id))
        lessons.update(db.session.scalars(sa.select(Item.lesson_id).where(Item.id.in_(unmarked))))
    return lessons
