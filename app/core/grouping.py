"""Group values by a key."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


def group_by(values: Iterable[Value], key: Callable[[Value], Key]) -> defaultdict[Key, list[Value]]:
    """Return the values of each key, in their order. Unlike `itertools.groupby`, it needs no sorting."""
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return groups
