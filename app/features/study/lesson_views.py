"""A lesson's summary, figures and explorer."""

import sqlalchemy as sa
from flask import Blueprint, abort, render_template, request
from werkzeug import Response

from app.core.database import db
from app.core.drawings import WAIT_SECONDS, DrawingState, drawing_response, repeat_when_drawn
from app.core.pages.access import Access, allow
from app.core.pages.languages import language, plain
from app.core.pages.responses import is_fetch_request
from app.domain.content.tasks import exploration_order, figure_order
from app.domain.courses.items.access import lesson_of
from app.domain.courses.items.listing import lesson_pauses
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course
from app.features.study.tables import with_stacking_tables
from grading.lessons import Exploration, Lesson, normalise_setting

bp = Blueprint("lessons", __name__, url_prefix=f"{COURSE}/lessons/<lesson_id>")
bp.add_app_template_filter(with_stacking_tables)

# Figures' addresses name the lesson's version and the language, so browsers may keep them.
DAY = 86400
PAGE_WAIT_SECONDS = 2


def _lesson_or_404(lesson_id: str) -> tuple[Lesson, str | None]:
    """Return the version of the lesson that the course has, and its bundle. Any of its items tells which."""
    query = sa.select(Item).filter_by(course_id=course().id, lesson_id=lesson_id, parent_id=None).limit(1)
    item = db.session.scalar(query) or abort(404)
    return lesson_of(item) or abort(404), item.bundle


@bp.get("/summary")
@allow(Access.MEMBER)
def summary(lesson_id: str) -> str:
    lesson, _bundle = _lesson_or_404(lesson_id)
    return render_template("study/summary.html", lesson=lesson, stops=lesson_pauses(course(), lesson_id))


@bp.get("/figures/<figure_id>.svg")
@allow(Access.MEMBER)
def figure(lesson_id: str, figure_id: str) -> Response:
    lesson, bundle = _lesson_or_404(lesson_id)
    figures = {figure.id: figure for pause in lesson.pauses for figure in pause.figures}
    alt = plain((figures.get(figure_id) or abort(404)).alt)
    return drawing_response(figure_order(lesson, bundle, figure_id, language()).get(), alt=alt, max_age=DAY)


def _requested_exploration(lesson: Lesson, bundle: str | None) -> tuple[dict[str, str], DrawingState]:
    setting = normalise_setting(lesson.explorer or abort(404), request.args)
    return setting, exploration_order(lesson, bundle, setting, language()).get()


@bp.get("/explorer")
@allow(Access.MEMBER)
def explorer(lesson_id: str) -> str:
    lesson, bundle = _lesson_or_404(lesson_id)
    setting, drawing = _requested_exploration(lesson, bundle)
    # A script shows a placeholder while it waits, but a browser that is loading the page shows nothing.
    repeat_when_drawn(drawing, WAIT_SECONDS if is_fetch_request() else PAGE_WAIT_SECONDS)
    exploration = drawing.content and Exploration.model_validate_json(drawing.content)
    return render_template(
        "study/explorer.html", lesson=lesson, setting=setting, exploration=exploration, drawing=drawing
    )


@bp.get("/explorer.svg")
@allow(Access.MEMBER)
def explorer_figure(lesson_id: str) -> Response:
    _setting, drawing = _requested_exploration(*_lesson_or_404(lesson_id))
    if drawing.content:
        drawing = drawing._replace(content=Exploration.model_validate_json(drawing.content).svg.encode())
    return drawing_response(drawing, max_age=DAY)
