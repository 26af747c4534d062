"""Students' changes to their teams: invite, accept, decline, withdraw and leave.

The caller holds `lock_team_exercises`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa
from flask_babel import _
from sqlalchemy.orm import contains_eager

from app.core.database import db
from app.core.refusal import Refusal
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import rules_for
from app.domain.work.attempts.teams import partners_of
from app.domain.work.submissions.sharing import attempts_used
from app.domain.work.teams.forming import ExerciseTeams, is_time_to_join, team_exercises
from app.domain.work.teams.models import InvitationState, TeamInvitation

MAX_OPEN_INVITATIONS = 5  # sent by one student, in one lesson


class Acceptance(NamedTuple):
    is_returned: bool  # no team was formed yet: the inviter has to confirm
    refused: dict[Item, str]  # the exercises in which the team could not be formed, and why


def invitations_of(student: Membership, lesson_id: str | None = None) -> Sequence[TeamInvitation]:
    """Return the invitations that the student has sent or received, between students who are still in the course."""
    people = (TeamInvitation.sender_id, TeamInvitation.recipient_id)
    query = (
        sa.select(TeamInvitation)
        .join(TeamInvitation.item)
        .where(Item.course_id == student.course_id, Item.lesson_id == lesson_id if lesson_id else sa.true())
        .where(sa.or_(*(person == student.user_id for person in people)))
        .where(*(person.in_(student_user_ids(student.course_id)) for person in people))
        .options(contains_eager(TeamInvitation.item))
    )
    return db.session.scalars(query.order_by(TeamInvitation.id).execution_options(populate_existing=True)).all()


def exercises_of(invitation: TeamInvitation) -> list[Item]:
    return team_exercises(invitation.item, whole_lesson=invitation.whole_lesson)


def invite(student: Membership, item: Item, classmate_id: int, *, whole_lesson: bool) -> None:
    """Invite a classmate. Whether they could accept is not checked, since the answer would tell of their work."""
    team = {student.user_id, *(partner.user_id for partner in partners_of(item, student.user_id))}
    is_classmate = db.session.scalar(student_user_ids(item.course_id).filter_by(user_id=classmate_id))
    if not is_classmate or classmate_id in team:
        raise Refusal(_("Choose a classmate who is not in your team."))
    if not is_time_to_join(rules_for(student, item)):
        raise Refusal(_("After the deadline, only staff can form a team."))
    if len(team) >= item.rules.team_size:
        raise Refusal(_("Your team is full."))
    earlier = invitations_of(student, item.lesson_id)
    for invitation in earlier:
        if classmate_id not in (invitation.sender_id, invitation.recipient_id) or not invitation.covers(item):
            continue
        if invitation.is_open:
            raise Refusal(_("An invitation between you two is already waiting for an answer."))
        if invitation.sender_id == student.user_id:
            raise Refusal(_("They have declined. If they change their mind, they can invite you."))
        db.session.delete(invitation)
    waiting = sum(invitation.is_open and invitation.sender_id == student.user_id for invitation in earlier)
    if waiting >= MAX_OPEN_INVITATIONS:
        raise Refusal(_("You have %(count)s invitations waiting. Withdraw one first.", count=waiting))
    people = {"sender_id": student.user_id, "recipient_id": classmate_id}
    db.session.add(TeamInvitation(item_id=item.id, whole_lesson=whole_lesson, **people))


def open_invitation(student: Membership, item: Item, invitation_id: int, *, is_sender: bool) -> TeamInvitation:
    """Return the open invitation that the student sent, or else received."""
    for invitation in invitations_of(student, item.lesson_id):
        is_theirs = student.user_id == (invitation.sender_id if is_sender else invitation.recipient_id)
        if invitation.id == invitation_id and invitation.is_open and is_theirs and exercises_of(invitation):
            return invitation
    raise Refusal(_("This invitation is no longer open."))


def accept(invitation: TeamInvitation) -> Acceptance:
    """Form the team in each of the invitation's exercises where that is allowed. Refuse if it is in none."""
    people = (invitation.sender_id, invitation.recipient_id)
    possible = []
    refused = {}
    costs_sender = False
    for item in exercises_of(invitation):
        teams = ExerciseTeams(item, people)
        try:
            gains = teams.plan(teams.team_of(*people), by_staff=False)
        except Refusal as refusal:
            refused[item] = str(refusal)
        else:
            possible.append(teams)
            costs_sender |= attempts_used(gains[invitation.sender_id]) > 0
    if not possible:
        raise Refusal(next(iter(refused.values())))
    if costs_sender and invitation.state == InvitationState.SENT:
        invitation.recipient_id, invitation.sender_id = people
        invitation.state = InvitationState.RETURNED
        return Acceptance(is_returned=True, refused=refused)
    db.session.delete(invitation)
    for teams in possible:
        members = teams.team_of(*people)
        teams.join(members, by_staff=False)
        drop_needless_invitations(teams.item, [members])
    return Acceptance(is_returned=False, refused=refused)


def drop_needless_invitations(item: Item, teams: Sequence[frozenset[int]]) -> None:
    """Delete the invitations that members of these new teams sent to each other or, if it is full, to anyone."""
    team_of = {user_id: team for team in teams for user_id in team}
    for invitation in db.session.scalars(sa.select(TeamInvitation).filter_by(item_id=item.id)).all():
        team = team_of.get(invitation.sender_id, frozenset())
        if invitation.recipient_id in team or (invitation.is_open and len(team) >= item.rules.team_size):
            db.session.delete(invitation)


def leave(student: Membership, item: Item, *, whole_lesson: bool) -> None:
    """Leave the team and, with `whole_lesson`, the same team in the other exercises that the student has yet to end."""
    exercises = [
        ExerciseTeams(exercise, [student.user_id]) for exercise in team_exercises(item, whole_lesson=whole_lesson)
    ]
    members = exercises[0].team_of(student.user_id)
    if len(members) < 2 or student.dropped_at or rules_for(student, item).closed:
        raise Refusal(_("There is no team that you can leave here."))
    for teams in exercises:
        if teams.team_of(student.user_id) == members and not teams.grades[student.user_id].rules.closed:
            teams.remove(student.user_id)
