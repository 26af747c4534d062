"""A student's state in a defence, and their two actions: begin a sitting, and choose answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from flask_babel import _, ngettext

from app.core.database import db
from app.core.refusal import Refusal
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import no_attempts_left, require_accepting
from app.domain.courses.rules.grades import Grade
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.grades.gradebook.book import visible_transcript
from app.domain.work.attempts.models import AttemptMember, is_timed
from app.features.defence.models import QuestionSet, Sitting
from app.features.defence.queries import defended_by, latest_passing, sittings_of
from app.features.defence.tasks import job_subject, lock_student_rules, make_questions, request_missing
from grading.reports import Defence


class ChoiceConflict(Refusal):
    """The page had not seen choices that were made on another. The caller must commit, to keep its other choices."""

    def __init__(self, unsaved: Mapping[int, int | None]) -> None:
        numbers = ", ".join(str(number + 1) for number in unsaved)
        message = ngettext(
            "You answered question %(numbers)s on another device or tab. That choice is shown: check it before "
            "you send.",
            "You answered questions %(numbers)s on another device or tab. Those choices are shown: check them before "
            "you send.",
            len(unsaved),
            numbers=numbers,
        )
        super().__init__(message)
        self.unsaved = unsaved  # what this page had for those questions


class Stage(StrEnum):
    NO_CODE = "no-code"  # none that passes
    MAKING = "making"
    NO_QUESTIONS = "no-questions"
    UPCOMING = "upcoming"
    READY = "ready"  # the clock starts when they say
    ANSWERING = "answering"
    ANSWERED = "answered"
    CLOSED = "closed"  # and they had not begun
    EXPLAINED = "explained"


@dataclass
class DefenceState:
    """What one student's page shows of a defence."""

    item: Item
    member: Membership

    @cached_property
    def grade(self) -> Grade:
        return visible_transcript(self.member.course, self.member.user_id, [self.item]).grades[self.item.id]

    @cached_property
    def exercise(self) -> Item:
        return defended_by(self.item)

    @cached_property
    def sitting(self) -> Sitting | None:
        return next(reversed(sittings_of(self.item, self.member.user_id)), None)

    @cached_property
    def questions(self) -> QuestionSet | None:
        return self.sitting.questions if self.sitting else None

    @cached_property
    def stage(self) -> Stage:
        sitting = self.sitting
        rules = self.grade.rules
        if sitting is None:
            return self._stage_without_sitting()
        if not sitting.asked:
            return Stage.NO_QUESTIONS
        if sitting.is_over(rules) or (sitting.is_begun and rules.saw_key_at):
            return Stage.EXPLAINED if self.grade.key_is_visible else Stage.ANSWERED
        if not rules.accepting:
            return Stage.UPCOMING if rules.upcoming else Stage.CLOSED
        return Stage.READY if is_timed(rules) and not sitting.is_begun else Stage.ANSWERING

    @property
    def may_try_again(self) -> bool:
        return self.stage in (Stage.ANSWERED, Stage.EXPLAINED) and self.grade.can_answer

    @property
    def seconds_left(self) -> int | None:
        return self.sitting.seconds_left(self.grade.rules) if self.sitting else None

    @property
    def refresh_seconds(self) -> int | None:
        """Seconds between reloads, while the page waits for something that the lecture's counter does not announce."""
        rules = self.grade.rules
        if self.stage is Stage.MAKING:
            return 4
        awaits_code = self.stage in (Stage.NO_CODE, Stage.NO_QUESTIONS) and not rules.closed
        awaits_date = self.stage is Stage.UPCOMING and not rules.live
        return 8 if awaits_code or awaits_date else None

    def _stage_without_sitting(self) -> Stage:
        user_id = self.member.user_id
        if not (submission_id := latest_passing(self.exercise, user_id).get(user_id)):
            return Stage.NO_CODE
        if request_missing(self.item, self.exercise, user_id):
            db.session.commit()
        job = make_questions.job(job_subject(submission_id, user_id))
        # With no job, it may have ended since the sitting was looked for.
        is_coming = not job.failed if job else bool(sittings_of(self.item, user_id))
        return Stage.MAKING if is_coming else Stage.NO_QUESTIONS


def _lock_current_sitting(member: Membership, defence: Item, now: datetime) -> tuple[RulesInEffect, Sitting]:
    rules = lock_student_rules(member, defence, now)
    sittings = sittings_of(defence, member.user_id)
    if rules is None or not sittings or not sittings[-1].asked:
        raise Refusal(_("There are no questions on your code."))
    return rules, sittings[-1]


def begin(member: Membership, defence: Item, now: datetime, after: int) -> None:
    """Start the clock, or another attempt. `after` is the sitting on the page, so a repeat does nothing."""
    rules, sitting = _lock_current_sitting(member, defence, now)
    if sitting.id != after or (sitting.is_begun and not sitting.is_over(rules)):
        return
    require_accepting(rules)
    if sitting.is_begun:
        if DefenceState(defence, member).grade.finished:
            raise no_attempts_left()
        members = [AttemptMember(user_id=member.user_id)]
        drawn = {"questions_id": sitting.questions_id, "asked": sitting.asked}
        sitting = Sitting(item_id=defence.id, members=members, is_required=False, **drawn)
        db.session.add(sitting)
    sitting.begin(rules)
    sitting.received_at = now


def _read_choices(form: Mapping[str, str], asked: Defence) -> dict[str, int]:
    choices = {}
    for number, question in enumerate(asked.questions):
        if (chosen := form.get(f"q{number}")) is not None:
            if chosen not in map(str, range(len(question.options))):
                raise Refusal(_("That is not one of the options, so nothing was saved."))
            choices[str(number)] = int(chosen)
    return choices


def choose(member: Membership, defence: Item, now: datetime, form: Mapping[str, str], *, is_final: bool) -> None:
    """Keep the choices in the form. What is kept when time runs out counts, as if it had been sent.

    A stored choice is replaced only by a page that has shown it: `seenN` lists what was ticked there in question N.
    """
    rules, sitting = _lock_current_sitting(member, defence, now)
    if form.get("shown") != f"{sitting.id}-{sitting.questions_id}" or (is_timed(rules) and not sitting.is_begun):
        raise Refusal(_("These are no longer your questions, so nothing was saved."))
    asked = sitting.questions.defence
    sent = _read_choices(form, asked)
    if sitting.is_over(rules) or (sitting.is_begun and rules.saw_key_at):
        if sitting.choices | sent == sitting.choices:
            return
        raise Refusal(_("This had ended, so your latest changes were not counted. What was saved before stands."))
    require_accepting(rules)
    unseen = {
        number: stored
        for number, stored in sitting.choices.items()
        if stored != sent.get(number) and str(stored) not in form.get(f"seen{number}", "").split()
    }
    choices = sitting.choices | sent | unseen
    if not choices:
        raise Refusal(_("Choose an answer first."))
    if choices != sitting.choices:
        if not sitting.is_begun:
            sitting.begin(rules)
        sitting.choices = choices
        sitting.received_at = now
        sitting.correct = sum(asked.questions[int(number)].key == chosen for number, chosen in choices.items())
    if unseen:
        raise ChoiceConflict({number: sent.get(str(number)) for number in sorted(map(int, unseen))})
    if is_final:
        sitting.ends_at = now
