"""Find exams and their attempts."""

import sqlalchemy as sa

from app.core.database import db
from app.domain.courses.items.models import Item
from app.domain.courses.rules.in_effect import NEVER
from app.domain.work.attempts.models import AttemptMember
from app.features.exams.models import Exam, ExamAttempt

_WITH_STUDENTS = (
    sa.select(AttemptMember.user_id, ExamAttempt)
    .select_from(ExamAttempt)
    .join(ExamAttempt.members)
    .where(ExamAttempt.item_id == sa.bindparam("item_id"))
    .order_by(ExamAttempt.id)
    .execution_options(populate_existing=True)
)
# Built once: a full hall runs it for every save.
_OF_STUDENT = _WITH_STUDENTS.where(AttemptMember.user_id == sa.bindparam("user_id"))
_LOCKED = _OF_STUDENT.with_for_update(key_share=True)


def attempt_of(exam_id: int, user_id: int, *, lock: bool = False) -> ExamAttempt | None:
    """Return the student's attempt. Only a merge of accounts leaves two, and then it is the later one."""
    rows = db.session.execute(_LOCKED if lock else _OF_STUDENT, {"item_id": exam_id, "user_id": user_id}).all()
    return rows[-1].ExamAttempt if rows else None


def attempts_by_student(exam_id: int) -> dict[int, ExamAttempt]:
    return dict(db.session.execute(_WITH_STUDENTS, {"item_id": exam_id}).all())


def is_begun(exam_id: int) -> bool:
    """Whether any student has begun the exam."""
    return db.session.execute(_WITH_STUDENTS.limit(1), {"item_id": exam_id}).first() is not None


def exams_of(course_id: int) -> list[Exam]:
    """Return the course's exams, drafts included, the earliest first."""
    query = sa.select(Exam).join(Item).where(Item.course_id == course_id).options(sa.orm.contains_eager(Exam.item))
    return sorted(db.session.scalars(query), key=lambda exam: (exam.item.rules.opens_at or NEVER, exam.item_id))
