"""List a course's lessons, and choose the one that a page shows."""

from dataclasses import dataclass
from functools import cached_property
from statistics import mode
from typing import Any

import sqlalchemy as sa
from flask import request

from app.core.database import Base, db
from app.domain.courses.items.listing import IS_LISTED, course_items, with_children_for_parents
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import course
from app.domain.courses.members.models import Course
from app.domain.courses.members.staff import WORK_TABLES
from grading.text import Text

RECENT_WORK_ROWS = 60


@dataclass(frozen=True)
class CourseOutline:
    titles: dict[str, Text]  # by lesson id, in order
    chosen: str | None
    is_this_week: bool = False

    @cached_property
    def items(self) -> list[Item]:
        return course_items(course(), self.chosen) if self.chosen else []

    @cached_property
    def asked(self) -> list[Item]:
        """The items that hold answers and code. For an exam, those are its questions."""
        return with_children_for_parents(self.items)

    def adjacent_lesson(self, step: int) -> str | None:
        """Return the id of the lesson `step` positions from the chosen one, if there is one."""
        lessons = list(self.titles)
        index = lessons.index(self.chosen) + step if self.chosen else -1
        return lessons[index] if 0 <= index < len(lessons) else None


def lesson_titles(course: Course) -> dict[str, Text]:
    firsts = sa.select(sa.func.min(Item.id)).where(Item.course_id == course.id, IS_LISTED).group_by(Item.lesson_id)
    query = sa.select(Item.lesson_id, Item.lesson_title).where(Item.id.in_(firsts)).order_by(Item.id)
    return dict(db.session.execute(query).all())


def this_week(course: Course) -> str | None:
    """Return the id of the lesson that most recent work was for. Many courses set no dates to tell it by."""
    recent: list[Any] = []
    for table in (Base.metadata.tables[name] for name in WORK_TABLES):
        # The `+ 0` keeps the database off the index by item, which would have it sort the whole term's work.
        in_course = (table.c.item_id + 0).in_(sa.select(Item.id).filter_by(course_id=course.id))
        latest = sa.select(table.c.received_at, table.c.item_id).where(in_course).order_by(table.c.id.desc())
        last = latest.limit(RECENT_WORK_ROWS).subquery()
        recent += db.session.execute(
            sa.select(last.c.received_at, Item.lesson_id).join(Item, Item.id == last.c.item_id)
        )
    newest = sorted(map(tuple, recent), reverse=True)[:RECENT_WORK_ROWS]
    return mode(lesson_id for _received_at, lesson_id in newest) if newest else None


def requested_outline() -> CourseOutline:
    """Return the outline, with the lesson that the URL names, or else this week's, as the chosen one."""
    titles = lesson_titles(course())
    if (wanted := request.args.get("lesson")) in titles:
        return CourseOutline(titles, wanted)
    current = this_week(course()) if len(titles) > 1 else None
    current = current if current in titles else None  # staff may have tried a draft
    return CourseOutline(titles, current or next(iter(titles), None), is_this_week=bool(current))
