"""Everything that a lesson's Python may import from Margem. docs/writing-exercises.md is the reference."""

from grading.checks import Case, Failure, Picture, Skip, as_numbers, check, expect_close
from grading.figures import PALETTE
from grading.submission import Submission

__all__ = ["PALETTE", "Case", "Failure", "Picture", "Skip", "Submission", "as_numbers", "check", "expect_close"]
