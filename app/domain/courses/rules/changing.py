"""Change rules, and log each change."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from blinker import Signal

from app.core.audit import Changes, record, set_and_diff
from app.core.database import db
from app.domain.courses.items.listing import lock_items
from app.domain.courses.items.models import EXTRAS, Adjustment, Item
from app.domain.courses.members.models import Course, Membership, Section
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.courses.rules.shown import preserve_seen_results

# Sent with the item and a `student_id`, once that student has been given more time or attempts.
allowance_raised = Signal()


def notify_phones(course: Course, **changes: int | None) -> None:
    """Advance the counter that students' live pages watch, and save any `changes` to the course."""
    db.session.execute(
        sa.update(Course).filter_by(id=course.id).values(live_version=Course.live_version + 1, **changes)
    )


def put_on_projector(course: Course, section: Section | None, item_id: int | None) -> None:
    """Make the item's pause the live one, for one section or the whole course. None clears it."""
    if section:
        db.session.execute(sa.update(Section).filter_by(id=section.id).values(live_item_id=item_id))
        notify_phones(course, live_item_id=None)
    else:
        db.session.execute(sa.update(Section).filter_by(course_id=course.id).values(live_item_id=None))
        notify_phones(course, live_item_id=item_id)


def assign_settings(item: Item, settings: Mapping[str, Any]) -> Changes:
    changes: Changes = {}
    for name, value in settings.items():
        changes |= set_and_diff(item.row_for_setting(name), {name: value})
    return changes


def _longest_extra_minutes(item: Item) -> int:
    longest = sa.func.max(Adjustment.extra_minutes + Adjustment.outage_minutes)
    return db.session.scalar(sa.select(longest).where(Adjustment.item_id == item.id)) or 0


@contextmanager
def changing_rules(items: Sequence[Item], *, student_id: int | None = None, reopens: bool = False) -> Iterator[None]:
    """Lock the items for a change of rules, and keep visible the keys and scores that students have seen.

    With `student_id`, the change is for that student alone. `reopens` says that it gives them another chance.
    """
    lock_items(*items)
    were_released = [rules_in_effect(item).released_to_class for item in items]
    with preserve_seen_results(items, student_id=student_id, reopens=reopens):
        yield
        for item, was_released in zip(items, were_released, strict=True):
            item.release.stays_out = was_released and not item.release.hold_key and rules_in_effect(item).closed
            if item.type.has_children:
                item.rules.longest_extra_minutes = _longest_extra_minutes(item)
        db.session.flush()
        lock_items(*items)  # to read the longest extension afresh


def set_rules(by: Membership, settings_by_item: Mapping[Item, Mapping[str, Any]]) -> bool:
    """Save and log each item's settings. Return whether any changed."""
    changed = False
    with changing_rules(list(settings_by_item)):
        for item, settings in settings_by_item.items():
            if changes := assign_settings(item, item.type.applicable(settings)):
                record(by, "rules-changed", changes, item_id=item.id)
                changed = True
    if changed:
        notify_phones(by.course)
    return changed


def set_section_dates(by: Membership, section: Section, dates_by_item: Mapping[Item, Mapping[str, Any]]) -> bool:
    """Save and log a section's dates for each item. Return whether any changed."""
    changed = False
    with changing_rules(list(dates_by_item)):
        for item, dates in dates_by_item.items():
            has_any = section.id in item.by_section or any(dates.values())
            if has_any and (changes := set_and_diff(item.rules_of_section(section.id), dates)):
                record(by, "rules-changed", {"section": (None, section.name)} | changes, item_id=item.id)
                changed = True
    if changed:
        notify_phones(by.course)
    return changed


def blank_adjustment(item: Item, student_id: int) -> Adjustment:
    extras = dict.fromkeys(EXTRAS, 0)
    return Adjustment(item_id=item.id, user_id=student_id, excused=False, reason="", **extras)


def adjustment_of(item: Item, student_id: int) -> Adjustment:
    """Return the student's adjustment, or an unsaved blank one."""
    stored = db.session.get(Adjustment, (item.id, student_id), populate_existing=True)
    return stored or blank_adjustment(item, student_id)


def adds_time_or_attempts(adjustment: Adjustment, values: Mapping[str, Any]) -> bool:
    return any(values.get(name, 0) > getattr(adjustment, name) for name in EXTRAS)


def adjust(by: Membership, item: Item, student_id: int, values: Mapping[str, Any], reason: str) -> bool:
    """Save and log an exception for one student. Return whether anything changed."""
    lock_items(item)
    adjustment = adjustment_of(item, student_id)
    is_raised = adds_time_or_attempts(adjustment, values)
    with changing_rules([item], student_id=student_id, reopens=is_raised):
        if changes := set_and_diff(adjustment, {**values, "reason": reason}):
            db.session.add(adjustment)
            shown = {name: change for name, change in changes.items() if name != "reason"} or changes
            record(by, "student-adjusted", shown, item_id=item.id, student_id=student_id, reason=reason)
    if is_raised:
        allowance_raised.send(item, student_id=student_id)
    if changes:
        notify_phones(by.course)
    return bool(changes)
