"""Forms that create, configure and copy a course."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from flask_babel import _
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, RadioField, SelectChoice, SelectField, SelectMultipleField
from wtforms.validators import DataRequired, InputRequired, Optional

from app.core.audit import audit_condition
from app.core.pages.fields import Form, LineField, NumberField, at_most, required
from app.core.pages.versions import EditForm, is_saving
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import DEFAULT_TIMEZONE, Course, LessonMode
from app.domain.courses.setup.defaults import offered_modes
from app.domain.courses.setup.time_zones import next_future_date

KEEP_CLOCK = "keep-clock"
KEEP_MOMENT = "keep-moment"
MODE_QUESTION = _l("How will students use the lessons?")
MODE_LABELS = {
    LessonMode.HOMEWORK: _l("Homework: due in a week, with the key after the deadline"),
    LessonMode.LIVE: _l("In the lecture: each pause is closed until you open it from the projector"),
    LessonMode.PRACTICE: _l("Practice: the key is shown at once, and nothing counts in the grade"),
    LessonMode.SELF_STUDY: _l("Self-study: the key is shown at once and it counts, although it can be passed on"),
}


@cache
def _time_zones() -> list[SelectChoice]:
    names = sorted(name for name in available_timezones() if "/" in name or name == "UTC")
    return [SelectChoice(name, name.replace("_", " ")) for name in names]


def _mode_choices(modes: Iterable[LessonMode]) -> list[SelectChoice]:
    return [SelectChoice(mode.value, MODE_LABELS[mode]) for mode in modes]


class CourseForm(Form):
    name = LineField(_l("Course name"), [required(), at_most(120)])
    timezone = SelectField(_l("Time zone"), choices=_time_zones, default=DEFAULT_TIMEZONE)


class NewCourseForm(CourseForm):
    lessons = SelectMultipleField(_l("Lessons"), [DataRequired(_l("Choose at least one lesson."))])
    lesson_mode = RadioField(MODE_QUESTION, default=LessonMode.HOMEWORK.value, choices=_mode_choices(offered_modes()))


class ModeForm(EditForm):
    lesson_mode = RadioField(MODE_QUESTION, [InputRequired(_l("Choose one."))])

    def __init__(self, course: Course, exposed: Sequence[Item]) -> None:
        super().__init__(
            audit_condition(course.id, "course-changed", "rules-changed"),
            also=[item.id for item in exposed],
            obj=course,
        )
        self.lesson_mode.choices = _mode_choices(LessonMode if exposed else offered_modes(course))


class SettingsForm(CourseForm, EditForm):
    asks_about_dates = False
    scale = NumberField(_l("Top of the grade scale"), 1, 1000)
    class_list_only = BooleanField(_l("Admit the class list only"), description=_l("The join code stops working."))
    draw_blocks = BooleanField(
        _l("Draw each true/false block for each student"),
        description=_l("Order and wordings vary, so that no pattern can be copied. Live pauses are never drawn."),
    )
    participation_credit = BooleanField(
        _l("Give full credit for answering an open question"),
        description=_l("Marks by the rubric then serve as feedback only."),
    )
    deadlines = RadioField(_l("What should the new time zone do to the dates that are still to come?"), [Optional()])

    def __init__(self, course: Course) -> None:
        super().__init__(audit_condition(course.id, "course-changed"), obj=course)
        self.course = course
        self.example = next_future_date(course) if is_saving() else None
        self.deadlines.choices = [SelectChoice(KEEP_CLOCK), SelectChoice(KEEP_MOMENT)]

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.data.items() if name != "deadlines"}

    def validate(self, extra_validators: Any = None) -> bool:
        is_valid = super().validate(extra_validators)
        zone = self.timezone.data
        if self.example and zone != self.course.timezone and zone in available_timezones():
            before = f"{self.example.astimezone(self.course.zone):%H:%M}"
            after = f"{self.example.astimezone(ZoneInfo(zone)):%H:%M}"
            self.asks_about_dates = True
            self.deadlines.choices = [
                SelectChoice(KEEP_CLOCK, _("Keep their hours: %(time)s stays %(time)s", time=before)),
                SelectChoice(KEEP_MOMENT, _("Keep their moments: %(time)s becomes %(new)s", time=before, new=after)),
            ]
            if is_valid and not self.deadlines.data:
                self.deadlines.errors = [_("Nothing was saved yet. Choose one, and save again.")]
                return False
        return is_valid


class CopyForm(Form):
    name = LineField(_l("Name of the new course"), [required(), at_most(120)])
    days = NumberField(
        _l("Move every date forward by this many days"),
        0,
        3660,
        whole=True,
        default=182,
        description=_l("A multiple of 7 keeps the weekdays."),
    )
