"""One student's grade on one item, derived from their work, the rules and any override. No query is made here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple, Self

from app.domain.courses.items.kinds import ScoredWork, WorkRow
from app.domain.courses.rules.in_effect import RulesInEffect


class Status(StrEnum):
    UPCOMING = "upcoming"
    OPEN = "open"  # nothing handed in yet
    MISSING = "missing"  # closed with nothing handed in: it counts as 0
    PENDING = "pending"  # handed in, and not yet marked or graded
    WITHHELD = "withheld"  # only as a student sees it: scored, but the key is not out
    GRADED = "graded"
    EXCUSED = "excused"
    NOT_HELD = "not-held"  # kept for the lecture, and closed without being run
    WITHDRAWN = "withdrawn"  # it left its lesson before this student's time was up


SETTLED = (Status.GRADED, Status.MISSING, Status.EXCUSED, Status.WITHDRAWN, Status.NOT_HELD)


class Grade(NamedTuple):
    """A student's grade on an item. Students with equal rules and work share one instance."""

    rules: RulesInEffect
    status: Status
    score: float | None  # from 0 to 1; only for GRADED and MISSING
    score_is_visible: bool  # to the student, like the key
    key_is_visible: bool
    used: int  # attempts
    finished: bool  # no attempt is left, or none is needed
    late: bool
    overridden: bool
    may_rise: bool  # another submission has yet to be graded
    with_full_mark: float | None = None  # the score if the work that waits for a mark got all of it
    children: Mapping[int, "Grade"] = {}  # of the item's children that the student was given, by their id

    @property
    def can_answer(self) -> bool:
        return self.rules.accepting and not self.finished

    @property
    def is_settled(self) -> bool:
        return self.status in SETTLED and not self.may_rise and not (self.is_hidden and self.score is None)

    @property
    def is_hidden(self) -> bool:
        """Whether there is a score that the student may not see yet."""
        return not self.score_is_visible and self.status in (Status.GRADED, Status.MISSING, Status.WITHHELD)

    @property
    def mark_is_visible(self) -> bool:
        """Whether the student sees a marker's ticks and comment. In an exam they wait, though a verdict does not."""
        if self.rules.embargoed:
            return False
        return self.key_is_visible if self.rules.item.parent_id else self.score_is_visible

    def as_student_sees_it(self) -> Self:
        if not self.is_hidden:
            return self
        # A miss waits too, or the zeros would be all that the total is made of.
        return self._replace(status=Status.WITHHELD if self.status is Status.GRADED else self.status, score=None)


def grade_of(rules: RulesInEffect, rows: Sequence[WorkRow]) -> Grade:
    """Return a student's score and whether they may see it, from their work on the item, oldest first."""
    kind = rules.item.type
    work = kind.score(rules, rows)
    weights = kind.part_weights(rules.item)
    results = []
    with_full_mark = []
    for parts in work.scores:
        if (total := parts.total(weights, rules)) is not None:
            results.append((total, not parts.is_late(rules)))
        elif (total := parts._replace(marked=1.0).total(weights, rules)) is not None:
            with_full_mark.append(total)
    is_waiting = len(results) < len(work.scores)

    score = None
    is_on_time = True
    may_rise = False
    if rules.excused:
        status = Status.EXCUSED
    elif rules.override is not None:
        status = Status.GRADED
        score = rules.override
    elif results:
        status = Status.GRADED
        score, is_on_time = max(results)
        may_rise = is_waiting and score < 1
    elif is_waiting:
        status = Status.PENDING
    else:
        status = _status_without_score(rules, work)
        score = 0.0 if status is Status.MISSING else None

    key_is_visible = (
        (rules.released_to_class and rules.closed) or (rules.self_study and work.finished) or bool(rules.saw_key_at)
    )
    return Grade(
        rules,
        status,
        score,
        score_is_visible=key_is_visible or rules.self_study or rules.saw_score or not kind.score_reveals_key,
        key_is_visible=key_is_visible,
        used=work.used,
        finished=work.finished,
        late=not is_on_time,
        overridden=rules.override is not None and not rules.excused,
        may_rise=may_rise,
        with_full_mark=max(*with_full_mark, score or 0) if with_full_mark else work.with_full_mark,
        children=work.children,
    )


def _status_without_score(rules: RulesInEffect, work: ScoredWork) -> Status:
    status = _status_by_dates(rules)
    if work.is_excused or (status is Status.MISSING and not work.is_required):
        return Status.EXCUSED
    if status is Status.OPEN and not work.is_ready:
        return Status.UPCOMING
    return status


def _status_by_dates(rules: RulesInEffect) -> Status:
    if rules.never_held:
        return Status.NOT_HELD
    if withdrawn_at := rules.item.withdrawn_at:
        return Status.MISSING if replace(rules, now=withdrawn_at).closed else Status.WITHDRAWN
    if rules.closed:
        return Status.MISSING
    return Status.UPCOMING if rules.upcoming else Status.OPEN
