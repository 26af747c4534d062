"""Pick out of a drafted pause, and of the pause that it rewords, what an author needs in order to give its keys."""

from collections.abc import Iterator, Sequence
from typing import Any

from grading.lessons import Pause
from grading.questions import Block, BlockStatement, OpenQuestion
from grading.text import Text

Table = dict[str, Any]  # not validated


def _of_type(asks: list[Any], kind: str) -> list[Table]:
    return [ask for ask in asks if isinstance(ask, dict) and ask.get("type") == kind]


def statements_without_key(asks: list[Any]) -> Iterator[Table]:
    """Yield the tables of the statements that have a text and no key, among a pause's [[ask]] tables."""
    for block in _of_type(asks, Block.kind):
        rows = block.get("statement")
        for statement in rows if isinstance(rows, list) else ():
            if isinstance(statement, dict) and statement.get("text") and "key" not in statement:
                yield statement


def statements_of(original: Pause | None) -> Sequence[BlockStatement]:
    block = original and original.find(Block)
    return block.statements if block else ()


def open_prompts(asks: list[Any], original: Pause | None) -> tuple[Any, Text] | None:
    """Return the prompts of the drafted open question and of the original's, if both have one."""
    drafted = _of_type(asks, OpenQuestion.kind)
    question = original and original.find(OpenQuestion)
    return (drafted[0].get("prompt"), question.prompt) if drafted and question else None
