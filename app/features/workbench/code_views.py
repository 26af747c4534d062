"""Save the editor's drafts, switch between versions of the code, and compare them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from flask import Blueprint, abort, flash, get_template_attribute, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db
from app.core.pages.access import MAX_ID, Access, allow
from app.core.refusal import Refusal
from app.domain.courses.items.access import item_url
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, member, when
from app.domain.courses.rules.admission import rules_for
from app.domain.work.answers.drafts import stamps_of, stamps_seen_by
from app.domain.work.submissions.submitting import submissions_of
from app.features.workbench.code_drafts import CodeDrafts, latest_code, starter_of
from app.features.workbench.diffs import hunks
from app.features.workbench.uploads import (
    keep_typed_code,
    lock_exercise,
    opened_or_404,
    uploaded_code,
)

bp = Blueprint("code", __name__, url_prefix=f"{COURSE}/exercises/<int:item_id>")


@bp.post("/draft")
@allow(Access.MEMBER, idempotent=True)
def autosave(item_id: int) -> ResponseReturnValue:
    """Save a draft. The reply is 204, or the drafts that are in conflict with it."""
    item = opened_or_404(item_id)
    drafts = CodeDrafts.lock(lock_exercise(item), member().user_id)
    drafts.autosave(request.form)
    db.session.commit()
    if conflicts := drafts.in_conflict_with(request.form.get("text", ""), stamps_seen_by(request.form)):
        return str(get_template_attribute("workbench/versions.html", "conflicting")(item, conflicts))
    return "", 204


@bp.post("/version")
@allow(Access.MEMBER)
def switch(item_id: int) -> ResponseReturnValue:
    """Keep the editor's code, and go on with the starter, the chosen file or the draft that `use` names."""
    item = opened_or_404(item_id)
    wanted = request.form.get("use")
    code = starter_of(item) if wanted == "starter" else None
    if wanted == "file":
        try:
            code = uploaded_code()[1]
        except Refusal as refusal:
            flash(str(refusal), "error")
    # Only a choice between drafts settles their conflict.
    drafts = keep_typed_code(lock_exercise(item), shown=request.form.getlist("shown") if code is None else [])
    if code is not None:
        stamps = stamps_of(filter(None, [drafts.current]))
        drafts.use({"text": code, "stamps": stamps}, shown=[])
    db.session.commit()
    return redirect(f"{item_url(item)}#code", 303)


class CodeVersion(NamedTuple):
    label: str
    code: Callable[[], str]  # a submission's is loaded only if it is compared


def _versions(item: Item, author_id: int) -> dict[str, CodeVersion]:
    """Return the versions that the reader may compare, newest first. Drafts are for their author alone."""
    versions = {}
    submissions = submissions_of(item, author_id)
    drafts = CodeDrafts.load(rules_for(member(), item), member().user_id)
    if author_id == member().user_id:
        versions["editor"] = CodeVersion(_("The code in the editor"), lambda: latest_code(drafts, submissions).code)
    for number, submission in zip(range(len(submissions), 0, -1), submissions, strict=True):
        label = _("Submission %(number)s, %(time)s", number=number, time=when(submission.received_at))
        versions[f"submission-{submission.id}"] = CodeVersion(label, partial(getattr, submission, "source"))
    for draft in reversed(drafts.rows if author_id == member().user_id else []):
        label = _("Draft of %(time)s", time=when(draft.saved_at))
        versions[f"draft-{draft.id}"] = CodeVersion(label, partial(getattr, draft, "text"))
    return versions | {"starter": CodeVersion(_("Starter"), lambda: starter_of(item))}


def _default_pair(versions: dict[str, CodeVersion], chosen: str) -> tuple[str, str]:
    """Pair a version with the newest or, if that is the same code, with the latest of its kind that differs."""
    newest = next(iter(versions))
    code = versions[chosen].code()
    if versions[newest].code() != code:
        return chosen, newest
    kind = chosen.partition("-")[0]
    others = (name for name in versions if name.startswith(kind) and versions[name].code() != code)
    return next(others, "starter"), chosen


@bp.get("/compare")
@allow(Access.MEMBER)
def compare(item_id: int) -> str:
    item = opened_or_404(item_id)
    author_id = request.args.get("student", member().user_id, type=int) if member().is_staff else member().user_id
    versions = _versions(item, author_id if 0 < author_id <= MAX_ID else abort(404))
    old_name = request.args.get("old", "starter")
    new_name = request.args.get("new")
    if old_name not in versions or (new_name and new_name not in versions):
        abort(404)
    names = (old_name, new_name) if new_name else _default_pair(versions, old_name)
    old, new = (versions[name].code() for name in names)
    return render_template(
        "workbench/compare.html",
        item=item,
        author_id=author_id,
        versions=versions,
        names=names,
        old=old,
        new=new,
        hunks=hunks(old, new),
    )
