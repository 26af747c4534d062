"""Turn a notebook into blocks that a page can show safely. Nothing is run: the outputs are those that were saved."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from grading.runner.uploads.reading import notebooks_in
from grading.runner.uploads.sanitising import IMAGE_TYPES, clean_html, data_url
from grading.text import render_notebook_markdown

# The page is built in the web process. What is beyond these limits is left to the download.
MAX_SECONDS = 3  # of processor time; a real notebook takes a few hundredths
MAX_BLOCKS = 3000
MAX_CHARACTERS = 500_000
MAX_IMAGE_CHARACTERS = 30_000_000
MAX_MARKUP_CHARACTERS = 100_000  # of one cell or table
MAX_OUTPUT_CHARACTERS = 10_000  # of one printed text, whose middle is left out

_ESCAPE_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f]")
_EMBEDDED = re.compile(r"data:(image/[a-z+]{3,7});base64,([A-Za-z0-9+/=]+)")
_DEFAULT_REPR = re.compile(r"<[\w.]+ (object|at 0x\w+|object at 0x\w+)>")


class NotebookBlock(NamedTuple):
    """A piece of a notebook. "prose" and "html" hold sanitised HTML, "image" a `data:` URL, and the others text."""

    kind: Literal["name", "prose", "code", "text", "error", "html", "image", "interactive"]
    content: str = ""


def _text(value: Any) -> str:
    """Return a text that the format stores whole or as a list of lines. Anything else counts as empty."""
    lines = value if isinstance(value, list) else [value]
    return "".join(line for line in lines if isinstance(line, str)).encode(errors="replace").decode()


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _as_on_screen(printed: str) -> str:
    """Drop a terminal's colour codes, the states that a progress bar has overwritten, and the middle of a long text."""
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in _ESCAPE_CODE.sub("", printed).split("\n"))
    text = "\n".join(lines).strip("\n")
    half = MAX_OUTPUT_CHARACTERS // 2
    return text if len(text) <= MAX_OUTPUT_CHARACTERS else f"{text[:half]}\n[…]\n{text[-half:]}"


@dataclass
class NotebookView:
    """The notebooks of an upload, in order. `edit` is applied to all their text, to hide names."""

    edit: Callable[[str], str] = str
    blocks: list[NotebookBlock] = field(default_factory=list)
    is_cut: bool = False
    _characters: int = 0
    _image_characters: int = 0

    def read(self, filename: str, data: bytes) -> "NotebookView":
        """Add a file that `read_upload` has accepted."""
        deadline = time.thread_time() + MAX_SECONDS
        for name, cells in notebooks_in(filename, data):
            if name:
                self.blocks.append(self._plain("name", name))
            for block in (block for cell in cells for block in self._cell(cell)):
                if len(self.blocks) >= MAX_BLOCKS or self._characters > MAX_CHARACTERS or time.thread_time() > deadline:
                    self.is_cut = True
                    return self
                if block:
                    self.blocks.append(block)
        return self

    def _counted(self, text: str) -> str:
        self.is_cut |= len(text) > MAX_MARKUP_CHARACTERS
        text = text[:MAX_MARKUP_CHARACTERS]
        self._characters += len(text)
        return self.edit(text)

    def _plain(self, kind: Literal["name", "code", "text", "error"], text: str) -> NotebookBlock:
        return NotebookBlock(kind, self._counted(text))

    def _image(self, bundle: dict[str, Any]) -> str | None:
        for image_type in IMAGE_TYPES:
            if data := _text(bundle.get(image_type)):
                self._image_characters += len(data)  # one attachment can be shown many times
                self.is_cut |= self._image_characters > MAX_IMAGE_CHARACTERS
                return data_url(image_type, data) if self._image_characters <= MAX_IMAGE_CHARACTERS else None
        return None

    def _markup(self, text: str, render: Callable[[str], str] = str, attachments: Any = None) -> str:
        """Return sanitised HTML. Images are set aside meanwhile, so that they are neither edited nor cut."""
        images: dict[str, dict[str, Any]] = {}

        def set_aside(bundle: dict[str, Any]) -> str:
            images[address := f"attachment:{len(images)}"] = bundle
            return address

        text = _EMBEDDED.sub(lambda found: set_aside({found[1]: found[2]}), text)
        named = {name: _table(bundle) for name, bundle in _table(attachments).items()}
        text = re.sub(
            r"attachment:((?:[^()\"'<>\n]|\(\d+\)){1,200}?\.[a-zA-Z]{3,4})\b(?![.\w-])",
            lambda found: set_aside(named.get(found[1]) or named.get(unquote(found[1]), {})),
            text,
        )
        return clean_html(render(self._counted(text)), lambda address: self._image(images.get(address, {})))

    def _cell(self, cell: dict[str, Any]) -> Iterator[NotebookBlock | None]:
        source = _text(cell.get("source")).replace("\r\n", "\n").strip("\n")
        if source and cell["cell_type"] == "markdown":
            yield NotebookBlock("prose", self._markup(source, render_notebook_markdown, cell.get("attachments")))
        elif source:
            yield self._plain("code" if cell["cell_type"] == "code" else "text", source)
        outputs = map(_table, cell["outputs"] if isinstance(cell.get("outputs"), list) else ())
        # A kernel sends what is printed in pieces, which may end in the middle of a line.
        for is_printed, run in groupby(outputs, lambda output: output.get("output_type") == "stream"):
            if not is_printed:
                yield from map(self._output, run)
            elif printed := _as_on_screen("".join(_text(output.get("text")) for output in run)):
                yield self._plain("text", printed)

    def _output(self, output: dict[str, Any]) -> NotebookBlock | None:
        """Return an error, or the richest form of a result that is safe."""
        if output.get("output_type") == "error":
            frames = output["traceback"] if isinstance(output.get("traceback"), list) else ()
            summary = f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}"
            return self._plain("error", _as_on_screen("\n".join(map(_text, frames)) or summary))
        bundle = _table(output.get("data"))
        if image := self._image(bundle):
            return NotebookBlock("image", image)
        if markdown := _text(bundle.get("text/markdown") or bundle.get("text/latex")):
            return NotebookBlock("html", self._markup(markdown, render_notebook_markdown))
        plain = _as_on_screen(_text(bundle.get("text/plain")))
        html = _text(bundle.get("text/html"))
        says_nothing = not plain or bool(_DEFAULT_REPR.fullmatch(plain))
        is_table = "<table" in html and "sk-container" not in html  # scikit-learn's diagram needs its styles
        if (is_table or says_nothing) and len(_EMBEDDED.sub("", html)) <= MAX_MARKUP_CHARACTERS:
            cleaned = self._markup(html)
            if "<img" in cleaned or re.sub("<[^>]*>", "", cleaned).strip():
                return NotebookBlock("html", cleaned)
        if says_nothing and bundle.keys() - {"text/plain"}:
            return NotebookBlock("interactive")
        return self._plain("text", plain) if plain else None
