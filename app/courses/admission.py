"""Decide whether a piece of work may be handed in."""

from datetime import datetime

import sqlalchemy as sa
from flask_babel import _

from app.courses.models import Adjustment, Item, Membership
from app.courses.terms import Terms
from app.database import db, locked
from app.refusal import Refusal


def terms_for(member: Membership, item: Item, now: datetime) -> Terms:
    return Terms(item, member.course.zone, now, db.session.get(Adjustment, (item.id, member.user_id)))


def held_terms(member: Membership, item_id: int, now: datetime) -> Terms | None:
    """The terms, held until the commit, so that the key cannot come out between the check and the answer."""
    own_adjustment = (Adjustment.item_id == Item.id) & (Adjustment.user_id == member.user_id)
    query = sa.select(Item, Adjustment).outerjoin(Adjustment, own_adjustment)
    query = query.where(Item.id == item_id, Item.course_id == member.course_id)
    row = db.session.execute(locked(query, of=Item, shared=True)).first()
    return None if row is None else Terms(row.Item, member.course.zone, now, row.Adjustment)


def require_accepting(terms: Terms) -> None:
    if terms.upcoming:
        raise Refusal(_("This has not opened yet."))
    if not terms.accepting:
        raise Refusal(_("This has closed, so what you sent was not counted."))


def no_attempts_left() -> Refusal:
    return Refusal(_("You have no attempts left."))
