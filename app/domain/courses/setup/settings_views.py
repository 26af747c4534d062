"""Pages that configure, archive, copy and delete a course."""

from zoneinfo import ZoneInfo

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.audit import record, set_and_diff
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.pages.versions import is_saving
from app.domain.courses.items.listing import lock_course
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.models import LessonMode, new_join_code
from app.domain.courses.rules.changing import notify_phones, put_on_projector
from app.domain.courses.setup.copying import copy_course
from app.domain.courses.setup.deletion import delete_course, is_empty
from app.domain.courses.setup.forms import KEEP_CLOCK, CopyForm, ModeForm, SettingsForm
from app.domain.courses.setup.mode import choose_mode, exposed_items
from app.domain.courses.setup.time_zones import keep_clock_times

bp = Blueprint("settings", __name__, url_prefix=f"{COURSE}/settings")


@bp.route("", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def edit() -> ResponseReturnValue:
    if is_saving():
        lock_course(course(), with_items=True)
    form = SettingsForm(course())
    if form.validate_on_submit():
        if form.asks_about_dates and form.deadlines.data == KEEP_CLOCK:
            keep_clock_times(member(), ZoneInfo(form.timezone.data))
        if changes := set_and_diff(course(), form.settings()):
            record(member(), "course-changed", changes)
            notify_phones(course())
        return commit_and_flash_outcome(changes, _("The settings are saved."), url_for(".edit"))
    return form_page("setup/settings.html", form, is_empty=is_empty(course()))


@bp.route("/lesson-mode", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def lesson_mode() -> ResponseReturnValue:
    if is_saving():
        lock_course(course(), with_items=True)
    exposed = exposed_items(course())
    form = ModeForm(course(), exposed)
    if not form.validate_on_submit():
        return form_page("setup/mode.html", form, exposed=exposed)
    changed = choose_mode(member(), LessonMode(form.lesson_mode.data))
    return commit_and_flash_outcome(changed, _("Saved."), url_for("rules.items"))


@bp.post("/archive")
@allow(Access.OWNER, when_archived=True)
def archive() -> ResponseReturnValue:
    lock_course(course(), with_items=True)
    if changes := set_and_diff(course(), {"archived": "restore" not in request.form}):
        record(member(), "course-changed", changes)
        put_on_projector(course(), None, None)
    message = _("The course is archived.") if course().archived else _("The course is in use again.")
    return commit_and_flash_outcome(changes, message, url_for(".edit"))


@bp.post("/deletion")
@allow(Access.OWNER, when_archived=True)
def delete() -> ResponseReturnValue:
    delete_course(member())
    return commit_and_redirect(_("The course is deleted."), url_for("courses.mine"))


@bp.post("/join-code")
@allow(Access.INSTRUCTOR)
def replace_join_code() -> ResponseReturnValue:
    record(member(), "course-changed", set_and_diff(course(), {"join_code": new_join_code()}))
    return commit_and_redirect(_("The old code no longer works. Students who have joined stay in."), url_for(".edit"))


@bp.route("/copy", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR, when_archived=True)
def copy() -> ResponseReturnValue:
    form = CopyForm()
    if form.validate_on_submit():
        instructor = copy_course(member(), form.name.data, int(form.days.data or 0))
        return commit_and_redirect(
            _("Here is the new course. Check its dates."), url_for("rules.items", course_id=instructor.course_id)
        )
    return form_page("setup/copy.html", form)
