"""The page from which staff watch an exam, and add time to it."""

from collections import Counter

from flask import Blueprint, abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext

from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page, refusals_on
from app.core.pages.paging import requested_page
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.pages.versions import fingerprint
from app.domain.courses.members.access import COURSE, course, member, student_or_404
from app.domain.courses.members.enrolment import matches, students_of
from app.domain.courses.members.sections import chosen_section_id, keep_section_in_links
from app.domain.courses.rules.embargo import embargo_has_lapsed, lapsed_embargo_warning
from app.domain.grades.gradebook.confirmation import declare_edited_cells
from app.features.exams import room
from app.features.exams.forms import AddTimeForm
from app.features.exams.models import Exam
from app.features.exams.queries import attempt_of
from app.features.exams.room_code import new_room_code
from app.features.exams.setup import change_exam
from app.features.exams.setup_views import exam_or_404, status_context

bp = Blueprint("exam_room", __name__, url_prefix=f"{COURSE}/exams/<int:item_id>/room")
keep_section_in_links(bp)
bp.context_processor(status_context)
bp.add_app_template_filter(fingerprint)


def _page(exam: Exam, form: AddTimeForm) -> ResponseReturnValue:
    section_id = chosen_section_id()
    seats = {seat.user_id: seat for seat in room.seats(exam.item, section_id)}
    search = request.args.get("q", "")
    rows = [
        (student, seats[student.id])
        for student in students_of(course(), section_id)
        if student.id in seats
        and matches(student, search)
        and request.args.get("state") in (None, seats[student.id].state)
    ]
    page = requested_page(len(rows))
    return form_page(
        "exams/room.html",
        form,
        exam=exam,
        item=exam.item,
        counts=Counter(seat.state for seat in seats.values()),
        rows=rows[page.rows],
        page=page,
        keys_warning=embargo_has_lapsed(exam.item) and lapsed_embargo_warning(),
        activity=room.activity(exam.item, [student.id for student, _seat in rows[page.rows]]),
    )


@bp.get("")
@allow(Access.STAFF)
def watch(item_id: int) -> ResponseReturnValue:
    exam = exam_or_404(item_id)
    return _page(exam, AddTimeForm(exam))


@bp.post("")
@allow(Access.INSTRUCTOR)
def add_time(item_id: int) -> ResponseReturnValue:
    exam = exam_or_404(item_id)
    form = AddTimeForm(exam)
    if form.validate():
        with refusals_on(form):
            section_id = int(form.section.data or 0)
            students = room.add_time(member(), exam.item, form.data["minutes"], form.since.data, section_id)
            back = url_for(".watch", item_id=item_id)
            if not students:
                flash(_("Nobody is sitting, so no time was added. Say when the outage began."), "warning")
                return redirect(back, 303)
            declare_edited_cells((exam.item, student_id) for student_id in students)
            message = ngettext("%(num)s student has more time.", "%(num)s students have more time.", len(students))
            return commit_and_redirect(message, back)
    return _page(exam, form)


@bp.post("/code")
@allow(Access.INSTRUCTOR)
def change_code(item_id: int) -> ResponseReturnValue:
    exam = exam_or_404(item_id)
    is_shown_code = exam.room_code and exam.room_code == request.form.get("shown")  # a colleague may have changed it
    changed = is_shown_code and change_exam(member(), exam, {"room_code": new_room_code()})
    return commit_and_flash_outcome(changed, _("The earlier code no longer works."), url_for(".watch", item_id=item_id))


@bp.post("/students/<int:user_id>/reopen")
@allow(Access.INSTRUCTOR)
def reopen(item_id: int, user_id: int) -> ResponseReturnValue:
    exam = exam_or_404(item_id)
    student = student_or_404(user_id)
    declare_edited_cells([(exam.item, user_id)])
    changed = room.reopen(member(), exam.item, attempt_of(item_id, user_id, lock=True) or abort(404), student)
    return commit_and_flash_outcome(
        changed, _("They can go on, for the time that they have left."), url_for(".watch", item_id=item_id)
    )
