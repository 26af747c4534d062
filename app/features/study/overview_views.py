"""A student's home page in a course, its lessons, and the page that explains their grade."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from flask import Blueprint, g, render_template, request

from app.core.grouping import group_by
from app.core.pages.access import Access, allow
from app.domain.courses.items.access import lesson_of
from app.domain.courses.items.kinds import ItemGroup
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.grades import Grade, Status
from app.domain.grades.formula.syllabus import formula_of
from app.domain.grades.gradebook.book import gradebook, visible_transcript
from app.domain.grades.gradebook.transcript import Transcript
from app.domain.identity.sessions import me
from app.domain.work.answers.drafts import items_awaiting_choice
from app.features.study import agenda

bp = Blueprint("progress", __name__, url_prefix=COURSE)


@bp.app_template_global()
def shared_deadline(transcript: Transcript, items: Sequence[Item]) -> datetime | None:
    """Return the deadline of the items that the student can still answer, if they all have the same."""
    grades = (transcript.grades[item.id] for item in items)
    deadlines = {grade.rules.closes_at for grade in grades if grade.can_answer}
    return deadlines.pop() if len(deadlines) == 1 else None


def _by_lesson(transcript: Transcript) -> Mapping[str, list[Grade]]:
    grades = (grade for grade in transcript.grades.values() if grade.rules.item.type.group is not ItemGroup.EXAMS)
    return group_by(grades, lambda grade: grade.rules.item.lesson_id)


def _lesson_context(transcript: Transcript, grades: Sequence[Grade]) -> dict[str, Any]:
    items = [grade.rules.item for grade in grades]
    return {"transcript": transcript, "items": items, "lesson": lesson_of(items[0]) if items else None}


@bp.get("")
@allow(Access.MEMBER)
def overview() -> str:
    """Show the home page, with the current lesson, or else only the lesson that the address names."""
    transcript = visible_transcript(course(), me().id)
    by_lesson = _by_lesson(transcript)
    if chosen := by_lesson.get(request.args.get("lesson", "")):
        g.listed_under = "lessons"
        return render_template("study/lesson.html", **_lesson_context(transcript, chosen))
    due = agenda.due(transcript.grades.values())
    live = transcript.grades.get(member().live_item_id or 0)
    has_agenda = len({grade.rules.item.lesson_id for grade in transcript.grades.values()}) > 1
    return render_template(
        "study/overview.html",
        **_lesson_context(transcript, _current_lesson(by_lesson, due, live)),
        has_agenda=has_agenda,
        counts=Counter(grade.status for grade in transcript.grades.values()),
        due=due,
        awaiting_choice=items_awaiting_choice(course().id, me().id),
        news=agenda.news(transcript, me().id) if has_agenda or transcript.outside else [],
    )


@bp.get("/lessons")
@allow(Access.MEMBER)
def lessons() -> str:
    transcript = visible_transcript(course(), me().id)
    due = agenda.due(transcript.grades.values())
    return render_template("study/lessons.html", transcript=transcript, lessons=_by_lesson(transcript), due=due)


def _current_lesson(
    lessons: Mapping[str, list[Grade]], due: Sequence[agenda.DueItems], live: Grade | None
) -> list[Grade]:
    """Return the grades of the lesson on the projector, or with the most pressing work, or else the last begun."""
    if live and live.rules.accepting:
        return lessons[live.rules.item.lesson_id]
    for line in due:
        if line.first.lesson_id in lessons:
            return lessons[line.first.lesson_id]
    for grades in reversed(list(lessons.values())):
        if any(grade.status is not Status.UPCOMING for grade in grades):
            return grades
    return next(iter(lessons.values()), [])


@bp.get("/my-grade")
@allow(Access.MEMBER)
def own_grade() -> str:
    """Show how the student's grade is made. A course with no formula uses the default, a weighted mean."""
    book = gradebook(course(), user_id=me().id, formula=formula_of(course()))
    return render_template("study/grade.html", transcript=book[me().id].as_student_sees_it())
