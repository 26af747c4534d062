"""Find that the result is the optimum, or the formula, of another problem, and the lines that make it so."""

from collections.abc import Iterable, Iterator

from grading.reports import message
from grading.reports.messages import built_in_templates
from grading.reports.report import Message
from grading.runner.diagnosis.audit import Audit, Finding
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.locating.search import repaired_lines
from grading.runner.diagnosis.slicing import Statement, lines_of

SOLVER = "solver"  # among a mistake's concerns: the call of an optimiser
BIAS = "bias"  # the id of a check whose mistakes are a cause of that kind
MAX_CITED = 5  # lines of a slice; a longer one proves too little
SEARCH_SECONDS = 1.5


def named_problem(context: DiagnosisContext) -> Iterator[Finding]:
    """Yield the mistakes that the checks named, all in one finding."""
    naming = {result.id for result in context.report.checks if result.mistakes}
    naming = naming - {BIAS} or naming  # in another problem, a wrong b may only be a consequence
    audits = [Audit(context, check) for check in dict.fromkeys([context.lead, *context.cases]) if check.id in naming]
    mistakes = list(dict.fromkeys(mistake for audit in audits for mistake in audit.own_mistakes))
    if not mistakes:
        return
    first, *others = (message(f"mistake:{mistake}") for mistake in mistakes)
    concerns = [(audit, context.exercise.mistakes[name].concerns) for audit in audits for name in audit.own_mistakes]
    lines = [line for audit, names in concerns for line in cited_lines(audit, names) or formula_lines(audit)]
    if not lines and (lines := _repaired(context, audits[0])):
        others.append(_repair_note(lines))
    yield Finding("bias" if naming == {BIAS} else "problem", first, lines, others)


def unnamed_problem(context: DiagnosisContext) -> Iterator[Finding]:
    """Yield a finding for code that takes no steps of its own: a formula, or a problem handed to a library."""
    audit = Audit(context, context.lead)
    is_formula = audit.failure_id == "not-close"
    is_wrong_answer = audit.failure_id not in built_in_templates() and context.lead.id != BIAS
    if context.exercise.judged_by != "checks":
        return
    if not is_formula and not (is_wrong_answer and any(statement.solves for statement in _statements(audit))):
        return
    lines = formula_lines(audit) if is_formula else []
    repaired = [] if lines else _repaired(context, audit)
    if is_formula or repaired:
        text = message("other-formula" if is_formula else "other-problem", function=audit.call.function)
        yield Finding("problem", text, lines or repaired, [_repair_note(repaired)] if repaired else [])


def _repair_note(lines: list[int]) -> Message:
    return message("repaired-at", line=lines[0]) if len(lines) == 1 else message("repaired-at-any", lines=sorted(lines))


def _statements(audit: Audit) -> set[Statement]:
    return audit.program.sources(audit.program.writers([f"{audit.call.function}()"]))


def _slice(audit: Audit) -> list[int]:
    """Return the lines from which the function's results are computed."""
    return lines_of(_statements(audit))


def _repaired(context: DiagnosisContext, audit: Audit) -> list[int]:
    """Return the lines of the slice on which a short search finds an edit that makes every check pass."""
    lines = {line for statement in _statements(audit) for line in statement.lines}
    lines -= {constant.line for constant in context.stopping_constants}  # more effort makes no other problem
    return repaired_lines(context, lines, SEARCH_SECONDS)


def formula_lines(audit: Audit) -> list[int]:
    """Return all the lines that compute the results, if they are few."""
    return _few(_slice(audit))


def cited_lines(audit: Audit, names: Iterable[str]) -> list[int]:
    """Return the lines that concern these arguments or results, if they are few enough to prove something."""
    return _few(_concerned_lines(audit, list(names)))


def _concerned_lines(audit: Audit, names: list[str]) -> list[int]:
    """Return the lines on which a mistake that concerns these names must lie. docs/authors/checks.md has the rules."""
    program, call = audit.program, audit.call

    def returning(results: Iterable[str]) -> list[Statement]:
        parts = [f"{call.function}(){call.results.index(name)}" for name in results]
        return program.writers([*parts, f"{call.function}()*"] if parts else [])

    results = [name for name in call.results if name in names]
    arguments = [variable for name, variable in call.arguments.items() if name in names]
    feeding = program.sources(returning(results)) if results else _statements(audit)
    if SOLVER in names:
        solvers = {statement for statement in feeding if statement.solves}
        updates = (statement for statement in program.origins(returning(results)) if statement.reads & statement.writes)
        return lines_of(solvers | program.sources(solvers) & program.reached_from(arguments) or updates)
    if arguments:
        copies = program.copies_of(arguments)
        return lines_of(statement for statement in feeding if copies & (statement.reads | statement.tests))
    return lines_of(feeding - program.sources(returning({*call.results} - {*results}))) if results else []


def _few(lines: list[int]) -> list[int]:
    return lines if len(lines) <= MAX_CITED else []
