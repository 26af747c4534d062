"""A student's home page in a course, and the page that explains their grade."""

from collections import Counter
from collections.abc import Mapping, Sequence

from flask import Blueprint, render_template, request

from app.core.grouping import group_by
from app.core.pages.access import Access, allow
from app.domain.courses.items.access import lesson_of
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.grades import Grade, Status
from app.domain.grades.formula.syllabus import formula_of
from app.domain.grades.gradebook.book import gradebook, visible_transcript
from app.domain.identity.sessions import me
from app.domain.work.answers.drafts import items_awaiting_choice
from app.features.study import agenda

bp = Blueprint("progress", __name__, url_prefix=COURSE)


@bp.get("")
@allow(Access.MEMBER)
def overview() -> str:
    transcript = visible_transcript(course(), me().id)
    grades = list(transcript.grades.values())
    lessons = group_by(grades, lambda grade: grade.rules.item.lesson_id)
    due = agenda.due(grades)
    live = transcript.grades.get(member().live_item_id or 0)
    chosen = lessons.get(request.args.get("lesson", "")) or _current_lesson(lessons, due, live)
    return render_template(
        "study/overview.html",
        items=[grade.rules.item for grade in chosen],
        lesson=lesson_of(chosen[0].rules.item) if chosen else None,
        titles={grade.rules.item.lesson_id: grade.rules.item.lesson_title for grade, *_rest in lessons.values()},
        transcript=transcript,
        counts=Counter(grade.status for grade in grades),
        due=due,
        awaiting_choice=items_awaiting_choice(course().id, me().id),
        news=agenda.news(transcript, me().id) if len(lessons) > 1 or transcript.outside else [],
        live_item=live and live.rules.item,
    )


def _current_lesson(
    lessons: Mapping[str, list[Grade]], due: Sequence[agenda.DueItems], live: Grade | None
) -> list[Grade]:
    """Return the grades of the lesson on the projector, or with the most pressing work, or else the last begun."""
    if live and live.rules.accepting:
        return lessons[live.rules.item.lesson_id]
    if due:
        return lessons[due[0].first.lesson_id]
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
