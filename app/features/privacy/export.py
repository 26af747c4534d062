"""Everything that a course holds about one student, as a JSON file."""

from typing import Any

import sqlalchemy as sa
from pydantic_core import to_json

from app.core.database import db, utcnow
from app.core.ownership import personal_data
from app.core.pages.languages import plain
from app.domain.courses.items.access import item_name
from app.domain.courses.items.kinds import ITEM_KINDS
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.models import Membership
from app.domain.grades.gradebook.book import gradebook
from app.domain.work.answers.models import Answer
from app.domain.work.attempts.privacy import attempts_of_student
from app.domain.work.submissions.models import CodeSubmission, HandIn, SentFile
from app.domain.work.submissions.sharing import belongs_to_student

ACCOUNT_FIELDS = ("name", "email", "student_id", "language", "self_registered", "created_at")
# One-time links, codes and tokens are credentials, not records. An attempt is exported by its kind.
NOT_EXPORTED = {"links", "class_list_places", "access_tokens", "device_codes", "attempt_members"}


def _export_row(table: sa.Table, row: sa.RowMapping) -> dict[str, Any]:
    """Return the row without references to people, or the reasons that staff wrote for each other."""
    people = {key.parent.name for key in table.foreign_keys if key.column.table.name == "users"}
    record = {name: value for name, value in row.items() if name not in (*people, "reason")}
    if table.name == "audit_entries":
        record["changes"] = {name: change for name, change in row["changes"].items() if name != "reason"}
    for kind in ITEM_KINDS.values():
        if export := kind.record_exporters().get(table.name):
            return export(record)
    return record


def _shared_by_partners(user_id: int) -> dict[str, sa.ColumnElement[bool]]:
    handed_in = sa.select(HandIn).filter_by(user_id=user_id).subquery().c
    return {
        CodeSubmission.__tablename__: belongs_to_student(user_id),
        Answer.__tablename__: Answer.id.in_(sa.select(handed_in.answer_id)),
        SentFile.__tablename__: SentFile.id.in_(sa.select(handed_in.file_id)),
    }


def export_student(student: Membership) -> bytes:
    course = student.course
    items = course_items(student.course)
    transcript = gradebook(course, user_id=student.user_id)[student.user_id]
    records = {}
    own = dict(personal_data(course.id, student.user_id, _shared_by_partners(student.user_id)))
    for table, condition in (own | attempts_of_student(course.id, student.user_id)).items():
        if table.name not in NOT_EXPORTED:
            rows = db.session.execute(sa.select(table).where(condition).order_by(*table.primary_key)).mappings()
            records[table.name] = [_export_row(table, row) for row in rows]
    grades = [
        {
            "item_id": item.id,
            "lesson": plain(item.lesson_title),
            "item": item_name(item),
            "status": transcript.grades[item.id].status,
            "points": transcript.points(item.id),
        }
        for item in items
    ]
    grades += [
        {
            "column_id": key,
            "item": grade.column.name,
            "status": grade.status,
            "points": grade.points,
            "out_of": grade.column.maximum,
        }
        for key, grade in transcript.outside.items()
    ]
    document = {
        "exported_at": utcnow(),
        "course": course.name,
        "account": {field: getattr(student.user, field) for field in ACCOUNT_FIELDS},
        "total": {"points": transcript.total, "out_of": course.scale, "provisional": transcript.provisional},
        "grades": grades,
        "records": records,
    }
    return to_json(document, indent=2, inf_nan_mode="strings", bytes_mode="base64")
