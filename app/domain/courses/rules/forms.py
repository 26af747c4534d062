"""Forms for the rules of items, and for one student's exceptions."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from flask_babel import _
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, DateTimeLocalField, Field, RadioField, SelectChoice
from wtforms.validators import Optional

from app.core.audit import audit_condition
from app.core.database import utcnow
from app.core.pages.fields import LineField, NumberField, at_most, required
from app.core.pages.languages import exact
from app.core.pages.versions import EditForm
from app.domain.courses.items.access import item_name
from app.domain.courses.items.models import ITEM_DATES, Adjustment, Item
from app.domain.courses.members.access import course
from app.domain.courses.rules.in_effect import days_later, rules_in_effect

# The setting that each choice of release turns on. "automatic" turns them all off.
RELEASE_SETTINGS = {"held": "hold_key", "practice": "practice", "at-once": "key_at_once"}
# What is typed for a stored 1, in the rules on late work. A blank is 0.
LATE_UNITS = {"late_days": 1, "late_penalty": 100, "late_ceiling": 100}


class CourseDateTimeField(DateTimeLocalField):
    """A date and time that is typed and shown in the course's time zone, and held in UTC."""

    data: datetime | None

    def __init__(self, label: Any, **options: Any) -> None:
        formats = ["%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M"]
        super().__init__(label, [Optional()], format=formats, **options)

    def _value(self) -> str:
        if self.raw_data:
            return str(self.raw_data[0])
        return self.spelled(self.data)

    def spelled(self, moment: datetime | None) -> str:
        return moment.astimezone(course().zone).strftime(self.format[0]) if moment else ""

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data = None
        if not valuelist or not valuelist[0].strip():
            return
        if self.object_data and valuelist[0] == self.spelled(self.object_data):  # untouched: keep its seconds
            self.data = self.object_data
            return
        try:
            super().process_formdata(valuelist)
        except ValueError:
            self.data = None
        if self.data is None or not 2000 <= self.data.year < 2200:
            raise ValueError(_("Give a date and a time."))
        self.data = self.data.replace(tzinfo=course().zone).astimezone(UTC)


def _release_choice(item: Item) -> str:
    if item.rules.practice:
        return "practice"
    if item.release.hold_key:
        return "held"
    return "at-once" if item.rules.key_at_once else "automatic"


def _form_values(item: Item) -> dict[str, Any]:
    settings = item.settings
    return (
        {name: settings[name] for name in (*ITEM_DATES, "weight", "attempts")}
        | {name: round(unit * settings[name], 4) or None for name, unit in LATE_UNITS.items()}
        | {"release": _release_choice(item)}
    )


def _version_data(item: Item) -> tuple[object, ...]:
    rules = rules_in_effect(item)
    return item.settings, rules.round, rules.released_to_class


