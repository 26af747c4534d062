"""The document of a coding exercise: one form, stored in several files."""

import re
from pathlib import PurePosixPath
from typing import Any

from flask_babel import _

from app.domain.content.bundles import Files
from app.features.editor.documents import (
    LESSON_FILE,
    Changes,
    Document,
    Tables,
    as_text,
    as_toml,
    languages_of,
    pause_paths,
    rows_of,
    supporting_files,
    tables_in,
    text_in,
)
from app.features.editor.exercise_slots import solution_slots
from grading.lessons import PRIVATE_FOLDER, FieldSpec

SCRIPTS = {"solution": "solution.py", "inputs": "inputs.py", "tests": "tests.py", "script": "judge.py"}
ROW_FOLDERS = {"mistakes": "mistake", "solutions": "other"}  # the list of rows that has each folder's files


def exercise_folders(files: Files) -> list[str]:
    listed = rows_of(tables_in(files, LESSON_FILE).get("exercises"))
    return [name for name in listed if isinstance(name, str) and f"{name}/exercise.toml" in files]


class ExerciseDocument(Document):
    @property
    def name(self) -> str:
        return f"exercises/{self.folder}"

    def has_own_checks(self, files: Files) -> bool:
        """Return whether there is a checks.py. That is trusted Python, so only the statement can be edited here."""
        return f"{self.folder}/checks.py" in files

    def slots(self, files: Files) -> list[FieldSpec]:
        statement = FieldSpec(
            "statement", "text", _("The task"), _("Say which functions to write, and what they return."), height=5
        )
        if self.has_own_checks(files):
            return [statement]
        if f"{self.folder}/tests.py" in files:  # as a notebook is imported
            scripts = {"solution": _("Model solution"), "starter": _("Starter"), "tests": _("Tests")}
            return [
                FieldSpec("title", "text", _("Title")),
                statement,
                *(FieldSpec(name, "code", label, height=8) for name, label in scripts.items()),
            ]
        judges = _as_rows(tables_in(files, self.path).get("judge"))
        label = _("Your own starter")
        starters = (
            FieldSpec(name, "code", f"{label} {name.partition('_')[2]}".strip(), height=5, is_rare=True)
            for name in self._starters(files)
        )
        return [
            FieldSpec("title", "text", _("Title")),
            statement,
            *solution_slots(has_predictions=any(judge.get("type") == "predicts" for judge in judges)),
            *starters,
        ]

    def edited_files(self, files: Files) -> Files:
        data = self.data_files(files)
        return {path: files[path] for path in files if path.startswith(f"{self.folder}/") and path not in data}

    def data_files(self, files: Files) -> Files:
        pattern = rf"{re.escape(self.folder)}/({PRIVATE_FOLDER}/.*|.*\.csv)"
        return {path: files[path] for path in files if re.fullmatch(pattern, path)}

    def _starters(self, files: Files) -> dict[str, str]:
        """Return the starter's file by the name of its field, or one for each language if it is translated."""
        translated = {f"starter_{tag}": f"starter.{tag}.py" for tag in languages_of(files)}
        is_translated = any(f"{self.folder}/{file}" in files for file in translated.values())
        is_imported = f"{self.folder}/tests.py" in files
        return translated if is_translated and not is_imported else {"starter": "starter.py"}

    def attachments(self, files: Files) -> list[str]:
        return sorted(
            path.partition("/")[2] for path in files if re.fullmatch(rf"{re.escape(self.folder)}/[^/]+\.csv", path)
        )

    def read(self, files: Files) -> Tables:
        statement = {tag: text_in(files, f"{self.folder}/statement.{tag}.md") for tag in languages_of(files)}
        if self.has_own_checks(files):
            return {"statement": statement}
        tables = tables_in(files, self.path)
        mistakes = [
            row | {"code": text_in(files, f"{self.folder}/mistakes/{row['id']}.py")}
            for row in _as_rows(tables.pop("mistakes", None))
        ]
        others = [
            {"id": found[1], "code": text_in(files, path)}
            for path in files
            if (found := re.fullmatch(rf"{re.escape(self.folder)}/solutions/([^/]+)\.py", path))
        ]
        judges = _as_rows(tables.get("judge"))
        for judge in judges:
            if isinstance(conditions := judge.pop("conditions", None), dict):
                judge["condition"] = [{"id": name, "title": title} for name, title in conditions.items()]
        scripts = {name: text_in(files, f"{self.folder}/{file}") for name, file in self._scripts(files).items()}
        rows = {"mistake": mistakes, "other": sorted(others, key=lambda row: row["id"]), "judge": judges}
        return tables | scripts | rows | {"statement": statement}

    def _scripts(self, files: Files) -> dict[str, str]:
        return SCRIPTS | self._starters(files)

    def changes_for(self, files: Files, tables: Tables) -> Changes:
        tables = dict(tables)
        languages = languages_of(files)
        statement = as_text(tables.pop("statement", None), languages)
        changes: Changes = {f"statement.{tag}.md": _file_content(statement.get(tag)) or b"" for tag in languages}
        if not self.has_own_checks(files):
            present = self.read(files)
            changes |= {f"mistakes/{row['id']}.py": None for row in present["mistake"]}
            changes |= {f"solutions/{row['id']}.py": None for row in present["other"]}
            changes |= {file: _file_content(tables.pop(name, None)) for name, file in self._scripts(files).items()}
            mistakes = _by_id(tables.pop("mistake", None))
            changes |= {f"mistakes/{name}.py": _file_content(row.pop("code", None)) for name, row in mistakes.items()}
            for name, row in _by_id(tables.pop("other", None)).items():
                changes[f"solutions/{name}.py"] = _file_content(row.get("code")) or b""
            judges = _by_id(tables.get("judge"))
            for judge in judges.values():
                conditions = _by_id(judge.pop("condition", None))
                judge["conditions"] = {name: row.get("title", "") for name, row in conditions.items()} or None
            changes |= {
                "solution.py": changes["solution.py"] or b"",
                "exercise.toml": as_toml(tables | {"judge": judges or None, "mistakes": mistakes or None}),
            }
        return {f"{self.folder}/{path}": content for path, content in changes.items()}

    def minimal_lesson(self, files: Files) -> Files:
        pauses = {path: files[path] for path in pause_paths(files)}
        return {**supporting_files(files, self.folder), **pauses, **self.edited_files(files)}

    def place_of(self, files: Files, path: str, place: str) -> str | None:
        folder, _slash, name = path.partition("/")
        if folder != self.folder:
            return None
        tables = self.read(files)

        def row_place(slot: str, row_id: str) -> str:
            ids = [row["id"] for row in tables.get(slot, ())]
            return f"{slot} {ids.index(row_id) + 1}" if row_id in ids else ""

        kind, _slash, file = name.partition("/")
        if kind in ROW_FOLDERS and (row := row_place(ROW_FOLDERS[kind], PurePosixPath(file).stem)):
            return f"{row}, code"
        if name != "exercise.toml":
            return {file: slot for slot, file in self._scripts(files).items()}.get(name, name.partition(".")[0])
        if (found := re.match("mistakes, ([^,]+)(.*)", place)) and (row := row_place("mistake", found[1])):
            return f"{row}{found[2]}"
        if (found := re.match(r"judge,? (\w+),? ?(\w*)", place)) and (row := row_place("judge", found[1])):
            return f"{row}, {found[2].replace('conditions', 'condition')}".rstrip(", ")
        return re.sub(r"^(examples|libraries|functions) .*", r"\1", place)


def _as_rows(tables: Any) -> list[Tables]:
    """Return TOML tables, such as [mistakes.ID], as rows with an id."""
    named = tables.items() if isinstance(tables, dict) else ()
    return [{**table, "id": name} for name, table in named if isinstance(table, dict)]


def _by_id(rows: Any) -> dict[str, Tables]:
    return {str(row.get("id")): dict(row, id=None) for row in rows_of(rows)}


def _file_content(text: Any) -> bytes | None:
    """Return the text with one final line break, or None if it is blank."""
    if not text or not str(text).strip():
        return None
    return (str(text).strip("\n") + "\n").encode(errors="replace")
