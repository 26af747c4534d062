"""Turn an uploaded file into the Python source that is stored, graded and shown."""

import io
import json
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePath, PurePosixPath
from typing import Any

from grading.reports import message, render_message
from grading.reports.report import storable
from grading.text import decode_text

MAX_NOTEBOOK_BYTES = 20 * 1024 * 1024
MAX_CODE_BYTES = 256 * 1024
MAX_LINES = 10_000
# Each JSON container costs twenty times its size in memory; a real notebook has a few for each cell and output.
MAX_NOTEBOOK_CONTAINERS = 500_000

MAX_ZIP_ENTRIES = 2000
MAX_ZIP_FILES = 50
MAX_ZIP_DEPTH = 8

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_CLUTTER = ("__MACOSX", "__pycache__", "venv", "site-packages")
_OTHER_FORMATS = {
    b"%PDF-": "upload-pdf",
    b"\x1f\x8b": "upload-archive",
    b"Rar!\x1a": "upload-archive",
    b"7z\xbc\xaf": "upload-archive",
    b"{\\rtf": "upload-document",
    b"\xd0\xcf\x11\xe0": "upload-document",
}
_DOCUMENT_SUFFIXES = {".docx", ".odt", ".pages", ".html", ".htm"}
IN_A_TEXT_CELL = "# In a text cell: def "
_FUNCTION = re.compile(r"^def (\w{1,80})\(", re.MULTILINE)
_JSON_OBJECT = re.compile(r'\s*\{\s*"')
_WEB_PAGE = re.compile(r"\s*<(!doctype|html)", re.IGNORECASE)


class UploadRefused(Exception):
    """The file cannot be a submission. It costs no attempt."""

    adapter = ""  # code that would make the file an attempt, if the student added it

    def __init__(self, reason: str, **values: object) -> None:
        super().__init__(reason)
        self.reason = message(reason, **values)

    def text(self, language: str) -> str:
        return render_message(self.reason, language)


def read_upload(filename: str, data: bytes) -> str:
    """Return the source in a script, a notebook, a zip of them or pasted code. The content decides which it is."""
    suffix = PurePath(filename).suffix.lower()
    if suffix in _DOCUMENT_SUFFIXES:
        raise UploadRefused("upload-document")
    for signature, reason in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise UploadRefused(reason)
    if len(data) > MAX_NOTEBOOK_BYTES:
        raise UploadRefused("upload-too-large", notebook=MAX_NOTEBOOK_BYTES >> 20, code=MAX_CODE_BYTES >> 10)
    source = _zip_source(data) if data.startswith(_ZIP) else _file_source(PurePath(filename), data)
    # Code copied from a web page or a slide is indented with no-break spaces, which Python rejects.
    source = storable(re.sub("\r\n?", "\n", source).replace("\xa0", " ").replace("\f", ""))
    if not source.strip():
        raise UploadRefused("upload-empty")
    if len(source.encode()) > MAX_CODE_BYTES:
        raise UploadRefused("upload-too-much-code", code=MAX_CODE_BYTES >> 10)
    if source.count("\n") > MAX_LINES:
        raise UploadRefused("upload-too-many-lines", lines=MAX_LINES)
    return source


def is_script(filename: str, data: bytes) -> bool:
    """Whether an upload that `read_upload` accepts holds nothing but its source."""
    return not data.startswith(_ZIP) and not _is_notebook(PurePath(filename), _file_text(data))


