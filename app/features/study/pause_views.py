"""A pause's page, and the answers and drafts that are sent from it."""

from flask import Blueprint, abort, get_template_attribute, redirect, request, url_for
from flask.typing import ResponseReturnValue

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.responses import is_fetch_request, received_at
from app.core.refusal import Refusal
from app.domain.content.snapshots import question_of
from app.domain.courses.items.access import item_or_404, item_url
from app.domain.courses.items.listing import items_of_kind, pause_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.admission import locked_rules
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.identity.sessions import me
from app.domain.work.answers import answering
from app.domain.work.answers.drafts import Drafts, stamps_seen_by
from app.domain.work.answers.kind import MarkedKind, QuestionKind
from app.features.study.pages import current_live_page, live_page, pause_page, state_of
from app.features.study.panels import Panel, panels_for

bp = Blueprint("pauses", __name__, url_prefix=COURSE)
bp.add_app_template_filter(state_of)


def _questions(lesson_id: str, slug: str) -> list[Item]:
    return items_of_kind(pause_items(course(), lesson_id, slug), QuestionKind) or abort(404)


def _panels(lesson_id: str, slug: str) -> dict[int, Panel]:
    return panels_for(member(), _questions(lesson_id, slug))


def _back_to(item: Item) -> ResponseReturnValue:
    return redirect(
        url_for("live_page.follow", _anchor=item.anchor) if "live_page" in request.form else item_url(item), 303
    )


def _page_with(panels: dict[int, Panel], item: Item) -> str:
    """Render the page that the item's form was sent from."""
    if "live_page" not in request.form:
        return pause_page(panels)
    # A page carries the newest counter, so it must show what is live now.
    return live_page(panels) if member().live_item_id in panels else current_live_page(panels[item.id])


def _refused(item: Item, refusal: Refusal) -> ResponseReturnValue:
    db.session.commit()
    panels = _panels(item.lesson_id, item.slug)
    panel = panels[item.id]
    panel.problem = str(refusal)
    panel.needs_clarification = isinstance(refusal, answering.AmbiguousAnswer | answering.DraftConflict)
    if isinstance(refusal, answering.DraftConflict):
        return _page_with(panels, item), 409
    panel.refill(request.form)
    return _page_with(panels, item), 422


def _preview(rules: RulesInEffect) -> ResponseReturnValue:
    """Show staff what their answer would get, without storing it."""
    item = rules.item
    question = question_of(item.snapshot_id)
    variant = answering.variant_for(question, rules, me().id, attempt=1)
    response = answering.read_response(question, variant, request.form)
    db.session.commit()
    panels = _panels(item.lesson_id, item.slug)
    panels[item.id].refill(request.form)
    panels[item.id].preview(response)
    return _page_with(panels, item)


@bp.get("/lessons/<lesson_id>/pauses/<slug>")
@allow(Access.MEMBER)
def pause(lesson_id: str, slug: str) -> str:
    return pause_page(_panels(lesson_id, slug))


@bp.post("/items/<int:item_id>/answer")
@allow(Access.MEMBER, idempotent=True)
def answer(item_id: int) -> ResponseReturnValue:
    rules = locked_rules(member(), item_id, received_at())
    if rules is None or rules.item.parent_id or not items_of_kind([rules.item], QuestionKind):
        abort(404)
    item = rules.item
    form = request.form
    try:
        if member().is_staff:
            return _preview(rules)
        turn = answering.Turn(form.get("round", 0, type=int), form.get("attempt", 0, type=int))
        answering.take_answer(me().id, rules, turn, form)
    except Refusal as refusal:
        if item.type.keeps_drafts and form.get("text", "").strip() and not member().is_staff:
            Drafts.lock(rules, me().id).save(form)
        return _refused(item, refusal)
    db.session.commit()
    return ("", 204) if is_fetch_request() else _back_to(item)


@bp.post("/items/<int:item_id>/draft")
@allow(Access.MEMBER, idempotent=True)
def save_draft(item_id: int) -> ResponseReturnValue:
    """Save a draft. With the field `use`, also make that version the current one.

    An autosave's reply is 204, or the drafts that are in conflict with it, or 205 if its attempt has been answered.
    """
    item = item_or_404(item_id, MarkedKind)
    form = request.form
    drafts = Drafts.lock(locked_rules(member(), item.id, received_at()) or abort(404), me().id)
    if "use" in form:
        drafts.use(form, form.getlist("shown"))
        db.session.commit()
        return _back_to(item)
    drafts.autosave(form)
    db.session.commit()
    if form.get("attempt", type=int) in [answer.attempt for answer in answering.answers_to(item, me().id)]:
        return "", 205
    if conflicts := drafts.in_conflict_with(form.get("text", ""), stamps_seen_by(form)):
        return str(get_template_attribute("study/versions.html", "conflicting")(item, conflicts))
    return "", 204
