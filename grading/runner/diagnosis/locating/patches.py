"""The edits that the search tries on a student's code."""

from typing import NamedTuple

from pydantic import FiniteFloat, StrictInt, StrictStr

from grading.runner.execution.replies import Line
from grading.runner.execution.session import Edit


class CandidateEdit(NamedTuple):
    cost: FiniteFloat  # lower for a likelier slip
    line: Line
    node: StrictInt
    text: StrictStr


Patch = tuple[CandidateEdit, ...]  # edits that are applied together; the last is the one being tried


def as_edits(patch: Patch) -> list[Edit]:
    """Return the patch in the form that the sandbox takes."""
    return [(edit.node, edit.text) for edit in patch]
