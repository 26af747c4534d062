"""Copy a course for the next term."""

from blinker import Signal

from app.core.audit import record, set_and_diff
from app.core.database import utcnow
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import ITEM_DATES, SECTION_DATES, Item
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.members.sections import add_section
from app.domain.courses.members.staff import create_course
from app.domain.courses.rules.in_effect import days_later
from app.domain.courses.setup.lessons import add_item

COURSE_RULES = (
    "timezone",
    "scale",
    "class_list_only",
    "draw_blocks",
    "participation_credit",
    "keys_by_section",
    "lesson_mode",
    "formula",
)

# Sent with the original, and the `copy`.
course_copied = Signal()


def copy_course(by: Membership, name: str, days: int) -> Membership:
    """Copy the lessons, sections, rules and rubrics, with dates `days` later. Return the copy's only member."""
    original = by.course
    copy = Course(name=name, copied_from_id=original.id, **{rule: getattr(original, rule) for rule in COURSE_RULES})
    instructor = create_course(copy, by.user)
    sections = {section.id: add_section(instructor, section.name).id for section in original.sections}
    copies: dict[int | None, Item] = {}
    for item in sorted(course_items(original, with_unlisted=True), key=lambda item: bool(item.parent_id)):
        if item.withdrawn_at:
            continue
        settings = item.settings
        settings.update({name: days_later(settings[name], days, original.zone) for name in ITEM_DATES})
        # A release that was made by hand belongs to the class that has answered.
        if not item.release.is_planned or settings["released_at"] <= utcnow():
            settings["released_at"] = None
        fields = {column.key: getattr(item, column.key) for column in Item.__table__.c}
        fields |= {"id": None, "course_id": copy.id, "parent_id": None, "parent": copies.get(item.parent_id)}
        new = copies[item.id] = add_item(settings, **fields)
        for section_id, section in item.by_section.items():
            dates = {name: days_later(getattr(section, name), days, original.zone) for name in SECTION_DATES}
            set_and_diff(new.rules_of_section(sections[section_id]), dates)
    course_copied.send(original, copy=copy)
    record(instructor, "course-copied", {"name": (original.name, name)})
    return instructor
