"""Make a report's downloads and figures on request. Each function raises LookupError if the report has no such thing.

`packing` is imported inside the functions because it loads NumPy, which most web processes never need.
"""

import re
from pathlib import Path
from typing import Any

from grading.lessons import Exercise, render_svg
from grading.lessons.code import import_from_lesson
from grading.reports.messages import render_message
from grading.reports.report import COMPARISON, PROGRESS, CheckResult, Report, message

_MARKERS: dict[str, dict[str, Any]] = {
    "right": {"marker": "o", "fillstyle": "none", "markersize": 10},
    "found": {"marker": "x"},
}


def instance_npz(report: Report, check_id: str) -> bytes:
    """Return the inputs on which the check failed, as an .npz file."""
    from grading.reports.packing import npz, unpack

    return npz(unpack(_packed_instance(report, _find_check(report, check_id))))


def instance_source(report: Report, check_id: str) -> str:
    """Return Python source that assigns the inputs on which the check failed, at full precision."""
    from grading.reports.packing import unpack

    check = _find_check(report, check_id)
    arrays = unpack(_packed_instance(report, check))
    lines = ["import numpy as np"]
    for name, kind in report.instances[check.instance or 0].names.items():
        array = arrays[name]
        value = repr(array.tolist())
        if array.dtype.kind == "f":
            value = re.sub(r"nan|inf", r'float("\g<0>")', value)
        if kind == "array":
            value = f"np.array({value})" if array.size else f"np.empty({array.shape}, {array.dtype.name!r})"
        lines.append(f"{name} = {value}")
    return "\n".join(lines) + "\n"


def report_figure(lesson_folder: Path, exercise: Exercise, report: Report, check_id: str, language: str) -> bytes:
    """Return the check's picture as SVG."""
    from grading.reports.packing import unpack

    check = _find_check(report, check_id)
    if check.picture is None:
        raise LookupError(f"{check_id} has no picture")
    if built_in := {COMPARISON: _draw_comparison, PROGRESS: _draw_progress}.get(check.picture.name):
        arrays = unpack(check.picture.arrays)
        return render_svg(lambda figure: built_in(figure, arrays, language))
    try:
        draw = getattr(import_from_lesson(lesson_folder, f"{exercise.package}.figures"), check.picture.name)
    except (ImportError, AttributeError) as error:
        raise LookupError(f"the lesson no longer draws {check.picture.name}") from error
    inputs = {} if check.instance is None else unpack(_packed_instance(report, check))
    values = inputs | unpack(check.picture.arrays)
    return render_svg(
        lambda figure: draw(figure, values, lambda name: render_message(message(name), language, exercise.messages))
    )


def _draw_comparison(figure: Any, arrays: dict[str, Any], language: str) -> None:
    """Plot the student's results against the right ones. The arrays are called "found NAME" and "right NAME"."""
    names = [name.removeprefix("right ") for name in arrays if name.startswith("right ")][:3]
    figure.set_figheight(0.6 + 2.2 * len(names))
    for name, axes in zip(names, figure.subplots(len(names), squeeze=False)[:, 0], strict=True):
        for whose, style in _MARKERS.items():
            values = arrays.get(f"{whose} {name}")
            if values is not None:
                label = render_message(message(f"example-{whose}"), language)
                axes.plot(values.ravel().clip(-1e9, 1e9), linestyle="none", label=label, **style)
        axes.set(title=name, xlabel=render_message(message("example-entry"), language))
        axes.locator_params("x", integer=True)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _draw_progress(figure: Any, arrays: dict[str, Any], language: str) -> None:
    """Plot the `costs` at the steps `numbers`, over the `least` cost."""
    yours, least, step, cost = (
        render_message(message(f"descent-label-{name}"), language) for name in ("yours", "least", "step", "cost")
    )
    axes = figure.subplots()
    axes.plot(arrays["numbers"], arrays["costs"], marker=".", markersize=3, linewidth=1, label=yours)
    axes.axhline(float(arrays["least"]), color="black", linestyle="dashed", linewidth=1, label=least)
    axes.set(xlabel=step, ylabel=cost, ylim=(0, min(1.1 * arrays["costs"].max(), 6 * arrays["costs"].min())))
    axes.locator_params("x", integer=True)
    figure.legend(loc="outside lower center", ncols=2)


def _find_check(report: Report, check_id: str) -> CheckResult:
    return {check.id: check for check in report.all_results}[check_id]


def _packed_instance(report: Report, check: CheckResult) -> str:
    if check.instance is None:
        raise LookupError(f"{check.id} has no instance")
    return report.instances[check.instance].arrays
