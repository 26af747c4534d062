"""Look up an item, its lesson, its name and its URL."""

from typing import Any

from flask import abort

from app.core.database import db
from app.core.pages.languages import localised, plain
from app.core.pages.versions import is_saving
from app.domain.content.bundles import find_lesson
from app.domain.content.catalog import is_optional
from app.domain.courses.items.kinds import ItemKind
from app.domain.courses.items.listing import lock_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import course, member
from grading.lessons import Lesson


def item_or_404(item_id: int, kind: type[ItemKind] | None = None) -> Item:
    """Return the current course's item, which must be of `kind` if one is given, and one that the reader may see."""
    item = db.session.get(Item, item_id)
    if item is None or item.course_id != course().id or not isinstance(item.type, kind or ItemKind):
        abort(404)
    return item if is_shown_to_reader(item) else abort(404)


def item_to_edit_or_404(item_id: int, kind: type[ItemKind] | None = None) -> Item:
    """Return the item as `item_or_404` does, locked if the request saves."""
    item = item_or_404(item_id, kind)
    if is_saving():
        lock_items(item)
    return item


def is_shown_to_reader(item: Item) -> bool:
    """Whether the current member may reach the item. Students reach no draft, and a child only if its parent says."""
    if member().is_staff:
        return True
    return item.parent.type.shows_child(item, member()) if item.parent else not item.is_draft


def lesson_of(item: Item) -> Lesson | None:
    lesson = find_lesson(item.content_lesson_id, item.bundle)
    if item.parent_id:
        return lesson
    # An operator's lesson may have a built-in one's id. When its folder is gone, it is missing, and not replaced.
    # So to retitle an optional lesson, migrate its items.
    return None if lesson and is_optional(lesson) and lesson.title != item.lesson_title else lesson


def grading_job(item: Item, **arguments: Any) -> dict[str, Any]:
    """Return the `arguments` and `needs` of a job that runs the item's checks. Any machine can load a bundle."""
    if item.bundle:
        return {"arguments": arguments | {"bundle": item.bundle, "snapshot": item.snapshot_id}, "needs": None}
    return {"arguments": arguments, "needs": item.snapshot_id}


def is_installed(item: Item) -> bool:
    """Whether this machine has the item's lesson, and the lesson still has the item."""
    return bool(item.bundle or lesson_of(item)) and not item.withdrawn_at


def item_name(item: Item) -> str:
    return item.type.name(item)


def full_item_name(item: Item) -> str:
    """Return the item's name after its lesson's title, for a list that spans lessons."""
    return lesson_prefix(item, " · ") + item_name(item)


def lesson_prefix(item: Item, separator: str) -> str:
    """Return the title of the item's lesson and the separator, or nothing for a parent, which is its own lesson."""
    return "" if item.type.has_children else plain(item.lesson_title) + separator


def type_title(item: Item) -> str:
    title = localised(item.question_type.title)
    return f"{item.question_number}. {title}" if item.question_number else title


def item_url(item: Item) -> str:
    """Return the URL at which a student answers the item."""
    return item.type.url(item)
