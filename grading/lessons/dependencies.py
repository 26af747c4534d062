"""Digests of all that a lesson's drawings, or one of its exercises, can depend on. Rewording changes none of them.

Python can read any file. So a file counts unless it is content (a text, an image, another exercise) that no Python
which counts refers to by name.
"""

import hashlib
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

from grading.lessons.trust import has_checks
from grading.lessons.versions import NOT_JUDGING_AT_TOP, digest_with_reference, files_of_lesson

_DRAWING_FILES = ("figures.py", "explorer.py", "labels.toml")
# An import statement, or a string with no space in it, as a path has.
_REFERENCES = re.compile(r"""\bfrom\s+\S+\s+import\s*\([^)]*|\b(?:from\s+\S+\s+)?import\b(?:\\\n|.)*|["'][^\s"']+""")


def drawing_version(folder: Path) -> str:
    """Return a digest of what the lesson's figures and explorer are drawn from."""
    return _digest(folder, _files_in_reach(folder, _DRAWING_FILES))


def exercise_files_version(exercise: Path) -> str:
    """Return a digest of the files that an exercise's Python can use: solutions, starters and mistakes included."""
    if has_checks(exercise):
        return _digest(exercise.parent, _files_in_reach(exercise.parent, [exercise.name]))
    return _digest(exercise, [file for file in files_of_lesson(exercise) if not _is_wording(file)])


def _digest(folder: Path, files: list[Path]) -> str:
    return hashlib.sha256(f"{_release()} {digest_with_reference(folder, files)}".encode()).hexdigest()


@cache
def _release() -> str:
    from importlib.metadata import version  # slow to import, and grading needs none

    return version("margem")


def _is_wording(file: Path) -> bool:
    return file.suffix == ".md" or file.name == "exercise.toml"


def _files_in_reach(folder: Path, entry_points: Collection[str]) -> list[Path]:
    """Return the entry points, the lesson's shared code and data, and whatever else their Python names."""
    tops = {file: file.relative_to(folder).parts[0] for file in files_of_lesson(folder)}
    exercises = {top for file, top in tops.items() if file == folder / top / "exercise.toml"}
    wording = {file.name for file in tops if _is_wording(file)}
    left_out = {*exercises, *NOT_JUDGING_AT_TOP, *_DRAWING_FILES, *wording} - {*entry_points}
    while True:
        files = [file for file, top in tops.items() if top not in left_out and file.name not in wording & left_out]
        python = b"\n".join(file.read_bytes() for file in files if file.suffix == ".py").decode(errors="replace")
        names = {name for found in _REFERENCES.findall(python) for name in re.findall(r"[\w.-]+", found)}
        names |= {word for name in names for word in name.split(".")}
        if not (named := {name for name in left_out if name.removesuffix(".py") in names}):
            return files
        left_out -= named
