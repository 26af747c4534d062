"""Turn a file that a person saved into text."""

import charset_normalizer


def decode_text(data: bytes) -> str | None:
    """Return the text, or None where the bytes are not text."""
    # Without this list, short Portuguese files in cp1252 are taken for other code pages.
    match = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return None if match is None else str(match)
