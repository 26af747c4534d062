"""Turn an nbgrader source notebook into a lesson. Nothing in it is run or parsed here."""

import re
from pathlib import Path

from grading.authoring.banks.labels import guess_language
from grading.authoring.banks.pictures import Pictures
from grading.authoring.folders import slug
from grading.authoring.import_errors import import_error, too_large
from grading.authoring.imported import Imported, Remark
from grading.authoring.notebook_cells import MARK_SCHEME, SOLUTION, NotebookCell, read_cells
from grading.authoring.notebook_code import NotebookCode
from grading.authoring.notebook_text import lesson_markdown
from grading.authoring.toml_text import array_table, as_file, fields, loadable_text
from grading.lessons.exercise_tables import MAX_NAMES, MAX_TESTS
from grading.lessons.plain_exercise import MAX_PYTHON_BYTES
from grading.sandbox.libraries import SCIENTIFIC_PACKAGES
from grading.source.isolated import TooComplex
from grading.text import Bilingual, LessonError, Problem, maths_problems, plain_text
from grading.text.translation import _, as_text

FOLDER = "assignment"
WORDS = {
    "pause": as_text(_("Written answers")),
    "answer": as_text(_("*Answer this under “Written answers”.*")),
    "criterion": as_text(_("Agrees with the model answer.")),
    "statement": as_text(_("Complete the starter.")),
}
_NOTHING_GRADED = _("has no test cell or written answer that can be graded; import an nbgrader source notebook")
_DESCRIPTION = re.compile(r"""\s*+(?:#++|"{3}|'{3})\s*+([^\n]{3,120}?)(?:"{3}|'{3})?[ \t]*+(?:\n|$)""")


def read_notebook(name: str, data: bytes, lesson_id: str) -> Imported:
    """Return the lesson, with an exercise for the tests and an open question for each written answer.

    Raises LessonError.
    """
    file = Path(name)
    cells = read_cells(file, data)
    # The added "the" makes English the language of a notebook with no words to tell by.
    language = guess_language([*(cell.text("") for cell in cells if cell.kind == "markdown"), "the"])
    try:
        code = NotebookCode([cell for cell in cells if cell.kind == "code"], language)
    except TooComplex:
        raise import_error(file, _("its Python is too long or too deeply nested to be read")) from None
    text = _NotebookText(cells, language)
    if not (code.tests or text.questions):
        reasons = (Problem(file, remark.name, remark.reason) for remark in (*code.left_out, *text.left_out))
        raise LessonError([Problem(file, "", _NOTHING_GRADED), *reasons])

    heading = next((line for line in text.statement.split("\n")[:20] if line.startswith("# ")), "")
    title = _title(plain_text(heading), _title(file.stem, lesson_id))
    head = ["format = 1", *fields(id=lesson_id), f'languages = ["{language}"]', *fields(title=title)]
    files = dict(text.pictures.files)
    if code.tests:
        head.append(f'exercises = ["{FOLDER}"]')
        statement = text.statement.replace(heading, "", 1).strip() or WORDS["statement"][language]
        exercise = _exercise_files(file, code, title) | {f"statement.{language}.md": as_file([statement])}
        files |= {f"{FOLDER}/{path}": content for path, content in exercise.items()}
    else:
        head += fields(intro=loadable_text(text.statement))
        reason = _("no test is left to grade this code")
        code.left_out += [
            Remark(cell.name, reason) for cell in code.cells if not cell.is_test and cell.text("", SOLUTION)
        ]
    if text.questions:
        files["pauses/1.toml"] = as_file([*fields(id="1", title=WORDS["pause"][language]), *text.questions])
    files["lesson.toml"] = as_file(head)
    return Imported(files, code.left_out + text.left_out, code.changed + text.changed)


