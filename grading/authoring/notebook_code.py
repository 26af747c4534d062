"""Turn a notebook's code cells into an exercise's solution, starter and tests."""

import re
import sys
from dataclasses import dataclass, field
from textwrap import dedent

from grading.authoring.folders import slug
from grading.authoring.imported import Remark
from grading.authoring.notebook_cells import HIDDEN, SOLUTION, NotebookCell
from grading.authoring.notebook_names import CellNames, names_of
from grading.lessons.tests_file import BEGIN_HIDDEN, END_HIDDEN
from grading.sandbox.libraries import SCIENTIFIC_PACKAGES, STUBBED_PACKAGES, package_of
from grading.source.isolated import parse_isolated
from grading.text import Bilingual
from grading.text.translation import _, as_text

YOUR_CODE = as_text(_("# YOUR CODE HERE"))
_AVAILABLE = {*sys.stdlib_module_names, *SCIENTIFIC_PACKAGES, *STUBBED_PACKAGES, "nose", "pytest"}
_AUTOTEST = re.compile(r"^[ \t]*+#++[ \t]*+(?:HASHED )?AUTOTEST\b", re.MULTILINE)
_INTROSPECTION = re.compile(
    r"\b(?:getsource|redirect_stdout|sys\.stdout|patch)\b|\b(?:globals|locals|dir|vars)\(\)|\.__code__"
)
_DATA_FILE = re.compile(
    r"""["']([\w ./:-]{1,200}\.(?:csv|tsv|txt|npy|npz|json|xlsx?|pkl|mat|parquet))["']""", re.IGNORECASE
)


@dataclass
class NotebookCode:
    """Works out which code cells are usable tests, which names they ask for, and which cells they need."""

    cells: list[NotebookCell]
    language: str
    tests: dict[str, NotebookCell] = field(default_factory=dict)  # by id
    asked: dict[str, None] = field(default_factory=dict)  # an ordered set of the student's names that tests use
    left_out: list[Remark] = field(default_factory=list)
    changed: list[Remark] = field(default_factory=list)

    def __post_init__(self) -> None:
        scanned = parse_isolated(*map(_full_source, self.cells))
        self._names = {cell.number: names_of(source) for cell, source in zip(self.cells, scanned, strict=True)}
        self._answers_behind: dict[str, set[str]] = {}  # by name, the student's answers that its value comes from
        self._unavailable: dict[str, str] = {}  # by imported name, its module if grading lacks that
        self._student_names_used: dict[int, list[str]] = {}  # by cell number
        student_names: dict[str, None] = {}
        imported: set[str] = set()
        for cell in self.cells:
            names = self._names[cell.number]
            imported |= names.modules.keys()
            self._unavailable |= {
                name: module for name, module in names.modules.items() if package_of(module) not in _AVAILABLE
            }
            self._student_names_used[cell.number] = [name for name in student_names if name in names.needs]
            answers = {answer for name in names.needs for answer in self._answers_behind.get(name, ())}
            if cell.is_answer:
                written = (*names.binds, *sorted(names.changes))
                defined = dict.fromkeys(name for name in written if name not in imported)
                student_names |= defined
                self._answers_behind |= {name: {name} for name in defined}
            else:
                rebound = names.binds.keys() - (names.needs if cell.is_test else set())
                student_names = {name: None for name in student_names if name not in rebound}
                self._answers_behind |= dict.fromkeys(rebound, answers)
            if cell.is_test:
                self._add_test(cell, names, answers)
            self._add_remarks(cell, names)
        self._test_ids = {cell.number: name for name, cell in self.tests.items()}
        self._setup_cells = self._find_setup_cells()
        for cell in self.cells:
            if cell.number in self._setup_cells or cell.number in self._test_ids:
                self.asked |= dict.fromkeys(self._student_names_used[cell.number])

    @property
    def uses_sklearn(self) -> bool:
        modules = (module for names in self._names.values() for module in names.modules.values())
        return "sklearn" in map(package_of, modules)

    def solution(self) -> str:
        return _join_cells([cell.text("", SOLUTION) for cell in self.cells if not cell.is_test])

    def starter(self) -> str:
        def blanked(cell: NotebookCell) -> str:
            stub = "{0}" + YOUR_CODE[self.language] + "\n{0}raise NotImplementedError"
            shown = (piece for piece in cell.pieces if piece.region in ("", SOLUTION))
            return "\n".join(stub.format(piece.indent) if piece.region else piece.text for piece in shown)

        return _join_cells([blanked(cell) for cell in self.cells])

    def tests_file(self) -> str:
        """Return tests.py. Its visible parts run without the hidden ones, so a cell that needs those is hidden too."""
        parts = []
        hidden_names: set[str] = set()  # whose values come from hidden tests, and so are missing without them
        hidden_parts = map(names_of, parse_isolated(*(dedent(cell.text(HIDDEN)) for cell in self.cells)))
        for cell, hidden in zip(self.cells, hidden_parts, strict=True):
            names = self._names[cell.number]
            source = _full_source(cell)
            if names.needs & hidden_names:
                source = f"### {BEGIN_HIDDEN}\n{cell.text('', SOLUTION, HIDDEN)}\n### {END_HIDDEN}"
                hidden = names
            hidden_names = (hidden_names - names.binds.keys()) | (hidden.binds.keys() - hidden.modules.keys())
            is_kept = cell.number in self._test_ids or cell.number in self._setup_cells
            if imports := (hidden if is_kept else names).imports:
                parts.append("# %%\n" + "".join(f"{line}\n" for line in imports))
            if is_kept:
                heading = f"# %% test {self._test_ids[cell.number]}" if cell.number in self._test_ids else "# %%"
                parts.append(f"{heading}\n{_escape_cell_breaks(source)}\n")
        return "\n".join(parts)

    def _add_test(self, cell: NotebookCell, names: CellNames, answers: set[str]) -> None:
        """Keep a test cell that can be graded, or else note why it is left out."""
        later_answers = [other for other in self.cells if other.is_answer and other.number > cell.number]
        redefined = answers & {name for other in later_answers for name in self._names[other.number].binds}
        used = sorted(names.needs | names.binds.keys())
        unavailable = [self._unavailable[name] for name in used if name in self._unavailable]
        if reason := _why_untestable(cell, answers, unavailable, sorted(redefined)):
            self.left_out.append(Remark(cell.name, reason))
            return
        name = slug(cell.grade_id, 34) or "test"
        if name in self.tests or not cell.grade_id:
            name = f"{name}-{cell.number}"
        self.tests[name] = cell
        if _AUTOTEST.search(_full_source(cell)):
            self._note(cell, _("its AUTOTEST lines are not run; the rest is"))
        if names.ends_in_arithmetic:
            self._note(cell, _("if it ends in a number to give partial credit, it now earns all of its points or none"))

    def _add_remarks(self, cell: NotebookCell, names: CellNames) -> None:
        if cell.is_answer and cell.is_graded:
            reason = _(
                "code that is marked by hand stays in the starter, without its points (%(points)s)",
                points=f"{cell.points:g}",
            )
            self.left_out.append(Remark(cell.name, reason))
        if not cell.is_test:
            for module in sorted(set(map(package_of, names.modules.values())) - _AVAILABLE):
                self._note(cell, _("%(module)s is not available in grading", module=module))
        for file in dict.fromkeys(_DATA_FILE.findall(_full_source(cell))):
            reason = _(
                "%(file)s is not in the notebook; in grading, code reads only attached CSV files, by their bare name",
                file=file,
            )
            self._note(cell, reason)

    def _find_setup_cells(self) -> set[int]:
        """Return the numbers of the provided cells that the tests depend on. The others are demonstrations."""
        needed: set[str] = set()
        chosen = set()
        for cell in reversed(self.cells):
            names = self._names[cell.number]
            is_needed = needed & ((names.binds.keys() - names.modules.keys()) | names.changes)
            if is_needed and not cell.is_answer and cell.number not in self._test_ids:
                chosen.add(cell.number)
            if cell.number in chosen or cell.number in self._test_ids:
                needed |= names.needs - {*self._student_names_used[cell.number]}
        return chosen

    def _note(self, cell: NotebookCell, reason: str) -> None:
        self.changed.append(Remark(cell.name, reason))


