"""The true/false block: statements that score only if all are right."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Self
from xml.etree.ElementTree import SubElement

from pydantic import StrictBool

from grading.questions.base import Corrections, InvalidAnswer, Part, PartVerdict, Response, ScoredQuestion
from grading.questions.moodle import MoodleWriter, add_text, add_values, html_list
from grading.questions.tables import Explanation, Misconception, ScoredTable, row_count
from grading.text import Text
from grading.text.tables import IdField, Table, TextField, labelled
from grading.text.translation import _, as_text

MAX_STATEMENTS = 50
MAX_FOR_SINGLE_CHOICE = 6  # Moodle would list 2ⁿ options
CHOICES = {"true": True, "false": False}
TRUTH = {True: as_text(_("True")), False: as_text(_("False"))}
RULE = as_text(_("Judge each statement true (T) or false (F). The question scores only if all are right."))
TICK = as_text(_("Tick the statements that are true."))
NONE = as_text(_("None is true."))
INCOMPLETE = as_text(_("Judge every statement. No attempt was used."))
NO_KEY = as_text(_("Choose the key."))
MIRROR_HINT = _("The same point with the opposite key, for drawn blocks.")


class StatementTable(Table):
    id: IdField
    text: Annotated[TextField, labelled(_("Statement"), rows=2)]
    key: Annotated[StrictBool, labelled(_("Key"))]
    mirrored: Annotated[TextField | None, labelled(_("Mirrored wording"), MIRROR_HINT, rows=2, rare=True)] = None
    explanation: Explanation = {}
    misconception: Misconception = {}
    explore: dict[str, str] = {}


Statements = Annotated[tuple[StatementTable, ...], row_count(1, MAX_STATEMENTS), labelled(_("Statement"))]


class BlockTable(ScoredTable):
    prompt: Annotated[TextField, labelled(_("Introduction, if any"), rows=2)] = {}
    statement: Statements


class BlockStatement(Part):
    always_serialised = ("id", "text", "key", "mirrored", "explanation", "misconception", "explore")
    noun = as_text(_("Statement {id}"))

    key: bool
    mirrored: Text | None = None  # the same point, worded so that its key is the opposite

    @property
    def context(self) -> Text:
        return self.mirrored or {}

    def key_to_form(self, key: bool) -> list[str]:
        return [str(key).lower()]

    def parse_key(self, values: Sequence[str]) -> bool:
        if not values or values[0] not in CHOICES:
            raise InvalidAnswer(NO_KEY)
        return CHOICES[values[0]]


@dataclass(frozen=True, slots=True)
class Wording:
    """A statement as one student sees it: as written, or mirrored so that its key is the opposite."""

    statement: BlockStatement
    mirrored: bool = False

    @property
    def text(self) -> Text:
        return self.statement.mirrored if self.mirrored and self.statement.mirrored else self.statement.text

    def key(self, corrections: Corrections) -> bool | None:
        key = self.statement.corrected_key(corrections)
        return None if key is None else key != self.mirrored


class Block(ScoredQuestion):
    """A response is {"votes": [{"statement": id, "mirrored": bool, "choice": bool}, …]}, in the order shown."""

    kind = "block"
    name = as_text(_("true or false"))
    title = as_text(_("True or false"))
    plural = as_text(_("True/false blocks"))
    table = BlockTable
    blank = {"statement": [{}] * 4}
    part_table = "statement"
    field = "statement"
    field_table = Statements

    statements: tuple[BlockStatement, ...]
    prompt: Text = {}

    @classmethod
    def parse(cls, table: BlockTable) -> Self:
        statements = tuple(BlockStatement(**statement.model_dump()) for statement in table.statement)
        return cls(id=table.id, prompt=table.prompt, statements=statements)

    @classmethod
    def parse_field(cls, table: tuple[StatementTable, ...]) -> Self:
        return cls.parse(BlockTable(statement=table))

    @classmethod
    def field_as_ask(cls, unchecked: Any) -> Any:
        return {"statement": unchecked}

    @property
    def parts(self) -> Sequence[BlockStatement]:
        return self.statements

    @property
    def all_wordings(self) -> list[Wording]:
        both = (Wording(statement, mirrored) for statement in self.statements for mirrored in (False, True))
        return [wording for wording in both if wording.statement.mirrored or not wording.mirrored]

    def draw(self, seed: bytes | None) -> list[Wording]:
        """Shuffle the statements and toss a coin for each one's wording, so that all keys are equally likely."""
        if seed is None:
            return [Wording(statement) for statement in self.statements]
        generator = random.Random(seed)
        order = sorted(self.statements, key=lambda _statement: generator.random())
        return [Wording(statement, generator.random() < 0.5 and statement.mirrored is not None) for statement in order]

    def read(self, variant: Sequence[Wording], form: Mapping[str, str]) -> Response:
        votes = []
        for index, wording in enumerate(variant):
            if (choice := CHOICES.get(form.get(f"s{index}", ""))) is None:
                raise InvalidAnswer(INCOMPLETE)
            votes.append({"statement": wording.statement.id, "mirrored": wording.mirrored, "choice": choice})
        return {"votes": votes}

    def simulate_form(self, variant: Sequence[Wording], is_right: Callable[[Part], bool]) -> dict[str, str]:
        choices = (wording.key({}) == is_right(wording.statement) for wording in variant)
        return {f"s{index}": str(choice).lower() for index, choice in enumerate(choices)}

    def judge(self, response: Response | None, corrections: Corrections) -> list[PartVerdict]:
        shown = [(wording, None) for wording in self.draw(None)] if response is None else self._votes(response)
        return [
            PartVerdict(wording.statement, wording.text, choice, wording.key(corrections)) for wording, choice in shown
        ]

    def _votes(self, response: Response) -> list[tuple[Wording, Any]]:
        statements = {statement.id: statement for statement in self.statements}
        return [
            (Wording(statements[vote["statement"]], vote["mirrored"]), vote["choice"]) for vote in response["votes"]
        ]

    def score(self, response: Response, corrections: Corrections) -> float:
        return float(all(wording.key(corrections) in (None, choice) for wording, choice in self._votes(response)))

    def summarise(self, responses: Sequence[Response], corrections: Corrections) -> dict[str, float]:
        """Return the share who said "true", by statement. A live block is never mirrored."""
        said_true = Counter(vote["statement"] for response in responses for vote in response["votes"] if vote["choice"])
        return {statement.id: said_true[statement.id] / len(responses) for statement in self.statements}

    def export_response(self, response: Response, plain: Callable[[Text], str]) -> dict[str, Any]:
        return {
            "votes": [{"statement": plain(wording.text), "choice": choice} for wording, choice in self._votes(response)]
        }

    def to_moodle(self, writer: MoodleWriter) -> None:
        if len(self.statements) == 1:
            write = _as_true_false
        elif writer.mtf:
            write = _as_multiple_true_false
        elif len(self.statements) <= MAX_FOR_SINGLE_CHOICE:
            write = _as_single_choice
        else:
            write = _as_checkboxes
        write(writer, writer.html(self.prompt), self.statements)
        if any(statement.mirrored for statement in self.statements):
            writer.changes.append(_("Its mirrored wordings were left out."))


