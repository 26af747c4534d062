"""Pages that manage a course's sections, and move, drop or readmit students."""

from collections.abc import Iterable

import sqlalchemy as sa
from flask import Blueprint, flash, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from flask_babel import lazy_gettext as _l

from app.core.audit import audit_condition, record, set_and_diff
from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.fields import Form, LineField, at_most, form_page, required
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect, previous_page
from app.core.pages.versions import Version
from app.core.refusal import Refusal
from app.domain.courses.items.listing import course_items, lock_course
from app.domain.courses.items.models import Adjustment
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.models import Membership, Role, Section
from app.domain.courses.members.sections import add_section, find_section, section_or_404, section_sizes
from app.domain.courses.rules.changing import changing_rules, notify_phones
from app.domain.courses.rules.moving import flash_kept_rules, move_students, set_dropped
from app.domain.courses.rules.release import class_has_key
from app.domain.grades.gradebook.book import gradebook

bp = Blueprint("sections", __name__, url_prefix=f"{COURSE}/people")

NO_SECTION = "none"
DROPPED = "dropped"


class SectionForm(Form):
    name = LineField(_l("Name of a new section"), [required(), at_most(80)])


@bp.app_template_global()
def name_version(section: Section) -> Version:
    return Version({"name": section.name}, audit_condition(course().id, "section-changed"))


@bp.route("/sections", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def listing() -> ResponseReturnValue:
    form = SectionForm()
    if not form.validate_on_submit():
        return form_page("people/sections.html", form, sizes=section_sizes(course()))
    lock_course(course())
    is_new = find_section(course(), form.name.data) is None
    add_section(member(), form.name.data)
    return commit_and_flash_outcome(is_new, _("The section is added."), url_for(".listing"))


@bp.post("/sections/<int:section_id>")
@allow(Access.INSTRUCTOR)
def rename(section_id: int) -> ResponseReturnValue:
    lock_course(course())
    section = section_or_404(section_id)
    form = SectionForm()
    if not form.validate():
        raise Refusal(" ".join(map(str, form.name.errors)))
    if name_version(section).is_stale:
        raise Refusal(
            _("It was renamed to “%(name)s” while you had this open, so nothing was saved.", name=section.name)
        )
    if find_section(course(), form.name.data) not in (None, section):
        raise Refusal(_("Another section has that name."))
    if changes := set_and_diff(section, {"name": form.name.data}):
        record(member(), "section-changed", {"section": changes["name"]})
    return commit_and_flash_outcome(changes, _("Saved."), url_for(".listing"))


@bp.post("/sections/<int:section_id>/deletion")
@allow(Access.INSTRUCTOR)
def delete(section_id: int) -> ResponseReturnValue:
    lock_course(course(), with_items=True)
    section = section_or_404(section_id)
    has_members = sa.exists().where(Membership.section_id == section.id)
    decides_grades = sa.exists().where(Adjustment.kept_section == section.id)
    if db.session.scalar(sa.select(has_members | decides_grades)):
        raise Refusal(_("Students are in this section, or have grades by its dates, so it cannot be deleted."))
    record(member(), "section-changed", {"section": (section.name, None)})
    with changing_rules([item for item in course_items(course()) if section.id in item.by_section]):
        db.session.execute(sa.delete(Section).filter_by(id=section.id))
    return commit_and_redirect(_("The section is deleted."), url_for(".listing"))


@bp.post("/sections/keys")
@allow(Access.INSTRUCTOR)
def choose_when_keys_come_out() -> ResponseReturnValue:
    lock_course(course(), with_items=True)
    with changing_rules([item for item in course_items(course()) if item.by_section]):
        changes = set_and_diff(course(), {"keys_by_section": request.form.get("keys") == "own"})
    if changes:
        record(member(), "course-changed", changes)
        notify_phones(course())
    return commit_and_flash_outcome(changes, _("Saved."), url_for(".listing"))


@bp.app_template_global()
def placement_of(student: Membership) -> str:
    """Return the student's section id, `NO_SECTION` or `DROPPED`, as the form for moves spells it."""
    return DROPPED if student.dropped_at else str(student.section_id or NO_SECTION)


@bp.app_template_global()
def enrolment_version(students: Iterable[Membership]) -> Version:
    """Return a version of these students' placements, to detect a stale form."""
    shown = {str(student.user_id): placement_of(student) for student in students}
    return Version(shown, audit_condition(course().id, "student-moved", "student-dropped", "student-returned"))


def _can_answer_with_key_out(student: Membership) -> bool:
    """Whether a returning student can still answer an item whose key was released meanwhile."""
    grades = gradebook(course(), user_id=student.user_id)[student.user_id].grades.values()
    return any(grade.can_answer and class_has_key(grade.rules.item, student.section_id) for grade in grades)


@bp.post("/moves")
@allow(Access.INSTRUCTOR)
def move() -> ResponseReturnValue:
    """Move the selected students. The field `to` is a section's id, `NO_SECTION` or `DROPPED`."""
    lock_course(course(), with_items=True)
    query = sa.select(Membership).filter_by(course_id=course().id, role=Role.STUDENT)
    chosen = set(request.form.getlist("student", type=int))
    students = db.session.scalars(query.execution_options(populate_existing=True))
    selected = [student for student in students if student.user_id in chosen]
    target = request.form.get("to", "")
    back = previous_page()
    sections = {str(section.id): section for section in course().sections}
    if not selected or target not in (*sections, NO_SECTION, DROPPED):
        raise Refusal(_("Tick the students, and choose where they go."))
    version = enrolment_version(selected)
    for student in selected:
        if version.has_changed(str(student.user_id)) and placement_of(student) != target:
            raise Refusal(
                _("%(name)s was moved while you had this open, so nothing was saved.", name=student.user.name)
            )
    changed = any(placement_of(student) != target for student in selected)
    returning = [student for student in selected if student.dropped_at and target != DROPPED]
    set_dropped(member(), selected, dropped=target == DROPPED)
    if target != DROPPED:
        flash_kept_rules(move_students(member(), dict.fromkeys(selected, sections.get(target))))
    if any(map(_can_answer_with_key_out, returning)):
        flash(_("The key had been out, so students who answer from now on may have seen it."), "warning")
    return commit_and_flash_outcome(changed, _("Saved. Their work is kept."), back)


@bp.post("/own-section")
@allow(Access.MEMBER)
def choose_own() -> ResponseReturnValue:
    """Let a student who has no section choose one. After that, only staff move them."""
    lock_course(course(), with_items=True)
    db.session.refresh(member())
    if member().is_staff or member().dropped_at or member().section_id:
        raise Refusal(_("Ask your instructor to change your section."))
    move_students(member(), {member(): section_or_404(request.form.get("section", 0, type=int))})
    return commit_and_redirect(_("Saved."), previous_page())
