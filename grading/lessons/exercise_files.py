"""Read an exercise's folder, without running any of its Python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from grading.lessons import plain_exercise
from grading.lessons.content import Adapter, Exercise, Limits, MarkedPart, Mistake
from grading.lessons.exercise_tables import CheckedExerciseFile, MistakeTable, PlainExerciseFile, WordingFile
from grading.lessons.inlining import inline_imports
from grading.lessons.trust import has_checks
from grading.lessons.versions import code_version, scripts_version
from grading.questions import Criterion
from grading.text import LessonError, Problem
from grading.text.problems import ProblemList
from grading.text.tables import read_text, read_toml
from grading.text.translation import _

_BAD_NAME = _("name an exercise's folder with up to 40 letters, digits and underscores")


def exercise_id(folder_name: str) -> str:
    return folder_name.replace("_", "-")


def load_exercise(folder: Path, languages: tuple[str, ...]) -> Exercise:
    """Read the exercise in `folder`, or raise LessonError with every problem."""
    problems = ProblemList()
    is_checked = has_checks(folder)
    if not is_checked:
        plain_exercise.require_ordinary_files(folder)
    if not (folder.name.isascii() and folder.name.isidentifier() and len(folder.name) <= 40):
        problems.append(Problem(folder, "", _BAD_NAME))
    model = CheckedExerciseFile if is_checked else PlainExerciseFile
    settings: Any = problems.attempt(read_toml, folder / "exercise.toml", model, languages)
    included = [problems.attempt(_read_included, folder, name, languages) for name in getattr(settings, "include", ())]
    statement = {tag: problems.attempt(_read_non_empty, folder / f"statement.{tag}.md") or "" for tag in languages}
    starter = {}
    for tag in languages:
        file = starter_file(folder, tag)
        if is_checked or file.exists():
            starter[tag] = problems.attempt(_read_non_empty, file) or ""
    for name in ("checks.py", "solution.py") if is_checked else ("solution.py",):
        problems.attempt(_read_non_empty, folder / name)
    if problems:
        raise LessonError(dict.fromkeys(problems))  # the languages may share one faulty starter

    if is_checked:
        fields = _checked_fields(folder, settings, [*filter(None, included), settings])
    else:
        fields = plain_exercise.exercise_fields(folder, settings, languages)
        fields["mistakes"] = _mistakes(folder, settings.mistakes)
    rubric = tuple(Criterion(**row.model_dump()) for row in settings.criterion)
    return Exercise(
        id=exercise_id(folder.name),
        statement=statement,
        starter=fields.pop("starter", {}) | starter,
        libraries=fields.pop("libraries", settings.libraries),
        limits=Limits(**dict(settings.limits)),
        package=folder.name,
        marked_part=MarkedPart(share=settings.marked_share, rubric=rubric) if rubric else None,
        **settings.model_dump(include={"title", "summary", "pause", "forbidden", "tolerance"}),
        **fields,
    )


def _checked_fields(folder: Path, settings: CheckedExerciseFile, wordings: list[WordingFile]) -> dict[str, Any]:
    """Return the fields of an Exercise that has a checks.py. A later wording overrides an earlier one."""
    synonyms = {name: others for wording in wordings for name, others in wording.synonyms.items()}
    mistakes = {name: table for wording in wordings for name, table in wording.mistakes.items()}
    return {
        "functions": settings.functions,
        "adapters": {name: Adapter(**dict(table), synonyms=synonyms) for name, table in settings.adapters.items()},
        "messages": {name: text for wording in wordings for name, text in wording.templates().items()},
        "mistakes": _mistakes(folder, mistakes),
        "code_version": code_version(folder),
        "scripts_version": scripts_version(folder),
    }


def _mistakes(folder: Path, tables: Mapping[str, MistakeTable]) -> dict[str, Mistake]:
    return {
        name: Mistake(**dict(table), has_code=mistake_file(folder, name).is_file()) for name, table in tables.items()
    }


def solution_source(lesson_folder: Path, exercise: Exercise) -> str:
    """Return the model solution as one file that a student could have handed in."""
    return source_with_imports_inlined(lesson_folder / exercise.package / "solution.py", exercise)


def source_with_imports_inlined(file: Path, exercise: Exercise) -> str:
    """Return an author's file as one script. Imports can name any file, so only a trusted author's are inlined."""
    return inline_imports(file, exercise.libraries) if exercise.judged_by == "checks" else read_text(file)


def mistake_file(folder: Path, mistake: str) -> Path:
    return folder / "mistakes" / f"{mistake}.py"


def starter_file(folder: Path, language: str) -> Path:
    """Return the starter translated into `language` if there is one, and else starter.py."""
    translated = folder / f"starter.{language}.py"
    return translated if translated.exists() else folder / "starter.py"


def _read_included(folder: Path, name: str, languages: tuple[str, ...]) -> WordingFile:
    if "\0" in name or not Path(os.path.realpath(folder / name)).is_relative_to(folder.parent.resolve()):
        message = _("%(name)r is outside the lesson's folder", name=name)
        raise LessonError.at(folder / "exercise.toml", "include", message)
    return read_toml(folder / name, WordingFile, languages)


def _read_non_empty(file: Path) -> str:
    text = read_text(file)
    if not text.strip():
        raise LessonError.at(file, "", _("is empty"))
    return text
