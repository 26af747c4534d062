"""The page on which staff see and change an exercise's teams."""

import secrets

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext

from app.core.audit import audit_condition
from app.core.pages.access import Access, allow
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.pages.versions import Version
from app.core.refusal import Refusal
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.enrolment import students_of
from app.domain.courses.members.sections import chosen_section_id, keep_section_in_links
from app.domain.work.teams import assigning
from app.domain.work.teams.forming import ExerciseTeams, team_exercises
from app.domain.work.teams.pages import flash_refused, team_exercise_or_404

bp = Blueprint("team_staff", __name__, url_prefix=f"{COURSE}/teams/<int:item_id>")
keep_section_in_links(bp)


def _version(teams: ExerciseTeams) -> Version:
    """Return a version with a value for each student who has a team, so that other teams may change meanwhile."""
    shown = {str(user_id): sorted(team) for team in teams.all_teams() for user_id in team}
    return Version(shown, audit_condition(course().id, assigning.TEAM_CHANGED, item_ids=[teams.item.id]))


@bp.get("")
@allow(Access.STAFF)
def teams(item_id: int) -> str:
    item = team_exercise_or_404(item_id)
    teams = ExerciseTeams(item)
    users = {user.id: user for user in students_of(course())}
    listed = dict.fromkeys(teams.team_of(user.id) for user in students_of(course(), chosen_section_id()))
    groups = [sorted((users[user_id] for user_id in team), key=lambda user: user.name) for team in listed]
    return render_template(
        "teams/teams.html",
        item=item,
        teams=[group for group in groups if len(group) > 1],
        alone=[group[0] for group in groups if len(group) == 1],
        grades=teams.grades,
        has_other_exercises=len(team_exercises(item)) > 1,
        seed=secrets.token_hex(8),  # in the form, so that the teams that are confirmed are those that were previewed
        version=_version(teams),
    )


def _posted_exercises(item_id: int, user_ids: list[int]) -> list[ExerciseTeams]:
    """Return the teams of each exercise to change. Refuse if the page is stale for any of these students."""
    items = team_exercises(team_exercise_or_404(item_id), whole_lesson="whole_lesson" in request.form)
    exercises = [ExerciseTeams(item) for item in items]
    version = _version(exercises[0])
    if any(version.has_changed(str(user_id)) for user_id in user_ids):
        raise Refusal(_("The team of one of these students changed while you had the page open. Nothing was saved."))
    return exercises


@bp.post("/assignment")
@allow(Access.INSTRUCTOR)
def assign(item_id: int) -> ResponseReturnValue:
    user_ids = request.form.getlist("student", type=int)
    flash_refused(assigning.assign(member(), _posted_exercises(item_id, user_ids), user_ids))
    return commit_and_redirect(_("The team is formed."), url_for(".teams", item_id=item_id))


@bp.post("/removal")
@allow(Access.INSTRUCTOR)
def remove(item_id: int) -> ResponseReturnValue:
    user_id = request.form.get("removed", 0, type=int)
    assigning.remove(member(), _posted_exercises(item_id, [user_id]), user_id)
    message = _("The student left the team, and keeps what it had sent.")
    return commit_and_redirect(message, url_for(".teams", item_id=item_id))


@bp.post("/draw")
@allow(Access.INSTRUCTOR)
def draw(item_id: int) -> ResponseReturnValue:
    exercises = _posted_exercises(item_id, [])
    count, refused = assigning.draw_teams(member(), exercises, chosen_section_id(), request.form.get("seed", ""))
    flash_refused(refused)
    message = ngettext("%(num)s team was drawn.", "%(num)s teams were drawn.", count)
    return commit_and_flash_outcome(count, message, url_for(".teams", item_id=item_id))
