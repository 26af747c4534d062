"""Let an instructor accept a draft as a student's answer, one by one or when closing the term."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext

from app.core.audit import audit_condition, record
from app.core.database import db
from app.core.pages.access import MAX_ID, Access, allow
from app.core.pages.paging import requested_page
from app.core.pages.responses import commit_and_redirect
from app.core.pages.versions import Version, is_saving
from app.domain.courses.items.access import full_item_name, item_to_edit_or_404
from app.domain.courses.items.listing import stored_adjustments
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.enrolment import folded, student_user_ids
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.members.sections import chosen_section_id, keep_section_in_links
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.changing import notify_phones
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.grades.term.obstacles import Obstacle, Remedy, listing_obstacles
from app.domain.identity.models import User
from app.domain.work.answers.answering import answers_to
from app.domain.work.answers.drafts import Drafts, stamps_of, unsent_drafts
from app.domain.work.answers.kind import MarkedKind
from app.domain.work.answers.models import Answer, Draft

bp = Blueprint("drafts", __name__, url_prefix=COURSE)
keep_section_in_links(bp)


class Unsent(NamedTuple):
    student: User
    drafts: Drafts


@bp.app_template_global()
def drafts_to_accept(item: Item, student_id: int | None = None) -> list[Unsent]:
    """Return the drafts of the students who sent no answer, and no longer can."""
    typed = unsent_drafts(item, student_user_ids(course().id, chosen_section_id()))
    query = (
        sa.select(Draft, User, Membership.section_id)
        .join(User, User.id == Draft.user_id)
        .join(Membership, (Membership.user_id == Draft.user_id) & (Membership.course_id == course().id))
        .where(Draft.item_id == item.id, User.id.in_(typed), User.id == student_id if student_id else sa.true())
        .order_by(Draft.saved_at, Draft.id)
    )
    adjustments = stored_adjustments([item])
    by_student: dict[int, Unsent] = {}
    for draft, student, section_id in db.session.execute(query):
        if student.id not in by_student:
            rules = rules_in_effect(item, None, adjustments.get((item.id, student.id)), section_id=section_id)
            by_student[student.id] = Unsent(student, Drafts(rules, student.id, []))
        by_student[student.id].drafts.rows.append(draft)
    found = [unsent for unsent in by_student.values() if unsent.drafts.rules.closed and unsent.drafts.acceptable]
    return sorted(found, key=lambda unsent: (folded(unsent.student.name), unsent.student.id))


def _accept(by: Membership, drafts: Drafts, draft: Draft, received_at: datetime) -> None:
    """Store the draft as the student's next answer."""
    item = drafts.rules.item
    answer = Answer(
        item_id=item.id,
        user_id=draft.user_id,
        attempt=len(answers_to(item, draft.user_id)) + 1,
        snapshot_id=item.snapshot_id,
        rubric_id=item.snapshot_id,
        response={"text": draft.tidied},
        received_at=received_at,
    )
    db.session.add(answer)
    changes = {"saved_at": (None, draft.saved_at), "after_key": (None, drafts.is_after_key(draft))}
    record(by, "draft-accepted", changes, item_id=item.id, student_id=draft.user_id)
    drafts.mark_answered(draft, stamps_of(drafts.rows))


@listing_obstacles.connect
def _held_sends(closing: Course) -> Obstacle:
    """List the Sends that still wait for a choice of version, which closing the term would leave uncounted."""
    query = (
        sa.select(Draft, Item, Membership)
        .join(Item, Item.id == Draft.item_id)
        .join(Membership, (Membership.user_id == Draft.user_id) & (Membership.course_id == Item.course_id))
        .where(Item.course_id == closing.id, Draft.was_sent, Draft.user_id.in_(student_user_ids(closing.id)))
        .order_by(Item.id, Draft.id)
    )
    held = db.session.execute(query).all()
    items = [item for _draft, item, _student in held]

    def accept_all(by: Membership) -> None:
        for draft, item, student in held:
            drafts = Drafts.lock(rules_for(student, item), student.user_id)
            if sent_at := drafts.sent_at(draft.text):
                _accept(by, drafts, draft, sent_at)
        notify_phones(closing)

    return Obstacle(
        "held-sends",
        _("Answers that were sent and wait for the student to confirm a version"),
        Counter(full_item_name(item) for item in items),
        {"accept": Remedy(_("Accept the texts on which Send was pressed"), accept_all)},
        (url_for("drafts.unsent", item_id=items[0].id), _("Read and accept")) if items else None,
        [draft.id for draft, _item, _student in held],
    )


def _ticked(drafts: Drafts) -> Draft | None:
    ticked = request.form.get(f"draft-{drafts.user_id}")
    return next((draft for draft in drafts.acceptable if draft.saved_at.isoformat() == ticked), None)


@bp.route("/items/<int:item_id>/drafts", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def unsent(item_id: int) -> ResponseReturnValue:
    item = item_to_edit_or_404(item_id, MarkedKind)
    found = drafts_to_accept(item, min(abs(request.args.get("student", 0, type=int)), MAX_ID))
    page = requested_page(len(found))
    listed = found[page.rows]
    shown = {str(student.id): [draft.saved_at for draft in drafts.acceptable] for student, drafts in listed}
    version = Version(shown, audit_condition(course().id, "draft-accepted", item_ids=[item.id]))
    if is_saving() and not version.is_stale:
        chosen = [(drafts, draft) for _student, drafts in listed if (draft := _ticked(drafts))]
        for drafts, draft in chosen:
            _accept(member(), drafts, draft, draft.saved_at)
        if not chosen:
            return commit_and_redirect(_("No draft was ticked, so nothing was saved."), request.full_path)
        notify_phones(course())
        accepted = ngettext("%(num)s draft is now an answer.", "%(num)s drafts are now answers.", len(chosen))
        return commit_and_redirect(accepted, request.full_path)
    context = {"item": item, "listed": listed, "page": page, "version": version}
    return render_template("study/drafts.html", **context), 409 if version.is_stale else 200
