"""Describe a draw's cases for the exercise's author, each with what the solution returns on it."""

import re
import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from grading.reports.report import storable
from grading.runner.judges.built_in.cases import MAX_SMALL_SIZE
from grading.runner.judges.built_in.similar.choosing import defeat_a_table
from grading.runner.judges.call_plans import variable_name
from grading.runner.judges.checks import Case, CasesByCheck
from grading.runner.judges.snippets import literal

SHOWN_CASES = 6  # of a function
MAX_CHARACTERS = 300  # of a value that is only to be read


@dataclass(frozen=True)
class CasePreview:
    call: str
    arguments: list[tuple[str, str]]  # their names, and their values abridged
    result: str
    example: str  # the call with its values written out, or "" if they are too many


@dataclass(frozen=True)
class FunctionPreview:
    function: str
    count: int  # of all its cases
    cases: list[CasePreview]  # some of those that are drawn, if there are any
    are_similar: bool  # Margem drew them, like the examples
    accepts_a_table: bool  # of the examples' results, though the author has not chosen that


def preview_cases(cases_by_check: CasesByCheck) -> list[FunctionPreview]:
    previews = []
    for judge, cases in {check.owner: cases for check, cases in cases_by_check.items() if check.owner}.items():
        if judge.settings.prediction:  # its cases are splits of a table
            continue
        drawn = [case for case in cases if case._plan.is_drawn]
        results = [case._expected for case in drawn if case._plan.is_similar]
        is_varied = len(drawn) > len(results) or defeat_a_table(results, judge.settings.tolerance)
        shown = [_preview(case) for case in (drawn or cases)[:SHOWN_CASES]]
        accepts_a_table = not (is_varied or judge.settings.only_examples)
        previews.append(FunctionPreview(judge.function, len(cases), shown, bool(results), accepts_a_table))
    return previews


def _preview(case: Case) -> CasePreview:
    plan = case._plan
    example = ""
    if plan.size <= MAX_SMALL_SIZE:
        example = re.sub(
            r"(?<=\[)\n *|,\n(?=\])|\n {3}", "", plan.as_source(write=lambda name: literal(plan.values[name]))
        )
    arguments = [(variable_name(name), _abridged(value)) for name, value in plan.values.items()]
    return CasePreview(plan.as_source(), arguments, _abridged(case._expected), storable(example))


def _abridged(value: Any) -> str:
    text = _Abridger().repr(value)
    return storable(text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}…")


class _Abridger(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = 10
        self.maxstring = self.maxother = MAX_CHARACTERS

    def repr_float(self, number: float, _level: int) -> str:
        return repr(float(f"{number:.5g}"))

    def repr_ndarray(self, array: Any, level: int) -> str:
        if array.size <= 3 * self.maxlist:
            return self.repr1(array.tolist(), level)
        return f"[{', '.join(self.repr1(item, level) for item in np.ravel(array)[:4].tolist())}, ...] {array.shape}"

    def repr_Series(self, column: Any, level: int) -> str:
        return self.repr_ndarray(column.to_numpy(), level)

    def repr_DataFrame(self, table: Any, level: int) -> str:
        return f"{self.repr1(table.head(3).to_dict('list'), level)} {table.shape}"
