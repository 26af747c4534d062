"""Load a submission's files as modules, running only the top-level statements that the required functions need."""

import ast
import builtins
import difflib
import re
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from grading.sandbox.inside.faults import Fault, OutOfTime, classify_error, error_summary, fault
from grading.sandbox.inside.imports import ImportGuard
from grading.sandbox.inside.selection import TopLevelStatement, compile_statement, scan, select
from grading.sandbox.inside.source_files import SourceFile, defined_name, files_defining, split_files
from grading.sandbox.inside.stubs import NOTEBOOK_BUILT_INS
from grading.sandbox.inside.syntax_errors import syntax_fault
from grading.source.names import is_main_guard
from grading.source.parsing import is_stub, parse

_RUN_MAGIC = re.compile(r"^%run .*?(\w+)\.(?:py|ipynb)\b", re.MULTILINE)
_STAR_IMPORT = re.compile(r"from\s+numpy\s+import\s+\*")


class StudentProgram:
    """A parsed submission. `functions` are the required names; with `variables`, some may be plain values.

    As a `script`, every statement runs, in a module called `__main__`.
    """

    def __init__(
        self, source: str, functions: list[str], libraries: Sequence[str], variables: bool = False, script: bool = False
    ) -> None:
        self.source = source
        self.skipped: list[dict[str, Any]] = []
        self.syntax_errors: list[Fault] = []
        self.script_errors: list[Fault] = []
        self.imports = ImportGuard(libraries, self._student_module)
        self._functions = functions
        self._libraries = libraries
        self._has_variables = variables
        self._is_script = script
        self._has_star_import = bool(_STAR_IMPORT.search(source))
        self._unparsable: dict[str, Fault] = {}  # the names whose definitions have syntax errors
        self._in_main: dict[str, Fault] = {}  # the names that a `__main__` block binds
        self._unknown_names: Fault | None = None  # a `%run` or `import *` that failed may have bound any name
        self._ambiguity: Fault | None = None
        self._undefined: dict[str, Fault] = {}  # why a name that the file meant to define is not there
        self._modules: dict[str, ModuleType] = {}
        self._is_first_load = True
        self.files = list(split_files(source))
        for file in self.files:
            self._compile(file)
        self._file_by_name = {name: self._defining_file(name) for name in functions}
        for file in self.files:
            self._choose_steps(file)
            self._record_unchosen(file)

    def load(self) -> None:
        """Run the chosen statements, in fresh modules."""
        self._modules = {}
        self._undefined = self._in_main | self._unparsable
        for file in self._file_by_name.values():
            self._module(file)
        self._is_first_load = False

    def find(self, name: str) -> Callable[..., Any] | Fault:
        """Return a required function, or the fault that says why it is missing."""
        if self._ambiguity:
            return self._ambiguity
        found = getattr(self._module(self._file_by_name[name]), name, None)
        if callable(found):
            return found  # type: ignore[no-any-return]
        reason = self._undefined.get(name) or self._missing_fault(name)
        if reason["id"] == "exception" and reason["lines"] and not self._has_variables:
            return fault("definition-failed", reason["lines"], line=reason["lines"][0], **reason["values"])
        return reason

    def globals_for(self, name: str) -> dict[str, Any]:
        """Return the globals of the module that should define a required name."""
        return vars(self._module(self._file_by_name[name]))

    def unbind(self, name: str) -> None:
        self.globals_for(name).pop(name, None)
        self._undefined.pop(name, None)

    def fault_for(self, error: BaseException) -> Fault:
        """Describe an error in a call. If a global is missing because top-level code failed, say which."""
        reason = self._root_fault(error)
        name = error.name if isinstance(error, NameError) else None
        if name in self._undefined and reason["id"] in ("exception", "not-allowed", "stub-used") and reason["lines"]:
            cause = reason["values"].get("error", "–")
            return fault("global-failed", reason["lines"], near=str(name), line=reason["lines"][-1], error=cause)
        return reason

    def lines_to_loop(self, stack: list[int]) -> list[int]:
        """End a stack at the loop that it is in, since the line at which time runs out is a matter of chance.

        That is the innermost `while`, or else the outermost `for` of the innermost function that is in one.
        """
        nodes = [node for file in self.files for step in file.chosen for node in ast.walk(step.node)]
        for kind, choose in ((ast.While, max), (ast.For, min)):
            spans = [range(node.lineno, (node.end_lineno or 0) + 1) for node in nodes if isinstance(node, kind)]
            for depth in reversed(range(len(stack))):
                if around := [span.start for span in spans if stack[depth] in span]:
                    return [*stack[:depth], choose(around)]
        return stack

    def _root_fault(self, error: BaseException) -> Fault:
        if isinstance(error, NameError) and error.name in self._undefined:
            return self._undefined[error.name]
        if type(error) is NameError and self._unknown_names:
            return self._unknown_names
        return classify_error(error, self._libraries, has_star_import=self._has_star_import)

    def _compile(self, file: SourceFile) -> None:
        parsed = parse(file.source)
        for lines in parsed.magics:
            self._skip(lines, fault("skipped-magic"))
        if (run := _RUN_MAGIC.search(file.source)) and not self._files_under(run[1]):
            self._unknown_names = fault("import-refused", module=run[1], libraries=", ".join(self._libraries))
        for broken in parsed.broken:
            reason = syntax_fault(broken.error, broken.error_text, broken.error_line)
            self._record_syntax_error((broken.first_line, broken.last_line), reason, broken.defines + broken.assigns)
        implemented = {defined_name(statement) for statement in parsed.statements if not is_stub(statement)}
        implemented.update(self._unparsable)
        for statement in parsed.statements:
            lines = (statement.lineno, statement.end_lineno or statement.lineno)
            if is_main_guard(statement) and not self._is_script:
                self._skip(lines, fault("skipped-main"))
                for name in _bound_names(statement) - {*self._functions}:
                    self._in_main[name] = fault("global-in-main", lines[:1], near=name, line=lines[0])
            elif is_stub(statement) and defined_name(statement) in implemented:
                self._skip(lines, fault("skipped-stub", near=defined_name(statement)))
            elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
                try:
                    file.steps.append(compile_statement(statement))
                except (SyntaxError, RecursionError, MemoryError) as error:
                    reason = syntax_fault(error, "", getattr(error, "lineno", None) or lines[0])
                    self._record_syntax_error(lines, reason, [defined_name(statement)])
        scan(file.steps)

    def _defining_file(self, name: str) -> SourceFile:
        first, *rivals = files_defining(name, self.files, self._functions)
        if rivals:
            self._ambiguity = fault(
                "function-ambiguous", call=name, near=", ".join(file.path for file in (first, *rivals))
            )
        return first

    def _choose_steps(self, file: SourceFile) -> None:
        """Choose the statements that the required names need, and the names that other files may import."""
        wanted = {name for name, defining in self._file_by_name.items() if defining is file}
        for other in self.files:
            words = set() if other is file else set(re.findall(r"\w+", other.source))
            if file.name.rpartition(".")[2] in words:
                wanted |= {name for step in file.steps for name in step.binds & words}
        wanted_variables = wanted - {defined_name(step.node) for step in file.steps}
        if self._is_script or (self._has_variables and any(step.binds & wanted_variables for step in file.steps)):
            file.chosen = list(file.steps)  # any statement may have a part in a variable's value
        else:
            file.chosen = select(file.steps, wanted)

    def _record_unchosen(self, file: SourceFile) -> None:
        """Record as skipped each run of statements that were not chosen, and each such import that would fail."""
        chosen = set(file.chosen)
        current_run = None
        for step in file.steps:
            if step in chosen or step.imported_module:
                current_run = None
                if step not in chosen and not self._is_importable(str(step.imported_module)):
                    self._skip(step.lines, fault("skipped-import", module=str(step.imported_module)))
            elif current_run:
                current_run["last_line"] = step.lines[1]
            else:
                current_run = self._skip(step.lines, fault("skipped-unneeded"))

    def _is_importable(self, module: str) -> bool:
        return self.imports.is_available(module) or bool(self._files_under(module.lstrip(".")))

    def _files_under(self, name: str) -> list[SourceFile]:
        """Return the files in a student's package or module. A zip's top may be any folder, so any depth matches."""
        if self.imports.is_available(name):
            return []
        return [file for file in self.files if not name or f".{name}." in f".{file.name}."]

    def _student_module(self, name: str) -> ModuleType | None:
        """Return the submission's own module or package of this name, or None."""
        files = self._files_under(name)
        if not files:
            return None
        exact = [file for file in files if f".{file.name}".endswith(f".{name}")]
        package = self._module(exact[0]) if exact else ModuleType(name)

        def submodule(member: str) -> ModuleType:
            found = self._student_module(f"{name}.{member}".lstrip("."))
            if found is None:
                raise AttributeError(f"module {name!r} has no attribute {member!r}")
            return found

        vars(package).setdefault("__getattr__", submodule)
        return package

    def _module(self, file: SourceFile) -> ModuleType:
        """Return the file's module, running it on first use."""
        if file.name not in self._modules:
            name = file.name if len(self.files) == 1 else f"sent_{file.name}"
            is_main = self._is_script and file in self._file_by_name.values()
            module = self._modules[file.name] = ModuleType("__main__" if is_main else name)
            sys.modules[module.__name__] = module  # dataclasses and pickle look their module up
            vars(module)["__builtins__"] = {**vars(builtins), **NOTEBOOK_BUILT_INS, "__import__": self.imports}
            self._run_file(file, module)
        return self._modules[file.name]

    def _run_file(self, file: SourceFile, module: ModuleType) -> None:
        """Run the chosen statements, then undo any that gave a called name a mere value, as `max = X.max()` does."""
        names = vars(module)
        required = set(self._functions)
        called = file.called_names - required if self._has_variables else file.called_names | required
        functions = {name: getattr(builtins, name) for name in called if hasattr(builtins, name)}
        for step in file.chosen:
            self._run(step, module)
            functions |= {name: names[name] for name in step.binds & called if callable(names.get(name))}
        names |= {name: function for name, function in functions.items() if not callable(names.get(name, function))}

    def _run(self, step: TopLevelStatement, module: ModuleType) -> None:
        try:
            exec(step.code, vars(module))
        except OutOfTime:
            raise
        except BaseException as error:
            reason = self._root_fault(error)
            self._undefined.update(dict.fromkeys(step.binds, reason))
            has_finished = isinstance(error, SystemExit) and not error.code
            if self._is_script and not has_finished and reason not in (*self.script_errors, *self.syntax_errors):
                self.script_errors.append(reason)
            if reason["id"] == "import-refused" and step.imported_module:
                if step.is_star_import:
                    self._unknown_names = reason
                self._skip(step.lines, fault("skipped-import", module=reason["values"]["module"]))
            else:
                self._skip(step.lines, fault("skipped-failed", error=error_summary(error)))

    def _skip(self, lines: tuple[int, int], reason: Fault) -> dict[str, Any]:
        entry = {"first_line": lines[0], "last_line": lines[1], "reason": reason}
        if self._is_first_load and entry not in self.skipped[-1:]:
            self.skipped.append(entry)
        return entry

    def _record_syntax_error(self, lines: tuple[int, int], reason: Fault, defines: list[str]) -> None:
        self.syntax_errors.append(reason)
        self._unparsable.update(dict.fromkeys(defines, reason))
        self._skip(lines, reason)

    def _missing_fault(self, name: str) -> Fault:
        defined = {defined_name(step.node): step for file in self.files for step in file.steps}
        others = {other.lower(): other for other in defined if other and other not in self._functions}
        matches = difflib.get_close_matches(name.lower(), others, n=1, cutoff=0.7)
        if not matches:
            return fault("function-missing")
        nearest = others[matches[0]]
        return fault("function-misnamed", [defined[nearest].lines[0]], near=nearest)


def _bound_names(statement: ast.stmt) -> set[str]:
    try:
        step = compile_statement(statement)
    except (SyntaxError, RecursionError, MemoryError):
        return set()
    scan([step])
    return step.binds