class RulesForm(EditForm):
    """Edits the rules of one or more items. It shows their common values, and saves only changed fields."""

    weight = NumberField(_l("Weight"), 0, 1000, description=_l("0 leaves it out of the total."))
    attempts = NumberField(_l("Attempts"), 1, 100, whole=True)
    opens_at = CourseDateTimeField(_l("Opens"), description=_l("Blank: open now."))
    closes_at = CourseDateTimeField(_l("Deadline"), description=_l("Blank: no deadline."))
    late_days = NumberField(
        _l("Accept late work for, in days"), 0, 365, optional=True, description=_l("Blank: no late work.")
    )
    late_penalty = NumberField(_l("Late penalty, in percent"), 0, 100, optional=True)
    late_ceiling = NumberField(
        _l("Add it each day up to, in percent"), 0, 100, optional=True, description=_l("Blank: it does not grow.")
    )
    release = RadioField(
        _l("When do the key and the score come out?"),
        [Optional()],
        choices=[
            SelectChoice("automatic", _l("Once it has closed for everyone; with no deadline, when I release them")),
            SelectChoice("held", _l("When I release them, or at the time below")),
            SelectChoice("practice", _l("Practice: after each student's last attempt, and it does not count")),
            SelectChoice(
                "at-once",
                _l("Self-study: the same while there is no deadline, but it counts, although the key can be passed on"),
            ),
        ],
    )
    released_at = CourseDateTimeField(_l("Release at"), description=_l("Nobody can answer after the release."))
    live = BooleanField(_l("Pauses are answered live only, when opened from the projector"))
    skip_search = BooleanField(
        _l("Do not search code for the faulty line"),
        description=_l("Reports still show a proved cause, with its lines, and a small failing instance."),
    )
    minutes = NumberField(
        _l("Minutes to answer, once begun"), 1, 600, whole=True, optional=True, description=_l("Blank: no limit.")
    )
    team_size = NumberField(
        _l("Students in a team, at most"),
        1,
        10,
        whole=True,
        optional=True,
        description=_l("1: each works alone. Lowered to 2 or more, it leaves existing teams as they are."),
    )
    clear = BooleanField(_l("Apply the blank fields too, clearing each item's own dates, release and live setting"))

    def __init__(self, items: Sequence[Item]) -> None:
        first, *others = map(_form_values, items)
        shared = {name: value for name, value in first.items() if all(other[name] == value for other in others)}
        live = {item.rules.live for item in items if item.type.runs_live}
        skips = {item.rules.skip_search for item in items if "skip_search" in item.type.optional_rules}
        sizes = {item.rules.team_size for item in items if "team_size" in item.type.optional_rules}
        shared["team_size"] = min(sizes) if len(sizes) == 1 else None
        super().__init__(
            audit_condition(course().id, "rules-changed", "round-opened", item_ids=[item.id for item in items]),
            also=[course().timezone, *map(_version_data, items)],
            data=shared | {"live": all(live), "skip_search": all(skips), "minutes": items[0].rules.minutes},
        )
        self.items = items
        self.differing = first.keys() - shared.keys()
        for name in self.differing:
            self[name].description = _("Blank: each keeps its own.")
        if self.differing <= {"weight", "attempts"} and len(live) < 2:
            del self.clear
        if not live:
            del self.live
            self.release.choices = [choice for choice in self.release.choices if choice.value != "at-once"]
        if not skips:
            del self.skip_search
        if not sizes:
            del self.team_size
        elif len(sizes) > 1:
            self.team_size.description = _("Blank: each keeps its own.")
        if "minutes" not in items[0].type.optional_rules:
            del self.minutes

    def changes(self) -> dict[str, Any]:
        """Return the changed settings, by name. A blank weight or number of attempts is no change."""
        applies_blanks = self.data.get("clear")
        changed = (field for field in self if applies_blanks or field.data != field.object_data)
        changes = {field.name: field.data for field in changed if field.name != "clear"}
        changes |= {name: (changes[name] or 0) / unit for name, unit in LATE_UNITS.items() if name in changes}
        release = changes.pop("release", None)
        if changes.get("released_at"):
            release = "held"
        if release:
            changes |= {setting: release == choice for choice, setting in RELEASE_SETTINGS.items()}
        return {name: value for name, value in changes.items() if value is not None or name in (*ITEM_DATES, "minutes")}

    def changes_to(self, item: Item) -> dict[str, Any]:
        changes = self.changes()
        planned = item.release.released_at
        if changes.get("hold_key") is False and planned and planned > utcnow():  # it would still hold the key
            changes["released_at"] = None
        if changes.get("practice", item.rules.practice) != item.rules.practice:
            changes.setdefault("weight", 0.0 if changes["practice"] else 1.0)
        return changes

    def _conflicts_in(self, item: Item, changes: dict[str, Any]) -> Iterator[tuple[Field, str]]:
        settings = item.settings | changes
        opens, closes, released = (settings[name] for name in ITEM_DATES)
        deadlines = [closes, *(section.closes_at for section in item.by_section.values())]
        deadline = max(filter(None, deadlines), default=None)
        if changes.get("practice", item.rules.practice) and changes.get("weight"):
            yield self.weight, _("Practice does not count. To give it a weight, choose another time for the key.")
        if opens and closes and closes <= opens:
            yield self.closes_at, _("The deadline must come after the opening.")
        if changes.get("late_days") and not deadline:
            yield self.late_days, _("This needs a deadline, here or for a section.")
        if settings["late_penalty"] and not settings["late_days"]:
            yield self.late_days, _("Say for how long late work is accepted, or clear the penalty.")
        if settings["late_ceiling"] and not 0 < settings["late_penalty"] <= settings["late_ceiling"]:
            yield self.late_ceiling, _("This needs a penalty, and cannot be less than it.")
        for section in item.by_section.values():
            start = section.opens_at or opens
            end = section.closes_at or closes
            if start and end and end <= start:
                field = self.closes_at if section.opens_at else self.opens_at
                yield field, _("With this, a section's deadline would come before its opening. See the dates.")
        last_deadline = days_later(deadline, settings["late_days"] + item.longest_extension, course().zone) or opens
        is_release_planned = released and (released > utcnow() or "released_at" in changes)
        changes_dates = changes.keys() & {*ITEM_DATES, "late_days"}
        if is_release_planned and changes_dates and last_deadline and released < last_deadline:
            yield self.released_at, _("The release would come before students' time is up, extensions included.")

    def conflicts(self) -> Iterator[tuple[Field, str]]:
        for item in self.items:
            for field, message in self._conflicts_in(item, self.changes_to(item)):
                yield field, f"{message} ({item_name(item)})" if self.differing else message


