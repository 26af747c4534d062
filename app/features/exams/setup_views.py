"""The pages on which staff list, make and preview exams."""

import random
import secrets

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page, refusals_on
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.domain.content.bundles import required_lesson
from app.domain.content.snapshots import question_of
from app.domain.courses.items.access import item_to_edit_or_404, lesson_of
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.changing import set_rules, set_section_dates
from app.domain.courses.rules.embargo import embargo_has_lapsed, hides_keys, is_under_way, lapsed_embargo_warning
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.courses.rules.release import class_has_key
from app.domain.courses.rules.status import item_status
from app.domain.courses.setup.lessons import lesson_contents
from app.domain.grades.formula.syllabus import formula_of
from app.domain.work.answers.marking_progress import marking_progress
from app.features.exams import setup
from app.features.exams.forms import AddQuestionsForm, ExamSettingsForm, PoolsForm, pools_form, settings_form
from app.features.exams.kind import ExamKind
from app.features.exams.models import Exam
from app.features.exams.paper import blank_paper, draw
from app.features.exams.pools import arrange, keys_in, new_questions, points_and_count
from app.features.exams.queries import exams_of, is_begun
from app.features.exams.room_code import new_room_code
from app.features.exams.sources import exposures_in_lesson, exposures_of_children, source_lessons
from app.features.exams.tasks import keep_collecting

bp = Blueprint("exam_setup", __name__, url_prefix=f"{COURSE}/exams")


@bp.context_processor
def status_context() -> dict[str, object]:
    return {"item_status": item_status, "rules_of": rules_in_effect, "is_under_way": is_under_way}


def exam_or_404(item_id: int) -> Exam:
    """Return the current course's exam, locked if the request saves."""
    item = item_to_edit_or_404(item_id, ExamKind)
    return db.session.get_one(Exam, item.id, populate_existing=True)


def _address(exam: Exam) -> str:
    return url_for(".exam", item_id=exam.item_id)


@bp.get("")
@allow(Access.STAFF)
def exams() -> str:
    return render_template("exams/exams.html", exams=exams_of(course().id))


def _save_settings(exam: Exam, form: ExamSettingsForm) -> bool:
    room_code = (exam.room_code or new_room_code()) if form.needs_code.data else ""
    values = {"instructions": (form.instructions.data or "").replace("\r\n", "\n").strip(), "room_code": room_code}
    changed = setup.change_exam(member(), exam, values, form.name.data)
    changed |= set_rules(member(), {exam.item: form.settings()})
    for section in course().sections:
        changed |= set_section_dates(member(), section, {exam.item: form.dates_of(section)})
    if is_begun(exam.item_id):  # it may have been reopened
        keep_collecting(exam.item)
    return changed


