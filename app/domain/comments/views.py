"""The pages on which staff comment on code or withdraw a note sent to many, and students list their comments."""

from datetime import timedelta

import sqlalchemy as sa
from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db, utcnow
from app.core.grouping import group_by
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page
from app.core.pages.responses import commit_and_redirect, is_fetch_request, local_path, redirect_after_commit
from app.core.pages.versions import is_saving
from app.domain.comments.forms import RemarkForm, RewordingForm
from app.domain.comments.models import Comment, CommentKind, Note
from app.domain.comments.notes import withdraw_note
from app.domain.comments.reading import comments_by_line, readable_by, received_by, reusable_texts, withheld_items
from app.domain.comments.writing import add_remark, delete, lock_submission, reword
from app.domain.courses.items.listing import lock_course
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, front_page, member
from app.domain.grades.gradebook.confirmation import declare_edited_cells
from app.domain.identity.models import User
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.presentation import line_name, submission_or_404

bp = Blueprint("comments", __name__, url_prefix=COURSE)
bp.add_app_template_global(comments_by_line)
bp.add_app_template_global(reusable_texts, "reusable_comments")
bp.add_app_template_global(line_name)
bp.add_app_template_global(withheld_items)
bp.add_app_template_global(RemarkForm, "comment_form")
bp.add_app_template_global(RewordingForm, "rewording_form")

ANNOUNCED_FOR = timedelta(days=7)


def _readable_groups(received: list[Comment]) -> list[list[Comment]]:
    """Group the comments that the member may read, by their note or else by their submission."""
    comments = readable_by(member(), received)
    return list(group_by(comments, lambda comment: comment.note or comment.submission_id).values())


@bp.app_template_global()
def comments_received(student: User, item: Item | None = None, *, recent: bool = False) -> list[list[Comment]]:
    """Return the student's comments, grouped and newest first."""
    return _readable_groups(received_by(course(), student.id, item, utcnow() - ANNOUNCED_FOR if recent else None))


def _submission_to_comment_on(submission_id: int) -> CodeSubmission:
    submission = submission_or_404(submission_id)
    if is_saving():
        declare_edited_cells([])
        if not lock_submission(submission_id):
            abort(404)
    return submission


def _saved(comment: Comment) -> ResponseReturnValue:
    """Commit, and go back to the comment on the page that had the form. A script needs only the listing."""
    listing = url_for(".add", submission_id=comment.submission_id)
    page = listing if is_fetch_request() else local_path(request.form.get("next"), listing)
    return redirect_after_commit(f"{page}#comment-{comment.id}")


@bp.route("/submissions/<int:submission_id>/comments", methods=["GET", "POST"])
@allow(Access.STAFF, when_closed=True)
def add(submission_id: int) -> ResponseReturnValue:
    submission = _submission_to_comment_on(submission_id)
    form = RemarkForm(submission)
    if form.validate_on_submit():
        return _saved(add_remark(member(), submission, form.line.data, form.text.data))
    return form_page("comments/code.html", form, submission=submission)


@bp.post("/submissions/<int:submission_id>/comments/<int:comment_id>")
@allow(Access.STAFF, when_closed=True)
def change(submission_id: int, comment_id: int) -> ResponseReturnValue:
    submission = _submission_to_comment_on(submission_id)
    comment = db.session.scalar(sa.select(Comment).filter_by(id=comment_id, submission_id=submission_id))
    if comment is None or not comment.is_editable:
        abort(404)
    form = RewordingForm(comment)
    if "delete" in request.form and comment.kind == CommentKind.REMARK and not form.is_stale:
        delete(member(), comment)
    elif form.validate():
        reword(member(), comment, form.text.data)
    else:
        return form_page("comments/code.html", form, submission=submission, changed=comment)
    return _saved(comment)


@bp.post("/notes/<int:note_id>/withdrawal")
@allow(Access.STAFF, when_closed=True)
def withdraw(note_id: int) -> ResponseReturnValue:
    lock_course(course())
    declare_edited_cells([])
    note = db.session.scalar(sa.select(Note).filter_by(id=note_id, course_id=course().id)) or abort(404)
    withdraw_note(member(), note)
    return commit_and_redirect(_("The note is withdrawn."), local_path(request.form.get("next"), front_page(member())))


@bp.get("/my-comments")
@allow(Access.MEMBER)
def mine() -> ResponseReturnValue:
    if member().is_staff:
        return redirect(front_page(member()))
    received = received_by(course(), member().user_id)
    groups = _readable_groups(received)
    has_hidden = sum(map(len, groups)) < len(received)
    return render_template("comments/mine.html", groups=groups, has_hidden=has_hidden)
