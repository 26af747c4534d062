"""Add to the demo's course what it lacks: teams, a marked part, comments, requests for help and a past exam."""

from datetime import timedelta

import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.comments.writing import add_remark
from app.domain.content.bundles import AvailableLesson
from app.domain.content.snapshots import scored_question_of
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.changing import assign_settings, set_rules
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.courses.setup.lessons import ItemKey
from app.domain.work.attempts.models import AttemptMember
from app.domain.work.submissions.marked_part import set_marked_part
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.teams.assigning import draw_teams
from app.domain.work.teams.forming import ExerciseTeams
from app.features.demo.simulation import Simulation
from app.features.exams import sitting
from app.features.exams.models import ExamAttempt
from app.features.exams.paper import draw, variant_of
from app.features.exams.pools import Pool, arrange, new_questions
from app.features.exams.setup import create_exam
from app.features.reviews.helping import ask_for_help
from grading.lessons import MarkedPart
from grading.questions import Criterion


def pair_students(instructor: Membership, exercise: Item) -> None:
    set_rules(instructor, {exercise: {"team_size": 2}})
    draw_teams(instructor, [ExerciseTeams(exercise)], section_id=None, seed="")


def add_marked_part(_instructor: Membership, exercise: Item) -> None:
    set_marked_part(exercise, MarkedPart(share=0.3, rubric=(Criterion(id="clear", text={"en": "It is clear."}),)))


def add_comments(instructor: Membership, exercise: Item) -> None:
    """Give every tenth submission a remark and a request for help."""
    submissions = sa.select(CodeSubmission).filter_by(item_id=exercise.id).order_by(CodeSubmission.id)
    for submission in db.session.scalars(submissions).all()[::10]:
        add_remark(instructor, submission, 1, "Name this.")
        student = db.session.get_one(Membership, (exercise.course_id, submission.user_id))
        ask_for_help(student, submission, 1, "Why does this fail?")


def add_past_exam(simulation: Simulation) -> Item:
    """Return an exam of one block and one open question, which the whole class sat a month ago."""
    exam = create_exam(simulation.instructor, "Exam")
    blocks, open_questions = (
        new_questions(exam, AvailableLesson("svm", {}), [ItemKey(kind, "1"), ItemKey(kind, "2")])
        for kind in ("block", "open")
    )
    arrange(simulation.instructor, exam, [Pool(blocks, 1, 1), Pool(open_questions, 1, 1)])
    began_at = utcnow() - timedelta(days=30)
    assign_settings(exam.item, {"minutes": 60, "opens_at": began_at, "closes_at": began_at + timedelta(hours=2)})
    exam.item.is_draft = False
    rules = rules_in_effect(exam.item, began_at)
    questions = {block.id: scored_question_of(block.snapshot_id) for block in blocks}
    chance = simulation.rng
    for user_id in db.session.scalars(student_user_ids(simulation.course.id)).all():
        attempt = ExamAttempt(item_id=exam.item_id, drawn=draw(exam, chance), members=[AttemptMember(user_id=user_id)])
        attempt.begin(rules)
        db.session.add(attempt)
        db.session.flush()
        for item_id in attempt.drawn:
            fields = {"text": f"The answer of {user_id}."}
            if question := questions.get(item_id):
                variant = variant_of(question, attempt.id, item_id)
                fields = question.simulate_form(variant, lambda _part: chance.random() < 0.7)
            sitting.save(rules, attempt, user_id, sitting.Change(item_id, fields, began_at))
    return exam.item
