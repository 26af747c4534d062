"""Find an exam's attempts."""

import sqlalchemy as sa

from app.core.database import db
from app.domain.work.attempts.models import AttemptMember
from app.features.exams.models import ExamAttempt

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


def attempt_of(exam_id: int, user_id: int) -> ExamAttempt | None:
    """Return the student's attempt. Only a merge of accounts leaves two, and then it is the later one."""
    rows = db.session.execute(_OF_STUDENT, {"item_id": exam_id, "user_id": user_id}).all()
    return rows[-1].ExamAttempt if rows else None


def attempts_by_student(exam_id: int) -> dict[int, ExamAttempt]:
    return dict(db.session.execute(_WITH_STUDENTS, {"item_id": exam_id}).all())


def is_begun(exam_id: int) -> bool:
    """Whether any student has begun the exam."""
    return db.session.execute(_WITH_STUDENTS.limit(1), {"item_id": exam_id}).first() is not None
