"""The dashboard and its inner pages."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Response

from app.core.drawings import DrawingOrder, drawing_key, drawing_response
from app.core.pages.access import Access, allow
from app.core.pages.languages import language
from app.core.pages.paging import requested_page
from app.domain.courses.items.outline import requested_outline
from app.domain.courses.members.access import COURSE, course
from app.domain.courses.members.sections import chosen_section_id, keep_section_in_links
from app.domain.grades.gradebook.grid import lesson_grid
from app.features.analytics import tasks
from app.features.analytics.analysis import MIN_ANSWERS
from app.features.analytics.distributions import BINS
from app.features.analytics.findings import Findings
from app.features.analytics.notes import audience_of_misconception, audience_of_mistake, page_with_note
from app.features.analytics.tallies import Misconception

bp = Blueprint("analytics", __name__, url_prefix=f"{COURSE}/dashboard")
keep_section_in_links(bp)

ROWS_ON_DASHBOARD = 12


def _findings() -> tuple[Findings, dict[str, Any]]:
    """Return the findings on the requested lesson (by default this week's), and the context of every page."""
    outline = requested_outline()
    findings = Findings(course(), outline.asked, chosen_section_id())
    lesson = outline.chosen if len(outline.titles) > 1 else None
    return findings, {"findings": findings, "outline": outline, "lesson": lesson}


def _paged(rows: Sequence[object]) -> dict[str, Any]:
    page = requested_page(len(rows))
    return {"rows": rows[page.rows], "page": page}


def _paged_by_student(findings: Findings, by_student: Mapping[int, object]) -> dict[str, Any]:
    return _paged([(student, by_student[student.id]) for student in findings.students if student.id in by_student])


@bp.get("")
@allow(Access.STAFF)
def dashboard() -> str:
    findings, context = _findings()
    grid = lesson_grid(findings.items, is_whole=not (context["lesson"] or course().formula))
    rows = findings.rows[:ROWS_ON_DASHBOARD]
    return render_template("analytics/dashboard.html", order="name", grid=grid, rows=rows, **context)


@bp.route("/misconceptions", methods=["GET", "POST"])
@allow(Access.STAFF, when_closed=True)
def misconceptions() -> ResponseReturnValue:
    """List the misconceptions, or the students who showed one, or those who got one statement wrong."""
    findings, context = _findings()
    if name := request.args.get("statement"):
        candidates = [Misconception([tally]) for block in findings.questions for tally in block.parts]
    elif name := request.args.get("of"):
        candidates = findings.misconceptions
    else:
        return render_template("analytics/misconceptions.html", **context)
    found = next((candidate for candidate in candidates if candidate.name == name), None) or abort(404)
    context |= {"found": found, "made_it": len(found.missed), **_paged_by_student(findings, found.missed)}
    return page_with_note("analytics/misconception.html", audience_of_misconception(found), context)


@bp.route("/mistakes", methods=["GET", "POST"])
@allow(Access.STAFF, when_closed=True)
def mistakes() -> ResponseReturnValue:
    findings, context = _findings()
    if not (name := request.args.get("of")):
        return render_template("analytics/mistakes.html", **context)
    found = next((candidate for candidate in findings.mistakes if candidate.name == name), None) or abort(404)
    context |= {"found": found, "made_it": len(found.slips), **_paged_by_student(findings, found.slips)}
    return page_with_note("analytics/mistake.html", audience_of_mistake(found), context)


@bp.get("/stuck")
@allow(Access.STAFF)
def stuck() -> str:
    findings, context = _findings()
    return render_template("analytics/stuck.html", **_paged(findings.stuck), **context)


@bp.get("/not-started")
@allow(Access.STAFF)
def not_started() -> str:
    findings, context = _findings()
    return render_template("analytics/not_started.html", **_paged(findings.not_started), **context)


@bp.get("/statements")
@allow(Access.STAFF)
def statements() -> str:
    return render_template("analytics/statements.html", min_answers=MIN_ANSWERS, **_findings()[1])


@bp.get("/scores")
@allow(Access.STAFF)
def scores() -> str:
    return render_template("analytics/scores.html", **_findings()[1])


@bp.get("/histogram.svg")
@allow(Access.STAFF)
def histogram() -> Response:
    """Serve a histogram. The counts are in the address, so it matches the page and needs no second gradebook."""
    counts = request.args.get("counts", "-".join("0" * BINS)).split("-")
    if len(counts) != BINS or not all(re.fullmatch("[0-9]{1,5}", count) for count in counts):
        abort(400)
    arguments = {"counts": [int(count) for count in counts], "scale": course().scale, "language": language()}
    order = DrawingOrder(drawing_key(tasks.histogram.name, arguments), tasks.histogram, arguments)
    return drawing_response(order.get(), max_age=86_400)
