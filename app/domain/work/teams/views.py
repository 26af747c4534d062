"""A student's page about their team in an exercise."""

from dataclasses import dataclass

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.audit import audit_condition
from app.core.database import db
from app.core.pages.access import MAX_ID, Access, allow
from app.core.pages.responses import commit_and_redirect
from app.core.pages.versions import Version
from app.core.refusal import Refusal
from app.domain.courses.items.access import item_url
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.enrolment import folded, students_of
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.class_grades import grade_items
from app.domain.identity.models import User
from app.domain.work.attempts.teams import partners_of
from app.domain.work.teams import inviting
from app.domain.work.teams.assigning import TEAM_CHANGED
from app.domain.work.teams.forming import has_teams, is_time_to_join, team_exercises
from app.domain.work.teams.models import InvitationState, TeamInvitation
from app.domain.work.teams.pages import flash_refused, team_exercise_or_404

bp = Blueprint("teams", __name__, url_prefix=f"{COURSE}/exercises/<int:item_id>/team")
bp.add_app_template_global(has_teams)
bp.add_app_template_global(is_time_to_join)

MAX_FOUND = 8


@dataclass(frozen=True)
class Offer:
    """An invitation as its recipient sees it."""

    invitation: TeamInvitation
    exercises: list[Item]  # those in which they can still join

    @property
    def used(self) -> dict[Item, int]:
        """The sender's used attempts in each exercise, which accepting takes on."""
        sender_id = self.invitation.sender_id
        grades = grade_items(course(), self.exercises, [sender_id])[sender_id]
        return {item: grades[item.id].used for item in self.exercises}


@bp.app_template_global()
def team_offers(item: Item | None = None) -> list[Offer]:
    """Return the invitations that the student can answer, for one exercise or for any."""
    offers = []
    for invitation in inviting.invitations_of(member(), item.lesson_id if item else None):
        if invitation.is_open and invitation.recipient_id == member().user_id:
            exercises = [one for one in inviting.exercises_of(invitation) if is_time_to_join(rules_for(member(), one))]
            if item in exercises if item else exercises:
                offers.append(Offer(invitation, exercises))
    return offers


@bp.app_template_global()
def partners_left_out(item: Item) -> list[User]:
    """Return the student's partners whose own time or attempts have run out."""
    partners = {partner.user_id: partner.user for partner in partners_of(item, member().user_id)}
    grades = {user_id: own[item.id] for user_id, own in grade_items(course(), [item], partners).items()}
    return [partners[user_id] for user_id, grade in grades.items() if grade.finished or grade.rules.closed]


def _own_exercise(item_id: int) -> Item:
    return abort(403) if member().is_staff else team_exercise_or_404(item_id)


def _team_version(item: Item) -> Version:
    partners = [partner.user_id for partner in partners_of(item, member().user_id)]
    return Version({"partners": partners}, audit_condition(course().id, TEAM_CHANGED, student_id=member().user_id))


def _classmates_named(search: str, team: list[User]) -> list[User]:
    """Search by name alone: to match an address or an ID would tell whose it is."""
    words = folded(search).split()
    students = students_of(course()) if words else []
    return [user for user in students if user not in team and all(word in folded(user.name) for word in words)]


@bp.get("")
@allow(Access.MEMBER)
def team(item_id: int) -> ResponseReturnValue:
    item = team_exercise_or_404(item_id)
    if member().is_staff:
        return redirect(url_for("team_staff.teams", item_id=item.id))
    partners = [partner.user for partner in partners_of(item, member().user_id)]
    invitations = [one for one in inviting.invitations_of(member(), item.lesson_id) if one.covers(item)]
    found = _classmates_named(request.args.get("q", "")[:200], [member().user, *partners])
    return render_template(
        "teams/team.html",
        item=item,
        rules=rules_for(member(), item),
        partners=partners,
        has_other_exercises=len(team_exercises(item)) > 1,
        sent=[invitation for invitation in invitations if invitation.sender_id == member().user_id],
        found=found[:MAX_FOUND],
        has_more=len(found) > MAX_FOUND,
        version=_team_version(item),
    )


@bp.post("/invitations")
@allow(Access.MEMBER)
def invite(item_id: int) -> ResponseReturnValue:
    item = _own_exercise(item_id)
    classmate_id = min(max(request.form.get("classmate", 0, type=int), 0), MAX_ID)
    inviting.invite(member(), item, classmate_id, whole_lesson="whole_lesson" in request.form)
    message = _("The invitation is sent. They will find it on the course's page.")
    return commit_and_redirect(message, url_for(".team", item_id=item.id))


def _posted_invitation(item: Item, *, is_sender: bool = False) -> TeamInvitation:
    return inviting.open_invitation(member(), item, request.form.get("invitation", 0, type=int), is_sender=is_sender)


@bp.post("/acceptance")
@allow(Access.MEMBER)
def accept(item_id: int) -> ResponseReturnValue:
    item = _own_exercise(item_id)
    acceptance = inviting.accept(_posted_invitation(item))
    flash_refused(acceptance.refused)
    if acceptance.is_returned:
        message = _("The attempts that you have used would count for them too, so they have to confirm.")
        return commit_and_redirect(message, url_for(".team", item_id=item.id))
    return commit_and_redirect(_("You are now a team."), item_url(item))


@bp.post("/refusal")
@allow(Access.MEMBER)
def decline(item_id: int) -> ResponseReturnValue:
    item = _own_exercise(item_id)
    _posted_invitation(item).state = InvitationState.DECLINED
    return commit_and_redirect(_("You declined the invitation."), url_for(".team", item_id=item.id))


@bp.post("/withdrawal")
@allow(Access.MEMBER)
def withdraw(item_id: int) -> ResponseReturnValue:
    item = _own_exercise(item_id)
    db.session.delete(_posted_invitation(item, is_sender=True))
    return commit_and_redirect(_("You withdrew the invitation."), url_for(".team", item_id=item.id))


@bp.post("/departure")
@allow(Access.MEMBER)
def leave(item_id: int) -> ResponseReturnValue:
    item = _own_exercise(item_id)
    if _team_version(item).is_stale:
        raise Refusal(_("Your team changed while you had this page open. Look at it again first."))
    inviting.leave(member(), item, whole_lesson="whole_lesson" in request.form)
    return commit_and_redirect(_("You left the team."), url_for(".team", item_id=item.id))
