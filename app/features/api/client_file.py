"""Serve the `client` package as one script, with its messages in the reader's language.

Notebooks pass the download to `exec`, which a zipapp would not allow, so the script holds the modules as text.
"""

import json
from functools import cache
from pathlib import Path

from babel.messages.extract import extract_from_dir
from flask_babel import force_locale, gettext

from grading import source as source_package

FILE_NAME = "margem_client.py"
FOLDER = Path(__file__).with_name("client")
NAMES = Path(source_package.__file__).with_name("names.py")  # the one module that it shares with the server
# Each comes after those that it imports.
MODULES = (
    "messages",
    "local_files",
    "history",
    "effects",
    "notebook",
    "screen",
    "connection",
    "failing",
    "exercise",
    "command",
)


def _language_lines(language: str, translations: dict[str, str]) -> str:
    table = json.dumps(translations, ensure_ascii=False, indent=4)
    return f'LANGUAGE = "{language}"\nTRANSLATIONS: dict[str, str] = {table}'


@cache
def client_source(language: str) -> str:
    """Return the loader, with the modules and their translations filled in."""
    messages = sorted({str(message) for _file, _line, message, *_rest in extract_from_dir(FOLDER)})
    with force_locale(language.replace("-", "_")):
        translations = {message: gettext(message) for message in messages if gettext(message) != message}
    entries = ""
    for path in (NAMES, *(FOLDER / f"{module}.py" for module in MODULES)):
        source = path.read_text(encoding="utf-8").replace("from grading.source import", "from .names import")
        source = source.replace(_language_lines("en", {}), _language_lines(language, translations))
        entries += f"\"{path.stem}\": r'''{source}''',\n"
    return (FOLDER / "loader.py").read_text(encoding="utf-8").replace("= {}", f"= {{\n{entries}}}")
