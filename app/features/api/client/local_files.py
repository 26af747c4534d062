"""Read a file to upload, with the student's own modules that it imports."""

from __future__ import annotations

import ast
import os
import sys
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from .messages import MargemError, _

MAX_FILE_BYTES = 20 * 2**20


def read_python(path: Path) -> str:
    with tokenize.open(path) as file:
        return file.read()


def find_local_module(name: str, folder: Path) -> Path | None:
    """Return the file of one of the student's own modules, or None if the module is installed or missing."""
    if not name or name == "margem_client":
        return None
    libraries = (Path(os.__file__).parent, Path(sys.prefix, "lib"), Path(sys.prefix, "Lib"))
    roots = [folder]
    for entry in sys.path:
        if "-packages" not in entry and not any(Path(entry).is_relative_to(library) for library in libraries):
            roots.append(Path(entry))
    for root in roots:
        for path in (root.joinpath(*name.split("."), "__init__.py"), root / f"{name.replace('.', '/')}.py"):
            if path.is_file():
                return path
    return None


def imported_names(source: str, package: Sequence[str]) -> Iterator[list[str]]:
    """Yield each dotted name that the source imports, split at its dots. Relative imports start from `package`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = package[: len(package) + 1 - node.level] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ([*parent, *module, alias.name] for alias in node.names)


def collect_local_modules(source: str, folder: Path, found: dict[str, str], package: Sequence[str] = ()) -> None:
    """Add to `found` the text, by path, of each local module that the source imports, directly or not."""
    for name in imported_names(source, package):
        for length in range(1, len(name) + 1):
            parts = name[:length]
            path = find_local_module(".".join(parts), folder)
            if path is None:
                continue
            is_package = path.name == "__init__.py"
            key = "/".join(parts) + ("/__init__.py" if is_package else ".py")
            if key not in found:
                found[key] = read_python(path)
                with suppress(SyntaxError):  # the report will say where
                    collect_local_modules(found[key], folder, found, parts if is_package else parts[:-1])


def appended_files(source: str, folder: Path) -> str:
    """Return the local modules that the source imports, as text to append to it."""
    found: dict[str, str] = {}
    collect_local_modules(source, folder, found)
    return "".join(f"\n# %% file: {name}\n{text}" for name, text in sorted(found.items()))


def file_content(path: Path) -> bytes:
    """Return the bytes to upload: the file as it is or, for a script that imports local modules, with those."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise MargemError(
            _("Nothing was sent: %(file)s cannot be read (%(why)s).", file=path, why=error.strerror)
        ) from None
    with suppress(SyntaxError, ValueError, RecursionError):
        if path.suffix == ".py":
            source = read_python(path)
            if others := appended_files(source, path.parent):
                return (source + others).encode()
    return content
