"""Decide which of a lesson's Python may run outside the sandbox."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

_CODE_SUFFIXES = (".py", ".pyc", ".pyo", ".pyw", ".pyd", ".so", ".pth")
_CONTENT_FOLDERS = ("pauses", "images")
# Python's caches are never read for a lesson: see code.py.
_IGNORED = (".git", ".gitignore", ".gitattributes", ".DS_Store", "__pycache__")
_SANDBOXED_CODE = re.compile(
    r"(solution|inputs|judge|tests|starter(\.[\w-]+)?|(mistakes|solutions)/[A-Za-z0-9][\w.-]*)\.py", re.ASCII
)


def has_checks(exercise_folder: Path) -> bool:
    return (exercise_folder / "checks.py").is_file()


def is_untrusted(folder: Path) -> bool:
    """Whether anybody may have written this folder of a lesson. Nothing in it is ever imported."""
    return folder.name in _CONTENT_FOLDERS or ((folder / "exercise.toml").is_file() and not has_checks(folder))


def trusted_version(folder: Path) -> str | None:
    """Return a digest of the lesson's trusted Python and the files that it may read, or None if it has none.

    Two lessons with the same digest differ only in their texts, pauses, images and exercises with no checks.py.
    """
    digest = hashlib.sha256()
    has_code = False
    for path in sorted(_files(folder)):
        name = path.relative_to(folder)
        if path.is_symlink() or not path.is_file():  # a link could lead anywhere, so make the digest unique
            digest.update(os.fsencode(path.absolute()) + b"\0\0")
            has_code = True
        elif not _needs_no_trust(folder, name):
            with path.open("rb") as stream:
                digest.update(os.fsencode(name) + b"\0" + hashlib.file_digest(stream, "sha256").digest())
            has_code |= name.name.lower().endswith(_CODE_SUFFIXES)
    return digest.hexdigest() if has_code else None


def _files(folder: Path) -> Iterator[Path]:
    waiting = [folder]
    while waiting:
        for path in waiting.pop().iterdir():
            if path.name in _IGNORED:
                continue
            if path.is_dir() and not path.is_symlink():
                waiting.append(path)
            else:
                yield path


def _needs_no_trust(folder: Path, name: Path) -> bool:
    """Whether any author may change this file: it is content, or Python that runs only in the sandbox.

    Other code needs trust wherever it is, since `figures/__init__.py` would be imported in place of `figures.py`.
    """
    top, *inside = name.parts
    if not (inside and is_untrusted(folder / top)):
        return name.suffix == ".md" or name == Path("lesson.toml")
    is_sandboxed = top not in _CONTENT_FOLDERS and _SANDBOXED_CODE.fullmatch("/".join(inside))
    return bool(is_sandboxed) or not name.name.lower().endswith(_CODE_SUFFIXES)
