"""Helpers shared by the students' and the staff's team pages."""

from collections.abc import Mapping

from flask import flash
from flask_babel import _

from app.core.pages.versions import is_saving
from app.core.refusal import Refusal
from app.domain.courses.items.access import item_name, item_or_404
from app.domain.courses.items.models import Item
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.teams.forming import has_teams, lock_team_exercises


def team_exercise_or_404(item_id: int) -> Item:
    """Return the exercise, which must be done in teams. On a POST, lock its lesson's teams."""
    item = item_or_404(item_id, ExerciseKind)
    if is_saving():
        lock_team_exercises(item)
    if not has_teams(item):
        raise Refusal(_("This exercise is not done in teams."))
    return item


def flash_refused(refused: Mapping[Item, str]) -> None:
    for item, reason in refused.items():
        flash(_("A team was not formed in “%(name)s”. %(reason)s", name=item_name(item), reason=reason), "warning")
