"""The tables of an exercise.toml. This format is public: see docs/authors/exercises.md."""

import keyword
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from grading.lessons.content import MAX_CRITERIA, TOLERANCE, TRAINING_SHARE, Limits
from grading.questions.number_fields import Number
from grading.questions.open import CriterionTable
from grading.sandbox.libraries import DEFAULT_LIBRARIES, SCIENTIFIC_PACKAGES, package_of
from grading.text import Text
from grading.text.tables import IdField, Table, TextField, duplicates
from grading.text.translation import _

PLAIN_LIBRARIES = (*DEFAULT_LIBRARIES, "pandas")  # by default, in an exercise with no checks.py
MAX_EXAMPLES = 100
MAX_EXAMPLE_CHARACTERS = 20_000
MAX_NAMES = MAX_TESTS = 200
# A listed module is imported before the process is confined, so modules that run programs or tests are refused.
_NOT_LIBRARIES = {"tests", "conftest", "setup", "f2py", "distutils", "clipboard", "externals"}


def _as_python_name(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or len(name) > 80:
        raise ValueError(_("must be a Python name, such as fit_model"))
    return name


def _as_dotted_name(name: str) -> str:
    for part in name.split("."):
        _as_python_name(part)
    return name


def _as_library(name: str) -> str:
    """Accept any installed module, except Margem's."""
    package = package_of(_as_dotted_name(name))
    if package in ("app", "exercises", "grading", "migrations", "reference_impl"):
        raise ValueError(_("is part of Margem, which holds the answers"))
    if package == "__main__" or find_spec(package) is None:
        raise ValueError(_("%(package)s is not installed where Margem runs", package=package))
    return name


def _as_scientific_library(name: str) -> str:
    """Accept only a public module of one of the scientific packages."""
    package, *parts = _as_dotted_name(name).split(".")
    spec = find_spec(package) if package in SCIENTIFIC_PACKAGES and len(parts) <= 2 else None
    if spec and spec.origin and not any(part.startswith("_") or part in _NOT_LIBRARIES for part in parts):
        path = Path(spec.origin).parent.joinpath(*parts)
        if (path / "__init__.py").is_file() or any(path.parent.glob(f"{path.name}.*[yo]")):  # .py or .so
            return name
    packages = ", ".join(SCIENTIFIC_PACKAGES)
    raise ValueError(_("must be one of %(packages)s, or a public module of one", packages=packages))


def _as_example(text: str) -> str:
    if not text.strip():
        raise ValueError(_("is empty"))
    if len(text) > MAX_EXAMPLE_CHARACTERS:
        raise ValueError(_("is too long; attach the data as a CSV file"))
    return text.strip()


PythonName = Annotated[str, AfterValidator(_as_python_name)]


class AdapterTable(Table):
    returns: tuple[str, ...] = Field(min_length=1)
    derived: dict[str, str] = Field(default_factory=dict)


class LimitsTable(Table):
    call_seconds: float = Field(default=Limits().call_seconds, gt=0, le=600)
    total_seconds: float = Field(default=Limits().total_seconds, gt=0, le=600)
    memory_mb: int = Field(default=Limits().memory_mb, ge=64, le=16_384)


class PlainLimitsTable(LimitsTable):
    """The limits of an exercise with no checks.py. Their ceilings are lower, as its author is not trusted."""

    call_seconds: float = Field(default=Limits().call_seconds, gt=0, le=120)
    total_seconds: float = Field(default=Limits().total_seconds, gt=0, le=120)
    memory_mb: int = Field(default=Limits().memory_mb, ge=64, le=2048)


class MistakeTable(Table):
    title: TextField
    advice: TextField
    pause: IdField | None = None
    concerns: list[str] = Field(default_factory=list)


class WordingFile(Table):
    """The texts of an exercise's reports: in its exercise.toml, or in a file that it includes."""

    checks: dict[IdField, TextField] = Field(default_factory=dict)
    cases: dict[IdField, TextField] = Field(default_factory=dict)
    messages: dict[IdField, TextField] = Field(default_factory=dict)
    figures: dict[IdField, TextField] = Field(default_factory=dict)
    symptoms: dict[IdField, TextField] = Field(default_factory=dict)
    synonyms: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    mistakes: dict[IdField, MistakeTable] = Field(default_factory=dict)

    def templates(self) -> dict[str, Text]:
        """Return every text by the id that reports use for it."""
        tables = {"check:": self.checks, "case:": self.cases, "figure:": self.figures, "": self.messages}
        tables["symptom:"] = self.symptoms
        return {prefix + name: text for prefix, table in tables.items() for name, text in table.items()}


class _BaseExerciseFile(Table):
    title: TextField
    summary: TextField = Field(default_factory=dict)
    pause: IdField | None = None
    tolerance: Number = Field(default=TOLERANCE, ge=0, allow_inf_nan=False)
    forbidden: tuple[Annotated[str, AfterValidator(_as_dotted_name)], ...] = Field(default=(), max_length=200)
    marked_share: Number = Field(default=0, ge=0, le=1)
    criterion: tuple[CriterionTable, ...] = Field(default=(), max_length=MAX_CRITERIA)

    @model_validator(mode="after")
    def _make_a_marked_part(self) -> Self:
        if bool(self.marked_share) != bool(self.criterion) or duplicates(row.id for row in self.criterion):
            raise ValueError(_("a marked part needs a marked_share and at least one criterion, each with its own id"))
        return self


class CheckedExerciseFile(WordingFile, _BaseExerciseFile):
    """The exercise.toml of an exercise with a checks.py."""

    functions: tuple[PythonName, ...] = Field(min_length=1)
    limits: LimitsTable = LimitsTable()
    libraries: tuple[Annotated[str, AfterValidator(_as_library)], ...] = DEFAULT_LIBRARIES
    adapters: dict[str, AdapterTable] = Field(default_factory=dict)
    include: tuple[str, ...] = Field(default=(), max_length=20)


class TestTable(Table):
    title: TextField
    points: Number = Field(default=1, gt=0, le=1e6)


class JudgeTable(Table):
    type: Literal["equals", "minimises", "gradient", "satisfies", "predicts"] = "equals"
    tolerance: Annotated[Number, Field(ge=0, allow_inf_nan=False)] | None = None
    returns: tuple[PythonName, ...] = Field(default=(), max_length=20)
    of: tuple[str, ...] = Field(default=(), max_length=20)
    conditions: dict[PythonName, TextField] = Field(default_factory=dict, max_length=20)
    same_shape: bool | None = None
    metric: str = ""
    baseline: Annotated[Number, Field(allow_inf_nan=False)] | None = None
    goal: Annotated[Number, Field(allow_inf_nan=False)] | None = None
    table: str = Field(default="", max_length=100, pattern=r"^[^\x00-\x1f]*$")
    target: str = Field(default="", max_length=200)
    positive: float | str | None = None
    training_share: Number = Field(default=TRAINING_SHARE, gt=0, lt=1)
    only_examples: bool = False


class PlainExerciseFile(_BaseExerciseFile):
    """The exercise.toml of an exercise with no checks.py."""

    functions: tuple[PythonName, ...] = Field(default=(), max_length=MAX_NAMES)
    examples: tuple[Annotated[str, AfterValidator(_as_example)], ...] = Field(default=(), max_length=MAX_EXAMPLES)
    judge: dict[PythonName, JudgeTable] = Field(default_factory=dict, max_length=MAX_NAMES)
    tests: dict[IdField, TestTable] = Field(default_factory=dict, max_length=MAX_TESTS)
    limits: PlainLimitsTable = PlainLimitsTable()
    libraries: tuple[Annotated[str, AfterValidator(_as_scientific_library)], ...] = Field(
        default=PLAIN_LIBRARIES, max_length=40
    )
    mistakes: dict[IdField, MistakeTable] = Field(default_factory=dict, max_length=30)
