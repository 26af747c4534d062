"""The interface of the kinds of item whose answers go to the marking queue."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable
from typing import Any, ClassVar, cast

from app.domain.courses.items.kinds import ItemKind, WorkQuery
from app.domain.courses.items.models import Item
from app.domain.work.answers.models import Answer
from grading.questions import Criterion
from grading.text import Text


class MarkableKind(ItemKind):
    marking_template: ClassVar[str | None] = None  # shows a marker an answer that is no text, from `marking_context`
    rubric_endpoint: ClassVar[str]  # of the page that changes the rubric

    @property
    def has_texts(self) -> bool:
        """Whether its answers are texts. Only those are grouped, or given to a machine for a suggestion."""
        return self.marking_template is None

    @abstractmethod
    def rubric(self, item: Item, rubric_id: str) -> list[Criterion]:
        """Return the course's criteria for the answers that have this `rubric_id`."""

    @abstractmethod
    def task(self, snapshot_id: str) -> tuple[Text, ...]:
        """Return what was asked, and then any other text of the subject. Their words are not taken for names."""

    @abstractmethod
    def marking_query(self, item_ids: Collection[int]) -> WorkQuery:
        """Select `item_id`, `user_id` and `answer_id` for each answer in the queue and each student it counts for."""

    def marking_context(self, answer: Answer, hide_names: Callable[[str], str]) -> dict[str, Any]:
        """Return the variables of `marking_template`."""
        return {}


def markable_kind(item: Item) -> MarkableKind:
    return cast(MarkableKind, item.type)


def is_marked(item: Item) -> bool:
    """Whether staff give all or part of the item's score, in the marking queue."""
    return isinstance(item.type, MarkableKind) and item.type.part_weights(item).marked > 0


def marked_items(items: Iterable[Item]) -> list[Item]:
    return list(filter(is_marked, items))
