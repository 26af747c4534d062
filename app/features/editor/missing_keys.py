"""Find the statements of a draft that have no key, each beside the closest in the lesson that the draft copies."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.core.pages.versions import fingerprint
from app.domain.content.bundles import Files
from app.features.editor.documents import PauseDocument, Tables, as_text, languages_of, pauses_by_id, rows_of
from grading.authoring import KeySuggestion, suggest_key
from grading.lessons import Lesson, Pause
from grading.questions import Block, OpenQuestion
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


def _questions(tables: Tables, kind: str) -> list[Tables]:
    return [ask for ask in tables["ask"] if isinstance(ask, dict) and ask.get("type") == kind]


def _without_key(tables: Tables) -> Iterator[Tables]:
    for block in _questions(tables, Block.kind):
        for statement in rows_of(block.get("statement")):
            if isinstance(statement, dict) and statement.get("text") and "key" not in statement:
                yield statement


def count_missing_keys(files: Files) -> int:
    return sum(1 for document in pauses_by_id(files).values() for _ in _without_key(document.read(files)))


def unkeyed_pauses(files: Files, original: Lesson | None) -> Iterator[UnkeyedPause]:
    """Yield each pause in which a statement has no key."""
    languages = languages_of(files)
    originals = {pause.id: pause for pause in original.pauses} if original else {}
    for pause_id, document in pauses_by_id(files).items():
        tables = document.read(files)
        old = originals.get(pause_id, Pause(id=pause_id, title={}))
        block = old.find(Block)
        statements = []
        for table in _without_key(tables):
            text = as_text(table["text"], languages)
            wording = pick(text, languages[0])
            suggestion = suggest_key(wording, str(table.get("id")), block.statements if block else (), languages[0])
            statements.append(UnkeyedStatement(table, text, suggestion))
        prompts = None
        if (ours := old.find(OpenQuestion)) and (asked := _questions(tables, OpenQuestion.kind)):
            prompts = as_text(asked[0].get("prompt"), languages), {languages[0]: pick(ours.prompt, languages[0])}
        if statements:
            yield UnkeyedPause(document, tables, as_text(tables.get("title"), languages), prompts, statements)