def notebooks_in(filename: str, data: bytes) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Yield the cells of each notebook in an upload that `read_upload` accepts, with its path if it is in a zip."""
    is_zip = data.startswith(_ZIP)
    for path, content in _zip_members(data) if is_zip else [(PurePath(filename), data)]:
        if _is_notebook(path, text := _file_text(content)):
            yield str(path) if is_zip else "", json.loads(text)["cells"]


def _file_text(data: bytes) -> str:
    text = decode_text(data)
    if text is None:
        raise UploadRefused("upload-not-text")
    return text.removeprefix("\ufeff")


def _is_notebook(path: PurePath, text: str) -> bool:
    return bool(_JSON_OBJECT.match(text)) or (path.suffix.lower() == ".ipynb" and '"cell_type"' in text)


def _file_source(path: PurePath, data: bytes) -> str:
    text = _file_text(data)
    if _WEB_PAGE.match(text):
        raise UploadRefused("upload-document")
    return _notebook_source(text) if _is_notebook(path, text) else text


def _zip_source(data: bytes) -> str:
    """Join the files of code, each under a marker that names it."""
    parts = [
        f"# %% file: {' '.join(str(path).split())[-200:]}\n{_member_source(path, content).rstrip()}\n"
        for path, content in _zip_members(data)
    ]
    if not parts:
        raise UploadRefused("upload-zip-no-code")
    return "\n".join(parts)


def _zip_members(data: bytes) -> Iterator[tuple[PurePath, bytes]]:
    """Yield the path and the content of each file of code. Nothing is written to disk."""
    limits = {"entries": MAX_ZIP_ENTRIES, "files": MAX_ZIP_FILES, "depth": MAX_ZIP_DEPTH}
    too_large = UploadRefused("upload-zip-too-large", **limits, megabytes=MAX_NOTEBOOK_BYTES >> 20)
    if data.count(b"PK\x01\x02") > MAX_ZIP_ENTRIES:
        raise too_large
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            paths = {PurePosixPath(entry.filename.replace("\\", "/")): entry for entry in archive.infolist()}
            code = {path: entry for path, entry in sorted(paths.items()) if _is_code(path)}
            if len(code) > MAX_ZIP_FILES or sum(entry.file_size for entry in code.values()) > MAX_NOTEBOOK_BYTES:
                raise too_large
            for path, entry in code.items():
                if len(path.parts) > MAX_ZIP_DEPTH + 1:
                    raise too_large
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others expand unbounded
                    raise zipfile.BadZipFile
                with archive.open(entry) as file:
                    yield path, file.read(entry.file_size)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError, struct.error) as error:
        raise UploadRefused("upload-zip-unreadable") from error


def _is_code(path: PurePosixPath) -> bool:
    is_clutter = any(part.startswith(".") or part in _CLUTTER for part in path.parts)
    return path.suffix.lower() in (".py", ".ipynb") and not is_clutter


def _member_source(path: PurePath, data: bytes) -> str:
    """Return the source in a file of a zip. An empty one, such as `__init__.py` or a new notebook, is allowed."""
    try:
        return _file_source(path, data) if data else ""
    except UploadRefused as refused:
        if refused.reason.id == "upload-no-code":
            return ""
        raise


def _notebook_source(text: str) -> str:
    """Join the code cells, each under a marker that says which it was."""
    if text.count("[") + text.count("{") > MAX_NOTEBOOK_CONTAINERS:
        raise UploadRefused("upload-notebook-too-complex")
    try:
        cells = [(cell["cell_type"] == "code", "".join(cell.get("source", ""))) for cell in json.loads(text)["cells"]]
    except (ValueError, RecursionError, KeyError, TypeError) as error:
        raise UploadRefused("upload-broken-notebook") from error
    sources = [source.rstrip() for is_code, source in cells if is_code]
    in_code = {name for source in sources for name in _FUNCTION.findall(source)}
    in_text = {name for is_code, source in cells if not is_code for name in _FUNCTION.findall(source)}
    if not (any(sources) or in_text):
        raise UploadRefused("upload-no-code")
    notes = "".join(f"\n{IN_A_TEXT_CELL}{name}\n" for name in sorted(in_text - in_code)[:20])
    return "\n".join(f"# %% [{number}]\n{source}\n" for number, source in enumerate(sources, 1) if source) + notes
