"""The steps of a live pause, for one section or for everyone. All of its state is in the database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby
from operator import attrgetter
from typing import Any

import sqlalchemy as sa
from flask_babel import _

from app.core.audit import Changes, record, set_and_diff
from app.core.database import db, utcnow
from app.core.grouping import group_by
from app.core.refusal import Refusal
from app.domain.content.snapshots import scored_question_of
from app.domain.courses.items.listing import course_items, lock_items
from app.domain.courses.items.models import Item, LiveSession, SectionRules
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Course, Membership, Section
from app.domain.courses.rules.changing import changing_rules, notify_phones, put_on_projector
from app.domain.courses.rules.in_effect import LIVE_STATE, WHOLE_CLASS, RulesInEffect, is_past, rules_in_effect
from app.domain.courses.rules.release import class_has_key
from app.domain.courses.rules.status import open_sections
from app.domain.work.answers.drafts import unsent_drafts
from app.domain.work.answers.models import Answer

ROUNDS = 2


class Phase(StrEnum):
    WAITING = "waiting"
    VOTING = "voting"
    DISCUSSING = "discussing"
    ENDED = "ended"  # for this section, while the key waits for the others
    REVEALED = "revealed"


@dataclass(frozen=True)
class LivePause:
    """A pause, as it is run for one section or for the whole class."""

    items: Sequence[Item]
    section: Section | None

    @property
    def section_id(self) -> int:
        return self.section.id if self.section else WHOLE_CLASS

    def rules_of(self, item: Item) -> RulesInEffect:
        return rules_in_effect(item, section_id=self.section_id)

    @property
    def leading_item(self) -> Item:
        """The item whose state stands for the pause: the last one voted on, preferring one whose key is not out."""
        voted_on = [item for item in self.items if item.type.runs_in_rounds] or self.items
        return next((item for item in reversed(voted_on) if not self.rules_of(item).released_to_class), voted_on[-1])

    @property
    def rules(self) -> RulesInEffect:
        return self.rules_of(self.leading_item)

    @property
    def phase(self) -> Phase:
        rules = self.rules
        if rules.released_to_class:
            return Phase.REVEALED
        if rules.ended:
            return Phase.ENDED
        if not (rules.live and rules.round):
            return Phase.WAITING
        return Phase.VOTING if rules.voting else Phase.DISCUSSING

    @property
    def awaited(self) -> list[Section]:
        """The other sections that have yet to have this pause."""
        if self.section is None:
            return []
        return [section for section in open_sections(self.leading_item) if section is not self.section]

    @property
    def state(self) -> str:
        """A token that changes whenever the projector's buttons should."""
        rules = self.rules
        return f"{self.phase}-{rules.round}-{rules.counted_round}-{len(self.awaited)}"

    @property
    def students(self) -> sa.Select[int]:
        return student_user_ids(self.items[0].course_id, self.section_id)

    def _session(self, item: Item) -> LiveSession | SectionRules:
        if self.section is None:
            item.live_session = item.live_session or LiveSession(round=0, voting=False, counted_round=1)
            return item.live_session
        rules = self.rules_of(item)
        section_rules = item.rules_of_section(self.section.id)
        # The section continues from the state that the whole class had reached.
        set_and_diff(section_rules, {name: getattr(rules, name) for name in LIVE_STATE})
        return section_rules

    def _record(self, by: Membership, action: str, item: Item, changes: Changes) -> None:
        if changes:
            where: Changes = {"section": (None, self.section.name)} if self.section else {}
            record(by, action, where | changes, item_id=item.id)

    def _live_rules(self, item: Item) -> dict[str, Any]:
        """Return the settings that make the item live.

        Homework that is run by section loses its deadline, which could bring the key out between two lectures.
        """
        has_section_dates = any(row.closes_at for row in item.by_section.values())
        if item.rules.live or not self.awaited or has_section_dates or is_past(utcnow(), item.rules.closes_at):
            return {"live": True}
        return {"live": True, "closes_at": None}

    def open_round(self, by: Membership, number: int) -> None:
        """Open the next round, or the present one again. Asking twice changes nothing."""
        with changing_rules(self.items):  # it waits for the answers that are being stored
            rules = replace(self.rules, ended=False)
            if rules.released_to_class or rules.closed:
                raise Refusal(_("This pause has closed or its key is out. Change its rules to run it live."))
            if not max(rules.round, 1) <= number <= min(rules.round + 1, ROUNDS):
                raise Refusal(_("That round has ended."))
            for item in self.items:
                if replace(self.rules_of(item), ended=False).closed:
                    continue
                session = self._session(item)
                changes = set_and_diff(item.rules, self._live_rules(item)) | set_and_diff(session, {"voting": True})
                if self.section:
                    changes |= set_and_diff(session, {"ended": False})
                if session.round != number:
                    changes["live_round"] = (session.round, number)
                self._record(by, "round-opened", item, changes)
                session.round = session.counted_round = number
        put_on_projector(by.course, self.section, self.items[0].id)

    def close_round(self, by: Membership) -> None:
        lock_items(*self.items)
        for item in self.items:
            if self.rules_of(item).voting:
                self._record(by, "round-closed", item, set_and_diff(self._session(item), {"voting": False}))
        notify_phones(by.course)

    def reveal(self, by: Membership, counted_round: int, *, without_waiting: bool = False) -> None:
        """End the pause and choose the round that counts, which can be changed afterwards.

        The key comes out for everyone once the last section has ended it.
        """
        with changing_rules(self.items):
            if not 1 <= counted_round <= max(self.rules_of(item).round for item in self.items):
                raise Refusal(_("That round has not been held."))
            is_last = not self.awaited
            release = {"released_at": utcnow()}
            for item in self.items:
                session = self._session(item)
                changes = set_and_diff(session, {"voting": False, "counted_round": counted_round})
                if self.section:
                    changes |= set_and_diff(session, {"ended": True})
                if is_last and not class_has_key(item):
                    changes |= set_and_diff(item.release, release)
                elif (without_waiting or by.course.keys_by_section) and not class_has_key(item, self.section_id):
                    changes |= set_and_diff(session, release)
                self._record(by, "rules-changed", item, changes)
        notify_phones(by.course)

    def headcount(self, item: Item) -> int:
        """Count the students who have answered, in the present round where the item has rounds."""
        return item.type.headcount(self.rules_of(item), self.students)

    def unsent(self, item: Item) -> int:
        """Count the students who have typed an answer and not sent it."""
        drafts = unsent_drafts(item, self.students).subquery()
        return db.session.execute(sa.select(sa.func.count()).select_from(drafts)).scalar_one()

    def summaries(self, item: Item) -> dict[int, Any]:
        """Summarise the votes of each round that had any."""
        query = sa.select(Answer.live_round, Answer.response).filter_by(item_id=item.id, snapshot_id=item.snapshot_id)
        query = query.where(Answer.live_round > 0, Answer.user_id.in_(self.students))
        votes = db.session.execute(query.order_by(Answer.live_round))
        summarise = scored_question_of(item.snapshot_id).summarise
        return {
            number: summarise([vote.response for vote in cast], item.corrections)
            for number, cast in groupby(votes, attrgetter("live_round"))
        }


def open_votes(course: Course, section: Section | None) -> list[LivePause]:
    """Return the pauses with an open vote, in one section or in all. A vote stays open when the projector moves on."""
    held = (item for item in course_items(course) if item.live_session or item.by_section)
    pauses = group_by(held, lambda item: (item.lesson_id, item.slug))
    audiences = [section] if section else [None, *course.sections]
    lectures = (LivePause(items, audience) for audience in audiences for items in pauses.values())
    return [lecture for lecture in lectures if any(lecture.rules_of(item).voting for item in lecture.items)]


def end_session(by: Membership, section: Section | None) -> None:
    """Close every open vote and clear the projector. The caller has locked the course and its items."""
    record(by, "live-ended", {"running": (True, False)}, item_id=(section or by.course).live_item_id)
    for lecture in open_votes(by.course, section):
        lecture.close_round(by)
    put_on_projector(by.course, section, None)
