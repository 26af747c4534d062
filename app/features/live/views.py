"""The pages that run a lecture: the list of pauses, the projector, and the choice of answers to show."""

from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from urllib.parse import urlsplit

import segno
import sqlalchemy as sa
from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.audit import audit_condition, record
from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.paging import requested_page
from app.core.pages.responses import commit_and_redirect, public_url, redirect_after_commit
from app.core.pages.versions import Version, is_saving
from app.domain.content.snapshots import question_of
from app.domain.courses.items.listing import items_of_kind, lesson_pauses, lock_course, lock_items, pause_items
from app.domain.courses.items.models import Item
from app.domain.courses.items.outline import requested_outline
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Section
from app.domain.courses.members.sections import chosen_section, chosen_section_id, keep_section_in_links
from app.domain.courses.rules.release import class_has_key
from app.domain.grades.gradebook.confirmation import declare_live_step
from app.domain.work.answers.kind import KeyedKind, MarkedKind
from app.domain.work.answers.models import Answer
from app.features.live import steps
from app.features.live.steps import LivePause, Phase

bp = Blueprint("live", __name__)
keep_section_in_links(bp)

PAUSE = f"{COURSE}/live/<lesson_id>/<slug>"


def _version(state: object) -> Version:
    return Version(
        {"state": state}, audit_condition(course().id, "round-opened", "round-closed", "rules-changed", "live-ended")
    )


def _session_version(section: Section | None) -> Version:
    votes = [(vote.items[0].id, vote.section_id, vote.rules.round) for vote in steps.open_votes(course(), section)]
    return _version([(section or course()).live_item_id, votes])


def _refuse_stale_page(target: str) -> ResponseReturnValue:
    db.session.rollback()
    flash(_("The lecture had moved on since that page was drawn, so nothing was done. This is how it stands."), "error")
    return redirect(target, 303)


@bp.get(f"{COURSE}/live/pauses")
@allow(Access.STAFF)
def pauses() -> str:
    outline = requested_outline()
    section = chosen_section()
    items = [item for item in outline.items if item.type.runs_live and not item.withdrawn_at]
    lectures = [LivePause(list(pause), section) for _slug, pause in groupby(items, attrgetter("slug"))]
    version = _session_version(section) if (section or course()).live_item_id else None
    return render_template("live/pauses.html", outline=outline, pauses=lectures, section=section, version=version)


def _pause_or_404(lesson_id: str, slug: str) -> list[Item]:
    return [item for item in pause_items(course(), lesson_id, slug) if not item.withdrawn_at] or abort(404)


@lru_cache(maxsize=64)
def _qr_code(address: str) -> str:
    return segno.make(address, error="m").svg_data_uri(scale=8, border=3, light="#fff")


@bp.get(PAUSE)
@allow(Access.STAFF)
def projector(lesson_id: str, slug: str) -> str:
    items = _pause_or_404(lesson_id, slug)
    lecture = LivePause(items, chosen_section())
    phase = lecture.phase
    shows_votes = phase not in (Phase.WAITING, Phase.VOTING)
    address = public_url(url_for("courses.join", code=course().join_code, live=1, section=lecture.section_id or None))
    chosen = (
        sa.select(Answer)
        .where(Answer.item_id.in_([item.id for item in items]), Answer.projected)
        .where(Answer.user_id.in_(lecture.students))
        .order_by(Answer.id)
    )
    later_pauses = (
        {"number": number, "slug": later_slug}
        for number, later_slug in lesson_pauses(course(), lesson_id)
        if number > items[0].number
    )
    return render_template(
        "live/projector.html",
        lecture=lecture,
        item=lecture.leading_item,
        phase=phase,
        version=_version(lecture.state),
        rules=lecture.rules,
        marked=[
            (item, question_of(item.snapshot_id), class_has_key(item, lecture.section_id))
            for item in items_of_kind(items, MarkedKind)
        ],
        scored=[
            (item, question_of(item.snapshot_id), lecture.summaries(item) if shows_votes else None)
            for item in items_of_kind(items, KeyedKind)
        ],
        chosen=db.session.scalars(chosen).all(),
        headcounts={item.id: lecture.headcount(item) for item in items},
        unsent={item.id: lecture.unsent(item) for item in items if item.type.keeps_drafts},
        class_size=db.session.scalar(sa.select(sa.func.count()).select_from(lecture.students.subquery())),
        qr_code=_qr_code(address),
        site=urlsplit(address),
        rounds=steps.ROUNDS,
        next_pause=next(later_pauses, None),
    )


@bp.post(f"{PAUSE}/<any(open, close, reveal):step>")
@allow(Access.INSTRUCTOR)
def take_step(lesson_id: str, slug: str, step: str) -> ResponseReturnValue:
    lecture = LivePause(_pause_or_404(lesson_id, slug), chosen_section())
    number = request.form.get("round", 1, type=int)
    target = url_for(".projector", lesson_id=lesson_id, slug=slug)
    lock_items(*lecture.items)
    if _version(lecture.state).is_stale:
        return _refuse_stale_page(target)
    declare_live_step(lecture.items)
    if step == "close":
        lecture.close_round(member())
    elif step == "open":
        lecture.open_round(member(), number)
    else:
        lecture.reveal(member(), number, without_waiting="without_waiting" in request.form)
    return redirect_after_commit(target)


@bp.post(f"{COURSE}/live/end")
@allow(Access.INSTRUCTOR)
def end() -> ResponseReturnValue:
    lock_course(course(), with_items=True)
    section = chosen_section()
    if _session_version(section).is_stale:
        return _refuse_stale_page(url_for(".pauses"))
    if (section or course()).live_item_id:
        steps.end_session(member(), section)
    return commit_and_redirect(_("Voting is closed, and phones are back on the waiting screen."), url_for(".pauses"))


@bp.route(f"{PAUSE}/answers", methods=["GET", "POST"])
@allow(Access.STAFF)
def choose_answers(lesson_id: str, slug: str) -> ResponseReturnValue:
    marked = items_of_kind(_pause_or_404(lesson_id, slug), MarkedKind)
    item = next((item for item in marked if request.args.get("item", item.id, type=int) == item.id), None) or abort(404)
    if is_saving():
        lock_items(item)
    is_attending = Answer.user_id.in_(student_user_ids(course().id, chosen_section_id()))
    answers = db.session.scalars(
        sa.select(Answer).where(Answer.item_id == item.id, is_attending).order_by(Answer.id)
    ).all()
    page = requested_page(len(answers))
    listed = answers[page.rows]
    chosen = set(request.form.getlist("answer", type=int))
    shown = {answer.id for answer in listed if answer.projected}
    version = Version({"shown": sorted(shown)}, audit_condition(course().id, "answers-projected", item_ids=[item.id]))
    if is_saving() and not version.is_stale:
        for answer in listed:
            answer.projected = answer.id in chosen
        if (now_shown := chosen & {answer.id for answer in listed}) != shown:
            record(member(), "answers-projected", {"shown": (len(shown), len(now_shown))}, item_id=item.id)
        return redirect_after_commit(url_for(".projector", lesson_id=lesson_id, slug=slug))
    context = {"answers": listed, "ticked": shown | chosen, "page": page, "version": version}
    return render_template("live/answers.html", item=item, **context), 409 if version.is_stale else 200
