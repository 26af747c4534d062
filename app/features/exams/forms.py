"""The forms with which staff set an exam up, and add time to it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from flask_babel import _
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, Field, RadioField, SelectChoice, SelectField, SelectMultipleField, TextAreaField

from app.core.audit import AuditEntry, audit_condition
from app.core.database import db, utcnow
from app.core.pages.fields import LineField, NumberField, at_most, required
from app.core.pages.versions import EditForm
from app.domain.courses.items.models import SECTION_DATES, Item
from app.domain.courses.members.access import course
from app.domain.courses.members.models import Section
from app.domain.courses.rules.forms import CourseDateTimeField
from app.domain.courses.rules.in_effect import days_later, minutes_later
from app.features.exams.kind import SETTINGS
from app.features.exams.models import Exam
from app.features.exams.pools import MAX_QUESTIONS, QUESTIONS_CHANGED, Pool, pools_of
from app.features.exams.queries import is_begun
from app.features.exams.room import TIME_ADDED
from app.features.exams.setup import EXAM_CHANGED, name_of

MAX_MINUTES = 24 * 60
MAX_POINTS = 1000


class ExamSettingsForm(EditForm):
    name = LineField(_l("Name"), [required(), at_most(100)])
    minutes = NumberField(_l("Minutes to answer, once begun"), 1, MAX_MINUTES, whole=True, default=90)
    weight = NumberField(_l("Weight"), 0, 1000, default=1, description=_l("0 leaves it out of the total."))
    opens_at = CourseDateTimeField(_l("Opens"))
    closes_at = CourseDateTimeField(_l("Closes"))
    needs_code = BooleanField(_l("Students need a room code to begin"), description=_l("You read it out in the room."))
    instructions = TextAreaField(_l("Exam instructions"), [at_most(5000)], render_kw={"rows": 3})
    released_at = CourseDateTimeField(
        _l("Release at"), description=_l("Blank: when you release the key and the scores.")
    )

    def __init__(self, exam: Exam | None) -> None:
        self.exam = exam
        data: dict[str, Any] = {}
        if exam:
            data = {"name": name_of(exam), "instructions": exam.instructions, "needs_code": bool(exam.room_code)}
            data |= {name: exam.item.settings[name] for name in SETTINGS}
            for section_id, section in exam.item.by_section.items():
                data |= {f"{name}-{section_id}": moment for name, moment in section.dates.items()}
        changes = audit_condition(course().id, "rules-changed", EXAM_CHANGED, item_ids=[exam.item_id if exam else 0])
        super().__init__(changes, also=course().timezone, data=data)

    def settings(self) -> dict[str, Any]:
        return {name: self[name].data for name in SETTINGS}

    def dates_of(self, section: Section) -> dict[str, datetime | None]:
        return {name: self[f"{name}-{section.id}"].data for name in SECTION_DATES}

    def conflicts(self) -> Iterator[tuple[Field, str]]:
        if missing := [field for field in (self.opens_at, self.closes_at) if not field.data]:
            yield from ((field, _("Give a date and a time.")) for field in missing)
            return
        ends = []
        for suffix in ("", *(f"-{section.id}" for section in course().sections)):
            opens, closes = (self[name + suffix].data or self[name].data for name in SECTION_DATES)
            ends.append(closes)
            if closes <= opens:
                yield self[f"closes_at{suffix}"], _("It must close after it opens.")
        last = max(ends)
        if item := self.exam and self.exam.item:
            extended = days_later(last, item.longest_extension, course().zone)
            last = minutes_later(extended, item.rules.longest_extra_minutes)
            if self.minutes.data != item.rules.minutes and is_begun(item.id):
                yield self.minutes, _("Someone has begun, so this cannot change. You can add time in the room.")
        release = self.released_at
        is_past_release = release.data and release.data == release.object_data and release.data <= utcnow()
        if release.data and release.data <= last and not is_past_release:
            yield release, _("The release would come before students' time is up, extensions included.")


def settings_form(exam: Exam | None) -> ExamSettingsForm:
    fields = {}
    for section in course().sections:
        fields[f"opens_at-{section.id}"] = CourseDateTimeField(_("%(section)s: opens", section=section.name))
        fields[f"closes_at-{section.id}"] = CourseDateTimeField(_("%(section)s: closes", section=section.name))
    form: ExamSettingsForm = type("SectionSettingsForm", (ExamSettingsForm,), fields)(exam)
    return form


class QuestionsForm(EditForm):
    """The base of the forms that are stale once the exam's questions have changed."""

    def __init__(self, exam: Exam, **options: Any) -> None:
        self.pools = pools_of(exam)
        shape = [[item.id for item in pool.items] for pool in self.pools]
        super().__init__(
            audit_condition(course().id, QUESTIONS_CHANGED, item_ids=[exam.item_id]), also=shape, **options
        )


