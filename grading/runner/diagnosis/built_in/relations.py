"""Find a simple relation between a wrong result and the right one: a factor, a shift or a transpose."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from grading.reports import message
from grading.reports.report import Message
from grading.runner.diagnosis.built_in.samples import Sample, numbers_of_arguments, shapes_of_arguments
from grading.runner.judges.checks import Case
from grading.runner.judges.nested import Path, Vector, is_numeric, label, leaves

PRECISION = 1e-5  # of a relation, as a share of the largest entry
MIN_EVIDENCE = 3  # different sizes among the right entries: between fewer, some relation holds by chance
MAX_LEAVES = 40
MAX_SHIFT = 2

Factor = Callable[[Case], float]


class Pair(NamedTuple):
    """One array or number of a result, beside the solution's."""

    case: Case
    found: Vector
    right: Vector


def pairs_of(samples: Sequence[Sample]) -> dict[Path, list[Pair]]:
    """Return the numeric leaves of the solution's results, each beside the submission's, or NaN if it has none."""
    pairs: dict[Path, list[Pair]] = {}
    for sample in samples:
        found = leaves(sample.found)
        for path, right in itertools.islice(leaves(sample.right).items(), MAX_LEAVES):
            own = np.asarray(found[path], dtype=float) if is_numeric(found.get(path)) else np.array(np.nan)
            if is_numeric(right, "if"):
                pairs.setdefault(path, []).append(Pair(sample.case, own, np.asarray(right, dtype=float)))
    return pairs


def describe_relations(pairs: dict[Path, list[Pair]]) -> tuple[list[Message], bool]:
    """Return a message for each relation, which names all the leaves that have it, and whether every leaf has one."""
    relations = {path: _relation(each) for path, each in pairs.items()}
    messages = []
    for relation in relations.values():
        names = ", ".join(label(path) for path in relations if relations[path] == relation)
        if relation and (text := message(relation.id, names=names, **relation.values)) not in messages:
            messages.append(text)
    return messages, all(relations.values())


def is_same(found: Vector, expected: Vector) -> bool:
    if found.squeeze().shape != expected.squeeze().shape:
        return False
    return bool((np.abs(found.squeeze() - expected.squeeze()) <= PRECISION * np.abs(expected).max(initial=0)).all())


def common_factor(pairs: Sequence[Pair]) -> list[float] | None:
    """Return the factor that gives each found array from the right one, or None if one is no multiple of it."""
    factors = []
    for _case, found, right in pairs:
        if found.size != right.size:
            return None
        factors.append(float(found.ravel() @ right.ravel() / (right**2).sum()) if right.any() else np.nan)
        if not is_same(found, np.nan_to_num(factors[-1]) * right):
            return None
    return factors


def _relation(pairs: list[Pair]) -> Message | None:
    if len(np.unique(np.abs(np.concatenate([pair.right.ravel() for pair in pairs])))) < MIN_EVIDENCE:
        return None
    if all(is_same(pair.found, pair.right) and pair.found.shape == pair.right.shape for pair in pairs):
        return None
    if all(pair.right.ndim == 2 and is_same(pair.found.T, pair.right) for pair in pairs):
        return message("result-transposed")
    if all(pair.found.size and not pair.found.any() for pair in pairs):
        return message("result-always-zero")
    for shift in (shift for size in range(1, MAX_SHIFT + 1) for shift in (size, -size)):
        if all(
            pair.found.shape == pair.right.shape and is_same(pair.found - pair.right, 0 * pair.right + shift)
            for pair in pairs
        ):
            return message("result-above" if shift > 0 else "result-below", shift=abs(shift))
    factors = common_factor(pairs)
    known = {pair.case: factor for pair, factor in zip(pairs, factors or (), strict=False) if np.isfinite(factor)}
    return _describe_factors(known) if known else None


def _describe_factors(factors: dict[Case, float]) -> Message | None:
    found = np.array(list(factors.values()))
    if np.allclose(np.abs(found), 1, rtol=PRECISION):
        return message("result-reversed") if (found < 0).all() else None
    is_constant = np.allclose(found, found[0], rtol=PRECISION, atol=0)
    if not (is_constant and abs(found[0]) in (0.5, 2)):  # these are likelier than a size that is always 2
        for text, factor in _named_factors(next(iter(factors))):
            with suppress(LookupError, ZeroDivisionError):
                if np.allclose(found, [factor(case) for case in factors], rtol=PRECISION, atol=0):
                    return text
    if not is_constant or not found[0]:
        return None
    size = float(f"{max(abs(found[0]), 1 / abs(found[0])):.4g}")
    if found[0] < 0:
        return message("result-times", factor=float(f"{found[0]:.4g}"))
    return message("result-too-large" if found[0] > 1 else "result-too-small", factor=size)


def _named_factors(case: Case) -> Iterator[tuple[Message, Factor]]:
    """Yield the factors that a forgotten or needless division leaves: lengths of axes, and arguments."""

    def length(name: str, axis: int) -> Factor:
        return lambda case: shapes_of_arguments(case)[name][axis]

    def number(name: str) -> Factor:
        return lambda case: numbers_of_arguments(case)[name]

    def inverse(factor: Factor) -> Factor:
        return lambda case: 1 / factor(case)

    def unbiased(count: Factor) -> Factor:
        return lambda case: count(case) / (count(case) - 1)

    for name, shape in shapes_of_arguments(case).items():
        for axis in range(len(shape)):
            size, count = f"{name}.shape[{axis}]" if axis else f"len({name})", length(name, axis)
            yield message("result-sum-for-mean", size=size), count
            yield message("result-mean-for-sum", size=size), inverse(count)
            yield message("result-over-n-minus-one", size=size), unbiased(count)
            yield message("result-over-n", size=size), inverse(unbiased(count))
    for name in numbers_of_arguments(case):
        yield message("result-times-argument", argument=name), number(name)
        yield message("result-over-argument", argument=name), inverse(number(name))
