"""Every draw has the hard cases, and lets through none of the wrong solvers that come closest to passing."""

import numpy as np
import pytest

from benchmarks.verdicts import STOPPED_AT_40_STEPS
from grading.runner.judges.scoring import draw_all, find_checks
from tests.support.folders import SAMPLES
from tests.support.grading import EXERCISES, LESSON

SEEDS = range(1, 7)


def cases_by_kind(exercise_id, seed):
    cases = next(iter(draw_all(find_checks(LESSON.folder, EXERCISES[exercise_id]), seed).values()))
    return {case.kind: case for case in cases}


@pytest.mark.parametrize("exercise_id", ["soft-margin", "kernel-svm", "svr"])
def test_exactly_one_kind_has_no_free_vector_and_there_b_has_room_but_not_for_zero(exercise_id):
    for seed in SEEDS:
        cases = cases_by_kind(exercise_id, seed)
        assert [kind for kind, case in cases.items() if not case._dual.solution.free.any()] == ["no-free"]
        best = cases["no-free"]._dual.solution
        assert np.ptp(best.best_biases) >= 0.2 and not best.accepts_bias(0)
        assert all(60 <= len(case.y) <= 120 for case in cases.values())


def test_every_row_of_one_hinge_case_is_on_its_kink():
    for seed in SEEDS:
        case = cases_by_kind("hinge", seed)["kinks"]
        best = case._dual.solution
        assert np.allclose(best.residuals, best.b, atol=0.01) and 0.01 <= case.C <= 1


@pytest.mark.parametrize(
    ("exercise_id", "source", "scores"),
    [
        ("soft-margin", STOPPED_AT_40_STEPS.source, {0.3, 0.5}),
        ("soft-margin", (SAMPLES / "broken-procedures/raises_without_free.py").read_text(), {0.8}),
        ("hinge", (SAMPLES / "real-faults/smooth_optimiser.py").read_text(), {0.25, 0.5}),
    ],
    ids=["40 steps", "raises without a free vector", "BFGS on the hinge"],
)
def test_a_nearly_right_solver_fails_on_each_seed(grade, exercise_id, source, scores):
    assert {grade(exercise_id, source, seed).score for seed in SEEDS[:3]} <= scores
