"""A report's trace is the student's real run, bounded, and marks only the steps that were proved wrong."""

import re

import numpy as np
import pytest

from grading.lessons import load_lesson
from grading.reports import render_message
from grading.reports.packing import unpack
from grading.runner.diagnosis.traces import MAX_FRAMES, sample_indices
from grading.text import LANGUAGES
from tests.support.folders import SAMPLES
from tests.support.grading import EXERCISES
from tests.support.solvers import SOLVER, WRONG_BIAS, WRONG_STEP

SHORT = SOLVER.replace("200_000", "400")


def sample(name):
    return (SAMPLES / name).read_text()


def layer(trace, mark):
    return next(layer.points for layer in trace.plot.layers if layer.mark == mark)


def assert_is_worded(trace, exercise):
    plot = [trace.plot.title, *trace.plot.axes, trace.plot.note, *(layer.label for layer in trace.plot.layers)]
    texts = [trace.case, trace.objective, *plot, *(text for one in trace.frames for text in (one.note, *one.fault))]
    for text in filter(None, texts):
        for language in LANGUAGES:
            said = render_message(text, language, EXERCISES[exercise].messages)
            assert said != text.id and not re.search(r"\{\w+\}", said)


def test_the_first_wrong_step_is_the_first_that_misses_its_pairs_optimum(grade):
    report = grade("soft-margin", SHORT.replace("g -= t * (K[i] - K[j])", "g -= t * K[i]"), steps=["explain"])
    trace, data = report.trace, unpack(report.instances[report.cause.instance].arrays)
    X, y, C = data["X"], data["y"], float(data["C"])

    def objective(alpha):
        return alpha.sum(axis=-1) - (((alpha * y) @ X) ** 2).sum(axis=-1) / 2

    def best_for_pair(frame):
        i, j = frame.before
        tried = np.tile(frame.values, (20_001, 1))
        tried[:, i] = np.linspace(0, C, len(tried))
        tried[:, j] = frame.before[j] + y[i] * y[j] * (frame.before[i] - tried[:, i])
        tried = tried[(tried[:, j] >= -1e-4) & (tried[:, j] <= C + 1e-4)]
        return tried[objective(tried).argmax()]

    first = next(index for index, frame in enumerate(trace.frames) if frame.fault)
    assert first > 1
    for frame in trace.frames[1:first]:
        assert frame.is_right and frame.lines == [23, 24]
        assert frame.values == pytest.approx(best_for_pair(frame), abs=1e-3)
    wrong = trace.frames[first]
    best = best_for_pair(wrong)
    assert not wrong.is_right and wrong.values != pytest.approx(best, abs=1e-3)
    assert wrong.right == pytest.approx({k: best[k] for k in wrong.before}, abs=1e-3)
    assert [frame.objective for frame in trace.frames] == pytest.approx(
        [objective(np.array(frame.values)) for frame in trace.frames], abs=1e-3
    )
    assert_is_worded(trace, "soft-margin")


def test_only_the_line_that_wrote_the_wrong_multiplier_is_marked(grade):
    trace = grade("soft-margin", WRONG_STEP, steps=["explain"]).trace
    wrong = next(frame for frame in trace.frames if frame.fault)
    assert (wrong.lines, wrong.fault[0].id) == ([24], "trace-unbalanced")


def test_a_wrong_bias_marks_no_step_and_is_drawn_in_the_result(grade):
    report = grade("soft-margin", WRONG_BIAS, steps=["explain"])
    trace, data = report.trace, unpack(report.instances[report.cause.instance].arrays)
    start, *steps, result = trace.frames
    assert (start.number, result.number, trace.has_gaps) == (0, None, False)
    assert all(step.is_right for step in steps) and not any(frame.fault for frame in trace.frames)
    w, b = (result.values * data["y"]) @ data["X"], result.note.values["b"]
    assert b == pytest.approx(report.cause.details[0].values["b"], abs=1e-3)
    assert np.array(layer(trace, "solid")[-1]) @ w + b == pytest.approx([0, 0], abs=0.05)
    assert np.array(layer(trace, "dashed")[-1]) @ w + b == pytest.approx([1, 1], abs=0.05)


@pytest.mark.parametrize(
    ("exercise", "file", "lines"),
    [
        ("soft-margin", "broken-procedures/starts_at_ones.py", [8]),
        ("soft-margin", "broken-procedures/too_few_steps.py", None),
        ("svr", "unseen/development/svr_xavier.py", None),
        ("hinge", "real-faults/bias_gradient_sign.py", [13]),
        ("platt", "unseen/development/platt_julia.py", [16]),
    ],
)
def test_each_kind_of_solver_gets_a_bounded_trace(grade, exercise, file, lines):
    trace = grade(exercise, sample(file), steps=["explain"]).trace
    assert next((frame.lines for frame in trace.frames if frame.fault), None) == lines
    assert len(trace.frames) <= MAX_FRAMES and len(trace.model_dump_json()) < 50_000
    assert_is_worded(trace, exercise)


def test_a_descent_under_a_built_in_judge_gets_a_trace(shared_sandbox):
    folder = SAMPLES / "judged"
    exercise = load_lesson(folder).exercises[0]
    source = sample("judged/logistic/solutions/descent.py").replace("b -= ", "b += ")
    report = shared_sandbox.explain(folder, exercise, source, 1, shared_sandbox.grade(folder, exercise, source, 1))
    wrong = next(frame for frame in report.trace.frames if frame.fault)
    said = wrong.fault[0].values
    assert (wrong.lines, said["name"], report.trace.plot) == ([10], "b", None)
    assert said["found"] == pytest.approx(-said["right"], rel=1e-3)


def test_a_library_that_takes_no_steps_gets_none(grade):
    report = grade("soft-margin", sample("real-faults/another_b.py"), steps=["explain"])
    assert report.cause.kind == "bias" and report.trace is None


@pytest.mark.parametrize(("total", "count"), [(13, 12), (49, 48), (4000, 12), (4000, 48)])
def test_thinning_keeps_the_ends_and_the_first_wrong_steps_neighbours(total, count):
    for centre in (0, 5, total // 2, total - 1):
        kept = sample_indices(total, count, centre)
        neighbours = {index for index in range(centre - 3, centre + 4) if 0 <= index < total}
        assert len(kept) == count and kept == sorted(set(kept)) and {0, total - 1, *neighbours} <= set(kept)
