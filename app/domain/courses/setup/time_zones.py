"""Move a course's future dates to another time zone. Items whose deadline has passed keep their dates."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from app.core.database import utcnow
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import ITEM_DATES
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.changing import set_rules, set_section_dates
from app.domain.courses.rules.in_effect import is_past


def _future_dates(dates: Mapping[str, Any]) -> dict[str, datetime]:
    now = utcnow()
    if is_past(now, dates["closes_at"]):
        return {}
    return {name: moment for name in ITEM_DATES if (moment := dates.get(name)) and moment > now}


def next_future_date(course: Course) -> datetime | None:
    """Return the earliest of the course's future dates."""
    dates: list[datetime] = []
    for item in course_items(course):
        dates += _future_dates(item.settings).values()
        for section in item.by_section.values():
            dates += _future_dates(section.dates).values()
    return min(dates, default=None)


def keep_clock_times(by: Membership, zone: ZoneInfo) -> None:
    """Move future dates to the same local time in `zone`. Call it before changing the course's zone."""

    def moved(dates: Mapping[str, Any]) -> dict[str, datetime]:
        local = {name: moment.astimezone(by.course.zone) for name, moment in _future_dates(dates).items()}
        return {name: moment.replace(tzinfo=zone).astimezone(UTC) for name, moment in local.items()}

    items = course_items(by.course, with_unlisted=True)
    set_rules(by, {item: moved(item.settings) for item in items})
    for section in by.course.sections:
        section_dates = {
            item: moved(item.by_section[section.id].dates) for item in items if section.id in item.by_section
        }
        set_section_dates(by, section, section_dates)
