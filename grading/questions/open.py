"""The open question: a few sentences, which staff mark by a rubric."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

from pydantic import Field, field_validator

from grading.questions.base import Criterion, MarkedQuestion, Response, require_length
from grading.questions.moodle import MoodleWriter, add_text, add_values, html_list
from grading.questions.number_fields import Number
from grading.questions.tables import AskTable, Prompt
from grading.text import Text, tidy_text, with_decimal_mark
from grading.text.tables import IdField, Table, TextField, duplicates, labelled
from grading.text.translation import _, as_text

MAX_CHARACTERS = 5000
RUBRIC = as_text(_("Marking criteria, with their points:"))
MISCONCEPTIONS = as_text(_("Common misconceptions:"))


class CriterionTable(Table):
    id: IdField
    text: Annotated[TextField, labelled(_("What a full answer says"))]
    points: Annotated[Number, Field(gt=0, allow_inf_nan=False), labelled(_("Points"), rare=True)] = 1


class OpenQuestionTable(AskTable):
    prompt: Prompt
    criterion: Annotated[tuple[CriterionTable, ...], labelled(_("Criterion"))]
    model_answer: Annotated[TextField, labelled(_("Model answer"), rows=3, rare=True)] = {}
    misconceptions: Annotated[tuple[TextField, ...], labelled(_("Common misconception"), rare=True)] = ()

    @field_validator("criterion")
    @classmethod
    def _make_a_rubric(cls, criteria: tuple[CriterionTable, ...]) -> tuple[CriterionTable, ...]:
        if not criteria or duplicates(criterion.id for criterion in criteria):
            raise ValueError(_("a rubric needs at least one criterion, and a different id for each"))
        return criteria


class OpenQuestion(MarkedQuestion):
    always_serialised = ("prompt", "rubric", "model_answer", "misconceptions")
    kind = "open"
    max_characters = MAX_CHARACTERS
    name = as_text(_("open question"))
    title = as_text(_("Open question"))
    plural = as_text(_("Open questions"))
    table = OpenQuestionTable
    blank = {"criterion": [{}]}
    field = "question"
    field_table = OpenQuestionTable

    @classmethod
    def parse(cls, table: OpenQuestionTable) -> Self:
        rubric = tuple(Criterion(**criterion.model_dump()) for criterion in table.criterion)
        return cls(rubric=rubric, **table.model_dump(exclude={"criterion", "type"}))

    def read(self, variant: None, form: Mapping[str, str]) -> Response:
        text = tidy_text(form.get("text", ""))
        require_length(text, MAX_CHARACTERS)
        return {"text": text}

    def export_response(self, response: Response, plain: Callable[[Text], str]) -> dict[str, Any]:
        return response | {"question": plain(self.prompt)}

    def to_moodle(self, writer: MoodleWriter) -> None:
        element = writer.question("essay", writer.html(self.prompt), writer.html(self.model_answer))
        add_values(element, responseformat="editor", responserequired=1, responsefieldlines=10, attachments=0)
        writer.changes.append(_("Its rubric became text for the graders."))
        criteria = []
        for criterion in self.rubric:
            points = with_decimal_mark(f"{criterion.points:g}", writer.language)
            criteria.append(f"{writer.html(criterion.text)}<p>({points})</p>")
        guide = f"<p>{writer.words(RUBRIC)}</p>" + html_list("ul", criteria)
        if self.misconceptions:
            guide += f"<p>{writer.words(MISCONCEPTIONS)}</p>" + html_list("ul", map(writer.html, self.misconceptions))
        add_text(element, "graderinfo", guide, format="html")
