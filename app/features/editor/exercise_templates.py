"""Start a new exercise as a copy of one from the optional built-in lessons."""

import re
from typing import Any, NamedTuple

from app.domain.content.catalog import is_optional
from app.domain.content.snapshots import lessons
from app.features.editor.documents import as_toml, tables_in
from app.features.editor.forms import as_stored_text
from grading.authoring import lesson_files
from grading.lessons import Exercise, Lesson
from grading.text import LANGUAGES


class ExerciseTemplate(NamedTuple):
    lesson: Lesson
    exercise: Exercise

    def files(self, languages: list[str], title: str) -> dict[str, bytes]:
        """Return its files by their paths in its folder, in these languages and with no links to pauses."""
        copied = {}
        for path, content in lesson_files(self.lesson).items():
            folder, _slash, name = path.partition("/")
            translated = re.fullmatch(r"(statement|starter)\.([\w-]+)\.\w+", name)
            if folder != self.exercise.package or (translated and translated[2] not in languages):
                continue
            is_only_starter = translated and translated[1] == "starter" and len(languages) == 1
            copied["starter.py" if is_only_starter else name] = content
        tables = _adapted(tables_in(copied, "exercise.toml"), languages)
        if title:
            tables["title"] = as_stored_text(dict.fromkeys(languages, title), languages)
        return copied | {"exercise.toml": as_toml(tables)}


def exercise_templates() -> dict[str, ExerciseTemplate]:
    """Return the templates, by LESSON/EXERCISE."""
    return {
        f"{lesson.id}/{exercise.id}": ExerciseTemplate(lesson, exercise)
        for lesson in filter(is_optional, lessons().values())
        for exercise in lesson.exercises
    }


def _adapted(value: Any, languages: list[str]) -> Any:
    if not isinstance(value, dict):
        return value
    if value and value.keys() <= {*LANGUAGES}:
        return as_stored_text({tag: value[tag] for tag in languages}, languages)
    return {name: _adapted(inner, languages) for name, inner in value.items() if name != "pause"}
