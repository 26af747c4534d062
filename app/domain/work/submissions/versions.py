"""What a page shows of one student's marked part: their versions, with marks, and the two parts of their score."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

from app.domain.courses.items.models import Item
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.answers.models import Mark
from app.domain.work.answers.rubric import course_rubric, rubric_score
from app.domain.work.submissions.marked_part import files_of, hand_ins_of
from app.domain.work.submissions.models import CodeSubmission, SentFile, Use
from app.domain.work.submissions.submitting import submissions_of
from grading.questions import Criterion


@dataclass
class WorkVersion:
    """Something that can be marked: a file, or an attempt's code."""

    submission: CodeSubmission
    file: SentFile | None
    answer_id: int | None = None  # once it has been handed in
    mark: Mark | None = None
    is_chosen: bool = False

    @property
    def key(self) -> str:
        return f"{self.submission.id}-{self.file.id if self.file else ''}"

    @property
    def received_at(self) -> datetime:
        return (self.file or self.submission).received_at


def attempts_of(item: Item, user_id: int) -> list[CodeSubmission]:
    return [submission for submission in submissions_of(item, user_id) if submission.use == Use.ATTEMPT]


def versions_of(item: Item, user_id: int) -> list[WorkVersion]:
    """Return the student's files and their attempts that had none, newest first."""
    attempts = {attempt.id: attempt for attempt in attempts_of(item, user_id)}
    files = files_of(item, user_id)
    with_file = {file.submission_id for file in files if file.received_at == attempts[file.submission_id].received_at}
    versions = [WorkVersion(attempts[file.submission_id], file) for file in files]
    versions += [WorkVersion(attempt, None) for attempt in attempts.values() if attempt.id not in with_file]
    versions += [
        WorkVersion(hand_in.submission, hand_in.file, hand_in.answer_id, hand_in.mark, is_chosen=place == 0)
        for place, hand_in in enumerate(hand_ins_of(item, user_id))
    ]
    return sorted({version.key: version for version in versions}.values(), key=attrgetter("received_at"), reverse=True)


@dataclass
class MarkedPartView:
    rules: RulesInEffect
    share: float
    rubric: list[Criterion]
    versions: list[WorkVersion]

    def score_of(self, version: WorkVersion) -> float:
        """Return a marked version's score, after any late penalty."""
        met = version.mark.criteria if version.mark else ()
        return self.rules.after_penalty(rubric_score(self.rubric, met), version.received_at)

    @property
    def best_marked(self) -> WorkVersion | None:
        return max((version for version in self.versions if version.mark), key=self.score_of, default=None)

    @property
    def automatic(self) -> float | None:
        """The best verdict so far, after any late penalty."""
        graded = [(version.submission.result, version.submission.received_at) for version in self.versions]
        return max((self.rules.after_penalty(result.score, at) for result, at in graded if result), default=None)


def marked_part_of(rules: RulesInEffect, user_id: int) -> MarkedPartView | None:
    item = rules.item
    if share := item.type.part_weights(item).marked:
        return MarkedPartView(rules, share, course_rubric(item, item.snapshot_id), versions_of(item, user_id))
    return None
