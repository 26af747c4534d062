"""The demo's timed exams."""

import random
from datetime import datetime, timedelta

from app.core.database import db, utcnow
from app.domain.content.bundles import AvailableLesson
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.changing import assign_settings
from app.domain.courses.setup.lessons import ItemKey
from app.domain.grades.formula.syllabus import place_key
from app.features.demo.term import SYLLABUS, UNIT_WITH_TIMED_EXAM
from app.features.exams.models import Exam
from app.features.exams.paper import paper_of
from app.features.exams.pools import Pool, arrange, new_questions
from app.features.exams.queries import attempt_of
from app.features.exams.room_code import new_room_code
from app.features.exams.setup import create_exam, set_published
from app.features.exams.sitting import Change, begin, hand_in, save
from grading.questions import ScoredQuestion

PoolPlan = tuple[str, str, int, float]  # the questions' kind, their slugs, how many are drawn, and the points of each


def _publish(
    instructor: Membership, name: str, lesson_id: str, plans: list[PoolPlan], **rules: float | datetime
) -> Exam:
    exam = create_exam(instructor, name)
    assign_settings(exam.item, rules)
    pools = []
    for kind, slugs, count, points in plans:
        keys = [ItemKey(kind, slug) for slug in slugs.split()]
        pools.append(Pool(new_questions(exam, AvailableLesson(lesson_id, {}), keys), count, points))
    arrange(instructor, exam, pools)
    set_published(instructor, exam, published=True)
    return exam


def add_next_exam(instructor: Membership) -> Exam:
    """Publish the term's exam on this week's lesson, for next week."""
    course = instructor.course
    day = utcnow().astimezone(course.zone) + timedelta(days=6)
    opens_at = day.replace(hour=10, minute=0, second=0, microsecond=0)
    pools = [("block", "1 2 3 4 5", 3, 1.5), ("open", "2 3", 1, 2.5), ("code", "geometry", 1, 3)]
    window = {"opens_at": opens_at, "closes_at": opens_at + timedelta(hours=2)}
    exam = _publish(instructor, f"Prova {UNIT_WITH_TIMED_EXAM}", "svm", pools, minutes=90, **window)
    exam.room_code = new_room_code()
    place = {
        "lessons": SYLLABUS.lessons | {exam.item.lesson_id: UNIT_WITH_TIMED_EXAM},
        "placed": {place_key(exam.item): SYLLABUS.categories[0].id},
    }
    course.formula = SYLLABUS.model_copy(update=place).model_dump_json()
    return exam


def add_mock_exam(instructor: Membership, sitters: list[Membership], closes_at: datetime) -> Exam:
    """Publish an exam that is open now. These students begin it, and half of them hand it in."""
    # Not on the SVM lesson, since an exam hides the keys of the lessons that it draws on.
    pools = [("block", "1 2", 2, 3.0), ("open", "1 2", 1, 4.0)]
    window = {"opens_at": utcnow().replace(minute=0, second=0, microsecond=0), "closes_at": closes_at}
    exam = _publish(instructor, "Simulado", "regression", pools, minutes=30, weight=0, **window)
    rng = random.Random(11)
    for number, student in enumerate(sitters):
        rules = rules_for(student, exam.item)
        begin(student, rules, room_code="")
        db.session.flush()
        attempt = attempt_of(exam.item_id, student.user_id)
        assert attempt is not None
        for entry in paper_of(attempt, student.user_id):
            if isinstance(entry.question, ScoredQuestion):
                fields = entry.question.simulate_form(entry.variant, lambda _part: rng.random() < 0.85)
                save(rules, attempt, student.user_id, Change(entry.item.id, fields, rules.now))
        if number % 2:
            hand_in(rules, attempt)
    return exam
