"""Tables for a course's items, their rules, and the exceptions for sections and students."""

import builtins
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, attribute_keyed_dict, column_property, mapped_column, relationship, validates

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, utcnow
from app.domain.courses.items.kinds import ITEM_KINDS, ItemKind
from app.domain.courses.members.models import Course, Membership
from grading.questions import QUESTION_TYPES, Question
from grading.text import Text

ITEM_DATES = ("opens_at", "closes_at", "released_at")
# What an instructor sets on an item, by the row that holds it.
RULES = (
    "weight",
    "attempts",
    "opens_at",
    "closes_at",
    "late_days",
    "late_penalty",
    "late_ceiling",
    "live",
    "practice",
    "key_at_once",
    "skip_search",
    "minutes",
    "team_size",
)
RELEASE_FIELDS = ("hold_key", "released_at")
EXTRAS = ("extra_days", "extra_attempts", "extra_minutes", "outage_minutes")  # of an `Adjustment`
SECTION_DATES = ("opens_at", "closes_at")
# What an item that was added to another takes from that parent.
INHERITED_FIELDS = ("bundle", "position", "lesson_title", "title", "number", "snapshot_id", "withdrawn_at")


class Rules(Base):
    """An item's rules for the whole class. Read them through `rules_in_effect`."""

    __tablename__ = "item_rules"
    __table_args__ = (sa.CheckConstraint("weight >= 0 AND attempts >= 1 AND late_penalty BETWEEN 0 AND 1", "ranges"),)

    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), primary_key=True)
    weight: Mapped[float] = mapped_column(default=1.0)
    attempts: Mapped[int]
    opens_at: Mapped[datetime | None]
    closes_at: Mapped[datetime | None]
    late_days: Mapped[float] = mapped_column(default=0.0, server_default="0")  # after each section's deadline
    late_penalty: Mapped[float] = mapped_column(default=0.0)  # the share of the score that late work loses
    # If it is above the penalty, the penalty is added again for each day begun, up to this.
    late_ceiling: Mapped[float] = mapped_column(default=0.0, server_default="0")
    live: Mapped[bool] = mapped_column(default=False)  # answered only when run from the projector
    # Each student gets the key after their last attempt, and the weight stays 0.
    practice: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    # Like `practice`, but the item counts. It applies only while there is no deadline.
    key_at_once: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    skip_search: Mapped[bool] = mapped_column(default=False, server_default=sa.false())  # for the faulty line
    minutes: Mapped[int | None]  # to finish an attempt in, once it is begun
    team_size: Mapped[int] = mapped_column(default=1, server_default="1")  # at most; 1 is individual work
    # The most minutes by which any student's deadline was moved. `changing_rules` keeps it up to date.
    longest_extra_minutes: Mapped[int] = mapped_column(default=0, server_default="0")
    # Whether it has `SectionRules`. It spares a course without sections a query for every answer.
    differs_by_section: Mapped[bool] = mapped_column(default=False, server_default=sa.false())


class SectionRules(Base):
    """How one item differs for one section: its dates, and its run in that section's lecture."""

    __tablename__ = "section_rules"

    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), primary_key=True)
    section_id: Mapped[int] = mapped_column(belongs_to("sections.id"), primary_key=True, index=True)
    opens_at: Mapped[datetime | None]
    closes_at: Mapped[datetime | None]
    round: Mapped[int] = mapped_column(default=0)  # these three as in `LiveSession`
    voting: Mapped[bool] = mapped_column(default=False)
    counted_round: Mapped[int] = mapped_column(default=1)
    ended: Mapped[bool] = mapped_column(default=False)  # it takes no more of their answers, and the key waits
    released_at: Mapped[datetime | None]  # to this section alone

    @property
    def dates(self) -> dict[str, datetime | None]:
        return {name: getattr(self, name) for name in SECTION_DATES}


class Adjustment(Base):
    """How one item differs for one student."""

    __tablename__ = "adjustments"
    __table_args__ = (
        sa.CheckConstraint("override BETWEEN 0 AND 1", "override"),
        sa.Index(None, "item_id", "extra_days"),
    )

    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), primary_key=True, index=True)
    extra_days: Mapped[int] = mapped_column(default=0)
    extra_attempts: Mapped[int] = mapped_column(default=0)
    extra_minutes: Mapped[int] = mapped_column(default=0, server_default="0")  # on the clock, and on the deadline
    outage_minutes: Mapped[int] = mapped_column(default=0, server_default="0")  # on the deadline alone
    excused: Mapped[bool] = mapped_column(default=False)
    override: Mapped[float | None]
    reason: Mapped[str] = mapped_column(default="")
    # Set when a change of rules would hide a key or a score that the student had already been shown.
    saw_key_at: Mapped[datetime | None]
    saw_score: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    # The section whose rules still apply after the student changed section. 0 stands for the item's own rules.
    kept_section: Mapped[int | None]
    # The section in which the student missed the item before leaving. Going back restores the miss. 0 is no section.
    missed_section: Mapped[int | None]


class KeyRelease(Base):
    """What staff have decided about when an item's key comes out."""

    __tablename__ = "key_releases"

    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), primary_key=True)
    hold_key: Mapped[bool] = mapped_column(default=False)  # until `released_at`, instead of the automatic moment
    released_at: Mapped[datetime | None]
    is_planned: Mapped[bool] = mapped_column(default=False)  # not made by hand
    # It came out at the deadline, so an extension that was given afterwards does not take it back.
    stays_out: Mapped[bool] = mapped_column(default=False, server_default=sa.false())

    @validates("released_at")
    def _note_whether_planned(self, _name: str, moment: datetime | None) -> datetime | None:
        self.is_planned = moment is not None and moment > utcnow()
        return moment


