"""Create a lesson's folder, and make ids from names."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from grading.lessons import Lesson, files_of_lesson
from grading.text import LessonError

TEMPLATE = Path(__file__).parent / "template"


def write_example(folder: Path) -> None:
    """Write a small working lesson, with a pause and a coding exercise."""
    files = {file.relative_to(TEMPLATE).as_posix(): file.read_bytes() for file in files_of_lesson(TEMPLATE)}
    files["lesson.toml"] = files["lesson.toml"].replace(b'id = "template"', f'id = "{id_for_folder(folder)}"'.encode())
    write_folder(folder, files)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files, given by relative path, in a folder that is new or holds only hidden files, such as Git's."""
    if folder.is_dir() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise LessonError.at(folder, "", "is not empty; name a new folder, so that nothing is overwritten")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LessonError.at(folder, "", f"cannot be created: {error.strerror}") from error
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def id_for_folder(folder: Path) -> str:
    return slug(folder.resolve().name) or "lesson"


def slug(name: str, length: int = 40) -> str:
    """Make an id from a name: "Aula 4 – Árvores" gives "aula-4-arvores"."""
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", unaccented.lower()))[:length].rstrip("-")


def lesson_files(lesson: Lesson) -> dict[str, bytes]:
    """Return the content of the lesson's files, by their paths in its folder."""
    return {file.relative_to(lesson.folder).as_posix(): file.read_bytes() for file in files_of_lesson(lesson.folder)}
