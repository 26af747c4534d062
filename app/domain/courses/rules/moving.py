"""Move students between sections, and drop or readmit them. Their work and scores do not change."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import sqlalchemy as sa
from flask import flash
from flask_babel import ngettext

from app.core.audit import record, set_and_diff
from app.core.database import db, utcnow
from app.domain.courses.items.listing import course_items, stored_adjustments
from app.domain.courses.items.models import Adjustment, Item
from app.domain.courses.members.models import Membership, Section
from app.domain.courses.rules.changing import blank_adjustment, changing_rules, notify_phones
from app.domain.courses.rules.in_effect import RulesInEffect, fallback_section, is_past, rules_in_effect

NO_SECTION = 0  # as `missed_section`


class Placement(NamedTuple):
    """The fields of `Adjustment` that record a student's changes of section, for one item."""

    kept_section: int | None = None
    missed_section: int | None = None


def _is_over(rules: RulesInEffect) -> bool:
    """Whether it is too late to answer for full marks."""
    has_voted = rules.in_rounds and rules.round > 0 and not rules.voting
    return rules.closed or has_voted or is_past(rules.now, rules.closes_at)


def _after_move(
    rules_of: Callable[[int | None], RulesInEffect],
    before: Placement,
    origin: int | None,
    target: int | None,
    *,
    has_work: bool,
) -> Placement:
    """Decide whose rules a student has on one item, after moving from section `origin` to `target`."""
    followed = origin if before.kept_section is None else before.kept_section
    earlier = rules_of(followed)
    later = rules_of(target)
    if followed == target:
        return Placement(None, before.missed_section)
    # Work is judged by the rules that it was handed in under, and a key that they could read gives no new chance.
    # A clock that has started goes on in its window.
    is_judged = has_work and (earlier.live or earlier.minutes or _is_over(earlier))
    had_key = earlier.released_to_class and not later.released_to_class
    if (is_judged or had_key) and earlier != later:
        return Placement(fallback_section(earlier.item) if followed is None else followed, before.missed_section)
    if before.missed_section == (target or NO_SECTION) and not has_work:
        return Placement()  # back where they missed it
    # They lose no chance to answer. Someone who had no section was owed none beyond that of their real one.
    if followed is not None and _is_over(later) and earlier != later:
        return Placement(followed, before.missed_section)
    if before.missed_section is None and _is_over(earlier) and earlier != later:
        return Placement(None, origin or NO_SECTION)
    return Placement(None, before.missed_section)


def _worked_on(items: Sequence[Item], user_ids: Collection[int]) -> set[tuple[int, int]]:
    """Return the item id and user id wherever one of these students has begun to work."""
    started: set[tuple[int, int]] = set()
    for kind in {item.type for item in items}:
        query = kind.started_query()
        columns = query.selected_columns
        query = query.where(columns.item_id.in_([item.id for item in items]), columns.user_id.in_(user_ids))
        started.update((row.item_id, row.user_id) for row in db.session.execute(query))
    return started


def move_students(by: Membership, moves: Mapping[Membership, Section | None]) -> int:
    """Move students to sections. The caller locks the course and its items.

    Return the number of items on which someone keeps their earlier section's rules.
    """
    moves = {student: section for student, section in moves.items() if student.section is not section}
    if not moves:
        return 0
    items = [item for item in course_items(by.course) if item.by_section]
    worked_on = _worked_on(items, [student.user_id for student in moves])
    now = utcnow()
    rules = cache(lambda item, section_id: rules_in_effect(item, now, section_id=section_id))
    kept = set()
    with changing_rules(items):
        stored = stored_adjustments(items)
        for student, section in moves.items():
            target = section.id if section else None
            for item in items:
                cell = (item.id, student.user_id)
                adjustment = stored.get(cell)
                before = Placement(adjustment.kept_section, adjustment.missed_section) if adjustment else Placement()
                has_work = cell in worked_on
                after = _after_move(partial(rules, item), before, student.section_id, target, has_work=has_work)
                if after != before:
                    adjustment = adjustment or blank_adjustment(item, student.user_id)
                    set_and_diff(adjustment, after._asdict())
                    db.session.add(adjustment)
                if after.kept_section is not None:
                    kept.add(item.id)
            names = (student.section.name if student.section else None, section.name if section else None)
            record(by, "student-moved", {"section": names}, student_id=student.user_id)
            student.section = section
    notify_phones(by.course)
    return len(kept)


def set_dropped(by: Membership, students: Iterable[Membership], *, dropped: bool) -> bool:
    """Drop or readmit students, and return whether any changed. The caller locks the course and its items."""
    changing = [student for student in students if bool(student.dropped_at) != dropped]
    if not changing:
        return False
    # A key waits for no extension of someone who has left.
    extended = sa.select(Item).join(Adjustment).where(Item.course_id == by.course_id, Adjustment.extra_days > 0)
    items = db.session.scalars(extended.where(Adjustment.user_id.in_([student.user_id for student in changing])))
    with changing_rules(list(dict.fromkeys(items))):
        for student in changing:
            student.dropped_at = utcnow() if dropped else None
            action = "student-dropped" if dropped else "student-returned"
            record(by, action, {"dropped": (not dropped, dropped)}, student_id=student.user_id)
    notify_phones(by.course)
    return True


def flash_kept_rules(items: int) -> None:
    if items:
        message = ngettext(
            "%(num)s item keeps the earlier section's rules: it was answered, or is over in the new one.",
            "%(num)s items keep the earlier section's rules: they were answered, or are over in the new one.",
            items,
        )
        flash(message, "info")
