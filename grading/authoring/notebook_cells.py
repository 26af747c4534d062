"""Read the cells of an nbgrader source notebook, with the marked regions of each."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from grading.authoring.import_errors import import_error, too_large
from grading.text import Bilingual, LessonError, decode_text
from grading.text.translation import _

MAX_CONTAINERS = 500_000  # JSON arrays and objects
MAX_CELLS = 1000
MAX_CHARACTERS = 200_000
MAX_IMAGES = 300
SOLUTION = "SOLUTION"
HIDDEN = "HIDDEN TESTS"
MARK_SCHEME = "MARK SCHEME"
_MARKER = re.compile(rf"(BEGIN|END) ({SOLUTION}|{HIDDEN}|{MARK_SCHEME})")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_STUDENT_VERSION = _(
    "this is the students' version, with no solutions; import the notebook in nbgrader's source folder"
)
_OTTER = re.compile(
    r"^(?:# ?|```\n)(?:BEGIN QUESTION|BEGIN ASSIGNMENT|ASSIGNMENT CONFIG)\b|\botter\.Notebook\(", re.MULTILINE
)
_OTTER_NOTEBOOK = _("is an otter-grader notebook, and only nbgrader's can be imported")
_DAMAGED = _("is not a whole notebook of format 4; open it in Jupyter and save it again")


@dataclass(frozen=True)
class Piece:
    """Consecutive lines of a cell: a marked region, or the text between regions."""

    region: str  # empty outside any
    text: str
    indent: str = ""  # of the region's marker


@dataclass(frozen=True)
class NotebookCell:
    number: int
    kind: Literal["code", "markdown", "raw"]
    grade_id: str
    is_graded: bool
    is_answer: bool
    is_task: bool
    points: float
    pieces: tuple[Piece, ...]
    images: dict[str, str]  # base64, by name

    @property
    def name(self) -> Bilingual:
        suffix = f" ({self.grade_id})" if self.grade_id else ""
        return _("cell %(number)s%(suffix)s", number=self.number, suffix=suffix)

    @property
    def is_test(self) -> bool:
        return self.kind == "code" and self.is_graded and not self.is_answer

    def text(self, *regions: str) -> str:
        """Return the text of these regions, where "" is what lies outside any."""
        return "\n".join(piece.text for piece in self.pieces if piece.region in regions).strip("\n")


def read_cells(file: Path, data: bytes) -> list[NotebookCell]:
    """Return the notebook's cells. Raises LessonError if it is damaged, too large or not in Python."""
    text = (decode_text(data) or "").removeprefix("\ufeff")
    if text.count("[") + text.count("{") > MAX_CONTAINERS:
        raise import_error(file, _("has too many outputs; clear them"))
    try:
        notebook = json.loads(text)
        if len(notebook["cells"]) > MAX_CELLS:
            raise import_error(file, too_large(MAX_CELLS, _("cells")))
        language = str((notebook.get("metadata", {}).get("kernelspec") or {}).get("language", "python"))[:40]
        if not language.lower().startswith("python"):
            raise import_error(file, _("is in %(language)s, not Python", language=language))
        written = "".join("".join(cell.get("source", "")) for cell in notebook["cells"])
        if any(_OTTER.search("".join(cell.get("source", ""))) for cell in notebook["cells"]):
            raise import_error(file, _OTTER_NOTEBOOK)
        if written.count("![") > MAX_IMAGES:
            raise import_error(file, too_large(MAX_IMAGES, _("images")))
        if len(written) > MAX_CHARACTERS:
            raise import_error(file, too_large(MAX_CHARACTERS, _("characters")))
        return [_read_cell(file, number, cell) for number, cell in enumerate(notebook["cells"], 1)]
    except json.JSONDecodeError as error:
        raise import_error(file, _DAMAGED, error.lineno) from error
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise import_error(file, _DAMAGED) from error


def _read_cell(file: Path, number: int, cell: dict[str, Any]) -> NotebookCell:

    place = _("cell %(number)s", number=number)
    metadata = cell.get("metadata", {}).get("nbgrader") or {}
    source = _UNPRINTABLE.sub("", re.sub("\r\n?", "\n", "".join(cell.get("source", ""))))
    try:
        pieces = _split_regions(source)
    except ValueError as error:
        raise LessonError.at(file, place, _("BEGIN %(error)s and END %(error)s do not pair up", error=error)) from error
    try:
        points = float(metadata.get("points") or 0)
    except ValueError:
        points = math.nan
    if not 0 <= points <= 1e6:
        raise LessonError.at(file, place, _("its points must be a number, such as 1.5"))
    has_region = any(piece.region == SOLUTION for piece in pieces)
    if metadata.get("solution") and not has_region:
        if "checksum" in metadata and re.search("YOUR (CODE|ANSWER) HERE", source):
            raise LessonError.at(file, place, _STUDENT_VERSION)
        pieces = [Piece(piece.region or SOLUTION, piece.text) for piece in pieces]
    attached = (cell.get("attachments") or {}).items()
    return NotebookCell(
        number,
        cell["cell_type"] if cell["cell_type"] in ("code", "markdown") else "raw",
        " ".join(_UNPRINTABLE.sub("", str(metadata.get("grade_id") or "")).split())[:80],
        is_graded=bool(metadata.get("grade")),
        is_answer=bool(metadata.get("solution")) or has_region,
        is_task=bool(metadata.get("task")),
        points=points,
        pieces=tuple(pieces),
        images={name: "".join(next(iter(kinds.values()), "")) for name, kinds in attached},
    )


def _split_regions(source: str) -> list[Piece]:
    """Split a cell at its markers, which count anywhere in a line. Raises ValueError with an unpaired region's name."""
    pieces = []
    lines: list[str] = []
    region = indent = ""
    for line in source.split("\n"):
        marker = _MARKER.search(line)
        if not marker:
            lines.append(line)
            continue
        edge, name = marker.groups()
        if region != ("" if edge == "BEGIN" else name):
            raise ValueError(region or name)
        if lines or region:
            pieces.append(Piece(region, "\n".join(lines), indent))
        lines = []
        region = name if edge == "BEGIN" else ""
        indent = line[: len(line) - len(line.lstrip())]
    if region:
        raise ValueError(region)
    return [*pieces, Piece("", "\n".join(lines))] if lines else pieces
