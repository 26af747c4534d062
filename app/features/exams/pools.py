"""Arrange an exam's questions in pools. A fixed question is a pool of one.

Every question of a pool is worth the same, so that every paper is. The caller locks the exam's item.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from flask_babel import _

from app.core.audit import record
from app.core.database import db
from app.core.grouping import group_by
from app.core.pages.languages import exact
from app.core.refusal import Refusal
from app.domain.content.bundles import AvailableLesson, required_lesson
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.setup.lessons import ItemKey, add_item, item_fields, item_key
from app.features.exams.models import Exam
from app.features.exams.queries import is_begun

QUESTIONS_CHANGED = "exam-questions-changed"
MAX_QUESTIONS = 200  # in all of an exam's pools
# The search for a faulty line would solve the exercise for the student.
CHILD_RULES = {"hold_key": True, "skip_search": True}


@dataclass
class Pool:
    items: list[Item]
    count: int  # drawn for each student
    points: float  # of each

    @property
    def drawn_count(self) -> int:
        """How many a new paper gets, which is less than `count` if too many were withdrawn."""
        return min(self.count, sum(not item.withdrawn_at for item in self.items))


def pools_of(exam: Exam) -> list[Pool]:
    by_number = group_by(exam.item.children, lambda child: child.number)
    return [Pool(items, exam.draw_counts[number - 1], items[0].rules.weight) for number, items in by_number.items()]


def points_and_count(exam: Exam) -> tuple[float, int]:
    """Return the points and the number of questions of any one paper."""
    pools = pools_of(exam)
    return sum(pool.drawn_count * pool.points for pool in pools), sum(pool.drawn_count for pool in pools)


def described(pools: Sequence[Pool]) -> list[str]:
    """Return each pool as the audit log shows it, such as "2/5 × 1.5": two drawn from five, of 1.5 points each."""
    return [f"{pool.count}/{len(pool.items)} × {exact(pool.points)}" for pool in pools]


def _paper_shape(pools: Sequence[Pool]) -> list[tuple[int, list[Item]]]:
    return [(pool.count, pool.items) for pool in pools]


def arrange(by: Membership, exam: Exam, pools: Sequence[Pool]) -> bool:
    """Make these the exam's pools, deleting any other question. Return whether anything changed."""
    before = pools_of(exam)
    pools = [Pool(pool.items, min(pool.count, len(pool.items)), pool.points) for pool in pools if pool.items]
    if pools == before:
        return False
    if _paper_shape(pools) != _paper_shape(before) and is_begun(exam.item_id):
        raise Refusal(_("Someone has begun, so the questions and how many are drawn cannot change. The points can."))
    kept = [item for pool in pools for item in pool.items]
    if len(kept) > MAX_QUESTIONS:
        raise Refusal(_("An exam can have at most %(count)s questions in all its pools.", count=MAX_QUESTIONS))
    if not (exam.item.is_draft or any(pool.points for pool in pools)):
        raise Refusal(_("A published exam needs a question that is worth points."))
    removed = [item.id for pool in before for item in pool.items if item not in kept]
    for number, pool in enumerate(pools, 1):
        for place, item in enumerate(pool.items, 1):
            item.parent_id = exam.item_id
            item.position = kept.index(item)
            item.number = number
            item.question_number = place if len(pool.items) > 1 else 0
            item.rules.weight = pool.points
    exam.draw_counts = [pool.count for pool in pools]
    db.session.execute(sa.delete(Item).where(Item.id.in_(removed)))
    db.session.expire(exam.item, ["children"])
    record(by, QUESTIONS_CHANGED, {"pools": (described(before), described(pools))}, item_id=exam.item_id)
    return True


def keys_in(exam: Exam, lesson_id: str) -> set[ItemKey]:
    """Return which of a lesson's questions the exam has."""
    return {item_key(child) for child in exam.item.children if child.source_lesson_id == lesson_id}


def new_questions(exam: Exam, source: AvailableLesson, keys: Sequence[ItemKey]) -> list[Item]:
    """Copy these questions and exercises from a lesson, with what the course has changed in their keys and rubrics.

    They are part of the exam once they are `arrange`d.
    """
    fields_by_key = item_fields(required_lesson(source.id, source.bundle), source.bundle)
    exam_item = exam.item
    for item in course_items(exam_item.course, source.id):
        fields_by_key.get(item_key(item), {}).update(corrections=item.corrections, marked_part=item.marked_part)
    of_exam = {"course_id": exam_item.course_id, "lesson_id": exam_item.lesson_id, "lesson_title": exam_item.title}
    return [add_item(CHILD_RULES, source_lesson_id=source.id, **fields_by_key[key] | of_exam) for key in keys]
