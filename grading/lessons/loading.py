"""Load a lesson from its folder. None of its Python runs here."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from grading.lessons.content import Exercise, Explorer, Lesson, Pause
from grading.lessons.dependencies import drawing_version
from grading.lessons.exercise_files import exercise_id, load_exercise
from grading.lessons.explorer import all_settings, normalise_setting
from grading.lessons.format import ExplorerFile, LessonFile, PauseFile
from grading.lessons.images import with_images
from grading.lessons.labels import read_labels
from grading.lessons.versions import lesson_version
from grading.questions import Part
from grading.text import LANGUAGES, LessonError
from grading.text.numbers import looks_like_thousands
from grading.text.problems import Problem, ProblemList
from grading.text.tables import duplicates, parse_toml, read_toml, validate
from grading.text.translation import _

MAX_SETTINGS = 200
NOTHING_ASKED = _("the lesson has no pause (pauses/*.toml) and lists no exercise")


def load_lesson(folder: Path) -> Lesson:
    """Return the lesson in `folder` for use, or raise LessonError with every problem in its files.

    Courses may depend on the lesson, so a number that `lesson check` would ask about is taken as a decimal, and logged.
    """
    lesson, warnings = read_lesson(folder)
    if warnings:
        lesson, problems = read_lesson(folder, in_use=True)
        if problems:
            raise LessonError(warnings)
        for warning in warnings:
            logging.getLogger(__name__).warning("%s. Until then it is read with a decimal point", warning)
    return lesson


def read_lesson(folder: Path, *, in_use: bool = False) -> tuple[Lesson, list[Problem]]:
    """Return the parts of the lesson that can be read, and the problems of the rest.

    With `in_use`, an ambiguous number is read as a decimal. Raises LessonError if lesson.toml cannot be parsed.
    """
    problems = ProblemList()

    # Even a faulty lesson.toml usually says enough to go on and look at the other files.
    lesson_file = folder / "lesson.toml"
    tables = parse_toml(lesson_file)
    languages = _languages(tables)
    head = problems.attempt(read_toml, lesson_file, LessonFile, languages)
    problems.attempt(read_labels, folder, languages)

    has_explorer = (folder / "explorer.toml").exists()
    explorer = problems.attempt(_read_explorer, folder, languages) if has_explorer else None
    files = pause_files(folder)
    pauses = {}
    for file in files:
        if pause := problems.attempt(_read_pause, file, languages, in_use):
            pauses[file] = pause
    names = _strings(tables.get("exercises"))
    exercises = []
    if languages:  # an exercise's files are named after them
        exercises = list(filter(None, (problems.attempt(_read_exercise, folder, name, languages) for name in names)))

    if not files and not names:
        problems.append(Problem(lesson_file, "", NOTHING_ASKED))
    for duplicate in duplicates(exercise.id for exercise in exercises):
        problems.append(Problem(lesson_file, "exercises", f"two exercises have the id {duplicate!r}"))
    problems += _duplicate_ids(pauses)
    if explorer or not has_explorer:
        problems += _unknown_settings(pauses, explorer)
    if len(pauses) == len(files):
        problems += _unknown_pauses(folder, exercises, {pause.id for pause in pauses.values()})

    has_drawings = explorer or any(pause.figures for pause in pauses.values())
    heading = head.model_dump(include={"id", "title", "intro", "closing"}) if head else {"id": "", "title": {}}
    lesson = Lesson(
        **heading,
        languages=tuple(languages),
        pauses=tuple(pauses.values()),
        exercises=tuple(exercises),
        explorer=explorer,
        folder=folder.resolve(),
        version=lesson_version(folder),
        drawing_version=drawing_version(folder) if has_drawings else "",
    )
    return with_images(lesson), problems


def exercise_readers(folder: Path) -> tuple[str, dict[str, Callable[[], Exercise]]]:
    """Return the lesson's id and, by exercise id, a function that loads only that exercise. Raises LessonError."""
    file = folder / "lesson.toml"
    head = read_toml(file, LessonFile, _languages(parse_toml(file)))
    return head.id, {
        exercise_id(name): partial(_read_exercise, folder, name, head.languages) for name in head.exercises
    }


def _languages(tables: dict[str, Any]) -> list[str]:
    return [tag for tag in _strings(tables.get("languages")) if tag in LANGUAGES]


