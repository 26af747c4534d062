"""A submission, loaded: its files as modules, each with only the statements that are needed."""

import ast
import builtins
import difflib
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any

from grading.sandbox.inside.faults import Fault, OutOfTime, explain, fault, summary
from grading.sandbox.inside.imports import Imports
from grading.sandbox.inside.parsing import parse
from grading.sandbox.inside.selection import Step, compile_step, is_main_guard, is_stub, scan, select
from grading.sandbox.inside.stand_ins import NOTEBOOK_BUILT_INS
from grading.sandbox.inside.syntax_errors import syntax_fault
from grading.sandbox.libraries import DEFAULT_LIBRARIES

_FILE_MARKER = re.compile(r"^# %% file: (.+)$", re.MULTILINE)
_STAR_IMPORT = re.compile(r"from\s+numpy\s+import\s+\*")


@dataclass
class File:
    name: str  # as it would be imported from the top of its zip
    source: str
    steps: list[Step] = field(default_factory=list)
    chosen: list[Step] = field(default_factory=list)


def _files(source: str) -> Iterator[File]:
    """Leading blank lines keep the numbering of the whole."""
    first, *named = _FILE_MARKER.split(source)
    if first.strip() or not named:
        yield File("submission", first)
    offset = first.count("\n")
    for path, text in zip(named[::2], named[1::2], strict=True):
        name = str(PurePosixPath(path).with_suffix("")).replace("/", ".").removesuffix(".__init__")
        yield File(name, "\n" * offset + text)
        offset += text.count("\n")


