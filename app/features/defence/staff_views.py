"""Turn a defence on and off, see who is ready and who has answered, and print a sheet for an oral check."""

import textwrap
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from flask import Blueprint, g, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from flask_babel import lazy_gettext as _l
from wtforms import RadioField, SelectChoice

from app.core.audit import record
from app.core.database import db, utcnow
from app.core.jobs.models import Job
from app.core.pages.access import Access, allow
from app.core.pages.fields import Form, NumberField, form_page
from app.core.pages.paging import requested_page
from app.core.pages.responses import commit_and_redirect
from app.core.refusal import Refusal
from app.domain.courses.items.access import item_or_404
from app.domain.courses.items.listing import items_of_kind, lock_items
from app.domain.courses.items.models import INHERITED_FIELDS, Item
from app.domain.courses.items.outline import requested_outline
from app.domain.courses.members.access import COURSE, course, member, student_or_404
from app.domain.courses.members.enrolment import students_of
from app.domain.courses.members.models import LessonMode
from app.domain.courses.members.sections import chosen_section_id, keep_section_in_links
from app.domain.courses.rules.changing import notify_phones
from app.domain.courses.rules.forms import CourseDateTimeField
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.courses.setup.defaults import mode_of
from app.domain.courses.setup.lessons import add_item
from app.domain.grades.gradebook.book import gradebook
from app.domain.work.attempts.models import Attempt
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.models import CodeSubmission, Use
from app.domain.work.submissions.submitting import submissions_of
from app.features.defence import tasks
from app.features.defence.kind import DEFENCE, DefenceKind, defence_slug, defended_slug
from app.features.defence.queries import defence_of, latest_passing, questions_asked, questions_on, sittings_of
from app.features.defence.score_gaps import people_to_talk_to
from grading.reports import RenderedQuestion

bp = Blueprint("defence_staff", __name__, url_prefix=f"{COURSE}/defences")
keep_section_in_links(bp)
bp.add_app_template_global(people_to_talk_to)

# What a column of a printed page holds.
SHEET_LINES = 72
SHEET_WIDTH = 54


@bp.before_request
def _list_under_dashboard() -> None:
    g.listed_under = "analytics"


class SetUpForm(Form):
    way = RadioField(
        _l("When is it answered?"),
        choices=[
            SelectChoice("live", _l("In the lecture, when I open it from the projector")),
            SelectChoice("timed", _l("As a timed follow-up, once a student's code passes")),
        ],
        default="live",
    )
    weight = NumberField(_l("Weight"), 0, 1000, default=0, description=_l("0 makes it practice."))
    minutes = NumberField(_l("Minutes to answer, once begun"), 1, 600, whole=True, default=6)
    closes_at = CourseDateTimeField(_l("Deadline"), description=_l("Blank: no deadline."))

    def validate(self, extra_validators: Any = None) -> bool:
        if super().validate(extra_validators) and (closes := self.settings["closes_at"]) and closes <= utcnow():
            self.closes_at.errors = [_("That time has passed.")]
        return not self.errors

    @property
    def settings(self) -> dict[str, Any]:
        is_live = self.way.data == "live"
        closes_at = None if is_live else self.closes_at.data
        return {"live": is_live, "weight": self.weight.data, "minutes": self.minutes.data, "closes_at": closes_at}


def _initial_rules(chosen: dict[str, Any]) -> dict[str, Any]:
    """Return the settings of a new defence. One that counts keeps its key as homework does, except in self-study."""
    is_practice = not (chosen["weight"] or chosen["live"] or chosen["closes_at"])
    return chosen | {"practice": is_practice, "key_at_once": mode_of(course()) is LessonMode.SELF_STUDY}


def _turn_on(exercise: Item, settings: dict[str, Any]) -> None:
    lock_items(exercise)
    if defence_of(exercise):
        raise Refusal(_("This defence is already on. Its rules were left as they are."))
    if exercise.withdrawn_at:
        raise Refusal(_("This exercise has left its lesson."))
    shared = {name: getattr(exercise, name) for name in ("course_id", "lesson_id", *INHERITED_FIELDS)}
    defence = add_item(_initial_rules(settings), kind=DEFENCE, slug=defence_slug(exercise.slug), **shared)
    db.session.flush()
    changes = {name: (None, value) for name, value in settings.items() if value is not None}
    record(member(), "defence-turned-on", changes, item_id=exercise.id)
    tasks.request_missing(defence, exercise)
    notify_phones(course())


def _has_been_answered(defence: Item) -> bool:
    begun = sa.exists().where(Attempt.item_id == defence.id, Attempt.began_at.is_not(None))
    return bool(db.session.scalar(sa.select(begun)))


def _readiness(exercise: Item, defence: Item | None) -> dict[int, str]:
    """Return the state of the questions of each student whose code passes, by user id."""
    latest = latest_passing(exercise)
    if defence is None:
        return dict.fromkeys(latest, "passes")
    if tasks.request_missing(defence, exercise):
        db.session.commit()
    waiting = set(db.session.scalars(sa.select(Job.subject).filter_by(task=tasks.make_questions.name, failed=False)))
    asked = questions_asked(defence)
    states = {
        author: "making" if tasks.job_subject(submission, author) in waiting else "failed"
        for author, submission in latest.items()
    }
    return states | {author: "ready" if count else "none" for author, count in asked.items()}


@bp.get("")
@allow(Access.STAFF)
def exercises() -> str:
    outline = requested_outline()
    defences = {defended_slug(item): rules_in_effect(item) for item in items_of_kind(outline.items, DefenceKind)}
    return render_template("defence/exercises.html", outline=outline, defences=defences)


