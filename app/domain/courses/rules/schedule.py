"""The form that edits the term's dates in one table, for the whole class or for one section."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from flask_babel import _

from app.core.audit import audit_condition
from app.core.database import utcnow
from app.core.grouping import group_by
from app.core.pages.versions import EditForm
from app.domain.courses.items.kinds import ItemGroup
from app.domain.courses.items.models import SECTION_DATES, Item
from app.domain.courses.members.access import course
from app.domain.courses.members.models import Section
from app.domain.courses.rules.forms import CourseDateTimeField
from app.domain.courses.rules.in_effect import days_later, rules_in_effect


@dataclass(frozen=True)
class ScheduleLine:
    """Items that share their dates: a lesson's pauses or its exercises or, within one lesson, a single one."""

    label: str
    items: list[Item]
    section: Section | None

    @property
    def lesson_id(self) -> str:
        return self.items[0].lesson_id

    @property
    def name(self) -> str:
        """The suffix of its form fields' names."""
        return str(self.items[0].id)

    @property
    def dates(self) -> dict[str, list[datetime | None]]:
        """Each item's date, by the setting's name: the section's own, or else the whole class's."""
        rows = [item.by_section.get(self.section.id) if self.section else item.rules for item in self.items]
        return {name: [getattr(row, name, None) for row in rows] for name in SECTION_DATES}


def lines_of(items: Sequence[Item], section: Section | None, *, by_lesson: bool) -> list[ScheduleLine]:
    """Return a line for each group of each lesson or, without `by_lesson`, for each pause and each other item."""
    listed = (item for item in items if not item.withdrawn_at and (item.type.is_in_lesson or not by_lesson))
    grouped = group_by(listed, lambda item: (item.lesson_id, item.type.group, None if by_lesson else item.slug))
    lines = []
    for line_items in grouped.values():
        first = line_items[0]
        label = first.type.group.label if by_lesson else first.type.short_name(first)
        lines.append(ScheduleLine(label, line_items, section))
    return lines


class ScheduleForm(EditForm):
    """Has an opening and a deadline for each line. It saves only changed fields, so items may keep differing."""

    def __init__(self, lines: list[ScheduleLine], section: Section | None) -> None:
        self.lines = lines
        self.section = section
        dates = {f"{name}-{line.name}": values for line in lines for name, values in line.dates.items()}
        self.differing = {name for name, values in dates.items() if len(set(values)) > 1}
        self._unbound_fields = list(dict.fromkeys(dates, CourseDateTimeField("")).items())
        shared = {name: values[0] for name, values in dates.items() if name not in self.differing}
        super().__init__(audit_condition(course().id, "rules-changed"), also=[course().timezone, dates], data=shared)

    def field(self, line: ScheduleLine, name: str) -> CourseDateTimeField:
        field: CourseDateTimeField = self[f"{name}-{line.name}"]
        return field

    def inherited(self, line: ScheduleLine, name: str) -> datetime | None:
        """Return the date that applies to the section when its field is blank."""
        moment: datetime | None = getattr(rules_in_effect(line.items[0]), name)
        return moment

    def _fill_field(self, line: ScheduleLine, name: str, moment: datetime | None, days: int) -> None:
        if moment:
            self.field(line, name).raw_data = [self.field(line, name).spelled(days_later(moment, days, course().zone))]

    def fill_blanks(self, days: int, source: Section | None, *, replacing: bool) -> None:
        """Fill blank dates, `days` after those of `source`, of the whole class, or of the lesson above.

        A section's form copies from `source` or the class; the class's form copies from the lesson above.
        With `replacing`, existing dates are overwritten too, except the class's first.
        """
        above: dict[tuple[ItemGroup, str], tuple[datetime | None, int]] = {}
        for line in self.lines:
            for name in SECTION_DATES:
                first = line.items[0]
                typed = self.field(line, name).data
                if not (first.type.is_in_lesson or self.section):  # it follows no lesson above
                    continue
                date_above, steps = above.get((first.type.group, name), (None, 0))
                is_replaced = replacing and (self.section or date_above)
                if (typed or self.field(line, name).name in self.differing) and not is_replaced:
                    above[first.type.group, name] = typed, 0
                elif self.section:
                    rules = first.by_section.get(source.id) if source else first.rules
                    self._fill_field(line, name, getattr(rules, name, None), days)
                else:
                    above[first.type.group, name] = date_above, steps + 1
                    self._fill_field(line, name, date_above, days * (steps + 1))

    def changes_to(self, line: ScheduleLine) -> dict[str, Any]:
        fields = {name: self.field(line, name) for name in SECTION_DATES}
        return {name: field.data for name, field in fields.items() if field.data != field.object_data}

    def _conflict(self, item: Item, changes: Mapping[str, Any]) -> str | None:
        settings = item.settings
        sections = {section_id: row.dates for section_id, row in item.by_section.items()}
        if self.section:
            sections.setdefault(self.section.id, dict.fromkeys(SECTION_DATES)).update(changes)
        else:
            settings.update(changes)
        return _date_conflict(item, settings, sections.values())

    def conflicts(self) -> Iterator[tuple[CourseDateTimeField, str]]:
        for line in self.lines:
            for item in line.items:
                changes = self.changes_to(line)
                if changes and (problem := self._conflict(item, changes)):
                    yield self.field(line, "closes_at" if "closes_at" in changes else "opens_at"), problem


def _date_conflict(item: Item, settings: Mapping[str, Any], sections: Iterable[Mapping[str, Any]]) -> str | None:
    dates = [settings, *sections]
    openings = [row["opens_at"] for row in dates if row["opens_at"]]
    deadlines = [row["closes_at"] for row in dates if row["closes_at"]]
    for row in dates:
        opens = row["opens_at"] or settings["opens_at"] or min(openings, default=None)
        closes = row["closes_at"] or settings["closes_at"] or max(deadlines, default=None)
        if opens and closes and closes <= opens:
            return _("The deadline must come after the opening.")
    last = days_later(max(deadlines, default=None), settings["late_days"] + item.longest_extension, course().zone)
    if last and settings["released_at"] and utcnow() < settings["released_at"] < last:
        return _("The release would come before students' time is up, extensions included.")
    return None
