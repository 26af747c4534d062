"""The lessons that this machine has: the built-in ones and those named in `MARGEM_LESSONS`."""

import importlib.resources
from collections.abc import Callable
from functools import cache
from pathlib import Path

from app.core.settings import Settings, lesson_folders
from grading.lessons import Exercise, Lesson, exercise_readers, load_lesson

_PACKAGE = Path(str(importlib.resources.files("exercises"))).resolve()
# A course has these only if they are added to it, and any other lesson with the same id replaces them.
OPTIONAL_FOLDERS = tuple(_PACKAGE / name for name in ("regression", "trees", "networks", "validation"))
_DEFAULT_FOLDERS = sorted({file.parent for file in _PACKAGE.glob("*/lesson.toml")} - {*OPTIONAL_FOLDERS})
BUILT_IN_FOLDERS = (*_DEFAULT_FOLDERS, *OPTIONAL_FOLDERS)


def installed_lessons(settings: Settings | None = None) -> dict[str, Lesson]:
    """Return the lessons by id, read once, the optional ones last. A later folder replaces one with the same id."""
    return _load((*_DEFAULT_FOLDERS, *(settings or Settings.from_environment()).lessons))


def is_optional(lesson: Lesson) -> bool:
    return lesson.folder in OPTIONAL_FOLDERS


def installed_exercises() -> dict[str, tuple[Path, Callable[[], Exercise]]]:
    """Return each exercise's lesson folder and loader, by LESSON/ID, without loading whole lessons."""
    lessons: dict[str, dict[str, tuple[Path, Callable[[], Exercise]]]] = {}
    for path in (*_DEFAULT_FOLDERS, *lesson_folders(), *OPTIONAL_FOLDERS):
        folder = path.expanduser().resolve()
        lesson_id, readers = exercise_readers(folder)
        if lesson_id not in lessons or folder not in OPTIONAL_FOLDERS:
            lessons[lesson_id] = {f"{lesson_id}/{name}": (folder, read) for name, read in readers.items()}
    return {name: found for exercises in lessons.values() for name, found in exercises.items()}


@cache
def _load(folders: tuple[Path, ...]) -> dict[str, Lesson]:
    lessons = {lesson.id: lesson for lesson in (load_lesson(folder.expanduser().resolve()) for folder in folders)}
    return lessons | {folder.name: _load_optional(folder) for folder in OPTIONAL_FOLDERS if folder.name not in lessons}


_load_optional = cache(load_lesson)
