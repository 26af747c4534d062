"""Decode the bytes of a file that a person saved."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit


def _decoded(data: bytes) -> "UnicodeDammit":
    from bs4.dammit import UnicodeDammit  # it is slow to import, and UTF-8 does not need it

    # A byte-order mark wins. Guessing the encoding from the letters would misread short or upper-case Portuguese.
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])


def decode_text(data: bytes) -> str | None:
    """Return the text, or None where the bytes are not text."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        decoded = _decoded(data)
        if decoded.contains_replacement_characters:
            return None
        text = decoded.unicode_markup or ""
    return None if text.count("\0") > len(text) / 100 else text


def encode_like(data: bytes, text: str) -> bytes:
    """Encode `text` in the encoding of the file `data`, with the same byte-order mark if it has one."""
    decoded = _decoded(data)
    byte_order_mark = data[: len(data) - len(decoded.detector.markup)]
    return byte_order_mark + text.encode(decoded.original_encoding or "utf-8")


def tidy_text(text: str) -> str:
    """Return a form field's text with Unix line ends, and without NUL characters or surrounding space."""
    return text.replace("\r\n", "\n").replace("\0", "").strip()
