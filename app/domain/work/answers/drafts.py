"""Keep every version of what a student types, as an answer or as code, whichever page or device it comes from.

Each page that is typed on has a draft of its own. Its stamp, `WRITER.COUNT`, names the page and how many changes it had
made. A text arrives with the stamps of the drafts that it grew from, and replaces only those: any other draft is in
conflict with it until the student chooses. This is a version vector, so no device's clock has a say.
"""

import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from operator import attrgetter
from typing import ClassVar, Self

import sqlalchemy as sa

from app.core.database import db
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import lock_member
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.answers.models import Answer, Draft, DraftState
from grading.text import tidy_text

# A draft may run over an answer's limit, so that nothing is lost while the student shortens it.
MAX_DRAFT_CHARACTERS = 50_000
MAX_VERSIONS = 20  # for one student and item
STAMP = re.compile(r"([0-9a-z]{1,16})\.([0-9]{1,9})")

# Built once: a full hall runs it a thousand times in a few seconds.
_DRAFTS = (
    sa.select(Draft)
    .filter_by(item_id=sa.bindparam("item_id"), user_id=sa.bindparam("user_id"))
    .order_by(Draft.saved_at, Draft.id)
    .execution_options(populate_existing=True)
)


def _includes(stamps: str, stamp: str) -> bool:
    """Whether `stamps` has that stamp, or a later one from the same page."""
    writer, _dot, count = stamp.partition(".")
    return any(known == writer and int(seen) >= int(count) for known, seen in STAMP.findall(stamps[:2000]))


def _key_is_out(rules: RulesInEffect) -> bool:
    return rules.released_to_class or bool(rules.saw_key_at and rules.saw_key_at <= rules.now)


def _distinct(drafts: Iterable[Draft]) -> list[Draft]:
    """Return the first draft with each text, leaving out blank ones."""
    by_text: dict[str, Draft] = {}
    for draft in drafts:
        by_text.setdefault(draft.tidied, draft)
    return [draft for text, draft in by_text.items() if text]


def stamps_of(drafts: Iterable[Draft]) -> str:
    return " ".join(draft.stamp for draft in drafts)


def stamps_seen_by(form: Mapping[str, str]) -> str:
    """Return the form's own stamp, and the stamps of the drafts that its text grew from."""
    return f"{form.get('stamp', '')} {form.get('stamps', '')}"


