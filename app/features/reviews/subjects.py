"""What a request is about: a question, an exercise, or a column of work done outside Margem."""

from flask import url_for

from app.domain.courses.items.access import full_item_name
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course
from app.domain.courses.rules.grades import Grade
from app.domain.grades.formula.outside import cells_of
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.grades import OutsideGrade
from app.features.reviews.models import Subject


def grade_on(subject: Subject, course: Course, user_id: int) -> Grade | OutsideGrade:
    if isinstance(subject, Item):
        return gradebook(course, [subject], user_id=user_id)[user_id].grades[subject.id]
    return OutsideGrade.of(subject, cells_of([subject], [user_id]).get((subject.id, user_id)))


def subject_name(subject: Subject) -> str:
    return full_item_name(subject) if isinstance(subject, Item) else subject.name


def maximum_of(subject: Subject, course: Course) -> float:
    """Return the maximum that the subject's score is shown out of."""
    return course.scale if isinstance(subject, Item) else subject.maximum


def asking_url(subject: Subject) -> str:
    if isinstance(subject, Item):
        return url_for("asking.about_item", item_id=subject.id)
    return url_for("asking.about_column", column_id=subject.id)
