"""`margem lesson`: write, check, import and export lessons."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from app.cli import unconfined_option
from app.domain.content.catalog import BUILT_IN_FOLDERS, installed_lessons, is_optional
from grading.authoring import (
    MAX_IMPORT_BYTES,
    Remark,
    check_lesson,
    export_to_moodle,
    id_for_folder,
    import_file,
    import_replacement,
    names_by_reason,
    summarise_import,
    write_example,
    write_folder,
)
from grading.lessons import Lesson, load_lesson
from grading.runner import SandboxUnavailable
from grading.text import LANGUAGES, LessonError

NEW_FOLDER = click.Path(file_okay=False, path_type=Path)
MAX_NAMES_OF_CHANGED = 12  # the rest are noted in the pauses' files


@click.group()
def lesson() -> None:
    """Write, check, import and export lessons."""


@lesson.command()
@click.argument("folder", metavar="DIR", type=NEW_FOLDER)
def new(folder: Path) -> None:
    """Write a small working lesson in DIR, with a pause and a coding exercise."""
    with _as_command_error():
        write_example(folder)
    click.echo(f"Wrote a lesson in {folder}. Edit it, then run: margem lesson check {folder}")


@lesson.command()
@click.argument("folders", metavar="[DIR]...", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@unconfined_option
def check(folders: tuple[Path, ...], unconfined: bool) -> None:
    """Name the file and place of every problem in the lesson in DIR, or in the built-in ones.

    This runs the lesson's Python. The exit status is 1 if there is a problem.
    """
    failed = False
    for folder in folders or BUILT_IN_FOLDERS:
        with _as_command_error():
            problems = check_lesson(folder, unconfined=unconfined)
        for problem in problems:
            click.echo(problem)
        click.echo(f"{folder}: {_pluralise(len(problems), 'problem') if problems else 'no problems'}.")
        failed |= bool(problems)
    if failed:
        raise click.exceptions.Exit(1)


@lesson.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", metavar="DIR", type=NEW_FOLDER)
@click.option("--replace", metavar="LESSON", help="Keep this lesson's id, exercises, figures, explorer and rubrics.")
def import_(file: Path, folder: Path, replace: str | None) -> None:
    """Turn a GIFT or Moodle XML question bank, an nbgrader notebook or a lecture's text into a lesson in DIR.

    A lecture becomes a draft, in its own words and with no keys. Only a lecture can replace a lesson.
    """
    replaced = _find_lesson(replace) if replace else None
    with file.open("rb") as stream:
        data = stream.read(MAX_IMPORT_BYTES + 1)
    with _as_command_error():
        if replaced:
            imported = import_replacement(str(file), data, replaced)
        else:
            imported = import_file(str(file), data, id_for_folder(folder))
        write_folder(folder, imported.files)
    found = summarise_import(imported)
    *most, last = (_pluralise(number, noun) for noun, number in found.counts.items())
    click.echo(f"Found {', '.join(most)}{' and ' if most else ''}{last}.")
    _list_remarks("Left out", imported.left_out)
    _list_remarks("Changed", imported.changed, MAX_NAMES_OF_CHANGED)
    if found.is_draft:
        click.echo(f"Fill in the keys and rubrics in {folder / 'pauses'}, then run: margem lesson check {folder}")
    else:
        click.echo(f"Wrote a lesson in {folder}. Look it over, then run: margem lesson check {folder}")


def _list_remarks(heading: str, remarks: list[Remark], max_names: int | None = None, *, err: bool = False) -> None:
    if remarks:
        click.echo(f"{heading}:", err=err)
    for reason, names in names_by_reason(remarks).items():
        shown = names[:max_names]
        rest = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
        click.echo(f"  {'; '.join(shown)}{rest}\n    {reason}", err=err)


@lesson.command()
@click.argument("names", metavar="[LESSON]...", nargs=-1)
@click.option("--output", "-o", type=click.File("wb", lazy=True), default="-", help="Default: standard output.")
@click.option("--mtf", is_flag=True, help="Write blocks for the Multiple True/False plugin, not for plain Moodle.")
@click.option("--lang", type=click.Choice(LANGUAGES, case_sensitive=False), help="Default: the lesson's first.")
def export(names: tuple[str, ...], output: BinaryIO, mtf: bool, lang: str | None) -> None:
    """Write the pauses as Moodle XML.

    LESSON is a folder or an installed lesson's id. The default is the lessons that a new course starts with.
    """
    lessons = [_find_lesson(name) for name in names]
    lessons = lessons or [lesson for lesson in installed_lessons().values() if not is_optional(lesson)]
    for lesson in lessons:
        if lang and lang not in lesson.languages:
            click.echo(f"{lesson.id} is not written in {lang}, so it is exported in {lesson.languages[0]}.", err=True)
    exported = export_to_moodle(lessons, lang, mtf=mtf)
    output.write(exported.xml)
    _list_remarks("Left out", exported.left_out, err=True)
    _list_remarks("Changed", exported.changed, MAX_NAMES_OF_CHANGED, err=True)


def _find_lesson(name: str) -> Lesson:
    if (Path(name) / "lesson.toml").is_file():
        return load_lesson(Path(name))
    lessons = installed_lessons()
    if name not in lessons:
        raise click.UsageError(f"{name} is neither a lesson's folder nor an installed lesson ({', '.join(lessons)}).")
    return lessons[name]


@contextmanager
def _as_command_error() -> Iterator[None]:
    try:
        yield
    except LessonError as error:
        raise click.ClickException(str(error)) from None
    except SandboxUnavailable as error:
        advice = "If you trust the lesson, add --unsafe-no-sandbox."
        raise click.ClickException(f"The sandbox does not work here: {error}. {advice}") from None


def _pluralise(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