def _as_true_false(writer: MoodleWriter, prompt: str, statements: Sequence[BlockStatement]) -> None:
    (statement,) = statements
    element = writer.question("truefalse", prompt + writer.html(statement.text), writer.html(statement.explanation))
    for name, answer in CHOICES.items():
        writer.answer(element, name, answer == statement.key, text_format="moodle_auto_format")


def _as_checkboxes(writer: MoodleWriter, prompt: str, statements: Sequence[BlockStatement]) -> None:
    true_count = sum(statement.key for statement in statements)
    credits = [1 / true_count if statement.key else -1 for statement in statements]
    *credits, for_none = writer.summing_to_one([*credits, -1 if true_count else 1])
    element = writer.question("multichoice", f"{prompt}<p>{writer.words(TICK)}</p>", "", all_or_nothing=True)
    add_values(element, single="false", shuffleanswers="false", answernumbering="123")
    for statement, credit in zip(statements, credits, strict=True):
        writer.answer(element, writer.html(statement.text), credit, statement.explanation)
    writer.answer(element, writer.html(NONE), for_none)


def _as_multiple_true_false(writer: MoodleWriter, prompt: str, statements: Sequence[BlockStatement]) -> None:
    element = writer.question("mtf", f"{prompt}<p>{writer.words(RULE)}</p>", "")
    add_text(element, "scoringmethod", "mtfonezero")
    add_values(element, shuffleanswers="false", numberofrows=len(statements), numberofcolumns=2, answernumbering="123")
    for number, statement in enumerate(statements, 1):
        row = SubElement(element, "row", number=str(number))
        add_text(row, "optiontext", writer.html(statement.text), format="html")
        add_text(row, "feedbacktext", writer.html(statement.explanation), format="html")
    columns = (("1", True), ("2", False))
    for column, answer in columns:
        heading = SubElement(element, "column", number=column)
        add_text(heading, "responsetext", writer.words(TRUTH[answer]), format="html")
    for (number, statement), (column, answer) in product(enumerate(statements, 1), columns):
        weight = SubElement(element, "weight", rownumber=str(number), columnnumber=column)
        add_values(weight, value=float(answer == statement.key))


def _as_single_choice(writer: MoodleWriter, prompt: str, statements: Sequence[BlockStatement]) -> None:
    """Write one option for each pattern of true and false, so that plain Moodle too scores all or nothing."""
    writer.changes.append(_("It became a single choice among the patterns of true and false."))
    truth = {answer: writer.words(word) for answer, word in TRUTH.items()}
    texts = (writer.html(statement.text) for statement in statements)
    keys = (
        f"<p><strong>{truth[statement.key]}</strong></p>{writer.html(statement.explanation)}"
        for statement in statements
    )
    text = f"{prompt}<p>{writer.words(RULE)}</p>" + html_list("ol", texts)
    element = writer.question("multichoice", text, html_list("ol", keys))
    add_values(element, single="true", shuffleanswers="false", answernumbering="none")
    key = tuple(statement.key for statement in statements)
    for pattern in product((True, False), repeat=len(statements)):
        label = ", ".join(f"{number}-{truth[answer][0]}" for number, answer in enumerate(pattern, 1))
        add_text(element, "answer", label, format="html", fraction="100" if pattern == key else "0")
