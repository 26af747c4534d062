"""The models of a loaded lesson: its pauses, exercises and explorer."""

from pathlib import Path
from typing import ClassVar, Literal, TypeVar

from pydantic import Field

from grading.lessons.rules import with_rules
from grading.questions import Content, Criterion, Question
from grading.sandbox.libraries import DEFAULT_LIBRARIES
from grading.text import Text

QuestionType = TypeVar("QuestionType", bound=Question)
TOLERANCE = 1e-6
TRAINING_SHARE = 0.6
MAX_CRITERIA = 20  # of a marked part


class PauseFigure(Content):
    id: str
    caption: Text
    alt: Text


class Pause(Content):
    """A stop in a lecture, with a recap and the questions asked there."""

    id: str
    title: Text
    recap: Text = {}
    figures: tuple[PauseFigure, ...] = ()
    questions: tuple[Question, ...] = ()
    practice: tuple[Question, ...] = ()  # never graded, and nothing of them is stored

    def find(self, wanted: type[QuestionType]) -> QuestionType | None:
        """Return the first graded question of that type, if there is one."""
        return next((question for question in self.questions if isinstance(question, wanted)), None)


class Mistake(Content):
    """A typical error in an exercise, with the advice that a report gives for it."""

    always_serialised = ("title", "advice", "pause")

    title: Text
    advice: Text
    pause: str | None = None  # id of the pause that covers it
    concerns: list[str] = []  # the arguments and results on whose lines it must lie
    has_code: bool = False  # a wrong solution, in mistakes/ID.py


class Limits(Content):
    always_serialised = ("call_seconds", "total_seconds", "memory_mb")

    call_seconds: float = 20
    total_seconds: float = 60
    memory_mb: int = 512


class Adapter(Content):
    """The data for suggesting a wrapper that makes a student's class or function serve as a required function."""

    returns: tuple[str, ...]
    derived: dict[str, str] = {}  # source for a name that is neither an argument nor one of the student's
    synonyms: dict[str, tuple[str, ...]] = {}


class Prediction(Content):
    """What the judge *predicts* asks of a model. With no table, the exercise's generator draws the data."""

    metric: str  # a key of METRICS
    baseline: float
    goal: float
    table: str = ""  # a file in the exercise's private folder
    target: str = ""
    positive: str = ""  # the class whose F1 counts; with none, the last of two, or the mean over more
    training_share: float = TRAINING_SHARE
    estimate_within: float | None = None  # how far the student's estimate may be from the held-out score

    @property
    def training_file(self) -> str:
        """The name under which students get the table's training rows."""
        return self.table and f"{Path(self.table).stem}_train.csv"


class Judging(Content):
    """How one function of an exercise with no checks.py is judged."""

    type: str = "equals"
    tolerance: float = TOLERANCE
    returns: tuple[str, ...] = ()  # the results' names
    formula: str = ""  # the cost or the loss, in judge.py
    of: tuple[str, ...] = ()  # the argument that each result is the gradient for, or "" for the loss itself
    conditions: tuple[str, ...] = ()  # in judge.py
    same_shape: bool = True  # the results must have the shapes of the solution's
    prediction: Prediction | None = None
    only_examples: bool = False  # no inputs are drawn like its fixed examples


class MarkedPart(Content):
    """The share of an exercise's score that staff give, and their criteria."""

    share: float
    rubric: tuple[Criterion, ...]


class Exercise(Content):
    """A coding exercise. Its JSON is stored as a snapshot."""

    kind: ClassVar[str] = "code"
    always_serialised = (
        *("id", "title", "summary", "statement", "starter", "functions", "pause", "limits", "messages", "mistakes"),
        *("package", "code_version"),
    )

    id: str
    title: Text
    summary: Text = {}
    statement: Text
    starter: Text  # Python source, by language
    functions: tuple[str, ...]
    pause: str | None = None
    limits: Limits = Limits()
    libraries: tuple[str, ...] = DEFAULT_LIBRARIES
    forbidden: tuple[str, ...] = ()  # calls, such as `sorted`
    adapters: dict[str, Adapter] = {}  # by function
    messages: dict[str, Text] = {}  # templates that reports refer to by id
    mistakes: dict[str, Mistake] = {}
    package: str  # its folder's name within the lesson
    code_version: str  # digest of all that judges it: the lesson's Python and data, and `reference_impl`
    scripts_version: str = Field(default="", exclude=True)  # digest of the Python alone, to match old snapshots
    # Only checks.py is trusted. With the others, all of the author's Python runs in the sandbox.
    judged_by: Literal["checks", "solution", "tests"] = "checks"
    tolerance: float = TOLERANCE
    examples: tuple[str, ...] = ()  # calls, as source
    generators: dict[str, str] = {}  # names in inputs.py, by function
    points: dict[str, float] = {}  # by test
    attachments: tuple[str, ...] = ()  # files that students may download and read by name
    judges: dict[str, Judging] = {}  # by function; any other must equal the solution's
    marked_part: MarkedPart | None = None  # the one that a course starts with

    @property
    def judged_functions(self) -> list[str]:
        """The functions whose results a built-in judge reads. The others are called only within examples."""
        return [name for name in self.functions if name in self.judges or f"check:{name}" in self.messages]

    @property
    def shown_statement(self) -> Text:
        """The statement, followed by the exercise's tolerances, libraries and limits."""
        return {language: with_rules(self, language) for language in self.statement}


class ControlChoice(Content):
    value: str
    label: Text


class Control(Content):
    """One input of an explorer, with its possible values."""

    id: str
    label: Text
    choices: tuple[ControlChoice, ...]
    default: str
    when: dict[str, tuple[str, ...]] = {}  # applies only while these earlier controls have these values


class Explorer(Content):
    """An interactive figure, drawn by the lesson's explorer.py for each setting of its controls."""

    title: Text
    intro: Text = {}
    controls: tuple[Control, ...]


class Lesson(Content):
    id: str
    title: Text
    languages: tuple[str, ...]
    intro: Text = {}
    closing: Text = {}
    pauses: tuple[Pause, ...] = ()
    exercises: tuple[Exercise, ...] = ()
    explorer: Explorer | None = None
    images: dict[str, str] = {}  # paths in the folder, by the names that texts use
    folder: Path
    version: str  # digest of every file in the folder
    drawing_version: str = ""  # digest of what its figures and explorer are drawn from, if it has any

    def shown_language(self, wanted: str | None) -> str:
        """Return `wanted` if the lesson is written in it, and else the lesson's first language."""
        return wanted if wanted and wanted in self.languages else self.languages[0]
