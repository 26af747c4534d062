"""Fill a course with a class's work. Stronger students go further and err less, as real ones do."""

import hashlib
import math
import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from app.core.database import db, utcnow
from app.domain.content.snapshots import exercise_of, marked_question_of, question_of, scored_question_of
from app.domain.courses.items.listing import course_items, items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course, LessonMode, Membership, Role
from app.domain.courses.rules.changing import adjust, set_rules
from app.domain.courses.setup.lessons import add_lesson
from app.domain.identity.models import User
from app.domain.identity.passwords import hash_password
from app.domain.work.answers.kind import MarkedKind
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.models import CodeSubmission, Result, Use
from app.domain.work.submissions.seeds import hidden_seed, personal_seed
from app.features.demo.material import sample_work
from grading.lessons import Lesson
from grading.questions import Part
from grading.reports import Report
from grading.runner import Grader

INSTRUCTOR = "instructor@example.org"
SHARE_COPIED = 0.02
MARKED_WITHIN = timedelta(days=10)


@dataclass
class Simulation:
    lesson: Lesson
    grader: Grader

    def __post_init__(self) -> None:
        self.rng = random.Random(11)
        self.material = sample_work(self.lesson, self.rng)
        self.verdicts: dict[tuple[str, str], Report] = {}
        self.last_solved: dict[str, tuple[str, str]] = {}
        # A visitor does not wait a week for a pause's score and explanation.
        self.course = Course(name="Aprendizado Supervisionado (demo)", lesson_mode=LessonMode.SELF_STUDY)

    def run(self, students: int, password: str) -> Course:
        members = self._enrol(students, password)
        add_lesson(self.course, self.lesson)
        items = course_items(self.course)
        deadline = {"closes_at": self.tonight + timedelta(days=14), "late_days": 3}
        exercises = items_of_kind(items, ExerciseKind)
        set_rules(self.instructor, dict.fromkeys(exercises, deadline | {"late_penalty": 0.2, "weight": 2}))
        for number, student in enumerate(members, 1):
            # The first student is the visitor's, with everything still to do.
            if number > 1 and self.rng.random() > 0.06:
                ability = self.rng.gauss(0, 1.1)
                start = utcnow() - timedelta(days=6, minutes=self.rng.randrange(3000))
                self._study(student.user_id, items, ability, start)
            if number % 25 == 3:
                adjust(self.instructor, exercises[0], student.user_id, {"extra_days": 7}, "Atestado médico")
        db.session.commit()
        return self.course

    @property
    def tonight(self) -> datetime:
        return utcnow().astimezone(self.course.zone).replace(hour=23, minute=59, second=0, microsecond=0)

    def _enrol(self, students: int, password: str) -> list[Membership]:
        password_hash = hash_password(password)
        self.instructor = self._add_member("Docente Exemplo", INSTRUCTOR, password_hash, Role.INSTRUCTOR)
        self.instructor.is_owner = self.instructor.user.can_create_courses = self.instructor.user.is_admin = True
        members = []
        for number in range(1, students + 1):
            member = self._add_member(
                f"Estudante {number:03}", f"student{number}@example.org", password_hash, Role.STUDENT
            )
            member.user.student_id = f"2026{number:05}"
            members.append(member)
        return members

    def _add_member(self, name: str, email: str, password_hash: str, role: Role) -> Membership:
        user = User(name=name, email=email, password_hash=password_hash)
        member = Membership(course=self.course, user=user, role=role, on_class_list=role == Role.STUDENT)
        db.session.add(member)
        db.session.flush()
        return member

    def _succeeds(self, advantage: float) -> bool:
        return self.rng.random() < 1 / (1 + math.exp(-advantage))

    def _study(self, user_id: int, items: list[Item], ability: float, moment: datetime) -> None:
        exercises = items_of_kind(items, ExerciseKind)
        actions = dict.fromkeys(exercises, self._solve_exercise) | dict.fromkeys(
            items_of_kind(items, MarkedKind), self._answer_open
        )
        for item in items:
            moment += timedelta(minutes=self.rng.randrange(5, 400))
            ease = 1.8 - 0.25 * item.number if item in exercises else 3.2
            if moment < utcnow() and self._succeeds(ability + ease):
                actions.get(item, self._answer_scored)(item, user_id, ability, moment)

    def _add_answer(self, item: Item, user_id: int, form: dict[str, str], moment: datetime) -> Answer:
        question = question_of(item.snapshot_id)
        answer = Answer(item_id=item.id, user_id=user_id, attempt=1, received_at=moment)
        answer.snapshot_id = answer.rubric_id = item.snapshot_id
        answer.response = question.read(question.draw(None), form)
        db.session.add(answer)
        return answer

    def _answer_scored(self, item: Item, user_id: int, ability: float, moment: datetime) -> None:
        def is_right(part: Part) -> bool:
            return self._succeeds(ability + random.Random(part.id).uniform(0.3, 3.8))

        question = scored_question_of(item.snapshot_id)
        self._add_answer(item, user_id, question.simulate_form(question.draw(None), is_right), moment)

    def _answer_open(self, item: Item, user_id: int, ability: float, moment: datetime) -> None:
        question = marked_question_of(item.snapshot_id)
        met = [criterion.id for criterion in question.rubric if self._succeeds(ability + 0.4)]
        text = self.material.answer(item.slug, question, met)
        answer = self._add_answer(item, user_id, {"text": text}, moment)
        # Of recent work, staff have marked most of the first question, and less of each later one.
        if self.rng.random() < 1.15 - 0.22 * item.number or utcnow() - moment > MARKED_WITHIN:
            db.session.flush()
            comment = "" if met else "Releia o resumo desta pausa."
            db.session.add(
                Mark(
                    answer_id=answer.id,
                    criteria=met,
                    comment=comment,
                    marker_id=self.instructor.user_id,
                    marked_at=min(moment + timedelta(days=3), utcnow()),
                )
            )

    def _solve_exercise(self, item: Item, user_id: int, ability: float, moment: datetime) -> None:
        if item.slug in self.last_solved and self.rng.random() < SHARE_COPIED:
            self._submit(item, user_id, *self.last_solved[item.slug], moment)
            return
        right, wrong = self.material.drafts(exercise_of(item.snapshot_id))
        example = self.material.unique_example()
        self.rng.shuffle(wrong)
        for code in (*wrong, right):
            solved = code == right or self._succeeds(ability)
            if solved:
                self.last_solved[item.slug] = right, example
            self._submit(item, user_id, right if solved else code, example, moment)
            if solved or not self._succeeds(ability + 1):
                return
            moment += timedelta(minutes=self.rng.randrange(3, 40))

    def _submit(self, item: Item, user_id: int, code: str, example: str, moment: datetime) -> None:
        source = code + example
        # The example is never run, so the same code earns the same report.
        if (item.slug, code) not in self.verdicts:
            folder, exercise = self.material.lesson.folder, exercise_of(item.snapshot_id)
            self.verdicts[item.slug, code] = self.grader.grade(folder, exercise, source, hidden_seed(item))
        report = self.verdicts[item.slug, code]
        seed = personal_seed(user_id, source)
        submission = CodeSubmission(item_id=item.id, user_id=user_id, use=Use.ATTEMPT, source=source, seed=seed)
        submission.snapshot_id = item.snapshot_id
        submission.received_at = moment
        submission.filename = f"{item.slug}.py"
        submission.digest = hashlib.sha256(source.encode()).hexdigest()
        db.session.add(submission)
        db.session.flush()
        db.session.add(Result.of(report, submission.id, item.snapshot_id))
