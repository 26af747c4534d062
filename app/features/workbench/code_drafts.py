"""A student's drafts of an exercise, and which code the editor opens with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flask_babel import _

from app.core.pages.languages import language
from app.core.refusal import Refusal
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.models import Item
from app.domain.work.answers.drafts import Drafts, stamps_of
from app.domain.work.answers.models import Draft
from app.domain.work.submissions.models import CodeSubmission
from grading.lessons import starter_script
from grading.runner import MAX_CODE_BYTES
from grading.text import LANGUAGES, tidy_text


def starter_of(item: Item) -> str:
    return starter_script(exercise_of(item.snapshot_id), language())


def is_starter(item: Item, code: str) -> bool:
    exercise = exercise_of(item.snapshot_id)
    return any(tidy_text(code) == tidy_text(starter_script(exercise, each)) for each in LANGUAGES)


class CodeDrafts(Drafts):
    """Drafts that never become an answer, so each dates from when it was last typed or chosen."""

    max_characters = MAX_CODE_BYTES

    def save(self, form: Mapping[str, str]) -> Draft:
        code = form.get("text", "").replace("\r\n", "\n")
        if len(code) > self.max_characters:
            raise Refusal(_("The editor saves up to %(size)s KB of code, and this is more.", size=MAX_CODE_BYTES >> 10))
        draft = super().save({**form, "text": code})
        draft.text = code  # its twin may differ in the space around it
        draft.saved_at = self.rules.now
        return draft

    def choose(self, chosen: Draft, stamps: str) -> None:
        super().choose(chosen, stamps)
        chosen.saved_at = self.rules.now


@dataclass
class Editor:
    """What the editor holds when the page opens. Typing on it keeps the current draft as an earlier version."""

    drafts: CodeDrafts
    code: str
    submission: CodeSubmission | None = None  # whose code this is
    is_chosen: bool = False  # the student asked for it, so nothing that the browser kept takes its place

    @property
    def stamp(self) -> str:
        return self.drafts.current.stamp if self.drafts.current else ""

    @property
    def displaced(self) -> Draft | None:
        """The current draft, if the editor holds something else."""
        draft = self.drafts.current
        return draft if draft and draft.tidied not in ("", tidy_text(self.code)) else None

    @property
    def replaced_stamps(self) -> str:
        return stamps_of(self.drafts.replaced + ([self.displaced] if self.displaced else []))

    @property
    def conflicts(self) -> list[Draft]:
        return self.drafts.in_conflict_with(self.code, self.stamp)

    @property
    def other_versions(self) -> list[Draft]:
        """The drafts that say something else, newest first."""
        by_text = {draft.tidied: draft for draft in self.drafts.rows}
        others = [draft for text, draft in by_text.items() if text not in ("", tidy_text(self.code))]
        return [draft for draft in reversed(others) if not is_starter(self.drafts.rules.item, draft.text)]


def latest_code(drafts: CodeDrafts, submissions: Sequence[CodeSubmission]) -> Editor:
    """Return the editor with the newer of the student's draft and their latest submission, or else the starter."""
    draft = drafts.current
    latest = submissions[0] if submissions else None
    if draft and draft.tidied:
        if latest and latest.source.rstrip() == draft.text.rstrip():
            return Editor(drafts, draft.text, latest)
        if not (latest and latest.user_id == drafts.user_id and latest.received_at >= draft.saved_at):
            return Editor(drafts, draft.text)
    return Editor(drafts, latest.source if latest else starter_of(drafts.rules.item), latest)