def _strings(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def pause_files(folder: Path) -> list[Path]:
    """Return the pauses' files in the order of their names, 2 before 10."""
    files = (folder / "pauses").glob("[!.]*.[tT][oO][mM][lL]")
    return sorted(files, key=lambda file: pause_order(file.stem))


def pause_order(stem: str) -> str:
    """Return a sort key for a file name that compares its numbers by value."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), stem)


def _float_unless_ambiguous(written: str) -> float | str:
    """Keep a bare 1.250 as text, so that its field asks whether 1250 was meant."""
    return written if looks_like_thousands(written) else float(written)


def _read_pause(file: Path, languages: Sequence[str], in_use: bool) -> Pause:
    tables = parse_toml(file, float if in_use else _float_unless_ambiguous)
    pause = validate(file, tables, PauseFile, {"languages": languages, "in_use": in_use}).content()
    if not pause.questions:
        message = _("a pause needs a question that is not practice: [[ask]], [question] or [[statement]] tables")
        raise LessonError.at(file, "", message)
    for anchor in duplicates(question.anchor for question in (*pause.questions, *pause.practice)):
        message = _("two questions are both %(anchor)r; give each an id", anchor=anchor)
        raise LessonError.at(file, "ask", message)
    return pause


def _read_exercise(folder: Path, name: str, languages: Sequence[str]) -> Exercise:
    if not name.isidentifier() or not (folder / name).is_dir():
        message = f"{name!r} must be a folder beside this file, named with letters, digits and '_'"
        raise LessonError.at(folder / "lesson.toml", "exercises", message)
    return load_exercise(folder / name, tuple(languages))


def _read_explorer(folder: Path, languages: Sequence[str]) -> Explorer:
    file = folder / "explorer.toml"
    table = read_toml(file, ExplorerFile, languages)
    explorer = Explorer(
        title=table.title, intro=table.intro, controls=tuple(control.content() for control in table.control)
    )
    if any(islice(all_settings(explorer), MAX_SETTINGS, None)):
        raise LessonError.at(file, "control", f"the choices make more than {MAX_SETTINGS} settings")
    return explorer


def _named_parts(pause: Pause) -> Iterator[tuple[str, int, Part]]:
    """Yield each part whose id the author chooses, after the name and the number of its table in the file."""
    for question in (*pause.questions, *pause.practice):
        if question.part_table:
            for number, part in enumerate(question.parts, 1):
                yield question.part_table, number, part


def _duplicate_ids(pauses: dict[Path, Pause]) -> Iterator[Problem]:
    first_use: dict[tuple[str, str], Path] = {}
    for file, pause in pauses.items():
        uses = [("pause", "id", pause.id)]
        uses += [("figure", f"figure {number}, id", figure.id) for number, figure in enumerate(pause.figures, 1)]
        uses += [(name, f"{name} {number}, id", part.id) for name, number, part in _named_parts(pause)]
        for kind, place, name in uses:
            if other := first_use.get((kind, name)):
                message = _(
                    "%(name)r is already the id of a %(kind)s in %(file)s", name=name, kind=kind, file=other.name
                )
                yield Problem(file, place, message)
            first_use.setdefault((kind, name), file)


def _unknown_settings(pauses: dict[Path, Pause], explorer: Explorer | None) -> Iterator[Problem]:
    for file, pause in pauses.items():
        for name, number, part in _named_parts(pause):
            setting = normalise_setting(explorer, part.explore) if explorer else {}
            for control, value in part.explore.items():
                if setting.get(control) != value:
                    message = f"{value!r} is not a setting that explorer.toml offers here"
                    yield Problem(file, f"{name} {number}, explore, {control}", message)


def _unknown_pauses(folder: Path, exercises: Sequence[Exercise], pause_ids: set[str]) -> Iterator[Problem]:
    for exercise in exercises:
        links = {"pause": exercise.pause}
        links |= {f"mistakes, {name}, pause": mistake.pause for name, mistake in exercise.mistakes.items()}
        for place, pause_id in links.items():
            if pause_id is not None and pause_id not in pause_ids:
                message = _("no pause has the id %(pause_id)r", pause_id=pause_id)
                yield Problem(folder / exercise.package / "exercise.toml", place, message)
