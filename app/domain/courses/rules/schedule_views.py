"""The page that edits the term's dates."""

from flask import Blueprint, flash, request
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page
from app.core.pages.languages import plain
from app.core.pages.responses import commit_and_flash_outcome
from app.core.pages.versions import is_saving
from app.domain.courses.items.listing import course_items, lock_items
from app.domain.courses.items.outline import lesson_titles
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.sections import chosen_section, section_by_id
from app.domain.courses.rules.changing import set_rules, set_section_dates
from app.domain.courses.rules.in_effect import WHOLE_CLASS, rules_in_effect
from app.domain.courses.rules.schedule import ScheduleForm, lines_of

bp = Blueprint("schedule", __name__, url_prefix=f"{COURSE}/rules/dates")

MAX_DAYS = 366


def _save(form: ScheduleForm) -> ResponseReturnValue:
    edited = {item: form.changes_to(line) for line in form.lines for item in line.items}
    changes = {item: dates for item, dates in edited.items() if dates}
    section_id = form.section.id if form.section else WHOLE_CLASS
    were_released = [item for item in changes if rules_in_effect(item, section_id=section_id).released_to_class]
    changed = set_section_dates(member(), form.section, changes) if form.section else set_rules(member(), changes)
    after = [rules_in_effect(item, section_id=section_id) for item in were_released]
    if not all(rules.released_to_class and rules.closed for rules in after):
        flash(_("The key had been out, so students who answer from now on may have seen it."), "warning")
    if any(rules.released_by_staff for rules in after):
        flash(_("What was released stays closed, whatever its deadline. To reopen it, clear its release."), "warning")
    return commit_and_flash_outcome(changed, _("The dates are saved."), request.full_path)


@bp.route("", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def edit() -> ResponseReturnValue:
    lesson = request.args.get("lesson")
    is_filling = "fill" in request.form

    items = course_items(course(), lesson)
    if is_saving() and not is_filling:
        lock_items(*items)
    section = chosen_section()
    form = ScheduleForm(lines_of(items, section, by_lesson=not lesson), section)
    if form.validate_on_submit():
        if not is_filling:
            return _save(form)
        source = section_by_id(course(), request.form.get("source", type=int))
        days = request.form.get("days", type=int)
        if days is not None and abs(days) <= MAX_DAYS:
            form.fill_blanks(days, source, replacing="replacing" in request.form)
        else:
            form.form_errors.append(_("Give a whole number from %(low)s to %(high)s.", low=-MAX_DAYS, high=MAX_DAYS))
    titles = {lesson_id: plain(title) for lesson_id, title in lesson_titles(course()).items()}
    return form_page(
        "rules/schedule.html", form, lesson=lesson, titles=titles, is_filled=is_filling and not form.errors
    )
