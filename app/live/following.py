"""The page that follows the lecture. When a pause opens, the whole hall asks for it in the same second or two."""

import time
from functools import lru_cache

import sqlalchemy as sa
from flask_wtf.csrf import generate_csrf

from app.courses.items import pause_items
from app.courses.models import Adjustment, Item
from app.database import db
from app.pauses.models import BlockAnswer, Draft, OpenAnswer
from app.pauses.pages import hall_page
from app.pauses.panels import panels_for
from app.web.access import course, member
from app.web.languages import language
from app.web.responses import by_script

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
            for model in (BlockAnswer, OpenAnswer, Draft, Adjustment)
        )
    )
)


def _rendered() -> str:
    item = db.session.get(Item, course().live_item_id) if course().live_item_id else None
    return hall_page(panels_for(member(), pause_items(course(), item.lesson_id, item.slug)) if item else {})


@lru_cache(maxsize=64)
def _rendered_for_all(_course: str, _version: int, _language: str, _second: int) -> list[str]:
    """The page around its form tokens, which are all that differs between students who have done nothing yet."""
    return _rendered().split(generate_csrf())


def following_page() -> str:
    asking = {"item_id": course().live_item_id, "user_id": member().user_id}
    if not by_script() or member().is_staff or db.session.connection().scalar(_HAS_OWN_ROWS, asking):
        return _rendered()
    pieces = _rendered_for_all(course().live_token, course().live_version, language(), int(time.monotonic()))
    return str(generate_csrf()).join(pieces)
