"""The timed exam of the demo's term. It is here because it joins two features."""

from datetime import timedelta

import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.content.bundles import AvailableLesson
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.changing import assign_settings
from app.domain.courses.setup.lessons import ItemKey
from app.domain.grades.formula.syllabus import place_key
from app.features.demo.term import SYLLABUS, UNIT_WITH_TIMED_EXAM
from app.features.exams.models import Exam
from app.features.exams.pools import Pool, arrange, new_questions
from app.features.exams.room_code import new_room_code
from app.features.exams.setup import create_exam, set_published


def add_next_exam(course: Course) -> Exam:
    """Publish the exam on this week's lesson, for next week."""
    instructor = db.session.scalars(sa.select(Membership).filter_by(course_id=course.id, is_owner=True)).one()
    exam = create_exam(instructor, f"Prova {UNIT_WITH_TIMED_EXAM}")
    exam.room_code = new_room_code()
    opens_at = (utcnow().astimezone(course.zone) + timedelta(days=6)).replace(
        hour=10, minute=0, second=0, microsecond=0
    )
    assign_settings(exam.item, {"minutes": 90, "opens_at": opens_at, "closes_at": opens_at + timedelta(hours=2)})

    def pool(kind: str, slugs: str, count: int, points: float) -> Pool:
        keys = [ItemKey(kind, slug) for slug in slugs.split()]
        return Pool(new_questions(exam, AvailableLesson("svm", {}), keys), count, points)

    pools = [pool("block", "1 2 3 4 5", 3, 1.5), pool("open", "2 3", 1, 2.5), pool("code", "geometry", 1, 3)]
    arrange(instructor, exam, pools)
    set_published(instructor, exam, published=True)
    place = {
        "lessons": SYLLABUS.lessons | {exam.item.lesson_id: UNIT_WITH_TIMED_EXAM},
        "placed": {place_key(exam.item): SYLLABUS.categories[0].id},
    }
    course.formula = SYLLABUS.model_copy(update=place).model_dump_json()
    return exam
