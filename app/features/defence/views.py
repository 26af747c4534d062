"""The pages on which a student begins and answers a defence."""

from collections.abc import Mapping, Sequence

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup, escape

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.responses import is_fetch_request, received_at
from app.core.refusal import Refusal
from app.domain.courses.items.access import item_or_404, item_url
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, member
from app.features.defence import sitting
from app.features.defence.kind import DefenceKind
from app.features.defence.queries import defence_of, defended_by
from grading.reports import RenderedQuestion

bp = Blueprint("defence", __name__, url_prefix=f"{COURSE}/defences")
bp.add_app_template_global(defence_of)
bp.add_app_template_global(defended_by)
bp.add_app_template_global(lambda item: sitting.DefenceState(item, member()), "defence_state")
bp.add_app_template_test(lambda item: isinstance(item.type, DefenceKind), "defence")

WHOLE_FILE_LINES = 150


@bp.app_template_filter()
def with_code(text: str) -> Markup:
    """Escape the text, which quotes the student's code, and put what is between backticks in <code>."""
    parts = text.split("`")
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else escape(part) for index, part in enumerate(parts)
    )


@bp.app_template_global()
def lines_to_show(question: RenderedQuestion, lines: Sequence[str]) -> list[int] | None:
    """Return the line numbers of the functions that the question is about, or None to show a short file whole."""
    if len(lines) <= WHOLE_FILE_LINES:
        return None
    return sorted({line for first, last in question.spans for line in range(first, min(last, len(lines)) + 1)})


def _back(item: Item) -> ResponseReturnValue:
    return redirect(url_for("live_page.follow") if "live_page" in request.form else item_url(item), 303)


def _refused(item: Item, refusal: Refusal, unsaved: Mapping[int, int | None]) -> ResponseReturnValue:
    context = {"problem": str(refusal), "unsaved": unsaved, "live_page": "live_page" in request.form}
    return render_template("defence/questions.html", item=item, **context), 409


@bp.get("/<int:item_id>")
@allow(Access.MEMBER)
def questions(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, DefenceKind)
    if member().is_staff:
        return redirect(url_for("defence_staff.exercise", item_id=defended_by(item).id))
    return render_template("defence/questions.html", item=item)


@bp.post("/<int:item_id>/begin")
@allow(Access.MEMBER)
def begin(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, DefenceKind)
    sitting.begin(member(), item, received_at(), request.form.get("after", 0, type=int))
    db.session.commit()
    return _back(item)


@bp.post("/<int:item_id>/answers")
@allow(Access.MEMBER, idempotent=True)
def answer(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, DefenceKind)
    try:
        sitting.choose(member(), item, received_at(), request.form, is_final="draft" not in request.form)
        db.session.commit()
    except sitting.ChoiceConflict as conflict:
        db.session.commit()
        return _refused(item, conflict, conflict.unsaved)
    except Refusal as refusal:
        db.session.rollback()
        if is_fetch_request():
            return _refused(item, refusal, {})
        flash(str(refusal), "error")
    return ("", 204) if is_fetch_request() else _back(item)
