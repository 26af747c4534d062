"""Digests that change when a lesson does, or when what judges one of its exercises does."""

import hashlib
import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

REFERENCE = "reference_impl"
# Files that cannot affect a grade. solution.py can, as checks may import it.
NOT_JUDGING = ("starter*.py", "figures.py", "explorer.py", "*.md", "exercise.toml")
NOT_JUDGING_AT_TOP = ("pauses", "images", "lesson.toml", "labels.toml", "explorer.toml", "demo.toml")


def files_of_lesson(folder: Path) -> list[Path]:
    """Return the author's files, without hidden ones and Python's caches."""
    return [folder.joinpath(*parts) for parts in _relative_paths(folder)]


def _relative_paths(folder: Path) -> list[tuple[str, ...]]:
    """Return the sorted paths of the files under `folder`, each as a tuple of its parts."""
    found = []
    for entry in os.scandir(folder) if folder.is_dir() else ():
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir(follow_symlinks=False):
            found += [(entry.name, *parts) for parts in _relative_paths(folder / entry.name)]
        elif entry.is_file():
            found.append((entry.name,))
    return sorted(found)


def lesson_version(folder: Path) -> str:
    """Return a digest of every file in the lesson."""
    digest = hashlib.sha256()
    for file in files_of_lesson(folder):
        with file.open("rb") as stream:
            digest.update(bytes(file.relative_to(folder)) + b"\0" + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def code_version(exercise: Path) -> str:
    """Return a digest of the Python and data that an exercise's checks can use, with `reference_impl` if named."""
    return hashlib.sha256(digest_with_reference(exercise.parent, _judging_files(exercise)).encode()).hexdigest()[:16]


def digest_with_reference(folder: Path, files: list[Path]) -> str:
    """Return a digest of the folder's `files`, followed by one of `reference_impl` if their Python names it."""
    digest = _digest(folder, files)
    reference = find_spec(REFERENCE)
    names_reference = any(REFERENCE.encode() in file.read_bytes() for file in files if file.suffix == ".py")
    if reference and reference.origin and names_reference:
        package = Path(reference.origin).parent
        digest += _digest(package, files_of_lesson(package))
    return digest


def plain_exercise_version(exercise: Path) -> str:
    """Return a digest of an exercise with no checks.py, which can use nothing outside its folder."""
    files = (file for file in files_of_lesson(exercise) if file.parent != exercise / "solutions")
    return _digest(exercise, (file for file in files if _can_affect_grades(file.name)))[:16]


def scripts_version(exercise: Path) -> str:
    """Return a digest of the Python alone. Stored snapshots are named by it, so its definition must not change."""
    scripts = (file for file in _judging_files(exercise) if file.suffix == ".py")
    tops = {file: file.relative_to(exercise.parent).parts[0] for file in scripts}
    return _digest(exercise.parent, (file for file, top in tops.items() if top.isidentifier() or top == file.name))[:16]


def _judging_files(exercise: Path) -> list[Path]:
    """Return the files that can affect a grade: the exercise's, and the lesson's outside other exercises."""
    paths = _relative_paths(exercise.parent)
    other_exercises = {parts[0] for parts in paths if parts[1:] == ("exercise.toml",)} - {exercise.name}
    skipped = {*other_exercises, *NOT_JUDGING_AT_TOP}
    kept = (parts for parts in paths if parts[0] not in skipped and _can_affect_grades(parts[-1]))
    return [exercise.parent.joinpath(*parts) for parts in kept]


def _can_affect_grades(file_name: str) -> bool:
    return not any(fnmatchcase(file_name, pattern) for pattern in NOT_JUDGING)


def _digest(folder: Path, files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for name in sorted(file.relative_to(folder).as_posix() for file in files):
        digest.update(os.fsencode(name) + b"\0" + (folder / name).read_bytes().replace(b"\r\n", b"\n") + b"\0")
    return digest.hexdigest()
