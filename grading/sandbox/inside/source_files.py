"""Split a submission into its files, and find the one whose version of a required name is graded."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from grading.sandbox.inside.selection import TopLevelStatement, select
from grading.source.parsing import is_stub

_FILE_MARKER = re.compile(r"^# %% file: (.+)$", re.MULTILINE)


@dataclass
class SourceFile:
    name: str  # as it would be imported from the top of its zip
    path: str
    source: str
    steps: list[TopLevelStatement] = field(default_factory=list)  # its top-level statements
    chosen: list[TopLevelStatement] = field(default_factory=list)  # those that are run

    @cached_property
    def called_names(self) -> set[str]:
        """The names that the chosen functions and classes call."""
        return {name for step in self.chosen if step.reads_later for name in step.called_names}

    def implementation(self, name: str) -> TopLevelStatement | None:
        """Return the last statement that defines or imports a name, other than as a stub."""
        binding = (step for step in reversed(self.steps) if name in step.binds and not is_stub(step.node))
        return next((step for step in binding if defined_name(step.node) or step.imported_module), None)

    def imports_from(self, other: "SourceFile") -> bool:
        modules = (step.imported_module or "" for step in self.steps)
        return other.name.rpartition(".")[2] in (module.rpartition(".")[2] for module in modules)


def split_files(source: str) -> Iterator[SourceFile]:
    """Split a source at its file markers. Each file is padded with blank lines, to keep the line numbers."""
    first, *named = _FILE_MARKER.split(source)
    if first.strip() or not named:
        yield SourceFile("submission", "", first)
    offset = first.count("\n")
    for path, text in zip(named[::2], named[1::2], strict=True):
        name = str(PurePosixPath(path).with_suffix("")).replace("/", ".").removesuffix(".__init__")
        yield SourceFile(name, path, "\n" * offset + text)
        offset += text.count("\n")


def files_defining(name: str, files: list[SourceFile], required: list[str]) -> list[SourceFile]:
    """Return the file to take a name from. There are several only if their versions differ and none stands out."""
    binding = [file for file in files if any(name in step.binds for step in file.steps)]
    if binding and not binding[0].path:  # a lone file, or the one to which the client appended its modules
        return binding[:1]
    found = [file for file in binding if file.implementation(name)]
    if not found:
        assigning = [file for file in binding if not is_stub(select(file.steps, [name])[-1].node)]
        return (assigning or binding or files)[:1]
    # A zip may also hold other exercises, and the modules that the main file imports.
    counts = [sum(bool(file.implementation(other)) for other in required) for file in found]
    found = [file for file, count in zip(found, counts, strict=True) if count == max(counts)]
    importers = [file for file in found if any(file.imports_from(other) for other in found if other is not file)]
    found = [file for file in importers if not any(other.imports_from(file) for other in importers)] or found
    versions = {tuple(ast.dump(step.node) for step in select(file.steps, [name])) for file in found}
    return found if len(versions) > 1 else found[:1]


def defined_name(statement: ast.stmt) -> str:
    """Return the name of the function or class that a statement defines, or ""."""
    return getattr(statement, "name", "")