@dataclass
class Drafts:
    """One student's drafts of one item."""

    max_characters: ClassVar = MAX_DRAFT_CHARACTERS

    rules: RulesInEffect
    user_id: int
    rows: list[Draft]

    @classmethod
    def load(cls, rules: RulesInEffect, user_id: int) -> Self:
        return cls(rules, user_id, list(db.session.scalars(_DRAFTS, {"item_id": rules.item.id, "user_id": user_id})))

    @classmethod
    def lock(cls, rules: RulesInEffect, user_id: int) -> Self:
        """Load the drafts for an update. The student's other requests wait until the commit."""
        lock_member(rules.item.course_id, user_id)
        return cls.load(rules, user_id)

    @property
    def active(self) -> list[Draft]:
        """The drafts that nothing has replaced. There are several while they are in conflict."""
        return [draft for draft in self.rows if draft.state != DraftState.REPLACED]

    @property
    def replaced(self) -> list[Draft]:
        return [draft for draft in self.rows if draft.state == DraftState.REPLACED]

    @property
    def current(self) -> Draft | None:
        """The draft that a page opens with."""
        return max(self.active, key=lambda draft: (draft.state == DraftState.CURRENT, draft.saved_at), default=None)

    @property
    def held(self) -> list[Draft]:
        """The drafts among which the student has to choose, after a Send that met a conflict."""
        return [draft for draft in self.rows if draft.sent_at]

    @property
    def choices(self) -> list[Draft]:
        """The held drafts, with each text once."""
        return _distinct(self.held)

    @property
    def last_sent(self) -> Draft | None:
        """The held draft on which Send was last pressed."""
        return next((draft for draft in self.rows if draft.was_sent), None)

    @property
    def may_choose(self) -> bool:
        """Whether any held draft may become the answer. Once the student's key is out, only `last_sent` may."""
        return not (self.rules.saw_key_at or (self.rules.released_to_class and self.rules.closed))

    def is_last_sent(self, text: str) -> bool:
        return self.last_sent is not None and self.last_sent.tidied == tidy_text(text)

    def has_received(self, stamp: str) -> bool:
        return bool(STAMP.fullmatch(stamp)) and _includes(stamps_of(self.rows), stamp)

    def with_text(self, text: str) -> Draft | None:
        return next((draft for draft in reversed(self.rows) if draft.tidied == tidy_text(text)), None)

    def sent_at(self, text: str) -> datetime | None:
        """Return when the held Send that offers this text arrived, if there is one."""
        moments = (draft.sent_at for draft in self.rows if draft.tidied == tidy_text(text))
        return min(filter(None, moments), default=None)

    def in_conflict_with(self, text: str, stamps: str) -> list[Draft]:
        """Return the active drafts that say something else, and that this text did not grow from."""
        unseen = (draft for draft in self.active if not _includes(stamps, draft.stamp))
        return [draft for draft in _distinct(unseen) if draft.tidied != tidy_text(text)]

    def earlier(self, *shown: str) -> list[Draft]:
        """Return the replaced drafts, newest first, except those contained in a newer text or in a `shown` one."""
        texts = [*map(tidy_text, shown), *(draft.tidied for draft in self.active + self.held)]
        found = []
        for draft in _distinct(reversed(self.replaced)):
            if not any(draft.tidied in text for text in texts):
                found.append(draft)
                texts.append(draft.tidied)
        return found

    def is_after_key(self, draft: Draft) -> bool:
        """Whether the key was out when it was saved, by the rules of then or of today: a key can be taken back."""
        return draft.after_key or _key_is_out(replace(self.rules, now=draft.saved_at))

    @property
    def acceptable(self) -> list[Draft]:
        """The drafts that staff may accept, oldest first, including the last text from before the key came out."""
        found = self.held + self.active
        if any(map(self.is_after_key, found)):
            found += [draft for draft in self.rows if not self.is_after_key(draft)][-1:]
        return sorted(_distinct(found), key=attrgetter("saved_at"))

    def save(self, form: Mapping[str, str]) -> Draft:
        """Store a form's `text` under its `stamp`, in place of the drafts that its `stamps` name."""
        text = form.get("text", "").replace("\0", "")[: self.max_characters]
        stamp = form.get("stamp", "")
        same = self.with_text(text)
        if not STAMP.fullmatch(stamp) or self.has_received(stamp):
            if same:
                return same
            stamp = f"{secrets.token_hex(6)}.1"
        # A text dates from when it was first saved.
        saved_at = same.saved_at if same else self.rules.now
        after_key = same.after_key if same else _key_is_out(self.rules)
        draft = self._row_for(stamp, after_key=after_key)
        draft.text = text
        draft.stamp = stamp
        draft.saved_at = saved_at
        draft.after_key = after_key
        self._replace_with(draft, f"{stamp} {form.get('stamps', '')}")
        has_rival = any(other.state == DraftState.CURRENT for other in self.rows if other is not draft)
        draft.state = DraftState.CONFLICTING if has_rival else DraftState.CURRENT
        self._drop_oldest(keeping=draft)
        return draft

    def autosave(self, form: Mapping[str, str]) -> None:
        """Store a form's text, unless it or a later one from the same page has arrived already."""
        if not self.has_received(form.get("stamp", "")):
            self.save(form)

    def use(self, form: Mapping[str, str], shown: Iterable[str]) -> None:
        """Store a form's text. Make it, or the draft that `use` names, current in place of the `shown` stamps."""
        typed = self.save(form)
        chosen = next((draft for draft in self.rows if str(draft.id) == form.get("use")), typed)
        self.choose(chosen, " ".join([typed.stamp, stamps_seen_by(form), *shown]))

    def choose(self, chosen: Draft, stamps: str) -> None:
        """Make `chosen` the current draft, in place of those that `stamps` name."""
        self._replace_with(chosen, stamps)
        for draft in self.active:
            draft.state = DraftState.CONFLICTING
        chosen.state = DraftState.CURRENT

    def hold(self, sent: Draft, conflicting: Iterable[Draft]) -> None:
        """Record that Send was pressed now on `sent`, so that whichever of these drafts is chosen counts from now."""
        for draft in (sent, *conflicting):
            draft.sent_at = draft.sent_at or self.rules.now
        for draft in self.rows:
            draft.was_sent = draft is sent

    def mark_answered(self, sent: Draft, stamps: str) -> None:
        """Record that `sent` became an answer. Its row stays, so that a delayed autosave of it is recognised."""
        self._replace_with(sent, stamps)
        sent.state = DraftState.REPLACED
        for draft in self.held:
            draft.sent_at = None
            draft.was_sent = False

    def _row_for(self, stamp: str, *, after_key: bool) -> Draft:
        """Return the page's row, or a new one if its text must stay: it is held, or is the last before the key."""
        same_page = [draft for draft in self.rows if _includes(stamp, draft.stamp)]
        last = max(same_page, key=attrgetter("id"), default=None)
        if last and not last.sent_at and (self.is_after_key(last) or not after_key):
            return last
        draft = Draft(item_id=self.rules.item.id, user_id=self.user_id)
        db.session.add(draft)
        self.rows.append(draft)
        return draft

    def _replace_with(self, newer: Draft, stamps: str) -> None:
        for draft in self.active:
            if draft is not newer and (_includes(stamps, draft.stamp) or draft.tidied in ("", newer.tidied)):
                draft.state = DraftState.REPLACED

    def _drop_oldest(self, keeping: Draft) -> None:
        if len(self.rows) <= MAX_VERSIONS:
            return
        # The first to go are those whose text is part of another.
        offered = self.earlier()
        oldest = min(
            (draft for draft in self.rows if draft is not keeping and not draft.was_sent),
            key=lambda draft: (bool(draft.sent_at), draft in self.active, draft in offered, draft.saved_at),
        )
        self.rows.remove(oldest)
        db.session.delete(oldest)


def unsent_drafts(item: Item, students: sa.Select[int]) -> sa.Select[int]:
    """Select the ids of the students who have typed something in the item, and have given it no answer."""
    has_answered = sa.exists().where(Answer.item_id == item.id, Answer.user_id == Draft.user_id)
    has_text = (Draft.text != "") & ((Draft.state != DraftState.REPLACED) | Draft.sent_at.is_not(None))
    is_listed = has_text | Draft.after_key  # it may have been emptied after the key came out
    query = sa.select(Draft.user_id).where(Draft.item_id == item.id, Draft.user_id.in_(students))
    return query.where(is_listed, ~has_answered).distinct()


def items_awaiting_choice(course_id: int, user_id: int) -> list[Item]:
    """Return the questions in which a Send of this student's is held."""
    held = sa.select(Draft.item_id).where(Draft.user_id == user_id, Draft.sent_at.is_not(None))
    query = sa.select(Item).where(Item.course_id == course_id, Item.id.in_(held)).order_by(Item.id)
    return list(db.session.scalars(query))
