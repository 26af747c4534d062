"""The audit log pages of a course and of the installation."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from flask import Blueprint, render_template, request

from app.core.audit import AuditEntry
from app.core.database import db
from app.core.pages.access import MAX_ID, Access, allow
from app.core.pages.paging import requested_page
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, student_or_404
from app.domain.identity.models import User
from app.features.audit import labels

bp = Blueprint("audit", __name__)
bp.add_app_template_global(labels, "audit_labels")  # type: ignore[arg-type]


@bp.app_template_global()
def audit_entries(condition: sa.ColumnElement[bool], rows: slice = slice(0, 8)) -> Sequence[Any]:
    """Return matching entries, newest first, each with the actor's name, the student's name and the item."""
    actor = sa.orm.aliased(User)
    about = sa.orm.aliased(User)
    query = sa.select(AuditEntry, actor.name, about.name, Item).outerjoin(Item, Item.id == AuditEntry.item_id)
    query = query.outerjoin(actor, actor.id == AuditEntry.actor_id).outerjoin(about, about.id == AuditEntry.student_id)
    return db.session.execute(query.where(condition).order_by(AuditEntry.id.desc()).slice(rows.start, rows.stop)).all()


@bp.app_template_global()
def subjects_of(entry: AuditEntry) -> tuple[str | None, Item | None]:
    """Return the name of the student and the item that an unsaved entry is about."""
    student = db.session.get(User, entry.student_id or 0)
    return student.name if student else None, db.session.get(Item, entry.item_id or 0)


def _log_page(condition: sa.ColumnElement[bool], student: User | None = None) -> str:
    page = requested_page(db.session.execute(sa.select(sa.func.count(AuditEntry.id)).where(condition)).scalar_one())
    return render_template(
        "audit/entries.html", entries=audit_entries(condition, page.rows), student=student, page=page
    )


@bp.get(f"{COURSE}/log")
@allow(Access.STAFF)
def entries() -> str:
    condition = AuditEntry.course_id == course().id
    student_id = request.args.get("student", 0, type=int)
    if not 0 < student_id <= MAX_ID:
        return _log_page(condition)
    return _log_page(condition & (AuditEntry.student_id == student_id), student_or_404(student_id).user)


@bp.get("/admin/log")
@allow(Access.ADMINISTRATOR)
def installation() -> str:
    return _log_page(AuditEntry.course_id.is_(None))