def _exercise_files(file: Path, code: NotebookCode, title: str) -> dict[str, bytes]:
    scripts = {"solution.py": code.solution(), "starter.py": code.starter(), "tests.py": code.tests_file()}
    if max(len(script.encode()) for script in scripts.values()) > MAX_PYTHON_BYTES:
        raise import_error(file, too_large(MAX_PYTHON_BYTES, _("bytes of code")))
    if len(code.tests) > MAX_TESTS or len(code.asked) > MAX_NAMES:
        raise import_error(file, too_large(min(MAX_TESTS, MAX_NAMES), _("tests or answers")))
    lines = [*fields(title=title), f"functions = {list(code.asked)}"]
    if code.uses_sklearn:
        lines.append(f"libraries = {list(SCIENTIFIC_PACKAGES)}")
    for name, cell in code.tests.items():
        found = _DESCRIPTION.match(cell.text(""))
        described = found[1] if found and "AUTOTEST" not in found[1] else ""
        lines += ["", f"[tests.{name}]", *fields(title=_title(described, _title(cell.grade_id, name)))]
        lines.append(f"points = {cell.points:g}")
    return {"exercise.toml": as_file(lines)} | {path: script.encode() for path, script in scripts.items()}


def _title(wanted: str, fallback: str) -> str:
    """Return `wanted` on one line if it can be shown as a title, and else `fallback`."""
    title = " ".join(wanted.split())[:200]
    is_usable = title and title.isprintable() and "![" not in title and not any(maths_problems(title))
    return title if is_usable else fallback


class _NotebookText:
    """Converts the cells that are not code into a statement, and an open question for each written answer."""

    def __init__(self, cells: list[NotebookCell], language: str) -> None:
        self.pictures = Pictures()
        self._language = language
        self.questions: list[str] = []
        self.left_out: list[Remark] = []
        self.changed: list[Remark] = []
        self._ids: set[str] = set()
        parts: list[str] = []
        question_text = ""  # the latest Markdown, which is the question for the next written answer
        for cell in cells:
            is_question = cell.kind == "markdown" and cell.is_answer and cell.is_graded and cell.points > 0
            shown = self._markdown(cell, "") if cell.kind == "markdown" else ""
            parts.append(shown)
            if is_question:
                self._add_question(cell, "\n\n".join(filter(None, (question_text, shown))))
                parts.append(WORDS["answer"][language])
            elif reason := _why_left_out(cell):
                self.left_out.append(Remark(cell.name, reason))
            question_text = "" if is_question else shown or question_text
        self.statement = "\n\n".join(filter(None, parts))

    def _markdown(self, cell: NotebookCell, region: str) -> str:
        text, changes = lesson_markdown(cell.text(region), cell.images, self.pictures, self._language)
        self.changed += [Remark(cell.name, change) for change in changes]
        return text

    def _add_question(self, cell: NotebookCell, prompt: str) -> None:
        name = slug(cell.grade_id, 34)
        if not name or name in self._ids:
            name = f"{name or 'answer'}-{cell.number}"
        self._ids.add(name)
        scheme = self._markdown(cell, MARK_SCHEME) or WORDS["criterion"][self._language]
        question = {
            "type": "open",
            "id": name,
            "prompt": loadable_text(re.sub(r"\A-{3,}\s*\n", "", prompt) or name),
            "model_answer": loadable_text(self._markdown(cell, SOLUTION)),
            "criterion": [{"id": "answer", "text": loadable_text(scheme), "points": cell.points}],
        }
        self.questions += ["", *array_table("ask", question)]
        reason = _(
            "is an open question, apart from the code; set its weight in the course (it had %(points)s points)",
            points=f"{cell.points:g}",
        )
        self.changed.append(Remark(cell.name, reason))


def _why_left_out(cell: NotebookCell) -> Bilingual | None:
    if cell.kind == "raw" and cell.text("", SOLUTION).strip():
        return _("a raw cell is neither text nor code")
    if cell.is_task or (cell.kind == "markdown" and cell.is_graded and cell.points):
        return _(
            "a task that is marked by hand keeps its text, but not its points (%(points)s) or its mark scheme",
            points=f"{cell.points:g}",
        )
    if cell.kind == "markdown" and cell.is_answer:
        return _("a written answer that earns no points")
    if (cell.kind == "markdown" and any(piece.region for piece in cell.pieces)) or cell.text(MARK_SCHEME):
        return _("its part for staff only, such as a mark scheme")
    return None