class Program:
    def __init__(
        self,
        source: str,
        functions: list[str],
        libraries: Sequence[str] = DEFAULT_LIBRARIES,
        *,
        variables: bool = False,
    ) -> None:
        """With `variables`, some of the required names may be plain values."""
        self.skipped: list[dict[str, Any]] = []
        self.syntax_errors: list[Fault] = []
        self.imports = Imports(libraries, self._own_module)
        self._functions, self._libraries = functions, libraries
        self._has_star_import = bool(_STAR_IMPORT.search(source))
        self._unreadable: dict[str, Fault] = {}
        self._undefined: dict[str, Fault] = {}  # why a name that the file meant to define is not there
        self._modules: dict[str, ModuleType] = {}
        self._is_first_load = True
        self.files = list(_files(source))
        for file in self.files:
            self._read(file)
        self._homes = {name: home for name in functions if (home := self._home_of(name))}
        for file in self.files:
            self._choose(file, variables=variables)

    def load(self) -> None:
        """Run the chosen statements, in fresh modules."""
        self._modules, self._undefined = {}, dict(self._unreadable)
        for file in self._homes.values():
            self._module(file)
        self._is_first_load = False

    def find(self, name: str) -> Callable[..., Any] | Fault:
        found = getattr(self._module(self._homes[name]), name, None) if name in self._homes else None
        return found if callable(found) else self._undefined.get(name) or self._missing(name)

    def names_beside(self, name: str) -> dict[str, Any]:
        """The globals of the module that should define it."""
        return vars(self._module(self._homes[name])) if name in self._homes else {}

    def unbind(self, name: str) -> None:
        self.names_beside(name).pop(name, None)
        self._undefined.pop(name, None)

    def explain(self, error: BaseException) -> Fault:
        if isinstance(error, NameError) and error.name in self._undefined:
            return self._undefined[error.name]
        return explain(error, self._libraries, has_star_import=self._has_star_import)

    def _read(self, file: File) -> None:
        parsed = parse(file.source)
        for lines in parsed.magics:
            self._skip(lines, fault("skipped-magic"))
        for broken in parsed.broken:
            self._note_broken((broken.first_line, broken.last_line), broken.fault, broken.defines)
        written = {getattr(each, "name", "") for each in parsed.statements if not is_stub(each)} | {*self._unreadable}
        for statement in parsed.statements:
            lines = (statement.lineno, statement.end_lineno or statement.lineno)
            if is_main_guard(statement):
                self._skip(lines, fault("skipped-main"))
            elif is_stub(statement) and (name := getattr(statement, "name", "")) in written:
                self._skip(lines, fault("skipped-stub", near=name))
            elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
                try:
                    file.steps.append(compile_step(statement))
                except (SyntaxError, RecursionError, MemoryError) as error:
                    why = syntax_fault(error, "", getattr(error, "lineno", None) or lines[0])
                    self._note_broken(lines, why, [getattr(statement, "name", "")])
        scan(file.steps)

    def _home_of(self, name: str) -> File | None:
        """A zip may hold the starter too."""
        binding = [(is_stub(step.node), file) for file in self.files for step in file.steps if name in step.binds]
        return min(binding, key=lambda pair: pair[0])[1] if binding else self.files[0] if self.files else None

    def _choose(self, file: File, *, variables: bool) -> None:
        wanted = {name for name, home in self._homes.items() if home is file}
        for other in self.files:
            if other is not file and file.name.rpartition(".")[2] in (words := set(re.findall(r"\w+", other.source))):
                wanted |= {name for step in file.steps for name in step.binds & words}
        # Any statement may have a part in a variable's value.
        defined = {getattr(step.node, "name", "") for step in file.steps}
        is_whole = variables and any(step.binds & wanted - defined for step in file.steps)
        file.chosen = list(file.steps) if is_whole else select(file.steps, wanted)
        chosen, run = set(file.chosen), None
        for step in file.steps:
            if step in chosen or step.imported_module:
                run = None
                if step not in chosen and not self._is_importable(str(step.imported_module)):
                    self._skip(step.lines, fault("skipped-import", module=str(step.imported_module)))
            elif run:
                run["last_line"] = step.lines[1]
            else:
                run = self._skip(step.lines, fault("skipped-unneeded"))

    def _is_importable(self, module: str) -> bool:
        return self.imports.is_available(module) or bool(self._files_under(module.lstrip(".")))

    def _files_under(self, name: str) -> list[File]:
        """A zip's top may be any folder, so the end of a path is enough."""
        is_library = self.imports.is_available(name)
        return [file for file in self.files if not is_library and (not name or f".{name}." in f".{file.name}.")]

    def _own_module(self, name: str) -> ModuleType | None:
        if not (files := self._files_under(name)):
            return None
        if file := next((file for file in files if f".{file.name}".endswith(f".{name}")), None):
            package = self._module(file)
        else:
            package = ModuleType(name)

        def inner(member: str) -> ModuleType:
            if (found := self._own_module(f"{name}.{member}".lstrip("."))) is None:
                raise AttributeError(f"module {name!r} has no attribute {member!r}")
            return found

        vars(package).setdefault("__getattr__", inner)
        return package

    def _module(self, file: File) -> ModuleType:
        if file.name not in self._modules:
            module = self._modules[file.name] = ModuleType(file.name if len(self.files) == 1 else f"sent_{file.name}")
            sys.modules[module.__name__] = module  # dataclasses and pickle look their module up
            vars(module)["__builtins__"] = {**vars(builtins), **NOTEBOOK_BUILT_INS, "__import__": self.imports}
            for step in file.chosen:
                self._run(step, module)
        return self._modules[file.name]

    def _run(self, step: Step, module: ModuleType) -> None:
        try:
            exec(step.code, vars(module))
        except OutOfTime:
            raise
        except BaseException as error:
            why = self.explain(error)
            self._undefined.update(dict.fromkeys(step.binds, why))
            if why["id"] == "import-refused" and step.imported_module:
                self._skip(step.lines, fault("skipped-import", module=why["values"]["module"]))
            else:
                self._skip(step.lines, fault("skipped-failed", error=summary(error)))

    def _skip(self, lines: tuple[int, int], reason: Fault) -> dict[str, Any]:
        entry = {"first_line": lines[0], "last_line": lines[1], "reason": reason}
        if self._is_first_load and entry not in self.skipped[-1:]:
            self.skipped.append(entry)
        return entry

    def _note_broken(self, lines: tuple[int, int], why: Fault, defines: list[str]) -> None:
        self.syntax_errors.append(why)
        self._unreadable.update(dict.fromkeys(defines, why))
        self._skip(lines, why)

    def _missing(self, name: str) -> Fault:
        defined = {getattr(step.node, "name", ""): step for file in self.files for step in file.steps}
        others = {other.lower(): other for other in defined if other and other not in self._functions}
        for near in difflib.get_close_matches(name.lower(), others, n=1, cutoff=0.7):
            return fault("function-misnamed", [defined[others[near]].lines[0]], near=others[near])
        return fault("function-missing")
