"""Form and change the teams of an exercise.

Students who join pool the attempts that they have used. Whoever leaves keeps what was shared with them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import sqlalchemy as sa
from flask_babel import _
from sqlalchemy.orm import joinedload, selectinload

from app.core.database import db
from app.core.refusal import Refusal
from app.domain.courses.items.listing import course_items, lock_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.rules.changing import allowance_raised
from app.domain.courses.rules.class_grades import grade_items
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.attempts.models import Attempt, AttemptMember
from app.domain.work.attempts.teams import partners_of, remove_member
from app.domain.work.submissions.marked_part import pool_versions
from app.domain.work.submissions.models import CodeSubmission, Use
from app.domain.work.submissions.sharing import attempts_used, for_each_owner, share
from app.domain.work.submissions.tasks import attempt_passed


def has_teams(item: Item) -> bool:
    return item.rules.team_size > 1 and not (item.withdrawn_at or item.parent_id)  # an exam is sat alone


def team_exercises(item: Item, *, whole_lesson: bool = True) -> list[Item]:
    """Return the exercise and, with `whole_lesson`, the others of its lesson: those that are done in teams."""
    others = [other for other in course_items(item.course, item.lesson_id) if other is not item] if whole_lesson else []
    return [exercise for exercise in (item, *others) if has_teams(exercise)]


def lock_team_exercises(item: Item) -> None:
    """Until the commit, make uploads and other changes to the teams of the item's lesson wait."""
    lock_items(item, *team_exercises(item))


def is_time_to_join(rules: RulesInEffect) -> bool:
    """Whether students may still join by themselves. Later, joining would make late work count as on time."""
    return not (rules.closed or rules.is_late(rules.now) or rules.dropped or rules.item.course.closed_at)


