"""Compare two versions of code, line by line."""

from difflib import SequenceMatcher
from itertools import groupby, takewhile
from typing import NamedTuple

CONTEXT_LINES = 3
# Matching can take cubic time, and runs in the web process. A larger change is shown as replaced whole.
MAX_LINE_PAIRS = 250_000


class DiffLine(NamedTuple):
    """A line's number in each version. One that was added or removed has only one."""

    old: int | None
    new: int | None

    @property
    def is_change(self) -> bool:
        return not (self.old and self.new)


def _equal_at_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _shared_lines(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """Return each run of equal lines, as its index in either version and its length."""
    head = _equal_at_start(old, new)
    tail = _equal_at_start(old[head:][::-1], new[head:][::-1])
    old_rest, new_rest = old[head : len(old) - tail], new[head : len(new) - tail]
    is_small = len(old_rest) * len(new_rest) <= MAX_LINE_PAIRS
    blocks = SequenceMatcher(None, old_rest, new_rest).get_matching_blocks() if is_small else []
    middle = [(head + block.a, head + block.b, block.size) for block in blocks]
    return [(0, 0, head), *middle, (len(old) - tail, len(new) - tail, tail)]


def hunks(old: str, new: str) -> list[list[DiffLine]]:
    """Return each group of changed lines, with the lines around it."""
    lines: list[DiffLine] = []
    old_done = new_done = 0
    for old_start, new_start, size in _shared_lines(old.rstrip().split("\n"), new.rstrip().split("\n")):
        lines += [DiffLine(index + 1, None) for index in range(old_done, old_start)]
        lines += [DiffLine(None, index + 1) for index in range(new_done, new_start)]
        lines += [DiffLine(old_start + step, new_start + step) for step in range(1, size + 1)]
        old_done, new_done = old_start + size, new_start + size

    def is_near_change(index: int) -> bool:
        return any(line.is_change for line in lines[max(index - CONTEXT_LINES, 0) : index + CONTEXT_LINES + 1])

    runs = groupby(range(len(lines)), is_near_change)
    return [[lines[index] for index in run] for is_shown, run in runs if is_shown]
