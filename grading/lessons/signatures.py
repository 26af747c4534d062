"""Describe the functions of a model solution that is still being written. It is parsed, and never run."""

from dataclasses import dataclass

from grading.lessons.judged_functions import parameters_of, result_names
from grading.lessons.plain_exercise import entry_points
from grading.source.isolated import TooComplex, parse_isolated


@dataclass(frozen=True)
class Signature:
    arguments: list[str]
    results: tuple[str, ...]
    is_entry_point: bool  # it is public, and no other definition uses it


def read_signatures(source: str) -> dict[str, Signature]:
    """Return the signatures of the functions and classes that can be read, by name."""
    try:
        (scanned,) = parse_isolated(source)
    except TooComplex:
        return {}
    entries = entry_points(scanned.parsed)
    return {
        definition.name: Signature(parameters_of(definition), result_names(definition), definition.name in entries)
        for definition in scanned.parsed.definitions
    }
