"""Make new arguments from an example's. They have its calls, containers and shapes, and so every length agrees."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from grading.runner.judges.built_in.similar.numbers import Draw, similar_array, similar_number
from grading.runner.judges.built_in.similar.parts import Parts, is_numbers, parts_of, with_parts
from grading.runner.judges.built_in.similar.patterns import own_patterns, relations_in, shared_patterns
from grading.runner.judges.built_in.similar.texts import similar_text, similar_texts
from grading.runner.judges.call_plans import CallPlan
from grading.runner.judges.nested import Path
from grading.sandbox.wire import is_table

MAX_TRIES = 60  # to keep every pattern
MAX_TRIED_VALUES = 50_000  # in all those tries
MAX_PARTS = 500
MAX_PEERS = 50


class Imitator:
    """Makes inputs like one example. The other examples of the same calls give the ranges and the shared patterns."""

    def __init__(self, example: CallPlan, examples: Sequence[CallPlan], author_source: str) -> None:
        self.example = example
        self.parts = parts_of(example.values)
        alike = [parts_of(other.values) for other in examples if _calls(other) == _calls(example)]
        self._peers: dict[Path, list[Any]] = defaultdict(list)
        for parts in alike:
            for path, part in parts.items():
                self._peers[self._place(path)].append(part)
        indexes = {step.arguments[0] for step in example.steps if step.member == "__getitem__" and step.arguments}
        names = {key for path in self.parts for key in path[1:]}
        names |= {name for value in example.values.values() if is_table(value) for name in value.keys()}  # noqa: SIM118
        has_data = any(is_numbers(part) and np.ndim(part) for part in self.parts.values())
        self._free = [
            path
            for path, part in list(self.parts.items())[:MAX_PARTS]
            if path[0] not in indexes
            and not (has_data and isinstance(part, str) and len(path) == 1)  # an option, such as kernel="linear"
            and not any(_is_name(peer, names, author_source) for peer in self._peers[self._place(path)][:MAX_PEERS])
        ]
        with np.errstate(all="ignore"):
            self._shared = shared_patterns(alike)
            self._own = own_patterns(self.parts)

    @np.errstate(all="ignore")
    def draw(self, rng: np.random.Generator, *, is_wide: bool) -> CallPlan | None:
        """Return the example with other values, or None if no try keeps its patterns."""
        for _ in range(min(MAX_TRIES, 4 + MAX_TRIED_VALUES // (self.example.size + 1))):
            with suppress(ValueError, OverflowError):  # numbers at the limits of their type
                changes = self._changes(Draw(rng, keeps_rows=rng.random() < 0.5, is_wide=is_wide))
                parts = self.parts | changes
                if self._shared <= relations_in(parts) and self._own <= own_patterns(parts):
                    values = with_parts(self.example.values, changes)
                    return self.example.with_values(values).model_copy(update={"is_similar": True})
        return None

    def _changes(self, draw: Draw) -> Parts:
        changes: Parts = {}
        for path in self._free:
            part = self.parts[path]
            # An array that is given twice, as in fit(X).predict(X), is drawn once.
            twins = (other for other in changes if np.size(part) > 1 and np.array_equal(self.parts[other], part))
            twin = next(twins, None)
            changes[path] = changes[twin] if twin else _similar(part, self._peers[self._place(path)], draw)
        return changes

    def _place(self, path: Path) -> Path:
        """Return the path without its positions in lists and without keys that are data, as in counts by word."""
        place, value = [path[0]], self.example.values.get(path[0])
        for key in path[1:]:
            is_data = isinstance(value, list) or (isinstance(value, dict) and _has_one_type(value))
            place.append(None if is_data else key)
            if isinstance(value, dict):
                value = value.get(key)
            elif isinstance(value, list | tuple) and value:
                value = value[key if isinstance(key, int) and key < len(value) else 0]
        return tuple(place)


def _calls(plan: CallPlan) -> list[tuple[str, str]]:
    return [(step.function, step.member) for step in plan.steps]


def _has_one_type(table: dict[Any, Any]) -> bool:
    return all(type(item) is int for item in table.values())


def _is_name(part: Any, names: set[Any], author_source: str) -> bool:
    """Whether it is a column, a key, a file or an option that the solution spells out, or a list of those."""
    if isinstance(part, np.ndarray) and part.dtype.kind == "U":
        return bool(part.size) and all(text in names for text in part.flat)
    if not isinstance(part, str):
        return False
    return part in names or part.endswith(".csv") or any(f"{mark}{part}{mark}" in author_source for mark in "'\"")


def _similar(part: Any, peers: list[Any], draw: Draw) -> Any:
    if isinstance(part, np.ndarray):
        arrays = [part, *(peer for peer in peers[:MAX_PEERS] if isinstance(peer, np.ndarray) and peer.size)]
        if is_numbers(part) and part.ndim:
            return similar_array(part, list(filter(is_numbers, arrays)), draw)
        return similar_texts(part, [array for array in arrays if array.dtype.kind == part.dtype.kind], draw)
    if isinstance(part, str):
        return similar_text(part, [peer for peer in peers if isinstance(peer, str)], draw)
    if is_numbers(part):
        return similar_number(part, [peer for peer in peers if type(peer) in (int, float)], draw)
    return part
