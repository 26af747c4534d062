"""List the runs of Python that checking a lesson takes, each under digests of all that it depends on.

A run has a digest for each language that it vouches for, so a copy of a lesson in fewer languages needs no new run.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, product
from typing import Any

from grading.lessons import Exercise, Lesson, draw_figure, explore
from grading.lessons.content import Explorer
from grading.lessons.dependencies import exercise_files_version
from grading.lessons.explorer import all_settings
from grading.text import LANGUAGES

Digests = frozenset[str]

_NEVER_READ: dict[str, object] = {"title": {}, "summary": {}, "statement": {}, "pause": None}


def run_digests(lesson: Lesson) -> set[str]:
    """Return the digests of every run. Runs with the same digests end alike."""
    return {digest for digests in (*drawing_runs(lesson), *exercise_runs(lesson)) for digest in digests}


def drawing_runs(lesson: Lesson) -> dict[Digests, tuple[Callable[[], object], str]]:
    """Return each drawing to try, with the name of its module."""
    runs: dict[Digests, tuple[Callable[[], object], str]] = {}
    figures = [figure.id for pause in lesson.pauses for figure in pause.figures]
    for language, figure in product(lesson.languages, figures):
        digests = frozenset([_digest(lesson.drawing_version, figure, language)])
        runs[digests] = partial(draw_figure, lesson, figure, language), "figures.py"
    settings = _settings_to_try(lesson.explorer) if lesson.explorer else ()
    for setting, language in zip(settings, cycle(lesson.languages)):
        digests = frozenset(_digest(lesson.drawing_version, setting, tag) for tag in lesson.languages)
        runs[digests] = partial(explore, lesson, setting, language), "explorer.py"
    return runs


def _settings_to_try(explorer: Explorer) -> Iterator[dict[str, str]]:
    """Yield enough settings to use every choice once. The whole grid could take minutes."""
    tried: set[tuple[str, str]] = set()
    for setting in all_settings(explorer):
        if not tried or not tried.issuperset(setting.items()):
            tried.update(setting.items())
            yield setting


def exercise_runs(lesson: Lesson) -> dict[Digests, Exercise]:
    runs = {}
    for exercise in lesson.exercises:
        files = exercise_files_version(lesson.folder / exercise.package)
        mistakes = {name: mistake.model_copy(update={"pause": None}) for name, mistake in exercise.mistakes.items()}
        settings = exercise.model_copy(update=_NEVER_READ | {"mistakes": mistakes}).model_dump(mode="json")
        runs[frozenset(_digest(files, _only_in(tag, settings), tag) for tag in lesson.languages)] = exercise
    return runs


def _only_in(language: str, value: Any) -> Any:
    """Return nested dictionaries with each text's other languages left out."""
    if not isinstance(value, dict):
        return value
    others = set(LANGUAGES) - {language}
    return {key: _only_in(language, inner) for key, inner in value.items() if key not in others}


def _digest(*depends_on: object) -> str:
    return hashlib.sha256(json.dumps(depends_on).encode()).hexdigest()
