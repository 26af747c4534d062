"""Find everything that is wrong with a lesson: read its files, typeset its formulas and run its Python."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from grading.authoring.missing_messages import missing_messages
from grading.authoring.mistake_problems import mistake_problems, with_wrong_solutions
from grading.authoring.runs import Digests, drawing_runs, exercise_runs
from grading.authoring.text_checks import text_problems
from grading.lessons import Exercise
from grading.lessons.exercise_files import source_with_imports_inlined, starter_file
from grading.lessons.loading import read_lesson
from grading.reports import render_report
from grading.runner import Grader, GraderFault
from grading.text import Bilingual, LessonError, Problem
from grading.text.translation import _

SEEDS = (1, 2, 3)
_FREE_MARKS = _("the starter passes, so students get these marks for free")
_INCONSISTENT = _("the solution does not agree with itself, as happens when its result is random")


def check_lesson(
    folder: Path, *, unconfined: bool = False, grader: Grader | None = None, passed: set[str] | None = None
) -> list[Problem]:
    """Return the problems. Raises SandboxUnavailable where there are exercises and nothing can be graded.

    This runs the lesson's trusted Python, if `trusted_version` says that it has any. A `grader` is left open.
    It skips the runs whose digests are in `passed`, and adds to it those that find no problem.
    """
    try:
        lesson, problems = read_lesson(folder)
    except LessonError as error:
        return error.problems
    problems += text_problems(folder)
    passed = set() if passed is None else passed

    def record(digests: Digests, found: Iterable[Problem]) -> None:
        if faults := list(found):
            problems.extend(faults)
        else:
            passed.update(digests)

    for digests, (code, module) in drawing_runs(lesson).items():
        if digests - passed:
            record(digests, _problems_of_running(code, folder / module))
    if exercises := {digests: exercise for digests, exercise in exercise_runs(lesson).items() if digests - passed}:
        with nullcontext(grader) if grader else Grader(unconfined) as opened:
            opened.verify()
            for digests, exercise in exercises.items():
                record(digests, _exercise_problems(opened, folder, exercise))
    # One slip in shared code or labels fails many drawings in the same way.
    return list(dict.fromkeys(problems))


def _exercise_problems(grader: Grader, folder: Path, exercise: Exercise) -> Iterator[Problem]:
    """Check that the solution earns full marks, the starter earns none, and every failure has its message."""
    files = folder / exercise.package
    seeds = SEEDS[:1] if exercise.judged_by == "tests" else SEEDS
    try:
        if exercise.judges:
            grader.verify_solution(folder, exercise, seeds[0])
        faults = list(_solution_problems(grader, folder, exercise, seeds))
        yield from faults
        yield from _starter_problems(grader, folder, exercise)
        if not faults:
            yield from _other_solution_problems(grader, folder, exercise, seeds)
            yield from mistake_problems(grader, folder, exercise, seeds)
            yield from _lookup_problems(grader, folder, exercise, seeds)
        if exercise.judged_by == "checks":
            yield from missing_messages(folder, exercise)
    except LessonError as error:
        yield from error.problems
    except GraderFault as fault:
        if isinstance(fault.__cause__, LessonError):
            yield from fault.__cause__.problems
        elif exercise.judged_by == "checks":
            yield _problem_from_exception(fault.__cause__ or fault, folder, files / "checks.py")
        else:
            message = _("could not be graded: %(fault)s", fault=fault)
            yield Problem(files / "exercise.toml", "", message)


def _starter_problems(grader: Grader, folder: Path, exercise: Exercise) -> Iterator[Problem]:
    starters = {starter_file(folder / exercise.package, tag): source for tag, source in exercise.starter.items()}
    for file, source in starters.items():
        for check in grader.grade(folder, with_wrong_solutions(exercise, ()), source, SEEDS[0]).checks:
            if check.earned:
                yield Problem(file, f"check {check.id}", _FREE_MARKS)


def _lookup_problems(grader: Grader, folder: Path, exercise: Exercise, seeds: Sequence[int]) -> Iterator[Problem]:
    for seed in seeds if exercise.judged_by == "solution" else ():
        for preview in grader.preview(folder, exercise, seed):
            if preview.accepts_a_table:
                message = _(
                    "a table of the examples' results would pass for %(function)s: too few inputs like them, with "
                    "other results, can be drawn. Give more varied examples or a generator of inputs, or judge it by "
                    "the examples alone (only_examples)",
                    function=preview.function,
                )
                yield Problem(folder / exercise.package / "exercise.toml", "examples", message)


def _solution_problems(grader: Grader, folder: Path, exercise: Exercise, seeds: Sequence[int]) -> Iterator[Problem]:
    file = folder / exercise.package / "solution.py"
    is_compared = exercise.judged_by == "solution" and not exercise.judges
    return _rejections(grader, folder, exercise, file, seeds, _INCONSISTENT if is_compared else _("the solution fails"))


def _other_solution_problems(
    grader: Grader, folder: Path, exercise: Exercise, seeds: Sequence[int]
) -> Iterator[Problem]:
    for file in sorted((folder / exercise.package).glob("solutions/[!._]*.py")):
        yield from _rejections(grader, folder, exercise, file, seeds, _("this right solution is rejected"))


def _rejections(
    grader: Grader, folder: Path, exercise: Exercise, file: Path, seeds: Sequence[int], failure: Bilingual
) -> Iterator[Problem]:
    """Yield what a file that should earn full marks is told, on the first seed on which it does not."""
    source = source_with_imports_inlined(file, exercise)
    for seed in seeds:
        report = grader.grade(folder, with_wrong_solutions(exercise, ()), source, seed)
        english = render_report(report, exercise, source, "en")
        portuguese = render_report(report, exercise, source, "pt-BR")
        for check, translated_check in zip(english.checks, portuguese.checks, strict=True):
            if check.status != "passed":
                detail = Bilingual(check.message, translated_check.message)
                message = _("%(failure)s: %(detail)s (seed %(seed)s)", failure=failure, detail=detail, seed=seed)
                yield Problem(file, f"check {check.id}", message)
        for error, translated_error in zip(english.errors, portuguese.errors, strict=True):
            yield Problem(file, "", Bilingual(error.message, translated_error.message))
        if report.score < 1:
            return


def _problems_of_running(code: Callable[[], object], module: Path) -> Iterator[Problem]:
    if not module.is_file():
        yield Problem(module, "", _("is missing"))
        return
    try:
        code()
    except LessonError as error:
        yield from error.problems
    except Exception as error:
        yield _problem_from_exception(error, module.parent, module)


def _problem_from_exception(error: BaseException, folder: Path, module: Path) -> Problem:
    """Report an exception at the last line of the lesson's Python that it passed through, or else at `module`."""
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno))
    file = module
    place = ""
    for name, line in frames:
        if Path(name).is_relative_to(folder.resolve()):
            file = folder / Path(name).relative_to(folder.resolve())
            place = f"line {line}"
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, ModuleNotFoundError) and file.with_name(f"{error.name}.py").is_file():
        message += f". Import your own modules with a dot: from .{error.name} import …"
    return Problem(file, place, message)
