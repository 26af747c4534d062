"""Find the statements of a draft that have no key, each beside the closest in the lesson that the draft copies."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.core.pages.versions import fingerprint
from app.domain.content.bundles import Files
from app.features.editor.documents import PauseDocument, Tables, as_text, languages_of, pauses_by_id
from grading.authoring import KeySuggestion, open_prompts, statements_of, statements_without_key, suggest_key
from grading.lessons import Lesson
from grading.text import Text, pick


@dataclass(frozen=True)
class UnkeyedStatement:
    table: Tables  # within its pause's, to be changed in place
    text: Text
    suggestion: KeySuggestion | None

    @property
    def field(self) -> str:
        """Its name in the form, which changes with its wording."""
        return fingerprint([self.table.get("id"), self.text])


@dataclass(frozen=True)
class UnkeyedPause:
    document: PauseDocument
    tables: Tables
    title: Text
    prompts: tuple[Text, Text] | None  # the draft's open question and the original's
    statements: list[UnkeyedStatement]


def count_missing_keys(files: Files) -> int:
    return sum(
        1 for document in pauses_by_id(files).values() for _ in statements_without_key(document.read(files)["ask"])
    )


def unkeyed_pauses(files: Files, original: Lesson | None) -> Iterator[UnkeyedPause]:
    """Yield each pause in which a statement has no key."""
    languages = languages_of(files)
    originals = {pause.id: pause for pause in original.pauses} if original else {}
    for pause_id, document in pauses_by_id(files).items():
        tables = document.read(files)
        old = originals.get(pause_id)
        statements = []
        for table in statements_without_key(tables["ask"]):
            text = as_text(table["text"], languages)
            wording = pick(text, languages[0])
            suggestion = suggest_key(wording, str(table.get("id")), statements_of(old), languages[0])
            statements.append(UnkeyedStatement(table, text, suggestion))
        if prompts := open_prompts(tables["ask"], old):
            prompts = as_text(prompts[0], languages), {languages[0]: pick(prompts[1], languages[0])}
        if statements:
            yield UnkeyedPause(document, tables, as_text(tables.get("title"), languages), prompts, statements)
