"""Collect the numbers of checks that pass, which a Run shows and a verdict does not keep."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from grading.reports import message
from grading.reports.report import Message

_collected: ContextVar[list[Message] | None] = ContextVar("collected", default=None)


def measured(message_id: str, /, **values: object) -> None:
    """State what the running check has measured. A Run shows the message if the check passes."""
    if (collected := _collected.get()) is not None and (text := message(message_id, **values)) not in collected:
        collected.append(text)


def measured_close(name: object, difference: float, allowed: float) -> None:
    """State how far a result is from the expected one, or that it is equal."""
    if difference:
        measured("measured-close", name=name, difference=difference, allowed=allowed)
    else:
        measured("measured-equal", name=name)


@contextmanager
def collecting_numbers() -> Iterator[list[Message]]:
    """Yield the list that receives the block's measurements."""
    collected: list[Message] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)