class LessonRulesForm(RulesForm):
    weight = NumberField(_l("Weight"), 0, 1000, optional=True, description=_l("Blank: each keeps its own."))
    attempts = NumberField(
        _l("Attempts"), 1, 100, whole=True, optional=True, description=_l("Blank: each keeps its own.")
    )


class PointsField(NumberField):
    """A score on the course's scale, or a share of it where it is typed with a percent sign."""

    def process_formdata(self, valuelist: list[str]) -> None:
        super().process_formdata(valuelist)
        if self.data and valuelist[0].strip().endswith("%"):
            self.data *= course().scale / 100


class AdjustmentForm(EditForm):
    EXTRAS = ("extra_days", "extra_attempts", "extra_minutes")

    extra_days = NumberField(_l("Extension, in days"), 0, 365, whole=True, default=0)
    extra_attempts = NumberField(_l("Extra attempts"), 0, 100, whole=True, default=0)
    extra_minutes = NumberField(
        _l("Extra minutes"), 0, 24 * 60, whole=True, default=0, description=_l("On their clock, and on their deadline.")
    )
    override_points = PointsField("", 0, 0, optional=True, description=_l("Blank: as graded. It survives regrades."))
    excused = BooleanField(_l("Excused: leave this item out of the student's total"))
    reason = LineField(
        _l("Reason"), [required(), at_most(500)], description=_l("For the audit log. Students do not see it.")
    )

    def __init__(self, item: Item, adjustment: Adjustment) -> None:
        scale = course().scale
        self.stored = adjustment.override
        shown = {name: getattr(adjustment, name) for name in (*self.EXTRAS, "excused", "reason")}
        super().__init__(
            audit_condition(course().id, "student-adjusted", item_ids=[item.id], student_id=adjustment.user_id),
            also=[scale, rules_in_effect(item).released_to_class],
            data=shown | {"override_points": self.stored and round(scale * self.stored, 6)},
        )
        self.override_points.high = scale
        self.override_points.label.text = _("Override the score, from 0 to %(scale)s", scale=exact(scale))
        # In a closed term nothing can be handed in, so more time would only remove a zero.
        offered = () if course().closed_at or item.parent_id else item.type.extras
        for name in set(self.EXTRAS).difference(offered):
            del self[name]

    def _override_fraction(self) -> float | None:
        typed: float | None = self.override_points.data
        if typed == self.override_points.object_data:  # unchanged, so avoid rounding it
            return self.stored
        return None if typed is None else typed / course().scale

    def values(self) -> dict[str, Any]:
        names = [name for name in (*self.EXTRAS, "excused") if name in self]
        return {name: self[name].data for name in names} | {"override": self._override_fraction()}