class ExerciseTeams:
    """The teams of one exercise: all of them, or those of `user_ids`. To change them, lock the item first."""

    def __init__(self, item: Item, user_ids: Collection[int] | None = None) -> None:
        self.item = item
        self._students = set(db.session.scalars(student_user_ids(item.course_id)))
        teams = sa.select(Attempt).filter_by(item_id=item.id).options(selectinload(Attempt.members))
        if user_ids is not None:
            teams = teams.where(Attempt.members.any(AttemptMember.user_id.in_(user_ids)))
        found = db.session.scalars(teams.execution_options(populate_existing=True))
        self._team_by_student = {member.user_id: team for team in found for member in team.members}
        involved = self._students if user_ids is None else self._students & {*user_ids, *self._team_by_student}
        grades = grade_items(item.course, [item], involved)
        self.grades = {user_id: by_item[item.id] for user_id, by_item in grades.items()}
        started = item.type.started_query()
        started = started.where(started.selected_columns.item_id == item.id).distinct()
        self._with_work = {row.user_id for row in db.session.execute(started)}

    def team_of(self, *user_ids: int) -> frozenset[int]:
        """Return these students and their partners."""
        teams = [self._team_by_student[user_id] for user_id in user_ids if user_id in self._team_by_student]
        return frozenset(user_ids) | {member.user_id for team in teams for member in team.members} & self._students

    def all_teams(self) -> set[frozenset[int]]:
        """Return the teams of two or more."""
        return {team for team in map(self.team_of, self.grades) if len(team) > 1}

    def _sent_by(self, members: Collection[int]) -> dict[CodeSubmission, set[int]]:
        """Return the attempts that count for any of these students, oldest first, each with all its owners."""
        if self._with_work.isdisjoint(members):  # it spares a whole class's pairing these queries
            return {}
        attempts = sa.select(CodeSubmission.item_id, CodeSubmission.user_id, CodeSubmission.id)
        owned = for_each_owner(attempts.filter_by(item_id=self.item.id, use=Use.ATTEMPT))
        columns = owned.selected_columns
        ids = db.session.scalars(owned.with_only_columns(columns.id).where(columns.user_id.in_(members))).all()
        owners = defaultdict(set)
        for row in db.session.execute(owned.where(columns.id.in_(ids))):
            owners[row.id].add(row.user_id)
        query = sa.select(CodeSubmission).where(CodeSubmission.id.in_(ids)).options(joinedload(CodeSubmission.result))
        return {sent: owners[sent.id] for sent in db.session.scalars(query.order_by(CodeSubmission.id))}

    def plan(self, members: frozenset[int], *, by_staff: bool) -> dict[int, list[CodeSubmission]]:
        """Return the submissions that each member would take on, or refuse the team."""
        if not members <= self.grades.keys():
            raise Refusal(_("This person is no longer a student of the course."))
        if len(members) > self.item.rules.team_size:
            raise Refusal(_("The team would have more than %(size)s students.", size=self.item.rules.team_size))
        if not (by_staff or all(is_time_to_join(self.grades[user_id].rules) for user_id in members)):
            raise Refusal(_("The deadline has passed for one of you, so only staff can form this team."))
        sent = self._sent_by(members)
        # Otherwise one solution could be handed from team to team.
        if not by_staff and any(owners & self._students - members for owners in sent.values()):
            raise Refusal(_("One of you has sent code in another team, so only staff can form this one."))
        gains = {}
        for user_id in members:
            rules = self.grades[user_id].rules
            own = [submission for submission, owners in sent.items() if user_id in owners]
            gains[user_id] = _new_to(rules, own, sent)
            if attempts_used(gains[user_id]) > max(rules.attempts - attempts_used(own), 0):
                raise Refusal(_("Together, the team has used more attempts than the exercise allows."))
        return gains

    def join(self, members: frozenset[int], *, by_staff: bool) -> None:
        """Make these students a team, or refuse and change nothing."""
        gains = self.plan(members, by_staff=by_staff)
        for earlier in {self._team_by_student[user_id] for user_id in members & self._team_by_student.keys()}:
            db.session.delete(earlier)
        team = Attempt(item_id=self.item.id, members=[AttemptMember(user_id=user_id) for user_id in members])
        db.session.add(team)
        self._team_by_student |= dict.fromkeys(members, team)
        self._share(members, gains)

    def catch_up(self, user_id: int) -> None:
        """Give the student what their partners sent while they had no time or attempt left, as far as they now have."""
        members = self.team_of(user_id)
        rules = self.grades[user_id].rules
        sent = self._sent_by(members)
        own = [submission for submission, owners in sent.items() if user_id in owners]
        gains: list[CodeSubmission] = []
        for submission in _new_to(rules, own, sent):
            if attempts_used([*own, *gains]) < rules.attempts:
                gains.append(submission)
        self._share(members, {user_id: gains})

    def _share(self, members: frozenset[int], gains: Mapping[int, Sequence[CodeSubmission]]) -> None:
        for user_id, submissions in gains.items():
            for submission in submissions:
                share(submission, user_id)
                if submission.result and submission.result.score == 1:
                    attempt_passed.send(submission, user_ids=[user_id])
        if self.item.marked_part and not self._with_work.isdisjoint(members):
            pool_versions({user_id: self.grades[user_id].rules for user_id in members})

    def remove(self, user_id: int) -> None:
        """Take the student out of their team."""
        remove_member(self._team_by_student.pop(user_id), user_id)


@allowance_raised.connect
def _catch_up(item: Item, *, student_id: int) -> None:
    """Share the work that a student missed, so that it does not matter which partner is given an extension first."""
    if partners_of(item, student_id) and student_id in (teams := ExerciseTeams(item, [student_id])).grades:
        teams.catch_up(student_id)


def _new_to(
    rules: RulesInEffect, own: Sequence[CodeSubmission], sent: Iterable[CodeSubmission]
) -> list[CodeSubmission]:
    """Return the submissions that came within the student's time, and whose code they do not have yet."""
    known = {submission.digest for submission in own}
    new = []
    for submission in sent:
        if submission.digest not in known and not replace(rules, now=submission.received_at).closed:
            known.add(submission.digest)
            new.append(submission)
    return new
