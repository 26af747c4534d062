"""The files that a report offers, made when they are asked for. Both raise LookupError where there is none."""

from pathlib import Path

from grading.content import Exercise
from grading.figures import render_svg
from grading.lesson_code import import_from_lesson
from grading.packing import npz, unpack
from grading.report import CheckResult, Report, message
from grading.wording import word


def instance_npz(report: Report, check_id: str) -> bytes:
    """Return the inputs on which the check failed."""
    return npz(unpack(_packed_instance(report, _find(report, check_id))))


def report_figure(lesson_folder: Path, exercise: Exercise, report: Report, check_id: str, language: str) -> bytes:
    """Return the check's picture as SVG."""
    check = _find(report, check_id)
    if check.picture is None:
        raise LookupError(f"{check_id} has no picture")
    try:
        draw = getattr(import_from_lesson(lesson_folder, f"{exercise.package}.figures"), check.picture.name)
    except (ImportError, AttributeError) as error:
        raise LookupError(f"the lesson no longer draws {check.picture.name}") from error
    values = unpack(_packed_instance(report, check)) | unpack(check.picture.arrays)
    return render_svg(
        lambda figure: draw(figure, values, lambda name: word(message(name), language, exercise.messages))
    )


def _find(report: Report, check_id: str) -> CheckResult:
    return {check.id: check for check in report.checks}[check_id]


def _packed_instance(report: Report, check: CheckResult) -> str:
    if check.instance is None:
        raise LookupError(f"{check.id} has no instance")
    return report.instances[check.instance].arrays
