"""Find and check a lesson's images.

An author names an image by its path. Loading replaces the path with a digest, so that a snapshot keeps its picture.
"""

import hashlib
import io
import posixpath
import re
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from defusedxml import ElementTree
from pydantic import BaseModel

from grading.lessons.content import Exercise, Lesson
from grading.lessons.versions import files_of_lesson
from grading.text import IMAGE_SCHEME
from grading.text.translation import _

MAX_IMAGE_BYTES = 5 * 2**20
MAX_MEGAPIXELS = 25  # a phone needs 4 bytes for each pixel, however small the file is
IMAGE_TYPES = {
    "png": "image/png",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "svg": "image/svg+xml",
}
_ADDRESS = re.compile(r"(?<=\]\()(?:<([^<>\n]{1,300})>|([^\s()<>]{1,300}))")
_SCRIPT = re.compile(r"script|foreignObject|on[a-z]+", re.IGNORECASE)


class BadImage(ValueError):
    """An image is missing or cannot be shown. `reason` is a Bilingual."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def image_name(data: bytes, *, in_use: bool = False) -> str:
    """Return an image's digest, with the extension that its content calls for. Raises BadImage.

    An image that is `in_use` may have too many pixels: its lesson may be older than that limit.
    """
    if len(data) > MAX_IMAGE_BYTES:
        raise BadImage(_("the image is larger than 5 MB"))
    return f"{hashlib.sha256(data).hexdigest()}.{_raster_type(data, in_use) or _require_plain_svg(data)}"


def _raster_type(data: bytes, in_use: bool) -> str | None:
    from PIL import Image  # few lessons have images, and `margem grade` starts sooner without it

    too_large = _("the image has more than %(limit)s megapixels; scale it down", limit=MAX_MEGAPIXELS)
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):  # it is not decoded
            image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP"])
    except Image.DecompressionBombError:
        raise BadImage(too_large) from None
    except (OSError, ValueError):
        return None
    if image.width * image.height > MAX_MEGAPIXELS * 10**6 and not in_use:
        raise BadImage(too_large)
    return "jpeg" if image.format == "MPO" else str(image.format).lower()  # a phone's JPEG may open as MPO


def _require_plain_svg(data: bytes) -> str:
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, ValueError, LookupError):
        root = None
    if root is None or root.tag != "{http://www.w3.org/2000/svg}svg":
        raise BadImage(_("that is no PNG, JPEG, GIF, WebP or SVG image"))
    for node in root.iter():
        names = (name.rpartition("}")[2] for name in (node.tag, *node.attrib))
        if any(map(_SCRIPT.fullmatch, names)) or any("javascript:" in value.lower() for value in node.attrib.values()):
            raise BadImage(_("this SVG can hold a script; save it as a PNG"))
    return "svg"


class Images:
    """Finds the images that texts name, and remembers each one's file."""

    def __init__(self, folder: Path, *, in_use: bool = False) -> None:
        self._folder = folder
        self._in_use = in_use
        self._names: dict[str, str] = {}

    @cached_property
    def _paths(self) -> set[str]:
        return {file.relative_to(self._folder).as_posix() for file in files_of_lesson(self._folder)}

    @property
    def found(self) -> dict[str, str]:
        """The path of each image found so far, by its digest name."""
        return {name: path for path, name in self._names.items()}

    def name_of(self, address: str, beside: str) -> str:
        """Return the digest name of the image at `address`, relative to `beside` or to the lesson. Raises BadImage."""
        candidates = (posixpath.normpath(posixpath.join(start, unquote(address))) for start in (beside, ""))
        path = next((candidate for candidate in candidates if candidate in self._paths), None)
        if path is None:
            raise BadImage(_("the lesson has no image %(address)s", address=address[:80]))
        if path not in self._names:
            with (self._folder / path).open("rb") as stream:
                self._names[path] = image_name(stream.read(MAX_IMAGE_BYTES + 1), in_use=self._in_use)
        return self._names[path]

    def with_digest_names(self, value: Any, beside: str = "pauses") -> Any:
        """Return a copy of `value` in which the address of every image that exists is its digest name."""

        def renamed(found: re.Match[str]) -> str:
            try:
                return IMAGE_SCHEME + self.name_of(found[1] or found[2], beside)
            except BadImage:
                return found[0]

        match value:
            case str() if "![" in value:
                return _ADDRESS.sub(renamed, value)
            case dict():
                return {key: self.with_digest_names(inner, beside) for key, inner in value.items()}
            case tuple():
                return tuple(self.with_digest_names(inner, beside) for inner in value)
            case Exercise():
                return value.model_copy(update={"statement": self.with_digest_names(value.statement, value.package)})
            case BaseModel():
                return type(value).model_construct(
                    **{name: self.with_digest_names(inner, beside) for name, inner in value}
                )
        return value


def with_images(lesson: Lesson) -> Lesson:
    """Return the lesson with its images named by digest, and listed in `images`."""
    images = Images(lesson.folder, in_use=True)
    attached: Lesson = images.with_digest_names(lesson)
    return attached.model_copy(update={"images": images.found}) if images.found else lesson
