"""Decide whether a piece of work may be handed in."""

from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa
from flask_babel import _

from app.core.database import begin_writing, db
from app.core.refusal import Refusal
from app.domain.courses.items.listing import load_section_rules
from app.domain.courses.items.models import Adjustment, Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.embargo import embargo_for, embargo_notice
from app.domain.courses.rules.in_effect import RulesInEffect, rules_in_effect

# Built once: a full hall runs them a thousand times in a few seconds.
_IS_ITEM = (Item.id == sa.bindparam("item_id")) & (Item.course_id == sa.bindparam("course_id"))
_SHARED_LOCK = sa.select(Item.id).where(_IS_ITEM).with_for_update(read=True)
_WITH_ADJUSTMENT = (
    sa.select(Item, Adjustment, Membership.section_id, Membership.dropped_at)
    # They may have been erased while this waited for the lock.
    .join(Membership, (Membership.course_id == Item.course_id) & (Membership.user_id == sa.bindparam("user_id")))
    .outerjoin(Adjustment, (Adjustment.item_id == Item.id) & (Adjustment.user_id == sa.bindparam("user_id")))
    .where(_IS_ITEM)
    .execution_options(populate_existing=True)
)


def _child_rules(parent: RulesInEffect, child: Item, user_id: int, adjustment: Adjustment | None) -> RulesInEffect:
    return parent.for_child(child, adjustment, is_open=child.id in parent.item.type.open_children(parent, user_id))


def rules_for(member: Membership, item: Item) -> RulesInEffect:
    adjustment = db.session.get(Adjustment, (item.id, member.user_id))
    if item.parent:
        return _child_rules(rules_for(member, item.parent), item, member.user_id, adjustment)
    return rules_in_effect(item, None, adjustment, section_id=member.section_id, dropped=bool(member.dropped_at))


def locked_rules(member: Membership, item_id: int, now: datetime) -> RulesInEffect | None:
    """Lock the item and return the member's rules, so that no key comes out between the check and the answer."""
    parameters = {"item_id": item_id, "user_id": member.user_id, "course_id": member.course_id}
    begin_writing()
    if db.engine.name != "sqlite":
        db.session.execute(_SHARED_LOCK, parameters)
    row = db.session.execute(_WITH_ADJUSTMENT, parameters).first()
    if row is None:
        return None
    item = row.Item
    if item.parent_id:
        parent = locked_rules(member, item.parent_id, now)
        return parent and _child_rules(parent, item, member.user_id, row.Adjustment)
    load_section_rules([item])
    rules = rules_in_effect(item, now, row.Adjustment, section_id=row.section_id, dropped=bool(row.dropped_at))
    is_embargoed = rules.is_like_practice and embargo_for(member.user_id).covers(item)
    return replace(rules, embargoed=True) if is_embargoed else rules


def require_accepting(rules: RulesInEffect) -> None:
    if rules.dropped:
        raise Refusal(
            _("You have left this course, so it takes no more of your work. Your instructor can bring you back.")
        )
    if rules.embargoed:
        raise Refusal(embargo_notice())
    if rules.upcoming:
        raise Refusal(_("This has not opened yet."))
    if not rules.accepting:
        raise Refusal(_("This has closed, so what you sent was not counted."))


def no_attempts_left() -> Refusal:
    return Refusal(_("You have no attempts left."))
