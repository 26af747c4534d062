"""The gradebook: the one source of every grade that a page, an export or the LMS is given."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course
from app.domain.courses.rules.class_grades import grade_items, ids_to_query
from app.domain.courses.rules.embargo import under_embargo
from app.domain.grades.formula.calculation import FormulaLayout
from app.domain.grades.formula.outside import cells_of, columns_of
from app.domain.grades.formula.syllabus import Formula, formula_of
from app.domain.grades.gradebook.grades import OutsideGrade
from app.domain.grades.gradebook.transcript import Transcript


def gradebook(
    course: Course,
    items: Sequence[Item] | None = None,
    *,
    user_id: int | None = None,
    among: Collection[int] | None = None,
    now: datetime | None = None,
    formula: Formula | None = None,
) -> dict[int, Transcript]:
    """Return transcripts by user id: one person's, some students', or the class's. The number of queries is fixed.

    With no `items` they cover the whole course and follow `formula`, or else the course's own. With some, and no
    `formula`, a total is their weighted mean.
    """
    user_ids = among if user_id is None else [user_id]
    if items is None:
        items = course_items(course)
        if formula is None and course.formula:
            formula = formula_of(course)
    grades = grade_items(course, items, user_ids, now=now)
    if formula is None:
        return {student_id: Transcript(by_item, course.scale) for student_id, by_item in grades.items()}

    columns = columns_of(course)
    cells = cells_of(columns, ids_to_query(course, user_ids))
    layout = FormulaLayout.of(formula, course.scale, items, columns)
    transcripts = {}
    for student_id, by_item in grades.items():
        outside = {column.id: OutsideGrade.of(column, cells.get((column.id, student_id))) for column in columns}
        transcripts[student_id] = Transcript(by_item, course.scale, outside, layout)
    return transcripts


def visible_transcript(course: Course, user_id: int, items: Sequence[Item] | None = None) -> Transcript:
    """Return a student's transcript as they see it, without the scores and the keys that are hidden from them."""
    transcript = gradebook(course, items, user_id=user_id)[user_id].as_student_sees_it()
    return replace(transcript, grades=under_embargo(transcript.grades, user_id))
