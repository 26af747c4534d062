"""The interface that every kind of item implements, and the registry of kinds.

A kind lives in its own package, in a module named `*kind.py`, which the application imports at start-up. Code for
all kinds reaches it through `item.type`. Only a feature that builds on one kind asks which kind an item is.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import sqlalchemy as sa
from flask_babel import _
from markupsafe import Markup

from app.core.database import db
from app.core.pages.languages import localised, plain
from grading.text import render_inline

if TYPE_CHECKING:
    from app.domain.courses.items.models import Item
    from app.domain.courses.members.models import Membership
    from app.domain.courses.rules.in_effect import RulesInEffect

WorkQuery = sa.Select[*tuple[Any, ...]]
# Item id, user id, naive time in UTC, and the other fields of a `WorkRow`.
StoredRow = sa.Row[*tuple[Any, ...]] | tuple[Any, ...]
RecordExporter = Callable[[dict[str, Any]], dict[str, Any]]

BATCH_ROWS = 500
# The rules that only some kinds have. Every kind has the others.
OPTIONAL_RULES = frozenset({"live", "key_at_once", "skip_search", "minutes", "team_size"})


class ItemGroup(StrEnum):
    """The part of a lesson that an item is listed under, shares its dates with, and counts towards in the formula."""

    PAUSES = "pauses"
    CODE = "code"
    EXAMS = "exams"

    @property
    def label(self) -> str:
        return {"pauses": _("Pauses"), "code": _("Coding exercises"), "exams": _("Exams")}[self]


@dataclass(slots=True)
class WorkRow:
    """What grading needs of one piece of work. A kind subclasses it, with fields whose values are hashable."""

    received_at: datetime


class PartWeights(NamedTuple):
    """The weights of the two parts of an item's score."""

    automatic: float = 0
    marked: float = 0


class Score(NamedTuple):
    """The score of one piece of work. Each part is from 0 to 1, or None until it is graded or marked."""

    received_at: datetime
    automatic: float | None = None
    marked: float | None = None
    marked_received_at: datetime | None = None  # where the marked part was handed in at another time

    def is_late(self, rules: RulesInEffect) -> bool:
        return rules.is_late(max(self.received_at, self.marked_received_at or self.received_at))

    def total(self, weights: PartWeights, rules: RulesInEffect) -> float | None:
        """Return the weighted mean of the parts after late penalties, or None while one with weight is pending."""
        if (weights.automatic and self.automatic is None) or (weights.marked and self.marked is None):
            return None
        automatic = rules.after_penalty(self.automatic or 0, self.received_at)
        marked = rules.after_penalty(self.marked or 0, self.marked_received_at or self.received_at)
        return (weights.automatic * automatic + weights.marked * marked) / sum(weights)


class ScoredWork(NamedTuple):
    """One student's scores and progress on an item."""

    scores: Sequence[Score]  # the best one counts
    used: int  # attempts
    finished: bool  # no attempt is left, or none is needed
    # These three matter only while there is no score.
    is_ready: bool = True  # there is something for this student to answer
    is_required: bool = True  # missing it counts as 0; otherwise the student is excused when it closes
    is_excused: bool = False
    # These two are for a parent.
    with_full_mark: float | None = None  # the score if its children that wait for a mark got all of it
    children: Mapping[int, Any] = {}  # the `Grade` of each child that the student was given, by its id


def read_rows(query: WorkQuery, items: Sequence[Item], user_ids: Collection[int] | None) -> Iterator[StoredRow]:
    """Yield the rows of a work query, a batch at a time: a term has tens of thousands."""
    item_id, user_id, received_at, *fields = query.selected_columns
    naive_time = sa.type_coerce(received_at, sa.DateTime)  # adding the zone to every row is slow
    query = query.with_only_columns(item_id, user_id, naive_time, *fields, maintain_column_froms=True)
    query = query.where(item_id.in_([item.id for item in items]))
    if user_ids is not None:
        query = query.where(user_id.in_(user_ids))
    for batch in db.session.connection().execute(query).partitions(BATCH_ROWS):
        yield from batch