class PoolsForm(QuestionsForm):
    def edited(self, removed_id: int | None) -> list[Pool]:
        return [
            Pool(
                [item for item in pool.items if item.id != removed_id],
                self[f"count-{number}"].data if f"count-{number}" in self else pool.count,
                self[f"points-{number}"].data,
            )
            for number, pool in enumerate(self.pools, 1)
        ]


def pools_form(exam: Exam, **options: Any) -> PoolsForm:
    fields = {}
    is_fixed = is_begun(exam.item_id)
    for number, pool in enumerate(pools_of(exam), 1):
        label = _("Points each") if len(pool.items) > 1 else _("Points")
        fields[f"points-{number}"] = NumberField(label, 0, MAX_POINTS, default=pool.points)
        if len(pool.items) > 1 and not is_fixed:
            fields[f"count-{number}"] = NumberField(_("Draw"), 1, len(pool.items), whole=True, default=pool.count)
    form: PoolsForm = type("ExamPoolsForm", (PoolsForm,), fields)(exam, **options)
    return form


class AddQuestionsForm(QuestionsForm):
    chosen = SelectMultipleField()
    place = RadioField(_l("Add them"), default="fixed")
    count = NumberField(_l("Draw, from a new pool"), 1, MAX_QUESTIONS, whole=True, default=1)
    points = NumberField(_l("Points each"), 0, MAX_POINTS, default=1)

    def __init__(self, exam: Exam, offered: Sequence[str]) -> None:
        super().__init__(exam)
        self.chosen.choices = [SelectChoice(name, name) for name in offered]
        self.place.choices = [
            SelectChoice("fixed", _("As fixed questions, which every student gets")),
            SelectChoice("pool", _("As a new pool, from which each student draws")),
        ]
        for number, pool in enumerate(self.pools, 1):
            if len(pool.items) > 1 or number == len(self.pools):  # so a pool can begin with one from another lesson
                self.place.choices.append(
                    SelectChoice(str(number), _("To pool %(number)s, with its points", number=number))
                )

    def with_added(self, items: list[Item]) -> list[Pool]:
        """Return the exam's pools with the new questions in their place."""
        if self.place.data == "fixed":
            return self.pools + [Pool([item], 1, self.data["points"]) for item in items]
        if self.place.data == "pool":
            return [*self.pools, Pool(items, self.data["count"], self.data["points"])]
        return [
            replace(pool, items=pool.items + items) if str(number) == self.place.data else pool
            for number, pool in enumerate(self.pools, 1)
        ]

    def conflicts(self) -> Iterator[tuple[Field, str]]:
        if not self.chosen.data:
            yield self.chosen, _("Tick at least one question.")
        elif self.place.data == "pool" and self.data["count"] > len(self.chosen.data):
            yield self.count, _("You ticked fewer questions than that.")


class AddTimeForm(EditForm):
    minutes = NumberField(_l("Minutes to add"), 1, MAX_MINUTES, whole=True)
    since = CourseDateTimeField(
        _l("The outage began at"),
        description=_l(
            "Whoever ran out of time since then gets these minutes from now. Blank: only those still sitting."
        ),
    )
    section = SelectField(_l("For"), default="")

    def __init__(self, exam: Exam, **options: Any) -> None:
        earlier = audit_condition(course().id, TIME_ADDED, item_ids=[exam.item_id])
        super().__init__(
            earlier, also=db.session.scalar(sa.select(sa.func.max(AuditEntry.id)).where(earlier)), **options
        )
        sections = [SelectChoice(str(section.id), section.name) for section in course().sections]
        self.section.choices = [SelectChoice("", _("All sections")), *sections]

    def conflicts(self) -> Iterator[tuple[Field, str]]:
        if self.since.data and self.since.data > utcnow():
            yield self.since, _("That is in the future.")