def _why_untestable(
    cell: NotebookCell, answers: set[str], unavailable: list[str], redefined: list[str]
) -> Bilingual | None:
    if not cell.points:
        return _("the test is worth no points, so it is not graded")
    if unavailable:
        module = package_of(unavailable[0])
        return _("the test uses %(module)s, which is not available", module=module)
    if found := _INTROSPECTION.search(_full_source(cell)):
        return _("the test uses %(found)s, which cannot see the student's code from another process", found=found[0])
    if not answers and _AUTOTEST.search(_full_source(cell)):
        return _("AUTOTEST lines need nbgrader's templates; write them as assertions")
    if not answers:
        return _("the test uses nothing that the student writes")
    if redefined:
        return _(
            "a later answer defines %(name)s again, and tests see only its last value; rename one of them",
            name=redefined[0],
        )
    return None


def _full_source(cell: NotebookCell) -> str:
    """Return the cell's source, with its hidden tests between their markers."""
    shown = (piece for piece in cell.pieces if piece.region in ("", SOLUTION, HIDDEN))
    hidden = "{0}### " + BEGIN_HIDDEN + "\n{1}\n{0}### " + END_HIDDEN
    texts = (hidden.format(piece.indent, piece.text) if piece.region == HIDDEN else piece.text for piece in shown)
    return "\n".join(texts)


def _escape_cell_breaks(source: str) -> str:
    """Alter any `# %%` comment of the author's, so that it does not start another cell."""
    return re.sub(r"(?m)^# %%", "# % %", source).strip("\n")


def _join_cells(sources: list[str]) -> str:
    return "\n".join(f"# %%\n{_escape_cell_breaks(source)}\n" for source in sources if source.strip())
