"""The pages on which a student begins an exam, sits it, and sees the result."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa
from babel.dates import format_time
from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import get_locale

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.responses import is_fetch_request, received_at, redirect_after_commit
from app.core.refusal import Refusal
from app.domain.courses.items.access import item_or_404, item_url
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.admission import locked_rules, rules_for
from app.domain.courses.rules.embargo import embargo_for
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.grades.gradebook.book import visible_transcript
from app.domain.identity.sessions import me
from app.features.exams import sitting
from app.features.exams.clock import is_running, shown_end
from app.features.exams.kind import ExamKind
from app.features.exams.models import Exam, ExamAttempt, ExamSave
from app.features.exams.paper import paper_of, saves_of
from app.features.exams.pools import points_and_count
from app.features.exams.queries import attempt_of, exams_of
from app.features.exams.results import results_of

bp = Blueprint("exams", __name__, url_prefix=f"{COURSE}/exams/<int:item_id>")
bp.add_app_template_global(results_of, "exam_results")

# The fields of a question's form that are no part of its answer.
PAGE_FIELDS = {"csrf_token", "idempotency_key", "question", "shown", "typed_at"}
ANNOUNCED_FOR = timedelta(days=7)  # before it opens, on the course's page


class RunningAttempt(NamedTuple):
    rules: RulesInEffect
    end: datetime
    drawn: list[int]


@bp.app_template_filter()
def time_of_day(moment: datetime) -> str:
    return format_time(moment, "HH:mm:ss", tzinfo=course().zone, locale=get_locale())


@bp.app_template_filter()
def milliseconds(moment: datetime | None) -> int:
    return round(moment.timestamp() * 1000) if moment else 0


@bp.app_template_global()
def running_attempt(exam: Item) -> RunningAttempt | None:
    """Return what the clock needs, while the signed-in student is sitting the exam."""
    rules = rules_for(member(), exam)
    attempt = attempt_of(exam.id, me().id)
    if attempt is None or not is_running(attempt, rules):
        return None
    return RunningAttempt(rules, shown_end(attempt, rules), attempt.drawn)


@bp.app_template_global()
def announced_exams() -> list[tuple[RulesInEffect, bool]]:
    """Return the rules of each exam that the student is sitting, can begin or soon can, and whether they have begun."""
    found = []
    for exam in exams_of(course().id):
        rules = rules_for(member(), exam.item)
        is_far_off = rules.opens_at and rules.opens_at > rules.now + ANNOUNCED_FOR
        if exam.item.is_draft or rules.closed or rules.excused or is_far_off:
            continue
        attempt = attempt_of(exam.item_id, me().id)
        if attempt is None or is_running(attempt, rules):
            found.append((rules, attempt is not None))
    return found


def _page(item: Item, problem: str | None = None) -> str:
    exam = db.session.get_one(Exam, item.id)
    rules = rules_for(member(), item)
    attempt = attempt_of(item.id, me().id)
    context = {"item": item, "exam": exam, "rules": rules, "attempt": attempt}
    if attempt is None:
        points, count = points_and_count(exam)
        context |= {"points": points, "count": count, "can_begin": sitting.can_begin(rules), "problem": problem}
        return render_template("exams/cover.html", **context)
    paper = paper_of(attempt, me().id)
    if is_running(attempt, rules):
        return render_template("exams/sitting.html", paper=paper, end=shown_end(attempt, rules), **context)
    grade = visible_transcript(course(), me().id, [item]).grades[item.id]
    return render_template("exams/result.html", paper=paper, grade=grade, embargo=embargo_for(me().id), **context)


@bp.get("")
@allow(Access.MEMBER)
def exam(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, ExamKind)
    return redirect(url_for("exam_setup.exam", item_id=item.id)) if member().is_staff else _page(item)


def _locked_exam(item_id: int) -> RulesInEffect:
    rules = locked_rules(member(), item_id, received_at())
    if rules is None or rules.item.is_draft or not isinstance(rules.item.type, ExamKind):
        abort(404)
    return abort(403) if member().is_staff else rules


def _locked_attempt(item_id: int) -> tuple[RulesInEffect, ExamAttempt]:
    return _locked_exam(item_id), attempt_of(item_id, me().id, lock=True) or abort(404)


@bp.post("/begin")
@allow(Access.MEMBER, idempotent=True)
def begin(item_id: int) -> ResponseReturnValue:
    rules = _locked_exam(item_id)
    try:
        sitting.begin(member(), rules, request.form.get("room_code", ""))
    except Refusal as refusal:
        db.session.commit()  # a wrong code is counted
        return _page(rules.item, str(refusal)), 422
    return redirect_after_commit(item_url(rules.item))


def _typed_at(now: datetime) -> datetime:
    """Return when the page says that the fields were changed. Without a script, that is when they arrive."""
    claimed = request.form.get("typed_at", 0, type=int)
    return datetime.fromtimestamp(claimed / 1000, UTC) if 0 < claimed < now.timestamp() * 1000 else now


@bp.post("/questions/<int:question_id>")
@allow(Access.MEMBER, idempotent=True)
def save(item_id: int, question_id: int) -> ResponseReturnValue:
    """Save a question. A script is told its state; a plain form goes on to the page in its field `question`."""
    rules, attempt = _locked_attempt(item_id)
    form = request.form
    given = (name for name in form if name not in PAGE_FIELDS and form[name].strip())
    fields = {name: form[name].replace("\r\n", "\n") for name in given}
    change = sitting.Change(question_id, fields, _typed_at(rules.now), form.get("shown", ""))
    try:
        state = sitting.save(rules, attempt, me().id, change)
    except Refusal as refusal:
        if not is_fetch_request():
            raise
        return {"problem": str(refusal), "is_over": isinstance(refusal, sitting.TimeIsUp)}, 409
    db.session.commit()
    if is_fetch_request():
        return {"state": state, "typed_at": milliseconds(change.typed_at)}
    return redirect(url_for(".exam", item_id=item_id, question=form.get("question", type=int)), 303)


@bp.post("/hand-in")
@allow(Access.MEMBER, idempotent=True)
def hand_in(item_id: int) -> ResponseReturnValue:
    rules, attempt = _locked_attempt(item_id)
    sitting.hand_in(rules, attempt)
    return redirect_after_commit(item_url(rules.item))


@bp.get("/clock")
@allow(Access.MEMBER)
def clock(item_id: int) -> ResponseReturnValue:
    """Tell an open page the time, when the attempt ends, and when its latest save was typed, on any device."""
    rules = rules_for(member(), item_or_404(item_id, ExamKind))
    attempt = attempt_of(item_id, me().id) or abort(404)
    saves = sa.select(sa.func.max(ExamSave.typed_at)).filter_by(user_id=me().id)
    end = shown_end(attempt, rules)
    return {
        "now": milliseconds(rules.now),
        "end": milliseconds(end if is_running(attempt, rules) else min(end, rules.now)),
        "end_text": time_of_day(end),
        "typed_at": milliseconds(db.session.scalar(saves.where(ExamSave.item_id.in_(attempt.drawn)))),
    }


@bp.get("/questions/<int:question_id>/versions")
@allow(Access.MEMBER)
def versions(item_id: int, question_id: int) -> str:
    """List the texts that the student saved in a question, while they sit."""
    item = item_or_404(item_id, ExamKind)
    running = running_attempt(item)
    if not running or question_id not in running.drawn:
        abort(404)
    saves = [save for save in reversed(saves_of(me().id, [question_id])) if "text" in save.fields]
    return render_template("exams/versions.html", item=item, saves=saves, place=running.drawn.index(question_id) + 1)
