"""The audit log's wording. Entries store only names and values, so each reader sees their own language."""

from datetime import datetime
from typing import Any

from flask_babel import _
from flask_babel import lazy_gettext as _l

from app.web.templating import number, percent, role_name, when

ACTIONS = {
    "course-changed": _l("Changed the course's settings"),
    "course-copied": _l("Copied the course"),
    "lesson-added": _l("Added a lesson"),
    "rules-changed": _l("Changed the rules"),
    "round-opened": _l("Opened a live round"),
    "student-adjusted": _l("Made an exception for a student"),
    "key-corrected": _l("Corrected a key"),
    "regrade-applied": _l("Applied a regrade"),
    "grade-corrected": _l("A correction changed a grade"),
    "queued-again": _l("Queued a submission again"),
    "staff-joined": _l("Joined the staff"),
    "staff-removed": _l("Took someone off the staff"),
}

FIELDS = {
    "name": _l("Name"),
    "timezone": _l("Time zone"),
    "scale": _l("Top of the grade scale"),
    "join_code": _l("Course code"),
    "class_list_only": _l("Admit the class list only"),
    "draw_blocks": _l("Draw each true/false block for each student"),
    "participation_credit": _l("Full credit for answering"),
    "lesson": _l("Lesson"),
    "role": _l("Role"),
    "weight": _l("Weight"),
    "attempts": _l("Attempts"),
    "opens_at": _l("Opens"),
    "closes_at": _l("Deadline"),
    "late_until": _l("Accept late work until"),
    "late_penalty": _l("Late penalty"),
    "hold_key": _l("Key held back"),
    "released_at": _l("Release at"),
    "live": _l("Live"),
    "live_round": _l("Round"),
    "counted_round": _l("Round that counts"),
    "extra_days": _l("Extension, in days"),
    "extra_attempts": _l("Extra attempts"),
    "excused": _l("Excused"),
    "override": _l("Override"),
    "statement": _l("Statement"),
    "key": _l("Key"),
    "score": _l("Score"),
}

SHARES = {"late_penalty", "override", "score"}
MOMENTS = {"opens_at", "closes_at", "late_until", "released_at"}


def worded_value(value: Any, field: str) -> str:
    if value is None or value in ("", []):
        return "–"
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if field in MOMENTS:
        return when(datetime.fromisoformat(value))
    if field == "role":
        return role_name(value)
    if field == "key":
        return {"true": _("True"), "false": _("False"), "void": _("Void")}[value]
    if isinstance(value, int | float):
        return percent(value) if field in SHARES else number(value)
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
