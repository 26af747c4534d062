from datetime import UTC, datetime
from typing import Any

from flask_babel import _
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, DateTimeLocalField, RadioField, SelectChoice
from wtforms.validators import Optional

from app.courses.models import Item
from app.web.access import course
from app.web.fields import Form, LineField, NumberField, at_most, required


class MomentField(DateTimeLocalField):
    """Typed and shown in the course's time zone; held in UTC."""

    data: datetime | None

    def __init__(self, label: Any, **options: Any) -> None:
        formats = ["%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M"]
        super().__init__(label, [Optional()], format=formats, **options)

    def process_data(self, value: datetime | None) -> None:
        self.data = self.stored = value

    def _value(self) -> str:
        if self.raw_data:
            return str(self.raw_data[0])
        return self._spelled(self.data) if self.data else ""

    def _spelled(self, moment: datetime) -> str:
        return moment.astimezone(course().zone).strftime(self.format[0])

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data = None
        if not valuelist or not valuelist[0].strip():
            return
        if self.stored and valuelist[0] == self._spelled(self.stored):  # untouched: keep its seconds
            self.data = self.stored
            return
        try:
            super().process_formdata(valuelist)
        except ValueError:
            self.data = None
        if self.data is None or not 2000 <= self.data.year < 2200:
            raise ValueError(_("Give a date and a time."))
        self.data = self.data.replace(tzinfo=course().zone).astimezone(UTC)


class RulesForm(Form):
    weight = NumberField(_l("Weight"), 0, 1000, description=_l("0 leaves it out of the total."))
    attempts = NumberField(_l("Attempts"), 1, 100, whole=True)
    opens_at = MomentField(_l("Opens"), description=_l("Blank: open now."))
    closes_at = MomentField(_l("Deadline"), description=_l("Blank: no deadline."))
    late_until = MomentField(_l("Accept late work until"), description=_l("Blank: no late work."))
    late_penalty = NumberField(_l("Late penalty, in percent"), 0, 100, optional=True)
    release = RadioField(
        _l("When do the key and the score come out?"),
        choices=[
            SelectChoice(
                "automatic", _l("Once it has closed for everyone; with no deadline, after each student's last attempt")
            ),
            SelectChoice("held", _l("When I release them, or at the time below")),
        ],
    )
    released_at = MomentField(_l("Release at"), description=_l("Nobody can answer after the release."))
    live = BooleanField(_l("Pauses are answered live only, when opened from the projector"))

    @staticmethod
    def showing(item: Item) -> dict[str, Any]:
        moments = {name: getattr(item, name) for name in ("opens_at", "closes_at", "late_until", "released_at")}
        return moments | {
            "weight": item.weight,
            "attempts": item.attempts,
            "late_penalty": round(100 * item.late_penalty, 6) or None,
            "release": "held" if item.hold_key else "automatic",
            "live": item.live,
        }

    def rules(self) -> dict[str, Any]:
        """The values by `Item` field. A blank weight or number of attempts is left out, and so stays as it is."""
        values = {name: value for name, value in self.data.items() if name != "release"}
        values["late_penalty"] = (self.late_penalty.data or 0) / 100
        values["hold_key"] = self.release.data == "held" or self.released_at.data is not None
        return {
            name: value for name, value in values.items() if value is not None or name not in ("weight", "attempts")
        }

    def validate(self, extra_validators: Any = None) -> bool:
        if not super().validate(extra_validators):
            return False
        opens, closes, late = self.opens_at.data, self.closes_at.data, self.late_until.data
        released = self.released_at.data
        if opens and closes and closes <= opens:
            self.closes_at.errors.append(_("The deadline must come after the opening."))
        if late and not (closes and closes < late):
            self.late_until.errors.append(_("This needs a deadline, and must come after it."))
        if self.late_penalty.data and not late:
            self.late_until.errors.append(_("Say until when late work is accepted, or clear the penalty."))
        last = late or closes or opens
        if released and released != self.released_at.stored and last and released < last:
            self.released_at.errors.append(_("That is before students' time is up."))
        return not self.errors


class LessonRulesForm(RulesForm):
    weight = NumberField(_l("Weight"), 0, 1000, optional=True, description=_l("Blank: each keeps its own."))
    attempts = NumberField(
        _l("Attempts"), 1, 100, whole=True, optional=True, description=_l("Blank: each keeps its own.")
    )


class AdjustmentForm(Form):
    extra_days = NumberField(_l("Extension, in days"), 0, 365, whole=True, default=0)
    extra_attempts = NumberField(_l("Extra attempts"), 0, 100, whole=True, default=0)
    override = NumberField(
        _l("Override the score, in percent"),
        0,
        100,
        optional=True,
        description=_l("Blank: as graded. It survives regrades."),
    )
    excused = BooleanField(_l("Excused: leave this item out of the student's total"))
    reason = LineField(
        _l("Reason"), [required(), at_most(500)], description=_l("For the audit log. Students do not see it.")
    )