class LiveSession(Base):
    """An item's live run. The row exists from its first round."""

    __tablename__ = "live_sessions"

    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), primary_key=True)
    round: Mapped[int] = mapped_column(default=0)
    voting: Mapped[bool] = mapped_column(default=False)
    counted_round: Mapped[int] = mapped_column(default=1)


class Item(Base):
    """One graded thing that a course asks. Its `type` has the behaviour of its kind."""

    __tablename__ = "items"
    __table_args__ = (
        sa.UniqueConstraint(
            "course_id", "lesson_id", "kind", "slug", "question_id", "source_lesson_id", name="uq_items_identity"
        ),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    course_id: Mapped[int] = mapped_column(belongs_to("courses.id"))
    lesson_id: Mapped[str]
    kind: Mapped[str]
    slug: Mapped[str]  # the pause's or the exercise's id in the lesson
    question_id: Mapped[str] = mapped_column(default="", server_default="")  # in its pause
    # The published version that the course has pinned. With none, it follows the installed lesson.
    bundle: Mapped[str | None] = mapped_column(sa.ForeignKey("bundles.digest"))
    position: Mapped[int] = mapped_column()
    lesson_title: Mapped[Text]
    title: Mapped[Text]
    number: Mapped[int]  # as in "Pause 3"
    question_number: Mapped[int] = mapped_column(default=0, server_default="0")  # 0 where its type is name enough
    snapshot_id: Mapped[str] = mapped_column(sa.ForeignKey("snapshots.digest"))  # what is asked from now on
    # What this course has changed in the key or the rubric, as the question's type reads it.
    corrections: Mapped[dict[str, Any]] = mapped_column(default=dict)
    # An exercise's `MarkedPart`, or empty if it never had one. One that is taken away stays, with a share of 0.
    marked_part: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    # What staff decided of each edit, by `Revision.name`: whether answers to the old wording follow the new key.
    follows_key: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    # Its lesson changed or removed it, and staff have not said what that means for the grades.
    needs_review: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    # When its lesson stopped having it. It takes no more work.
    withdrawn_at: Mapped[datetime | None]
    weight_on_return: Mapped[float | None]  # where staff stopped counting it because it was withdrawn
    # A child, such as an exam's question, counts only through its parent, whose rules and `lesson_id` it has.
    parent_id: Mapped[int | None] = mapped_column(belongs_to("items.id"), index=True)
    source_lesson_id: Mapped[str] = mapped_column(default="", server_default="")  # where a child was taken from
    is_draft: Mapped[bool] = mapped_column(default=False, server_default=sa.false())  # it is in no listing yet

    course: Mapped[Course] = relationship()
    parent: Mapped["Item | None"] = relationship(remote_side=id, back_populates="children")
    children: Mapped[list["Item"]] = relationship(
        back_populates="parent", order_by=(position, id), cascade="all, delete", passive_deletes=True
    )
    rules: Mapped[Rules] = relationship(lazy="joined")
    release: Mapped[KeyRelease] = relationship(lazy="joined")
    live_session: Mapped[LiveSession | None] = relationship(lazy="joined")
    section_rules: Mapped[dict[int, SectionRules]] = relationship(collection_class=attribute_keyed_dict("section_id"))

    if TYPE_CHECKING:
        longest_extension: Mapped[int]

    @property
    def type(self) -> ItemKind:
        return ITEM_KINDS[self.kind]

    @property
    def content_lesson_id(self) -> str:
        """The id of the lesson that holds what the item asks."""
        return self.source_lesson_id or self.lesson_id

    @property
    def label(self) -> str:
        """A child's number in its parent, such as "3", or "3.2" for the second of a pool."""
        return f"{self.number}.{self.question_number}" if self.question_number else str(self.number)

    @property
    def anchor(self) -> str:
        return f"{self.kind}-{self.question_id}".rstrip("-")

    @property
    def question_type(self) -> builtins.type[Question]:
        return QUESTION_TYPES[self.kind]

    @property
    def by_section(self) -> Mapping[int, SectionRules]:
        return self.section_rules if self.rules.differs_by_section else {}

    def rules_of_section(self, section_id: int) -> SectionRules:
        """Return the section's row of rules, creating it if there is none."""
        if section_id not in self.section_rules:
            blank = {"round": 0, "voting": False, "counted_round": 1, "ended": False}
            self.section_rules[section_id] = SectionRules(section_id=section_id, **blank)
            self.rules.differs_by_section = True
        return self.section_rules[section_id]

    def row_for_setting(self, setting: str) -> Rules | KeyRelease:
        return self.release if setting in RELEASE_FIELDS else self.rules

    @property
    def settings(self) -> dict[str, Any]:
        rules = self.rules
        release = self.release
        return {name: getattr(rules, name) for name in RULES} | {
            name: getattr(release, name) for name in RELEASE_FIELDS
        }


_longest_extension = (
    sa.select(Adjustment.extra_days)
    .join(Membership, Membership.user_id == Adjustment.user_id)
    .where(Adjustment.item_id == Item.id, Adjustment.extra_days > 0, ~Adjustment.excused)
    .where(Membership.course_id == Item.course_id, Membership.dropped_at.is_(None))
    .order_by(Adjustment.extra_days.desc())  # by its index, which spares reading a whole class's rows
    .limit(1)
    .correlate_except(Adjustment, Membership)
)
Item.longest_extension = column_property(sa.func.coalesce(_longest_extension.scalar_subquery(), 0))
