from flask import Blueprint, abort, make_response, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.accounts import links
from app.accounts.forms import ChangePasswordForm, ChoosePasswordForm, SignInForm, StaffAccountForm
from app.accounts.models import Link, Purpose
from app.accounts.passwords import Throttled, find_user, hash_password, password_matches, set_password
from app.accounts.sessions import sign_in
from app.courses.members import appoint
from app.courses.models import Course, Role
from app.database import db
from app.web.access import Access, allow, me, signed_in_user
from app.web.fields import form_page, refusals_on
from app.web.responses import done, local_path

bp = Blueprint("accounts", __name__)


@bp.route("/login", methods=["GET", "POST"])
@allow(Access.PUBLIC)
def login() -> ResponseReturnValue:
    form = SignInForm()
    if form.validate_on_submit():
        user = find_user(form.login.data)
        try:
            if password_matches(user, form.password.data, login=form.login.data) and user:
                sign_in(user)
                return redirect(local_path(request.args.get("next")), 303)
        except Throttled as throttled:
            form.form_errors.append(str(throttled))
            return render_template("accounts/login.html", form=form), 429
        form.form_errors.append(_("That login and password do not match."))
    return form_page("accounts/login.html", form)


@bp.post("/logout")
@allow(Access.PUBLIC)
def logout() -> ResponseReturnValue:
    session.clear()
    return redirect("/", 303)


@bp.route("/account", methods=["GET", "POST"])
@allow(Access.SIGNED_IN)
def account() -> ResponseReturnValue:
    form = ChangePasswordForm()
    if me().password_hash is None:  # they came from the university's LMS
        del form.current
    if form.validate_on_submit():
        with refusals_on(form):
            if form.current is None or password_matches(me(), form.current.data or ""):
                set_password(me(), hash_password(form.password.data))
                db.session.commit()
                sign_in(me())
                return done(_("Your password has been changed."), url_for(".account"))
            form.current.errors.append(_("That is not your current password."))
    return form_page("accounts/account.html", form)


def _link_or_gone(token: str, purpose: Purpose) -> Link:
    return links.usable_link(token, purpose) or abort(make_response(render_template("accounts/dead_link.html"), 410))


@bp.route("/setup/<token>", methods=["GET", "POST"])
@allow(Access.PUBLIC)
def set_up(token: str) -> ResponseReturnValue:
    link = _link_or_gone(token, Purpose.FIRST_INSTRUCTOR)
    form = StaffAccountForm()
    if form.validate_on_submit():
        with refusals_on(form):
            user = form.create_user(can_create_courses=True)
            links.use_up(link)
            db.session.commit()
            sign_in(user)
            return redirect(url_for("courses.create"), 303)
    return form_page("accounts/set_up.html", form)


@bp.route("/password/<token>", methods=["GET", "POST"])
@allow(Access.PUBLIC)
def choose_password(token: str) -> ResponseReturnValue:
    link = _link_or_gone(token, Purpose.PASSWORD)
    user = link.user or abort(404)
    form = ChoosePasswordForm()
    if form.validate_on_submit():
        password_hash = hash_password(form.password.data)
        links.use_up(link)
        set_password(user, password_hash)
        db.session.commit()
        sign_in(user)
        return done(_("Your password is set."), "/")
    return form_page("accounts/choose_password.html", form, user=user)


@bp.route("/invitation/<token>", methods=["GET", "POST"])
@allow(Access.PUBLIC)
def accept_invitation(token: str) -> ResponseReturnValue:
    link = _link_or_gone(token, Purpose.STAFF)
    course = db.session.get_one(Course, link.course_id)
    form = StaffAccountForm()
    if request.method == "POST" and (signed_in_user() or form.validate()):
        with refusals_on(form):
            user = signed_in_user() or form.create_user()
            links.use_up(link)
            appoint(course, user, Role(str(link.role)))
            db.session.commit()
            sign_in(user)
            return redirect(url_for("courses.home"), 303)
    return form_page("accounts/invitation.html", form, invited_to=course, role=link.role)
