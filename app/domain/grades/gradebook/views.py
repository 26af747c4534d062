"""The staff's pages of grades: the grid, the exports, a student's transcript, and one piece of work."""

import mimetypes

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page
from app.core.pages.paging import requested_page
from app.core.pages.responses import commit_and_flash_outcome, download
from app.core.refusal import Refusal
from app.domain.courses.items.access import item_or_404
from app.domain.courses.items.listing import course_items, lock_items
from app.domain.courses.items.models import Item
from app.domain.courses.items.outline import lesson_titles, requested_outline
from app.domain.courses.members.access import COURSE, course, member, student_or_404
from app.domain.courses.members.enrolment import matches, students_of
from app.domain.courses.members.sections import chosen_section, chosen_section_id, keep_section_in_links
from app.domain.courses.rules.changing import adds_time_or_attempts, adjust, adjustment_of
from app.domain.courses.rules.embargo import embargo_has_lapsed, lapsed_embargo_warning
from app.domain.courses.rules.forms import AdjustmentForm
from app.domain.courses.rules.release import class_has_key
from app.domain.grades.formula.syllabus import formula_of
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.confirmation import declare_edited_cells
from app.domain.grades.gradebook.downloads import FORMATS, canvas_page, moodle_page
from app.domain.grades.gradebook.exports import grade_table
from app.domain.grades.gradebook.grid import Grid, category_name, course_grid, lesson_grid, unit_name
from grading.text import Text

bp = Blueprint("gradebook", __name__, url_prefix=COURSE)
keep_section_in_links(bp)
for function in (formula_of, unit_name, category_name):
    bp.add_app_template_global(function)


def _requested_grid(titles: dict[str, Text]) -> Grid:
    lesson = request.args.get("lesson") if request.args.get("lesson") in titles else None
    is_whole = len(titles) <= 1 and not course().formula
    if lesson or is_whole:
        return lesson_grid(course_items(course(), lesson), is_whole=is_whole)
    return course_grid(course(), request.args.get("unit", type=int), request.args.get("category", type=int))


@bp.get("/grades")
@allow(Access.STAFF)
def table() -> str:
    titles = lesson_titles(course())
    grid = _requested_grid(titles)
    everyone = students_of(course(), chosen_section_id())
    search = request.args.get("q", "")
    students = [student for student in everyone if matches(student, search)] if search else everyone
    page = requested_page(len(students))
    order = request.args.get("sort", "name")
    sorted_by = {heading.key: heading for heading in (grid.total, *grid.headings)}.get(order.removeprefix("-"))
    sign = -1 if order.startswith("-") else 1
    if not sorted_by:  # by name, so only one page of students needs grading
        students = students[::sign][page.rows]
    book = gradebook(course(), grid.items, among=[student.id for student in students], formula=grid.formula)
    rows = [(student, book[student.id]) for student in students if student.id in book]
    if sorted_by:
        points = {student.id: sorted_by.points(transcript) for student, transcript in rows}
        rows.sort(key=lambda row: (points[row[0].id] is None, sign * (points[row[0].id] or 0)))
    return render_template(
        "gradebook/table.html",
        grid=grid,
        titles=titles,
        rows=rows[page.rows] if sorted_by else rows,
        class_size=len(everyone),
        order=order,
        page=page,
    )


@bp.get("/exports/<name>")
@allow(Access.STAFF)
def export(name: str) -> ResponseReturnValue:
    write = FORMATS.get(name) or abort(404)
    mimetype = mimetypes.guess_type(name)[0] or "application/octet-stream"
    section = chosen_section()
    sheet = grade_table(course(), chosen_section_id())
    filename = " - ".join(filter(None, (course().name, section.name if section else "", name)))
    try:
        return download(write(sheet), filename, mimetype)
    except Refusal as refusal:  # only Moodle's file has a choice that is typed
        return moodle_page(sheet, error=str(refusal)), 422


@bp.get("/grades/moodle")
@allow(Access.STAFF)
def for_moodle() -> str:
    return moodle_page(grade_table(course(), chosen_section_id()))


@bp.get("/grades/canvas")
@allow(Access.STAFF)
def for_canvas() -> str:
    return canvas_page(grade_table(course(), chosen_section_id()))


@bp.get("/students/<int:user_id>")
@allow(Access.STAFF)
def student(user_id: int) -> str:
    student = student_or_404(user_id)
    transcript = gradebook(course(), user_id=user_id)[user_id]
    outline = requested_outline()
    return render_template(
        "gradebook/student.html", student=student.user, place=student, outline=outline, transcript=transcript
    )


def _work_page(user_id: int, item: Item, form: AdjustmentForm) -> ResponseReturnValue:
    person = student_or_404(user_id).user
    grade = gradebook(course(), [item], user_id=user_id)[user_id].grades[item.id]
    return form_page(
        "gradebook/work.html",
        form,
        student=person,
        item=item,
        grade=grade,
        key_was_out=_key_was_out(item, user_id),
        **item.type.work_context(grade.rules, user_id),
    )


def _key_was_out(item: Item, user_id: int) -> bool:
    grade = gradebook(course(), [item], user_id=user_id)[user_id].grades[item.id]
    student_has_key = grade.key_is_visible and not item.type.key_waits_for_lesson
    return class_has_key(item, student_or_404(user_id).section_id) or student_has_key


@bp.get("/students/<int:user_id>/items/<int:item_id>")
@allow(Access.STAFF)
def work(user_id: int, item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id)
    return _work_page(user_id, item, AdjustmentForm(item, adjustment_of(item, user_id)))


@bp.post("/students/<int:user_id>/items/<int:item_id>")
@allow(Access.INSTRUCTOR, when_closed=True)
def make_exception(user_id: int, item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id)
    lock_items(item)
    student_or_404(user_id)
    adjustment = adjustment_of(item, user_id)
    form = AdjustmentForm(item, adjustment)
    if not form.validate():
        return _work_page(user_id, item, form)
    is_raised = adds_time_or_attempts(adjustment, form.values())
    if is_raised and _key_was_out(item, user_id):
        flash(
            _("The key is already out, so this student may have seen it. Everyone else keeps what they were shown."),
            "warning",
        )
    elif is_raised and embargo_has_lapsed(item):
        flash(lapsed_embargo_warning(), "warning")
    if is_raised and item.release.released_at:
        flash(
            _("Nobody can answer after the release, even with an extension. Move the release in the item's rules."),
            "warning",
        )
    declare_edited_cells([(item, user_id)])
    changed = adjust(member(), item, user_id, form.values(), form.reason.data)
    return commit_and_flash_outcome(changed, _("Saved."), url_for(".work", user_id=user_id, item_id=item.id))
