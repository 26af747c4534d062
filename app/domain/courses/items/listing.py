"""Find a course's items."""

from collections.abc import Collection, Iterable, Sequence

import sqlalchemy as sa
from sqlalchemy.orm.attributes import set_committed_value

from app.core.database import db, locked
from app.core.grouping import group_by
from app.domain.courses.items.kinds import ITEM_KINDS, ItemGroup
from app.domain.courses.items.models import Adjustment, Item, SectionRules
from app.domain.courses.members.models import Course

IN_ORDER = (sa.func.min(Item.id).over(partition_by=Item.lesson_id), Item.position, Item.id)
IS_LISTED = Item.parent_id.is_(None) & ~Item.is_draft


def course_items(course: Course, lesson_id: str | None = None, *, with_unlisted: bool = False) -> list[Item]:
    """Return the course's items, or one lesson's, ordered by when the lesson was added and then by position.

    Children and drafts are left out, unless it is `with_unlisted`.
    """
    query = sa.select(Item).filter_by(course_id=course.id).order_by(*IN_ORDER)
    if not with_unlisted:
        query = query.where(IS_LISTED)
    if lesson_id:
        query = query.filter_by(lesson_id=lesson_id)
    return load_section_rules(list(db.session.scalars(query)))


def with_children_for_parents(items: Iterable[Item]) -> list[Item]:
    """Return the items in which work is stored: each parent is replaced by its children."""
    return [asked for item in items for asked in (item.children if item.type.has_children else [item])]


def load_section_rules(items: list[Item]) -> list[Item]:
    """Load the items' section rules in one query, and return the items."""
    differing = [item for item in items if item.rules.differs_by_section]
    if unread := {item.id: item for item in differing if "section_rules" in sa.inspect(item).unloaded}:
        query = sa.select(SectionRules).where(SectionRules.item_id.in_(unread))
        rows = group_by(db.session.scalars(query.execution_options(populate_existing=True)), lambda row: row.item_id)
        for item_id, item in unread.items():
            set_committed_value(item, "section_rules", rows[item_id])
    return items


def lock_items(*items: Item) -> None:
    """Lock the items until the commit, then reload them: a joined locking query would return stale rows."""
    condition = Item.id.in_([item.id for item in items])
    db.session.execute(locked(sa.select(Item.id).where(condition).order_by(Item.id)))
    reload = sa.select(Item).where(condition).execution_options(populate_existing=True)
    load_section_rules(list(db.session.scalars(reload)))


def lock_course(course: Course, *, with_items: bool = False) -> None:
    """Lock the course until the commit. To avoid deadlocks, lock items first, then the course, then a user."""
    if with_items:
        lock_items(*course_items(course))
    db.session.execute(locked(sa.select(Course).filter_by(id=course.id))).one()


def by_lesson(items: list[Item]) -> dict[str, list[Item]]:
    return dict(group_by(items, lambda item: item.lesson_id))


def items_of_kind(items: Iterable[Item], kind: type) -> list[Item]:
    """Select the items of one kind, for a feature that is about that kind alone."""
    return [item for item in items if isinstance(item.type, kind)]


def pause_items(course: Course, lesson_id: str, slug: str) -> list[Item]:
    """Return the items that are run together from the projector."""
    query = sa.select(Item).filter_by(course_id=course.id, lesson_id=lesson_id, slug=slug).order_by(Item.position)
    return load_section_rules([item for item in db.session.scalars(query.where(IS_LISTED)) if item.type.runs_live])


def live_items(course: Course, live_item_id: int | None) -> list[Item]:
    """Return the items of the pause that is on a projector."""
    item = db.session.get(Item, live_item_id) if live_item_id else None
    return pause_items(course, item.lesson_id, item.slug) if item else []


def lesson_pauses(course: Course, lesson_id: str) -> list[tuple[int, str]]:
    """Return the number and the id of each of the lesson's pauses."""
    query = sa.select(Item.number, Item.slug).filter_by(course_id=course.id, lesson_id=lesson_id, withdrawn_at=None)
    kinds = [name for name, kind in ITEM_KINDS.items() if kind.group is ItemGroup.PAUSES]
    return list(db.session.execute(query.where(Item.kind.in_(kinds), IS_LISTED).distinct().order_by(Item.number)))


def stored_adjustments(
    items: Sequence[Item], user_ids: Collection[int] | None = None
) -> dict[tuple[int, int], Adjustment]:
    """Return the items' adjustments, by item id and user id."""
    query = sa.select(Adjustment).where(Adjustment.item_id.in_([item.id for item in items]))
    if user_ids is not None:
        query = query.where(Adjustment.user_id.in_(user_ids))
    rows = db.session.scalars(query.execution_options(populate_existing=True))
    return {(row.item_id, row.user_id): row for row in rows}