class ItemKind(ABC):
    """The grading, rules, live behaviour and pages of one kind of item."""

    # Grading

    row_type: ClassVar[type[WorkRow]]
    score_reveals_key: ClassVar = True  # so the score is hidden until the key is out
    key_waits_for_lesson: ClassVar = False  # until the keys of all the lesson's items of this kind are out
    regrade_page: ClassVar[Literal["key", "rubric", "checks"] | None] = None
    needs_lesson_files: ClassVar = False  # to be graded; other kinds need only their snapshot
    marked_part_is_optional: ClassVar = False  # an instructor can add one to the automatic part

    @abstractmethod
    def work_query(self) -> WorkQuery:
        """Select `item_id`, `user_id` and then the fields of `row_type`, ordered by item, student and age."""

    @abstractmethod
    def score(self, rules: RulesInEffect, rows: Sequence[Any]) -> ScoredWork:
        """Score one student's rows, oldest first. It makes no query."""

    def part_weights(self, item: Item) -> PartWeights:
        return PartWeights(automatic=1)

    def read_work(self, items: Sequence[Item], user_ids: Collection[int] | None) -> Iterator[StoredRow]:
        """Yield the rows of `work_query` for these items and students."""
        return read_rows(self.work_query(), items, user_ids)

    def started_query(self) -> WorkQuery:
        """Select `item_id` and `user_id` wherever a student has begun to work."""
        query = self.work_query().order_by(None)
        return query.with_only_columns(*query.selected_columns[:2], maintain_column_froms=True)

    def record_exporters(self) -> Mapping[str, RecordExporter]:
        """Return, by table name, what makes a row readable and free of keys for the export of a student's data."""
        return {}

    # Rules, and the place in a lesson

    group: ClassVar[ItemGroup]
    optional_rules: ClassVar[frozenset[str]] = frozenset()  # those of `OPTIONAL_RULES` that it has
    default_attempts: ClassVar = 1
    extras: ClassVar = ("extra_days", "extra_attempts")  # what staff can give one student
    is_in_lesson: ClassVar = True  # False where staff add it to another item, which `parent_among` finds

    def applicable(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return the settings without the rules that this kind does not have."""
        unsupported = OPTIONAL_RULES - self.optional_rules
        return {name: value for name, value in settings.items() if name not in unsupported}

    def parent_among(self, item: Item, items: Sequence[Item]) -> Item | None:
        """Return the item that this one was added to, and follows through the versions of their lesson."""
        return None

    def partners(self, item: Item, user_id: int) -> Sequence[Membership]:
        """Return the others who do the item in the student's team."""
        return ()

    def on_added(self, item: Item) -> None:  # noqa: B027
        """Complete a new item, before it is stored."""

    def on_new_version(self, item: Item, earlier_snapshot: str) -> None:  # noqa: B027
        """Update the item after its lesson has changed what it asks."""

    # For a kind whose items are made of child items

    has_children: ClassVar = False

    def open_children(self, rules: RulesInEffect, user_id: int) -> Collection[int]:
        """Return the ids of the children on which the student can work now."""
        return ()

    def shows_child(self, child: Item, student: Membership) -> bool:
        """Whether the student may open the pages that the child's own kind has for it."""
        return False

    # Live lectures, for a kind that has the rule "live"

    runs_in_rounds: ClassVar = False  # it takes work only while the instructor has a round open
    # Both are None where the item is shown among the questions of its pause.
    projector_template: ClassVar[str | None] = None
    live_template: ClassVar[str | None] = None

    @property
    def runs_live(self) -> bool:
        return "live" in self.optional_rules

    def finished_query(self, rules: RulesInEffect) -> WorkQuery:
        """Select `item_id` and `user_id` of the work that the projector counts as sent."""
        return self.started_query()

    def headcount(self, rules: RulesInEffect, students: sa.Select[int]) -> int:
        """Count those of `students` who have sent their work on the item."""
        sent = self.finished_query(rules).subquery()
        count = sa.select(sa.func.count(sent.c.user_id.distinct()))
        return db.session.execute(
            count.where(sent.c.item_id == rules.item.id, sent.c.user_id.in_(students))
        ).scalar_one()

    def live_notice(self, item: Item) -> str:
        """Return the sentence that tells students that the item is on the projector."""
        return _("Pause %(number)s is live now", number=item.number)

    # Pages

    icon: ClassVar[str]  # of Bootstrap's
    work_template: ClassVar[str | None] = None  # shows staff a student's work, from `work_context`
    keeps_drafts: ClassVar = False  # its answer is a typed text, whose drafts staff may accept

    def name(self, item: Item) -> str:
        """Return the item's name in plain text, unique within its lesson."""
        return plain(item.title)

    def short_name(self, item: Item) -> str:
        """Return the name that the item shares with the others of its pause, if it is in one."""
        return self.name(item)

    def title(self, item: Item) -> str:
        """Return the item's title as HTML, for a list."""
        return Markup(render_inline(localised(item.title)))

    @abstractmethod
    def url(self, item: Item) -> str:
        """Return the address at which a student does the item."""

    def settings_url(self, item: Item) -> str | None:
        """Return the address at which staff set the item's rules, if the kind has a page of its own for that."""
        return None

    @abstractmethod
    def count_label(self, count: int) -> str:
        """Return a phrase such as "3 questions"."""

    def attempts_rule(self, rules: RulesInEffect) -> str:
        """Return the phrase that says which attempt counts or, in the lecture, how many there are."""
        return _("Live: one answer in each round") if rules.in_rounds else _("the best one counts")

    def gives_credit_for_answering(self, item: Item) -> bool:
        return False

    def work_context(self, rules: RulesInEffect, user_id: int) -> dict[str, Any]:
        """Return the variables of `work_template` for one student."""
        return {}


ITEM_KINDS: dict[str, ItemKind] = {}  # by the stored `Item.kind`


def register_kind(kind: ItemKind, *stored_names: str) -> None:
    """Make `kind` the type of the items whose `Item.kind` is one of these names."""
    ITEM_KINDS.update(dict.fromkeys(stored_names, kind))
