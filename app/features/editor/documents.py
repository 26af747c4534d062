"""A draft's documents: the parts that have an editing page, read from and written to files as unvalidated TOML."""

import re
import tomllib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import tomlkit
from flask_babel import _

from app.core.refusal import Refusal
from app.domain.content.bundles import Files
from grading.lessons import FieldSpec, LessonFile, PauseFields, form_fields, pause_order
from grading.questions import QUESTION_TYPES
from grading.text import LANGUAGES, Text, decode_text

Tables = dict[str, Any]
Changes = dict[str, bytes | None]  # new content by path; None deletes the file
LESSON_FILE = "lesson.toml"
QUESTIONS_SLOT = FieldSpec("ask", "rows", "", row_has_id=True)  # a pause's questions


def text_in(files: Files, path: str) -> str:
    return (decode_text(files.get(path, b"")) or "").replace("\r\n", "\n")


def tables_in(files: Files, path: str) -> Tables:
    try:
        return tomllib.loads(text_in(files, path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Refusal(_("%(name)s is not valid TOML: %(error)s", name=path, error=str(error)[:200])) from error


def as_toml(tables: Tables) -> bytes:
    """Return the tables as TOML, with literal strings so that LaTeX and line breaks stay as they were typed."""

    def readable(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: readable(inner) for name, inner in value.items() if inner is not None}
        if isinstance(value, list):
            return [readable(inner) for inner in value if inner is not None]
        if isinstance(value, str) and re.search(r"[\\\n]", value) and value.replace("\n", "").isprintable():
            is_quotable = "'''" not in value and value[-1] != "'" and value[0] != "\n"
            if is_quotable:
                return tomlkit.string(value, literal=True, multiline="\n" in value or "'" in value)
        return value

    return tomlkit.dumps(readable(tables)).encode(errors="replace")


def rows_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _known_languages(tags: list[Any]) -> list[str]:
    return list(dict.fromkeys(tag for tag in tags if tag in LANGUAGES))


def languages_of(files: Files) -> list[str]:
    return _known_languages(rows_of(tables_in(files, LESSON_FILE).get("languages"))) or [LANGUAGES[0]]


def as_text(value: Any, languages: list[str]) -> Text:
    """Return a TOML value as wordings by language. A plain string is in the first language."""
    by_language = value if isinstance(value, dict) else {languages[0]: value}
    return {tag: str(by_language[tag]) for tag in languages if by_language.get(tag) not in (None, "")}


@dataclass(frozen=True)
class Document(ABC):
    path: str  # of its TOML file

    @property
    @abstractmethod
    def name(self) -> str:
        """The document's name in the history, which does not change with its file's."""

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @abstractmethod
    def slots(self, files: Files) -> list[FieldSpec]: ...

    def edited_files(self, files: Files) -> Files:
        return {self.path: files[self.path]}

    def data_files(self, files: Files) -> Files:
        """Return the files that are attached to the document."""
        return {}

    def snapshot(self, files: Files) -> Files:
        """Return the files that the history keeps at each save."""
        return self.edited_files(files)

    def read(self, files: Files) -> Tables:
        return tables_in(files, self.path)

    def changes_for(self, files: Files, tables: Tables) -> Changes:
        return {self.path: as_toml(tables)}

    @abstractmethod
    def minimal_lesson(self, files: Files) -> Files:
        """Return the files of the smallest lesson in which this document's problems show."""

    def place_of(self, files: Files, path: str, place: str) -> str | None:
        """Return the place in the form of a problem in the file `path`, or None if it is another document's."""
        return place if path == self.path else None


def supporting_files(files: Files, *exercises: str) -> dict[str, bytes]:
    """Return the files that are no pause and no Python, with a lesson.toml that lists only these exercises."""
    pauses = set(pause_paths(files))
    kept = {path: content for path, content in files.items() if path not in pauses and not path.endswith(".py")}
    return kept | {LESSON_FILE: as_toml(tables_in(files, LESSON_FILE) | {"exercises": list(exercises)})}


class HeadingDocument(Document):
    name = "heading"

    def slots(self, files: Files) -> list[FieldSpec]:
        return [*form_fields(LessonFile), FieldSpec("languages", "pick", _("Written in"))]

    def read(self, files: Files) -> Tables:
        """Return lesson.toml, with its languages joined in one field."""
        return tables_in(files, LESSON_FILE) | {"languages": " ".join(languages_of(files))}

    def changes_for(self, files: Files, tables: Tables) -> Changes:
        """Write lesson.toml, except its id and exercises. If the only language changes, rename the statements."""
        present = self.read(files)
        before = languages_of(files)
        after = _known_languages(tables.get("languages", "").split()) or before
        fixed = {"languages": after, "id": present.get("id"), "exercises": present.get("exercises")}
        changes: Changes = {LESSON_FILE: as_toml(tables | fixed)}
        if len(before) == len(after) == 1 and before != after:
            for path in files:
                renamed = path.replace(f".{before[0]}.md", f".{after[0]}.md")
                if path.endswith(f"/statement.{before[0]}.md") and renamed not in files:
                    changes |= {path: None, renamed: files[path]}
        return changes

    def minimal_lesson(self, files: Files) -> Files:
        return supporting_files(files)

    def place_of(self, files: Files, path: str, place: str) -> str | None:
        return place if path == LESSON_FILE and place else None


@dataclass(frozen=True)
class PauseDocument(Document):
    id: str

    @property
    def name(self) -> str:
        return f"pauses/{self.id}"

    def slots(self, files: Files) -> list[FieldSpec]:
        return [*form_fields(PauseFields), QUESTIONS_SLOT]

    def snapshot(self, files: Files) -> Files:
        """Return the pause's file under a fixed name, since moving a pause renames it."""
        return {"pause.toml": files[self.path]}

    def read(self, files: Files) -> Tables:
        """Return the pause's tables, with every question as an [[ask]] table."""
        tables = tables_in(files, self.path)
        questions = []
        for question_type in QUESTION_TYPES.values():
            if question_type.field in tables:
                table = question_type.field_as_ask(tables.pop(question_type.field))
                if isinstance(table, dict):
                    questions.append({"type": question_type.kind, **table})
        return tables | {"ask": questions + rows_of(tables.get("ask"))}

    def changes_for(self, files: Files, tables: Tables) -> Changes:
        return {self.path: as_toml(tables | {"id": self.read(files).get("id"), "ask": tables.get("ask") or None})}

    def minimal_lesson(self, files: Files) -> Files:
        return supporting_files(files) | {self.path: as_toml(self.read(files))}


def pause_paths(files: Files) -> list[str]:
    paths = (path for path in files if re.fullmatch(r"pauses/[^/]+\.(?i:toml)", path))
    return sorted(paths, key=lambda path: pause_order(PurePosixPath(path).stem))


def pauses_by_id(files: Files) -> dict[str, PauseDocument]:
    pauses = (PauseDocument(path, str(tables_in(files, path).get("id"))) for path in pause_paths(files))
    return {pause.id: pause for pause in pauses}


def renumbered(files: Files, order: list[str]) -> Changes:
    """Return the changes that put the pauses in this order, which is that of their files' names."""
    return dict.fromkeys(pause_paths(files)) | {
        f"pauses/{number}.toml": files[path] for number, path in enumerate(order, 1)
    }
