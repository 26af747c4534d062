"""Everything that a lesson's Python may import from Margem. docs/authors/checks.md is the reference."""

from grading.lessons.figures import PALETTE
from grading.reports import message
from grading.reports.report import Message, Traced
from grading.runner.defence.method import MethodQuestion, Trials
from grading.runner.diagnosis.audit import Audit, Finding
from grading.runner.diagnosis.descent.auditing import Descent
from grading.runner.diagnosis.descent.objectives import Objective
from grading.runner.diagnosis.runs import Loop, Run, State, Variable
from grading.runner.diagnosis.traces import Frame, Plot, Shape, Trace
from grading.runner.execution.failures import Failure, Picture, Skip
from grading.runner.judges.checks import Case, check, expect_close, expect_minimum
from grading.runner.judges.measuring import measured
from grading.runner.judges.results import as_numbers
from grading.runner.judges.submission import Submission

__all__ = [
    "PALETTE",
    "Audit",
    "Case",
    "Descent",
    "Failure",
    "Finding",
    "Frame",
    "Loop",
    "Message",
    "MethodQuestion",
    "Objective",
    "Picture",
    "Plot",
    "Run",
    "Shape",
    "Skip",
    "State",
    "Submission",
    "Trace",
    "Traced",
    "Trials",
    "Variable",
    "as_numbers",
    "check",
    "expect_close",
    "expect_minimum",
    "measured",
    "message",
]
