import sqlalchemy as sa
from flask import Blueprint, render_template, request
from sqlalchemy.orm import selectinload

from app.audit import labels
from app.audit.models import AuditEntry
from app.database import db
from app.web.access import COURSE, MAX_ID, Access, allow, course, student_or_404
from app.web.paging import requested_page

bp = Blueprint("audit", __name__, url_prefix=COURSE)


@bp.get("/log")
@allow(Access.STAFF)
def entries() -> str:
    wanted = [AuditEntry.course_id == course().id]
    student_id = request.args.get("student", 0, type=int)
    student = student_or_404(student_id).user if 0 < student_id <= MAX_ID else None
    if student:
        wanted.append(AuditEntry.student_id == student.id)
    page = requested_page(db.session.execute(sa.select(sa.func.count(AuditEntry.id)).where(*wanted)).scalar_one())
    query = sa.select(AuditEntry).where(*wanted).order_by(AuditEntry.id.desc()).slice(page.rows.start, page.rows.stop)
    related = map(selectinload, (AuditEntry.actor, AuditEntry.student, AuditEntry.item))
    found = db.session.scalars(query.options(*related)).all()
    return render_template("audit/entries.html", entries=found, student=student, page=page, labels=labels)
