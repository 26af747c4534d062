import re
from collections.abc import Mapping, Sequence
from typing import Any

from flask import Blueprint, abort, render_template, request
from werkzeug import Response

from app.courses.items import by_lesson, course_items
from app.drawings.cache import drawn, image
from app.insight import tasks
from app.insight.analysis import MIN_ANSWERS
from app.insight.distributions import BINS
from app.insight.statements import Misconception
from app.insight.survey import Survey
from app.web.access import COURSE, Access, allow, course
from app.web.languages import localised
from app.web.paging import requested_page

bp = Blueprint("insight", __name__, url_prefix=f"{COURSE}/dashboard")
bp.add_app_template_filter(localised)

ROWS_ON_DASHBOARD = 12


def _survey() -> tuple[Survey, dict[str, Any]]:
    """The class's work on the lesson that was asked for, or on all of them, and what every page needs beside it."""
    items = course_items(course())
    lessons = by_lesson(items)
    lesson = request.args.get("lesson") if request.args.get("lesson") in lessons else None
    survey = Survey(course(), lessons[lesson] if lesson else items)
    return survey, {"survey": survey, "lessons": lessons, "lesson": lesson}


def _paged(rows: Sequence[object]) -> dict[str, Any]:
    page = requested_page(len(rows))
    return {"rows": rows[page.rows], "page": page}


def _named(survey: Survey, by_student: Mapping[int, object]) -> dict[str, Any]:
    return _paged([(student, by_student[student.id]) for student in survey.students if student.id in by_student])


@bp.get("")
@allow(Access.STAFF)
def dashboard() -> str:
    survey, context = _survey()
    grid = {"items": survey.items, "items_by_lesson": by_lesson(survey.items), "rows": survey.rows[:ROWS_ON_DASHBOARD]}
    return render_template("insight/dashboard.html", order="name", **grid, **context)


@bp.get("/misconceptions")
@allow(Access.STAFF)
def misconceptions() -> str:
    """All of them; or the students behind one, or behind one statement."""
    survey, context = _survey()
    if name := request.args.get("statement"):
        candidates = [Misconception([tally]) for block in survey.blocks for tally in block.statements]
    elif name := request.args.get("of"):
        candidates = survey.misconceptions
    else:
        return render_template("insight/misconceptions.html", **context)
    found = next((each for each in candidates if each.name == name), None) or abort(404)
    return render_template("insight/misconception.html", found=found, **_named(survey, found.missed), **context)


@bp.get("/mistakes")
@allow(Access.STAFF)
def mistakes() -> str:
    survey, context = _survey()
    if not (name := request.args.get("of")):
        return render_template("insight/mistakes.html", **context)
    found = next((each for each in survey.mistakes if each.name == name), None) or abort(404)
    return render_template("insight/mistake.html", found=found, **_named(survey, found.slips), **context)


@bp.get("/stuck")
@allow(Access.STAFF)
def stuck() -> str:
    survey, context = _survey()
    return render_template("insight/stuck.html", **_paged(survey.stuck), **context)


@bp.get("/not-started")
@allow(Access.STAFF)
def not_started() -> str:
    survey, context = _survey()
    return render_template("insight/not_started.html", **_paged(survey.not_started), **context)


@bp.get("/statements")
@allow(Access.STAFF)
def statements() -> str:
    return render_template("insight/statements.html", min_answers=MIN_ANSWERS, **_survey()[1])


@bp.get("/scores")
@allow(Access.STAFF)
def scores() -> str:
    return render_template("insight/scores.html", **_survey()[1])


@bp.get("/histogram.svg")
@allow(Access.STAFF)
def histogram() -> Response:
    """The address holds the counts, so the figure is that of the page's text and costs no second gradebook."""
    counts = request.args.get("counts", "-".join("0" * BINS)).split("-")
    if len(counts) != BINS or not all(re.fullmatch("[0-9]{1,5}", count) for count in counts):
        abort(400)
    arguments = {"counts": [int(count) for count in counts], "scale": course().scale}
    return image(drawn(tasks.histogram, arguments, needs=None), max_age=86_400)
