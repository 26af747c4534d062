"""Finding, creating and joining courses."""

import sqlalchemy as sa
from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from sqlalchemy.orm import joinedload
from wtforms import SelectChoice

from app.core.audit import record
from app.core.database import db, utcnow
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page, refusals_on
from app.core.pages.languages import plain
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.refusal import Refusal
from app.domain.content.bundles import available_lessons
from app.domain.content.catalog import is_optional
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import lock_course
from app.domain.courses.members.access import COURSE, course, front_page, member
from app.domain.courses.members.enrolment import course_by_code, enrol, require_open_to_joining
from app.domain.courses.members.models import Course, LessonMode, Membership
from app.domain.courses.members.sections import section_by_id
from app.domain.courses.members.staff import create_course
from app.domain.courses.setup.defaults import MODE_NAMES, mode_of, offered_modes
from app.domain.courses.setup.forms import NewCourseForm
from app.domain.courses.setup.lessons import add_available_lesson, missing_lessons
from app.domain.courses.setup.mode import exposed_items
from app.domain.identity.forms import StudentAccountForm
from app.domain.identity.sessions import me, sign_in, signed_in_user

bp = Blueprint("courses", __name__)
bp.add_app_template_global(missing_lessons)
bp.add_app_template_global(exposed_items)
bp.add_app_template_global(mode_of)
bp.add_app_template_global(offered_modes)
bp.add_app_template_global(MODE_NAMES.get, "mode_name")


def _my_memberships() -> list[Membership]:
    query = sa.select(Membership).filter_by(user_id=me().id).options(joinedload(Membership.course))
    return list(db.session.scalars(query.order_by(Membership.course_id.desc())))


@bp.get("/")
@allow(Access.PUBLIC)
def home() -> ResponseReturnValue:
    if signed_in_user() is None:
        return render_template("setup/welcome.html")
    memberships = [membership for membership in _my_memberships() if not membership.course.archived]
    return redirect(front_page(memberships[0]) if len(memberships) == 1 else url_for(".mine"))


@bp.get("/courses")
@allow(Access.SIGNED_IN)
def mine() -> str:
    return render_template("setup/mine.html", memberships=_my_memberships())


@bp.route("/courses/new", methods=["GET", "POST"])
@allow(Access.SIGNED_IN)
def create() -> ResponseReturnValue:
    if not me().can_create_courses:
        abort(403)
    offers = available_lessons(me().id)
    defaults = [lesson.id for lesson in lessons().values() if not is_optional(lesson)]
    form = NewCourseForm(lessons=request.args.getlist("lesson") or defaults)
    listed = [offer for offer in offers.values() if offer.bundle or offer.id in (*defaults, *form.lessons.data)]
    form.lessons.choices = [SelectChoice(offer.id, plain(offer.title)) for offer in listed]
    if form.validate_on_submit():
        course = Course(name=form.name.data, timezone=form.timezone.data, lesson_mode=form.lesson_mode.data)
        membership = create_course(course, me())
        record(membership, "course-created", {"name": (None, course.name)})
        for lesson_id in form.lessons.data:
            add_available_lesson(course, offers[lesson_id])
        return commit_and_redirect(_("The course is ready. Give students its join code."), front_page(membership))
    return form_page("setup/create.html", form)


@bp.route("/join", methods=["GET", "POST"])
@allow(Access.PUBLIC)
def join() -> ResponseReturnValue:
    code = request.args.get("code", "")
    course = course_by_code(code)
    if course is None:
        return render_template("setup/welcome.html", wrong_code=code), 404 if code else 200
    user = signed_in_user()
    membership = db.session.get(Membership, (course.id, user.id)) if user else None
    form = StudentAccountForm()
    if membership is None and request.method == "POST" and (user or form.validate()):
        with refusals_on(form):
            require_open_to_joining(course)
            joiner = user or form.create_user(student_id=form.student_id.data, self_registered=True)
            membership = enrol(course, joiner)
            # The projector's code names the section that is in the room.
            section = section_by_id(course, request.args.get("section", type=int))
            if section and not membership.section_id:
                membership.section_id = section.id
            db.session.commit()
            sign_in(joiner)
    if membership is None:
        return form_page("setup/join.html", form, joining=course)
    is_live = "live" in request.args
    return redirect(url_for("live_page.follow", course_id=course.id) if is_live else front_page(membership), 303)


@bp.post(f"{COURSE}/rules/lessons")
@allow(Access.INSTRUCTOR)
def add() -> ResponseReturnValue:
    lesson = available_lessons(me().id).get(request.form.get("lesson", "")) or abort(404)
    mode = request.form.get("mode", mode_of(course()))
    if mode not in offered_modes(course()):
        raise Refusal(_("Choose how the lesson is used."))
    if not add_available_lesson(course(), lesson, mode=LessonMode(mode)):
        raise Refusal(_("The course already has this lesson."))
    record(member(), "lesson-added", {"lesson": (None, plain(lesson.title))})
    return commit_and_redirect(_("The lesson has been added."), url_for("rules.items", lesson=lesson.id))


@bp.post(f"{COURSE}/rules/lessons/<lesson_id>/withdrawal")
@allow(Access.INSTRUCTOR)
def withdraw(lesson_id: str) -> ResponseReturnValue:
    """Withdraw the items of a lesson that is no longer installed."""
    lock_course(course(), with_items=True)
    items = missing_lessons(course().id).get(lesson_id, [])
    for item in items:
        item.withdrawn_at = utcnow()
        record(member(), "lesson-withdrawn", {"withdrawn": (False, True)}, item_id=item.id)
    return commit_and_flash_outcome(
        items, _("The lesson is withdrawn. The grades that it gave stand."), url_for("rules.items")
    )