def _exercise_page(item: Item, form: SetUpForm) -> ResponseReturnValue:
    defence = defence_of(item)
    students = students_of(course(), chosen_section_id())
    readiness = _readiness(item, defence)
    page = requested_page(len(students))
    shown = students[page.rows]
    return form_page(
        "defence/exercise.html",
        form,
        item=item,
        defence=defence,
        rules=defence and rules_in_effect(defence, section_id=chosen_section_id()),
        is_answered=defence and _has_been_answered(defence),
        states=[readiness.get(student.id) for student in students],
        readiness=readiness,
        students=shown,
        book=gradebook(course(), [item, defence] if defence else [item], among=[student.id for student in shown]),
        page=page,
    )


@bp.get("/exercises/<int:item_id>")
@allow(Access.STAFF)
def exercise(item_id: int) -> ResponseReturnValue:
    return _exercise_page(item_or_404(item_id, ExerciseKind), SetUpForm())


@bp.post("/exercises/<int:item_id>")
@allow(Access.INSTRUCTOR)
def turn_on(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, ExerciseKind)
    form = SetUpForm()
    if not form.validate_on_submit():
        return _exercise_page(item, form)
    _turn_on(item, form.settings)
    return commit_and_redirect(_("The defence is on."), url_for(".exercise", item_id=item.id))


@bp.post("/exercises/<int:item_id>/off")
@allow(Access.INSTRUCTOR)
def turn_off(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, ExerciseKind)
    if defence := defence_of(item):
        lock_items(defence)
        if _has_been_answered(defence):
            raise Refusal(_("Students have begun this defence, so it stays. Give it weight 0 to leave it out."))
        record(member(), "defence-turned-off", {"defence": (True, False)}, item_id=item.id)
        db.session.execute(sa.delete(Item).filter_by(id=defence.id))
        notify_phones(course())
    return commit_and_redirect(_("The defence is off."), url_for(".exercise", item_id=item.id))


@bp.post("/exercises/<int:item_id>/retry")
@allow(Access.STAFF)
def retry(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, ExerciseKind)
    submission_ids = set(db.session.scalars(sa.select(CodeSubmission.id).filter_by(item_id=item.id)))
    for job in db.session.scalars(sa.select(Job).filter_by(task=tasks.make_questions.name, failed=True)).all():
        if job.user_id and (submission_id := tasks.submission_id_of(job)) in submission_ids:
            tasks.request_questions(item, submission_id, job.user_id)
            record(member(), "queued-again", {"running": (False, True)}, item_id=item.id, student_id=job.user_id)
    return commit_and_redirect(_("The questions are being made again."), url_for(".exercise", item_id=item.id))


def _lines_to_print(source: str, questions: Sequence[RenderedQuestion]) -> list[int]:
    """Return the line numbers that fit a page: first those asked about and their functions, then the nearest."""
    lines = dict(enumerate(source.split("\n"), 1))
    asked = [line for question in questions for line in question.lines] or [1]
    spans = [span for question in questions for span in question.spans]

    def distance(number: int) -> float:
        away = min(abs(number - line) for line in asked)
        if any(number == first for first, _last in spans):
            return min(away, 0.5)
        is_in_function = any(first <= number <= last for first, last in spans)
        return away if is_in_function else away + 1000

    chosen = []
    room = SHEET_LINES
    for number in sorted((number for number, text in lines.items() if text.strip()), key=distance):
        code = lines[number].strip()
        width = SHEET_WIDTH - min(lines[number].expandtabs(4).index(code[0]), 24) * 2 // 3
        room -= len(textwrap.wrap(code, width, subsequent_indent="  "))
        if room < 0:
            break
        chosen.append(number)
    return sorted(chosen)


def _best_submission(exercise: Item, user_id: int) -> CodeSubmission | None:
    scores = {
        submission: submission.result.score
        for submission in submissions_of(exercise, user_id)
        if submission.use == Use.ATTEMPT and submission.result
    }
    return max(scores, key=lambda submission: scores[submission], default=None)


@bp.get("/exercises/<int:item_id>/students/<int:user_id>")
@allow(Access.STAFF)
def sheet(item_id: int, user_id: int) -> str:
    """Show the oral check's sheet for the code of the student's defence, or else their best, queuing its questions."""
    item = item_or_404(item_id, ExerciseKind)
    student = student_or_404(user_id).user
    defence = defence_of(item)
    sittings = sittings_of(defence, user_id) if defence else []
    sitting = next((sitting for sitting in reversed(sittings) if sitting.asked), None)
    submission = sitting.questions.submission if sitting else _best_submission(item, user_id)
    made = job = None
    if submission:
        subject = tasks.job_subject(submission.id, user_id)
        job = tasks.make_questions.job(subject)
        made = sitting.questions if sitting else questions_on(submission.id, user_id)
        if not (made or job):
            tasks.request_questions(item, submission.id, user_id, behind=timedelta())
            db.session.commit()
            job = tasks.make_questions.job(subject)
            made = questions_on(submission.id, user_id)
    questions = made.worded if made else []
    return render_template(
        "defence/sheet.html",
        item=item,
        student=student,
        submission=submission,
        sitting=sitting,
        is_made=bool(made),
        is_making=not made and job and not job.failed,
        questions=questions,
        shown=submission and _lines_to_print(submission.source, questions),
    )


@bp.get("/people")
@allow(Access.STAFF)
def people() -> str:
    outline = requested_outline()
    students = students_of(course(), chosen_section_id())
    book = gradebook(course(), outline.items, among=[student.id for student in students])
    rows = people_to_talk_to(outline.items, [(student, book[student.id]) for student in students if student.id in book])
    page = requested_page(len(rows))
    return render_template("defence/people.html", outline=outline, rows=rows[page.rows], page=page)
