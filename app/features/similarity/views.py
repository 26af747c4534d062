"""The pages that list similar submissions and show a pair side by side."""

import sqlalchemy as sa
from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from sqlalchemy.orm import defer

from app.core.audit import record
from app.core.database import db
from app.core.grouping import group_by
from app.core.pages.access import MAX_ID, Access, allow
from app.core.pages.paging import requested_page
from app.domain.courses.items.access import item_or_404
from app.domain.courses.items.listing import items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.items.outline import requested_outline
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.models import Membership
from app.domain.identity.models import User
from app.domain.identity.sessions import me
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.sharing import for_each_owner
from app.features.similarity import tasks
from app.features.similarity.models import CodeComparison, Lead

bp = Blueprint("similarity", __name__, url_prefix=f"{COURSE}/similar-code")


def _teaches(course_id: int | None) -> bool:
    membership = db.session.get(Membership, (course_id or 0, me().id))
    return bool(membership and membership.is_staff)


def _authors(leads: list[Lead]) -> dict[int, str]:
    """Return the authors' names by submission id. The earlier course's students are named only to its staff."""
    ids = {side for lead in leads for side in (lead.submission_id, lead.other_id)}
    sent = sa.select(CodeSubmission.id, CodeSubmission.user_id, CodeSubmission.item_id)
    owned = for_each_owner(sent.where(CodeSubmission.id.in_(ids))).subquery().c
    query = sa.select(owned.id, User.name, Item.course_id).where(User.id == owned.user_id, Item.id == owned.item_id)
    teams = group_by(db.session.execute(query.order_by(User.name)), lambda row: row.id)

    def named(name: str, course_id: int) -> str:
        if course_id == course().id:
            return name
        if _teaches(course_id):
            return _("%(name)s, of the earlier course", name=name)
        return _("a student of the earlier course")

    return {
        submission_id: named(" + ".join(row.name for row in rows), rows[0].course_id)
        for submission_id, rows in teams.items()
    }


@bp.get("")
@allow(Access.STAFF)
def exercises() -> str:
    outline = requested_outline()
    items = items_of_kind(outline.asked, ExerciseKind)
    query = sa.select(CodeComparison.item_id, CodeComparison.made_at, sa.func.count(Lead.id).label("leads")).outerjoin(
        Lead
    )
    query = query.where(CodeComparison.item_id.in_([item.id for item in items])).group_by(CodeComparison.item_id)
    compared = {row.item_id: row for row in db.session.execute(query)}
    return render_template("similarity/exercises.html", outline=outline, items=items, compared=compared)


@bp.route("/exercises/<int:item_id>", methods=["GET", "POST"])
@allow(Access.STAFF, when_closed=True)
def leads(item_id: int) -> ResponseReturnValue:
    """List the similar pairs. The first visit starts a comparison, and a POST starts another."""
    item = item_or_404(item_id, ExerciseKind)
    job = tasks.compare.job(item.id)
    chosen = tasks.best_submissions(item)
    comparison = db.session.get(CodeComparison, item.id)
    has_earlier = _teaches(course().copied_from_id) and tasks.earlier_item(item) is not None
    if request.method == "POST":
        tasks.compare.enqueue(item.id, arguments={"with_earlier": has_earlier and "with_earlier" in request.form})
        record(member(), "code-compared", {"running": (bool(job and not job.failed), True)}, item_id=item.id)
        db.session.commit()
        return redirect(url_for(".leads", item_id=item.id), 303)
    if chosen and not comparison and not job:
        tasks.compare.enqueue(item.id, arguments={"with_earlier": False})
        db.session.commit()
        job = tasks.compare.job(item.id)
        comparison = db.session.get(CodeComparison, item.id)
    count = db.session.execute(sa.select(sa.func.count(Lead.id)).filter_by(item_id=item.id)).scalar_one()
    page = requested_page(count)
    query = sa.select(Lead).filter_by(item_id=item.id).order_by(Lead.other_id.is_not(None), Lead.share.desc(), Lead.id)
    query = query.options(defer(Lead.lines))
    shown = list(db.session.scalars(query.slice(page.rows.start, page.rows.stop)))
    return render_template(
        "similarity/leads.html",
        item=item,
        job=job,
        has_earlier=has_earlier,
        comparison=comparison,
        is_outdated=comparison and comparison.digest != tasks.digest_of(item, chosen),
        leads=shown,
        authors=_authors(shown),
        page=page,
    )


@bp.get("/submissions/<int:submission_id>")
@allow(Access.STAFF)
def side_by_side(submission_id: int) -> str:
    """Show a submission beside the one named by `other`, or else beside the model solution."""
    submission = db.session.get(CodeSubmission, submission_id) or abort(404)
    item = item_or_404(submission.item_id)
    other_id = request.args.get("other", type=int)
    if other_id is not None and not 0 < other_id <= MAX_ID:
        abort(404)
    lead = db.session.scalar(sa.select(Lead).filter_by(submission_id=submission_id, other_id=other_id)) or abort(404)
    return render_template(
        "similarity/side_by_side.html",
        item=item,
        lead=lead,
        authors=_authors([lead]),
        reference=db.session.get_one(CodeComparison, item.id).reference,
    )
