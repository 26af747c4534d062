"""The interface that every type of question implements. docs/developers/extending.md says how to add a type."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from grading.questions.moodle import MoodleWriter
from grading.questions.tables import AskTable
from grading.text.languages import Text
from grading.text.translation import _, as_text

Response = dict[str, Any]  # an answer as it is stored: JSON whose shape is the type's own
Corrections = Mapping[str, Any]  # what a course has changed in a question's key or rubric


class Content(BaseModel):
    """Base model of lesson content. Its JSON is stored and hashed: a field with a default is the only safe addition."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
    # Fields that are always serialised, in this order. Any other is left out while it has its default.
    always_serialised: ClassVar[Sequence[str]] = ()

    @model_serializer(mode="wrap")
    def _without_defaults(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        values = dump(self)
        fields = type(self).model_fields
        defaults = {name: fields[name].get_default(call_default_factory=True) for name in values}
        changed = [name for name in values if getattr(self, name) != defaults[name]]
        return {name: values[name] for name in (*self.always_serialised, *changed)}


class InvalidAnswer(Exception):
    """A form holds no valid answer or key. It uses up no attempt."""

    def __init__(self, text: Text, *, is_ambiguous: bool = False) -> None:
        self.text = text
        self.is_ambiguous = is_ambiguous  # the answer is ambiguous, and the text asks which reading was meant


class Part(Content):
    """A piece of a question with a key of its own, which staff can correct and the dashboard counts."""

    noun: ClassVar[Text] = as_text(_("Question"))  # may hold its {id}

    id: str
    text: Text
    key: Any
    explanation: Text = {}
    misconception: Text = {}  # parts that share one are counted together
    explore: dict[str, str] = {}  # the explorer's setting that shows the point

    @cached_property
    def fingerprint(self) -> str:
        """Its key in a course's corrections. Each snapshot of a question has corrections of its own."""
        return self.id

    def bind(self, snapshot_id: str) -> None:
        """Tie the part's fingerprint to the snapshot that it was loaded from."""
        vars(self)["fingerprint"] = f"{self.id}:{snapshot_id}"

    @property
    def choices(self) -> Sequence[Text]:
        """The texts that the key indexes, for a part whose key is made of indexes."""
        return ()

    @property
    def context(self) -> Text:
        """Anything else that the key depends on, besides the part's text, its choices and the question's prompt."""
        return {}

    def name(self, number: int | None = None) -> Text:
        """Return the part's name, with its number in its question if it has one, and else with its id."""
        return {language: noun.format(id=number or self.id) for language, noun in self.noun.items()}

    def key_to_form(self, key: Any) -> list[str]:
        """Return the field values that show `key` in the form for correcting keys."""
        return [str(key)]

    def describe_key(self, key: Any) -> str:
        """Return `key` as text for the audit log."""
        return " ".join(self.key_to_form(key))

    @abstractmethod
    def parse_key(self, values: Sequence[str]) -> Any:
        """Parse the field values of the form for correcting keys into a hashable JSON key. Raises Unreadable."""

    def corrected_key(self, corrections: Corrections) -> Any:
        """Return the key after a course's corrections, or None if staff have voided the part."""
        return corrections.get(self.fingerprint, self.key) if corrections else self.key


class AnswerFeedback(Content):
    """The author's feedback on one answer, and the misconception that the answer reveals."""

    feedback: Text = {}
    misconception: Text = {}


@dataclass(frozen=True, slots=True)
class PartVerdict:
    """The verdict on one part of a response. `key` is None if the part is void."""

    part: Part
    text: Text  # as it was shown
    choice: Any
    key: Any
    credit: float | None = None  # None if the choice is simply compared with the key
    notes: Sequence[AnswerFeedback] = ()
    shown: Any = None  # whatever else the type's template needs

    @property
    def right(self) -> bool:
        if self.key is None:
            return True
        return bool(self.choice == self.key) if self.credit is None else self.credit == 1


class Question(Content):
    """A subclass is a type of question, and an instance is one question of a lesson."""

    kind: ClassVar[str]  # stored, and the name of its template and of its anchor on a page
    name: ClassVar[Text]  # within a sentence
    title: ClassVar[Text]
    plural: ClassVar[Text]
    table: ClassVar[type[AskTable]]  # its [[ask]] table. The editor makes its form from this
    blank: ClassVar[dict[str, Any]] = {}  # that table, as the editor starts it
    part_table: ClassVar[str] = ""  # the tables in it whose ids are unique in the lesson
    # The shorthand, such as [question], under which a pause may hold one question of this type with no id.
    field: ClassVar[str] = ""
    field_table: ClassVar[Any]

    id: str = ""

    @classmethod
    @abstractmethod
    def parse(cls, table: Any) -> Self:
        """Build the question from its validated [[ask]] table."""

    @classmethod
    def parse_field(cls, table: Any) -> Self:
        """Build the question from its validated shorthand."""
        return cls.parse(table)

    @classmethod
    def field_as_ask(cls, unchecked: Any) -> Any:
        """Rewrite an unvalidated shorthand as the fields of an [[ask]] table."""
        return unchecked

    @property
    def anchor(self) -> str:
        """A name that is unique within its pause."""
        return f"{self.kind}-{self.id}".rstrip("-")

    @property
    def is_personal(self) -> bool:
        """Whether each student gets a variant of their own, whatever the course's settings, and in a lecture too."""
        return False

    @property
    def parts(self) -> Sequence[Part]:
        return ()

    def number_of(self, part: Part) -> int | None:
        """Return the part's place as the author ordered it.

        It is None for a question's only part, and for one that it no longer has.
        """
        ids = [each.id for each in self.parts]
        return ids.index(part.id) + 1 if len(ids) > 1 and part.id in ids else None

    def draw(self, seed: bytes | None) -> Any:
        """Return the variant that one student is shown or, with no seed, the one shown in a lecture."""

    @abstractmethod
    def read(self, variant: Any, form: Mapping[str, str]) -> Response:
        """Turn a student's form into the response to store. Raises Unreadable."""

    def read_unconfirmed(self, variant: Any, form: Mapping[str, str]) -> Response:
        """Like `read`, for a form that is saved while it is filled in, so that nothing can be asked back."""
        return self.read(variant, form)

    @abstractmethod
    def export_response(self, response: Response, plain: Callable[[Text], str]) -> dict[str, Any]:
        """Return the response for a student's data export: with what was asked, and without the key."""

    @abstractmethod
    def to_moodle(self, writer: MoodleWriter) -> None: ...


class ScoredQuestion(Question):
    """A question that is scored by its key. The best answer counts; in a lecture each round takes one answer."""

    @abstractmethod
    def judge(self, response: Response | None, corrections: Corrections) -> list[PartVerdict]:
        """Return a verdict for each part, in the order shown. With no response, the verdicts hold only the keys."""

    @abstractmethod
    def score(self, response: Response, corrections: Corrections) -> float:
        """Return the score, from 0 to 1."""

    @abstractmethod
    def summarise(self, responses: Sequence[Response], corrections: Corrections) -> Any:
        """Return how a class answered, for the type's template to show."""

    @abstractmethod
    def simulate_form(self, variant: Any, is_right: Callable[[Part], bool]) -> dict[str, str]:
        """Return the form of a simulated student who gets exactly the parts for which `is_right` holds."""


class Criterion(Content):
    always_serialised = ("id", "text", "points")

    id: str
    text: Text
    points: float = 1


class MarkedQuestion(Question):
    """A question whose response's "text" is marked by staff. The last answer counts, and drafts are kept."""

    max_characters: ClassVar[int]

    prompt: Text
    rubric: tuple[Criterion, ...]
    model_answer: Text = {}
    misconceptions: tuple[Text, ...] = ()

    def corrected_rubric(self, corrections: Corrections) -> list[Criterion]:
        """Return the rubric after a course's corrections."""
        if not corrections:
            return list(self.rubric)
        return [criterion.model_copy(update=corrections.get(criterion.id)) for criterion in self.rubric]


def require_length(text: str, limit: int) -> None:
    """Raise Unreadable if a typed answer is empty or longer than `limit`."""
    if not text:
        raise InvalidAnswer(as_text(_("Write your answer first.")))
    if len(text) > limit:
        raise InvalidAnswer(as_text(_("Shorten your answer to %(limit)s characters.", limit=limit)))


def shuffled(texts: Sequence[Text], seed: bytes | None) -> list[int]:
    """Return a shuffled list of the texts' indexes. It ignores the author's order, which could reveal the key."""
    digests = [hashlib.sha256((seed or b"") + next(iter(text.values())).encode()).digest() for text in texts]
    return sorted(range(len(texts)), key=digests.__getitem__)
