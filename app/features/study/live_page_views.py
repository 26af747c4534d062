"""The page that follows the lecture. When a pause opens, the whole hall asks for it in the same second or two."""

import time
from functools import lru_cache

import sqlalchemy as sa
from flask import Blueprint, Response, current_app
from flask_wtf.csrf import generate_csrf

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.languages import language
from app.core.pages.responses import is_fetch_request
from app.domain.courses.items.models import Adjustment, Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.work.answers.models import Answer, Draft
from app.features.study import broadcast
from app.features.study.pages import current_live_page

bp = Blueprint("live_page", __name__)

FORM_TOKEN = 'name="csrf_token" value="{}"'

_live = sa.orm.aliased(Item)
_SAME_PAUSE = sa.select(Item.id).where(
    _live.id == sa.bindparam("item_id"),
    Item.course_id == _live.course_id,
    Item.lesson_id == _live.lesson_id,
    Item.slug == _live.slug,
)
_HAS_OWN_ROWS = sa.select(
    sa.or_(
        *(
            sa.exists().where(model.user_id == sa.bindparam("user_id"), model.item_id.in_(_SAME_PAUSE))
            for model in (Answer, Draft, Adjustment)
        )
    )
)


@bp.app_template_global()
def live_ticket() -> str:
    return broadcast.ticket(current_app, course().live_token, member().user_id, language())


@lru_cache(maxsize=64)
def _shared_page(
    token: str, version: int, section_id: int | None, tag: str, _second: int
) -> broadcast.SharedPage | None:
    """Cache the shared page for a second: `_second` is only part of the cache's key."""
    return broadcast.shared_page(token, version, section_id, tag)


@bp.get(f"{COURSE}/live")
@allow(Access.MEMBER)
def follow() -> str:
    parameters = {"item_id": member().live_item_id, "user_id": member().user_id}
    needs_own_page = member().is_staff or member().dropped_at
    if not is_fetch_request() or needs_own_page or db.session.connection().scalar(_HAS_OWN_ROWS, parameters):
        return current_live_page()
    shared = _shared_page(
        course().live_token, course().live_version, member().section_id, language(), int(time.monotonic())
    )
    return (
        shared.full_page.replace(FORM_TOKEN.format(""), FORM_TOKEN.format(generate_csrf()))
        if shared
        else current_live_page()
    )


@bp.get("/pulse/<token>")
@allow(Access.PUBLIC)
def pulse(token: str) -> Response:
    """Return the course's change counter, which phones poll. It reveals nothing, so a secret address is enough.

    Under `margem serve`, `web/long_poll.py` answers first.
    """
    version = broadcast.versions([token]).get(token)
    return Response(str(version), 404 if version is None else 200, mimetype="text/plain")
