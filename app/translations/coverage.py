"""Compare the messages in the source with those in the catalogues."""

from pathlib import Path

from babel.messages.catalog import Message
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po

FOLDER = Path(__file__).parent
MessageId = str | tuple[str, ...]


def used_messages() -> dict[MessageId, str]:
    """Each message, with the first file that uses it."""
    methods = [("**.py", "python"), ("**.html", "jinja2")]
    keywords = DEFAULT_KEYWORDS | {"_l": None, "lazy_gettext": None}
    used: dict[MessageId, str] = {}
    for file, _line, message, *_ in extract_from_dir(
        FOLDER.parent, methods, {"**.html": {"silent": "false"}}, keywords
    ):
        used.setdefault(message, file)
    return used


def translated_messages() -> list[tuple[Path, Message]]:
    entries: list[tuple[Path, Message]] = []
    for path in sorted(FOLDER.glob("pt_BR/*.po")):
        with path.open("rb") as file:
            entries += [(path, message) for message in read_po(file) if message.id]
    return entries


def gaps() -> list[str]:
    """What is untranslated, no longer used, or translated in two ways."""
    used, found = used_messages(), []
    translations: dict[MessageId, object] = {}
    for path, message in translated_messages():
        name = message.id if isinstance(message.id, str) else tuple(message.id)
        if name not in used:
            found.append(f"unused in {path.name}: {name!r}")
        if message.string and translations.setdefault(name, message.string) != message.string:
            found.append(f"translated differently in {path.name}: {name!r}")
        found += [f"{error} in {path.name}: {name!r}" for error in message.check()]
    return found + [f"missing for {file}: {name!r}" for name, file in used.items() if name not in translations]
