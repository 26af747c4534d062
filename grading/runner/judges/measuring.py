"""Collect the numbers of checks that pass, which a Run shows and a verdict does not keep."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from grading.reports import message
from grading.reports.report import Message

_collected: ContextVar[list[Message] | None] = ContextVar("collected", default=None)


def measured(message_id: str, /, **values: object) -> None:
    """State what the running check has measured. A Run shows the message if the check passes."""
    if (collected := _collected.get()) is not None:
        collected.append(message(message_id, **values))


@contextmanager
def collecting_numbers() -> Iterator[list[Message]]:
    """Yield the list that receives the block's measurements."""
    collected: list[Message] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)
