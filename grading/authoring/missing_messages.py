"""Find the messages that an exercise's checks use but do not define. Only a failing check would reveal them."""

import ast
from collections.abc import Collection, Iterator
from pathlib import Path

from grading.lessons import Exercise
from grading.reports.messages import PLACEHOLDER, built_in_templates
from grading.runner.judges.scoring import case_descriptions, find_checks
from grading.text import Problem, Text


def missing_messages(folder: Path, exercise: Exercise) -> Iterator[Problem]:
    """Yield a problem for each missing text or value. Only ids that are string literals in checks.py are seen."""
    file = folder / exercise.package / "checks.py"
    for description in case_descriptions(find_checks(folder, exercise)):
        template = exercise.messages.get(description.id)
        kind = description.id.removeprefix("case:")
        yield from (Problem(file, "", fault) for fault in _template_faults(template, kind, "cases", description.values))

    tree = ast.parse(file.read_bytes())
    templates = built_in_templates() | dict(exercise.messages)
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        place = f"line {call.lineno}"
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        match call:
            case ast.Call(ast.Name("Failure" | "Skip" | "measured"), [ast.Constant(str(name))]):
                values = None if None in given else set(filter(None, given))  # None is the key of `**values`
                for fault in _template_faults(templates.get(name), name, "messages", values):
                    yield Problem(file, place, fault)
        for line, mistake in _literal_ids(given.get("mistake") or given.get("mistakes"), tree):
            if mistake not in exercise.mistakes:
                yield Problem(file, f"line {line}", f"exercise.toml has no [mistakes.{mistake}]")


def _template_faults(template: Text | None, name: str, table: str, values: Collection[str] | None) -> Iterator[str]:
    if template is None:
        yield f"exercise.toml has no {name} under [{table}]"
    elif values is not None:
        for placeholder in PLACEHOLDER.findall(" ".join(template.values())):
            if placeholder not in values:
                yield f"gives no value for {{{placeholder}}}, which {name} under [{table}] uses"


def _literal_ids(value: ast.expr | None, tree: ast.Module | None = None) -> Iterator[tuple[int, str]]:
    """Yield the line and text of each string that `value` can be or have as a key, following variables in `tree`."""
    match value:
        case ast.Constant(str(text)):
            yield value.lineno, text
        case ast.IfExp(body=body, orelse=orelse):
            yield from _literal_ids(body)
            yield from _literal_ids(orelse)
        case ast.Dict(keys):
            yield from (found for key in keys for found in _literal_ids(key))
        case ast.Name(name) if tree:
            for node in ast.walk(tree):
                if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
                    yield from _literal_ids(node.value)
