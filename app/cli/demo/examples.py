"""Add teams, an exam and a request for help to the demo's simulated class, so that a visitor meets each feature."""

from contextlib import suppress
from datetime import timedelta

import sqlalchemy as sa

from app.cli.demo.exams import add_mock_exam
from app.core.database import db
from app.core.refusal import Refusal
from app.domain.comments.writing import add_remark
from app.domain.courses.items.listing import course_items, items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership, Role
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.changing import set_rules
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.submitting import submit_code
from app.domain.work.teams.forming import ExerciseTeams
from app.domain.work.teams.inviting import invite
from app.features.demo.material import RecipeWork
from app.features.demo.simulation import Simulation
from app.features.reviews.helping import ask_for_help

RIGHT_STEP, WRONG_STEP = "alpha[j] -= y[j] * t", "alpha[j] -= t"
MAX_SITTERS = 12


def _send_wrong_step(simulation: Simulation, visitor: Membership, item: Item) -> CodeSubmission:
    """Queue an SMO with one wrong line, with a comment and a request for help on it."""
    source = RecipeWork(simulation.lesson, simulation.rng).first_solution(item.slug).replace(RIGHT_STEP, WRONG_STEP)
    submission, _is_new = submit_code(visitor, rules_for(visitor, item), "smo.py", source, precheck=False)
    line = source[: source.index(WRONG_STEP)].count("\n") + 1
    add_remark(simulation.instructor, submission, line - 1, "Este passo está certo. Compare com o da linha seguinte.")
    ask_for_help(visitor, submission, line - 2, "Preciso mesmo limitar o passo pelos dois lados?")
    return submission


def _form_pairs(instructor: Membership, students: list[Membership], item: Item) -> None:
    """Pair the class, except the first two: the second invites the first."""
    set_rules(instructor, {item: {"team_size": 2}})
    teams = ExerciseTeams(item)
    for pair in zip(students[2::2], students[3::2], strict=False):
        with suppress(Refusal):  # together they may have used too many attempts
            teams.join(frozenset(member.user_id for member in pair), by_staff=True)
    if len(students) > 1:
        invite(students[1], item, students[0].user_id, whole_lesson=False)


def steps_path(submission: CodeSubmission) -> str:
    """Return the workbench's address at the slider, which is otherwise below the statement on a phone."""
    return f"/courses/{submission.item.course_id}/exercises/{submission.item_id}?submission={submission.id}#steps"


def add_examples(simulation: Simulation) -> CodeSubmission:
    """Add teams, an open exam and the first student's wrong solver, and return that."""
    enrolled = sa.select(Membership).filter_by(course_id=simulation.course.id, role=Role.STUDENT, dropped_at=None)
    students = list(db.session.scalars(enrolled.order_by(Membership.user_id)))
    exercises = {item.slug: item for item in items_of_kind(course_items(simulation.course, "svm"), ExerciseKind)}
    _form_pairs(simulation.instructor, students, exercises["svr"])
    add_mock_exam(simulation.instructor, students[1 : MAX_SITTERS + 1], simulation.tonight + timedelta(days=2))
    return _send_wrong_step(simulation, students[0], exercises["soft-margin"])
