"""The pages that upload, preview and import a class list, and that download or withdraw invitations."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from flask import Blueprint, abort, current_app, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext
from itsdangerous import BadData, URLSafeSerializer

from app.core.audit import audit_condition, record
from app.core.database import db, rows_changed
from app.core.pages.access import Access, allow
from app.core.pages.responses import commit_and_redirect, download
from app.core.pages.versions import Version
from app.core.refusal import Refusal
from app.domain.courses.items.listing import lock_course
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.access_reset import count_work
from app.domain.courses.members.enrolment import folded
from app.domain.courses.members.models import PendingEnrolment, Role
from app.domain.sheets.columns import UnclearColumns, find_layout
from app.domain.sheets.preview_fields import file_from_hidden_fields
from app.domain.sheets.student_rows import ListedStudent
from app.domain.sheets.tables import MAX_BYTES, tables_in
from app.features.roster.column_form import ColumnChoiceForm, chosen_layout, columns_were_changed
from app.features.roster.importing import Decision, ImportChoices, ImportResult, import_list
from app.features.roster.links_file import links_file
from app.features.roster.planning import ImportPlan, RowOutcome, plan_import
from app.features.roster.reading import LineProblem, read_rows

bp = Blueprint("roster", __name__, url_prefix=f"{COURSE}/class-list")


def _list_signer() -> URLSafeSerializer:
    """Return the signer of the list that the preview carries, so that the server stores nothing before the import."""
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt=f"class-list-{course().id}")


def _version(plan: ImportPlan) -> Version:
    causes = ("class-list-imported", "details-corrected", "accounts-merged", "student-moved", "student-dropped")
    return Version({"plan": plan.summary}, audit_condition(course().id, *causes))


def _upload_page(error: str | None = None, problems: Sequence[LineProblem] = (), **context: Any) -> ResponseReturnValue:
    page = render_template("roster/upload.html", error=error, problems=problems, **context)
    return page, 422 if error or problems else 200


def _preview_page(
    data: bytes, *, as_chosen: bool, error: str | None = None, is_stale: bool = False
) -> ResponseReturnValue:
    """Show what importing the file would do. An error comes with the form of columns, once a table is found."""
    try:
        tables = tables_in(data)
        layout = chosen_layout(tables, request.form) if as_chosen else find_layout(tables)
    except UnclearColumns as unclear:
        return _upload_page(str(unclear), choice=ColumnChoiceForm(data, tables, unclear.guess))
    except Refusal as refusal:
        return _upload_page(str(refusal))
    # Consent to leave lines out holds only for the lines that were shown.
    skips = as_chosen and "skip_bad_lines" in request.form and not columns_were_changed(request.form)
    choice = ColumnChoiceForm(data, tables, layout, skips)
    try:
        found = read_rows(layout)
    except Refusal as refusal:
        return _upload_page(str(refusal), choice=choice)
    plan = plan_import(member(), found.students)
    problems = sorted(found.problems + plan.problems)
    if problems and not (skips and plan.steps):
        return _upload_page(problems=problems, choice=choice, can_skip=bool(plan.steps))
    if plan.problems:
        found.students = [step.row for step in plan.steps]
        plan = plan_import(member(), found.students)
    leavers = {folded(row.name): row.reason for row in found.left_out if row.has_left}
    left = {absent.user_id: leavers[name] for absent in plan.missing if (name := folded(absent.user.name)) in leavers}
    matched = [step.user.id for step in plan.steps if step.user and step.outcome is not RowOutcome.INVITED]
    page = render_template(
        "roster/preview.html",
        plan=plan,
        left=left,
        found=found,
        problems=problems,
        choice=choice,
        work=count_work(course().id, matched),
        signed_list=_list_signer().dumps(found.students),
        version=_version(plan),
        is_stale=is_stale,
        error=error,
    )
    return page, 409 if error or is_stale else 200


@bp.route("", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def upload() -> ResponseReturnValue:
    if request.method != "POST":
        return _upload_page()
    if data := file_from_hidden_fields(request.form):
        return _preview_page(data, as_chosen=True)
    file = request.files.get("file")
    text = request.form.get("text", "")
    if not (file or text.strip()):
        return _upload_page(_("Choose a file, or paste the list."))
    return _preview_page(file.read(MAX_BYTES + 1) if file else text.encode("utf-8-sig"), as_chosen=False)


@bp.post("/import")
@allow(Access.INSTRUCTOR)
def confirm() -> ResponseReturnValue:
    form = request.form
    try:
        students = [ListedStudent(*row) for row in _list_signer().loads(form.get("list", ""))]
    except (BadData, TypeError):
        abort(400)
    if columns_were_changed(form):
        error = _("You changed the columns, so nothing was imported. Check this new preview.")
        return _preview_page(file_from_hidden_fields(form), as_chosen=True, error=error)
    otherwise = Decision.SAME if "rest_are_same" in form else ""
    choices = ImportChoices(
        answers={row.line: form.get(f"line-{row.line}", otherwise) for row in students},
        keep_access="keep_access" in form,
        unlist_missing="unlist_missing" in form,
        drop=set(form.getlist("drop", type=int)),
    )
    lock_course(course(), with_items=True)
    plan = plan_import(member(), students)
    if plan.problems or _version(plan).is_stale:
        db.session.rollback()
        return _preview_page(file_from_hidden_fields(form), as_chosen=True, is_stale=True)
    try:
        result = import_list(member(), plan, choices)
    except Refusal as refusal:
        db.session.rollback()
        return _preview_page(file_from_hidden_fields(form), as_chosen=True, error=str(refusal))
    return _imported(result)


def _imported(result: ImportResult) -> ResponseReturnValue:
    has_effect = result.changed or result.differing
    message = _("The class list is imported.") if has_effect else _("The course already matched this list.")
    response = commit_and_redirect(message, url_for("people.members"))
    if result.signed_out:
        warning = ngettext(
            "%(num)s student has been signed out, and needs their link to come back in.",
            "%(num)s students have been signed out, and need their links to come back in.",
            result.signed_out,
        )
        flash(warning, "warning")
    if result.differing:
        warning = ngettext(
            "%(num)s account still differs from the list, because it is also used outside your courses.",
            "%(num)s accounts still differ from the list, because they are also used outside your courses.",
            result.differing,
        )
        flash(warning, "warning")
    return response


@bp.post("/links")
@allow(Access.INSTRUCTOR, when_closed=True)
def links() -> ResponseReturnValue:
    return download(links_file(member()), f"{course().name} - links.csv", "text/csv")


@bp.post("/withdrawal")
@allow(Access.INSTRUCTOR)
def withdraw_invitation() -> ResponseReturnValue:
    if rows_changed(sa.delete(PendingEnrolment).filter_by(course_id=course().id, token=request.form.get("place", ""))):
        record(member(), "invitation-withdrawn", {"role": (Role.STUDENT, None)})
    return commit_and_redirect(_("The invitation no longer works."), url_for("people.members"))