@bp.route("/new", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def create() -> ResponseReturnValue:
    form = settings_form(None)
    if not form.validate_on_submit():
        return form_page("exams/settings.html", form)
    exam = setup.create_exam(member(), form.name.data or "")
    _save_settings(exam, form)
    message = _("The exam is a draft, which students do not see. Choose its questions.")
    return commit_and_redirect(message, url_for(".add_questions", item_id=exam.item_id))


@bp.route("/<int:item_id>/settings", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def settings(item_id: int) -> ResponseReturnValue:
    exam = exam_or_404(item_id)
    form = settings_form(exam)
    if not form.validate_on_submit():
        return form_page("exams/settings.html", form, exam=exam, is_begun=is_begun(item_id))
    had_key = class_has_key(exam.item)
    had_lapsed = is_begun(item_id) and embargo_has_lapsed(exam.item)
    changed = _save_settings(exam, form)
    if had_key and not class_has_key(exam.item):
        flash(_("The key had been out, so students who answer from now on may have seen it."), "warning")
    elif had_lapsed and is_under_way(exam.item):
        flash(lapsed_embargo_warning(), "warning")
    return commit_and_flash_outcome(changed, _("Saved."), _address(exam))


def _exam_page(exam: Exam, form: PoolsForm) -> ResponseReturnValue:
    item = exam.item
    formula = formula_of(course())
    return form_page(
        "exams/exam.html",
        form,
        exam=exam,
        item=item,
        totals=points_and_count(exam),
        is_begun=is_begun(item.id),
        hides_keys=hides_keys(item),
        exposures=exposures_of_children(item),
        marking=marking_progress(item.children),
        category=formula.placed_category(item) or formula.usual_category(item.type.group),
        question_of=question_of,
        lesson_of=lesson_of,
    )


@bp.get("/<int:item_id>/questions")
@allow(Access.STAFF)
def exam(item_id: int) -> ResponseReturnValue:
    exam = exam_or_404(item_id)
    return _exam_page(exam, pools_form(exam))


@bp.post("/<int:item_id>/questions")
@allow(Access.INSTRUCTOR)
def edit_pools(item_id: int) -> ResponseReturnValue:
    """Save the points and draws and, with the field `remove`, take that question out."""
    exam = exam_or_404(item_id)
    form = pools_form(exam)
    if form.validate():
        with refusals_on(form):
            changed = arrange(member(), exam, form.edited(request.form.get("remove", type=int)))
            return commit_and_flash_outcome(changed, _("Saved."), _address(exam))
    return _exam_page(exam, form)


@bp.route("/<int:item_id>/questions/add", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def add_questions(item_id: int) -> ResponseReturnValue:
    exam = exam_or_404(item_id)
    sources = source_lessons(member())
    source = sources.get(request.args.get("lesson") or next(iter(sources))) or abort(404)
    lesson = required_lesson(source.id, source.bundle)
    contents = lesson_contents(lesson)
    present = keys_in(exam, source.id)
    offered = {"/".join(key): key for key in contents if key not in present}
    form = AddQuestionsForm(exam, list(offered))
    if form.validate_on_submit():
        with refusals_on(form):
            items = new_questions(exam, source, [key for name, key in offered.items() if name in form.chosen.data])
            arrange(member(), exam, form.with_added(items))
            message = ngettext("%(num)s question was added.", "%(num)s questions were added.", len(items))
            return commit_and_redirect(message, _address(exam))
    rows = zip(contents.items(), exposures_in_lesson(exam.item, lesson), strict=True)
    context = {"sources": sources, "source": source, "rows": list(rows), "present": present}
    return form_page("exams/add_questions.html", form, item=exam.item, **context)


@bp.get("/<int:item_id>/preview")
@allow(Access.STAFF)
def preview(item_id: int) -> ResponseReturnValue:
    """Show a paper as a student would get it. Nothing is saved."""
    exam = exam_or_404(item_id)
    if not (seed := request.args.get("draw", "")[:32]):
        return redirect(url_for(".preview", item_id=item_id, draw=secrets.token_hex(4)))
    paper = blank_paper(draw(exam, random.Random(seed)), f"preview {seed}")
    return render_template("exams/sitting.html", item=exam.item, exam=exam, paper=paper, preview=seed)


@bp.post("/<int:item_id>/<any(publish, unpublish):action>")
@allow(Access.INSTRUCTOR)
def publish(item_id: int, action: str) -> ResponseReturnValue:
    exam = exam_or_404(item_id)
    published = action == "publish"
    message = _("Students can see the exam, and begin when it opens.") if published else _("It is a draft again.")
    return commit_and_flash_outcome(setup.set_published(member(), exam, published=published), message, _address(exam))


@bp.post("/<int:item_id>/update")
@allow(Access.INSTRUCTOR)
def update(item_id: int) -> ResponseReturnValue:
    exam = exam_or_404(item_id)
    changed = setup.update_questions(member(), exam)
    message = ngettext("%(num)s question was updated.", "%(num)s questions were updated.", changed)
    return commit_and_flash_outcome(changed, message, _address(exam))


@bp.post("/<int:item_id>/delete")
@allow(Access.INSTRUCTOR)
def delete(item_id: int) -> ResponseReturnValue:
    setup.delete_exam(member(), exam_or_404(item_id))
    return commit_and_redirect(_("The exam was deleted."), url_for(".exams"))
