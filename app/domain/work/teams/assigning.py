"""Staff's changes to teams: form them by hand or at random, and remove students.

In `exercises`, the first is the exercise being edited. The same change is repeated in the others, where they allow it.
"""

import math
import random
from collections.abc import Sequence

from flask_babel import _

from app.core.audit import record
from app.core.database import db
from app.core.grouping import group_by
from app.core.refusal import Refusal
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Membership
from app.domain.work.teams.forming import ExerciseTeams
from app.domain.work.teams.inviting import drop_needless_invitations

TEAM_CHANGED = "team-changed"
TEAMS_DRAWN = "teams-drawn"


def _record(by: Membership, teams: ExerciseTeams, user_id: int, size_before: int) -> None:
    """Log the team's size, and not the partners' names: erasing an account could not remove those from the log."""
    changes = {"team_members": (size_before, len(teams.team_of(user_id)))}
    record(by, TEAM_CHANGED, changes, item_id=teams.item.id, student_id=user_id)


def _join(teams: ExerciseTeams, members: frozenset[int]) -> None:
    if teams.team_of(*members) != members:
        raise Refusal(_("One of them is in another team there."))
    teams.join(members, by_staff=True)


def assign(by: Membership, exercises: Sequence[ExerciseTeams], user_ids: Sequence[int]) -> dict[Item, str]:
    """Make one team of these students and their partners. Return the other exercises that refused it, and why."""
    members = exercises[0].team_of(*user_ids)
    if len(members) < 2:
        raise Refusal(_("Tick at least two students."))
    refused = {}
    for teams in exercises:
        sizes = {user_id: len(teams.team_of(user_id)) for user_id in sorted(members)}
        try:
            _join(teams, members)
        except Refusal as refusal:
            if teams is exercises[0]:
                raise
            refused[teams.item] = str(refusal)
            continue
        drop_needless_invitations(teams.item, [members])
        for user_id, size in sizes.items():
            if size != len(members):
                _record(by, teams, user_id, size)
    return refused


def remove(by: Membership, exercises: Sequence[ExerciseTeams], user_id: int) -> None:
    """Take the student out of their team, wherever it has the same members."""
    members = exercises[0].team_of(user_id)
    if len(members) < 2:
        raise Refusal(_("This student is in no team."))
    for teams in exercises:
        if teams.team_of(user_id) == members:
            teams.remove(user_id)
            _record(by, teams, user_id, len(members))


def _random_groups(teams: ExerciseTeams, section_id: int | None, seed: str) -> list[frozenset[int]]:
    """Group the students who have no team, within their sections. The same seed gives the same groups."""
    students = student_user_ids(teams.item.course_id, section_id).add_columns(Membership.section_id)
    rows = db.session.execute(students.order_by(Membership.user_id))
    alone = [row for row in rows if len(teams.team_of(row.user_id)) == 1]
    random.Random(seed).shuffle(alone)
    groups = []
    for section in group_by(alone, lambda row: row.section_id).values():
        count = math.ceil(len(section) / teams.item.rules.team_size)  # so that their sizes differ by one at most
        groups += [frozenset(row.user_id for row in section[start::count]) for start in range(count)]
    return [group for group in groups if len(group) > 1]


def draw_teams(
    by: Membership, exercises: Sequence[ExerciseTeams], section_id: int | None, seed: str
) -> tuple[int, dict[Item, str]]:
    """Put the remaining students in random teams. Return how many were formed, and where any was refused."""
    groups = _random_groups(exercises[0], section_id, seed)
    refused = {}
    for teams in exercises:
        before = len(teams.all_teams())
        formed = []
        for members in groups:
            try:
                _join(teams, members)
                formed.append(members)
            except Refusal as refusal:
                refused[teams.item] = str(refusal)
        if formed:
            drop_needless_invitations(teams.item, formed)
            record(by, TEAMS_DRAWN, {"teams": (before, len(teams.all_teams()))}, item_id=teams.item.id)
        if teams is exercises[0]:
            groups = formed
    return len(groups), refused
