"""Work out what an exercise with no checks.py asks for. Its Python is not trusted, and is parsed but never run."""

import ast
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from grading.lessons.blanking import make_starter
from grading.lessons.content import Judging, Prediction
from grading.lessons.exercise_tables import PlainExerciseFile
from grading.lessons.judged_functions import JudgedFunction, check_texts
from grading.lessons.tests_file import read_cells
from grading.lessons.versions import plain_exercise_version
from grading.source.isolated import TooComplex, parse_isolated
from grading.source.parsing import ParsedSource, names_in
from grading.text import LessonError, Text
from grading.text.tables import read_text
from grading.text.translation import _

MAX_FILES = 100
MAX_BYTES = 8_000_000
MAX_PYTHON_BYTES = 200_000
# These texts are part of an exercise's snapshot, so they are not in the catalogue: rewording one changes its digest.
_ATTACHMENT_MESSAGES = {
    "not-allowed": {
        "pt-BR": "{function} tentou usar um arquivo que não é do exercício, o teclado, a rede ou outro processo. Abra "
        "os arquivos anexos só pelo nome, sem pasta. {error}",
        "en": "{function} tried to use a file that is not the exercise's, the keyboard, the network or another "
        "process. Open the attached files by their name alone, with no folder. {error}",
    }
}
# Tests may ask for a variable as well as a function.
_TEST_MESSAGES = {
    "function-missing": {
        "pt-BR": "O arquivo não define {function}. Use esse nome, fora de classes, funções e do bloco __main__.",
        "en": "The file does not define {function}. Use that name, outside any class, function or __main__ block.",
    },
    "precheck-title": {"pt-BR": "{function} executa", "en": "{function} runs"},
    "precheck-scope": {
        "pt-BR": "O pré-teste roda só os testes visíveis e não vale nota.",
        "en": "The pre-check runs only the visible tests, and earns no marks.",
    },
}


def require_ordinary_files(folder: Path) -> None:
    """Raise LessonError if the folder is too large or holds a link, which could expose any file on the server."""
    total = 0
    for count, path in enumerate(_walk(folder)):
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            raise LessonError.at(path, "", _("must be an ordinary file or folder, not a link"))
        size = path.stat().st_size
        if path.suffix == ".py" and size > MAX_PYTHON_BYTES:
            limit = MAX_PYTHON_BYTES // 1000
            raise LessonError.at(path, "", _("is larger than %(limit)s kB", limit=limit))
        total += size
        if total > MAX_BYTES or count > MAX_FILES:
            limits = {"files": MAX_FILES, "megabytes": MAX_BYTES // 10**6}
            message = _("an exercise may have %(files)s files and %(megabytes)s MB in all", **limits)
            raise LessonError.at(path, "", message)


def _walk(folder: Path) -> Iterator[Path]:
    waiting = [folder]
    while waiting:
        path = waiting.pop()
        yield path
        if path.is_dir():
            waiting += sorted(path.iterdir())


def exercise_fields(folder: Path, settings: PlainExerciseFile, languages: Sequence[str]) -> dict[str, Any]:
    """Return the fields of the Exercise that follow from its Python files. Raises LessonError."""
    files = [folder / "solution.py", folder / ("tests.py" if settings.tests else "inputs.py"), folder / "judge.py"]
    texts = [read_text(file) if file.name == "tests.py" or file.is_file() else "" for file in files]
    try:
        sources = [scanned.parsed for scanned in parse_isolated(*texts, *settings.examples)]
    except TooComplex:
        raise LessonError.at(folder, "", _("its Python is too long or too deeply nested to be read")) from None
    solution, second, script, *examples = sources
    if settings.tests:
        fields = _fields_from_tests(folder, settings, texts[1])
    else:
        fields = _fields_from_solution(folder, settings, solution, second, examples)
        _add_judges(fields, folder, settings, solution, script)
    calling_code = [
        statement for source in ([second] if settings.tests else examples) for statement in source.statements
    ]
    members = {node.attr for node in ast.walk(ast.Module(calling_code, [])) if isinstance(node, ast.Attribute)}
    attachments = tuple(sorted(path.name for path in folder.glob("[!.]*.[cC][sS][vV]") if path.is_file()))
    predictions = [judging.prediction for judging in fields.get("judges", {}).values() if judging.prediction]
    attachments += _training_files(folder, predictions)
    if predictions:
        fields["libraries"] = _libraries_for_models(folder, settings, predictions)
    if attachments:
        fields["messages"] |= _ATTACHMENT_MESSAGES
    version = plain_exercise_version(folder)
    return fields | {
        "starter": dict.fromkeys(languages, make_starter(solution, fields["functions"], members)),
        "attachments": attachments,
        "code_version": version,
        "scripts_version": version,
    }


def _training_files(folder: Path, predictions: list[Prediction]) -> tuple[str, ...]:
    names = [prediction.training_file for prediction in predictions if prediction.table]
    if len(set(names)) < len(names):  # one function's training rows could be the other's held-out ones
        raise LessonError.at(folder / "exercise.toml", "judge", _("only one function may be judged on each table"))
    return tuple(names)


def _libraries_for_models(folder: Path, settings: PlainExerciseFile, predictions: list[Prediction]) -> tuple[str, ...]:
    """Return the libraries of an exercise that asks for a model. By default they include scikit-learn."""
    if any(prediction.table for prediction in predictions) and "pandas" not in settings.libraries:
        raise LessonError.at(folder / "exercise.toml", "libraries", _("must list pandas, since an argument is a table"))
    return settings.libraries if "libraries" in settings.model_fields_set else (*settings.libraries, "sklearn")


def _defined_names(source: ParsedSource) -> dict[str, None]:
    """Return the names of the functions and classes, even those with a syntax error: checking the lesson reports it."""
    broken = (name for statement in source.broken for name in statement.defines)
    return dict.fromkeys([*(definition.name for definition in source.definitions), *broken])


def _fields_from_solution(
    folder: Path,
    settings: PlainExerciseFile,
    solution: ParsedSource,
    inputs: ParsedSource,
    examples: list[ParsedSource],
) -> dict[str, Any]:
    """Return the fields of an exercise that is graded by comparing results with the solution's."""
    toml = folder / "exercise.toml"
    defined = _defined_names(solution)
    offered = dict.fromkeys(settings.functions) or defined
    for name in offered.keys() - defined.keys():
        raise LessonError.at(toml, "functions", _("solution.py does not define %(name)s", name=name))
    called: dict[str, None] = {}
    outermost = set()
    for number, example in enumerate(examples, 1):
        tree = ast.Module(example.statements, [])
        calls = {getattr(node.func, "id", "") for node in ast.walk(tree) if isinstance(node, ast.Call)}
        example_calls = [name for name in names_in(tree) if name in offered and name in calls]
        if example.broken:
            example_calls = [name for name in offered if name in settings.examples[number - 1]]
        if not example_calls:
            names = ", ".join(list(offered)[:10]) or "–"
            message = _("must call one of the solution's functions: %(names)s", names=names)
            raise LessonError.at(toml, f"examples {number}", message)
        called |= dict.fromkeys(example_calls)
        outermost.add(example_calls[0])
    for name in (name for name in called if name in settings.judge and settings.judge[name].type == "predicts"):
        raise LessonError.at(toml, "examples", _("%(name)s is trained on a table, and takes no examples", name=name))
    on_tables = [name for name in offered if name in settings.judge and settings.judge[name].table]
    called |= dict.fromkeys(on_tables)
    outermost.update(on_tables)
    generators = _generators(folder / "inputs.py", inputs, list(offered), list(settings.functions or called), solution)
    if not (called or generators):
        message = _("give example calls, or a generator of inputs: without checks.py there is nothing else to grade by")
        raise LessonError.at(toml, "examples", message)
    functions = tuple(name for name in offered if name in called or name in generators)
    for name in settings.functions:
        if name not in functions:
            raise LessonError.at(toml, "functions", _("no example or generator calls %(name)s", name=name))
    titles: dict[str, Text] = {}
    for name in functions:
        if name in outermost or name in generators:
            titles |= check_texts(name, Judging(), {})
    return {
        "judged_by": "solution",
        "functions": functions,
        "examples": settings.examples,
        "generators": generators,
        "messages": titles,
    }


def _add_judges(
    fields: dict[str, Any], folder: Path, settings: PlainExerciseFile, solution: ParsedSource, script: ParsedSource
) -> None:
    """Add the [judge.FUNCTION] tables to the fields. Their checks replace those that compare with the solution."""
    for file, source in (("judge.py", script), ("solution.py", solution)) if settings.judge else ():
        for broken in source.broken:
            raise LessonError.at(folder / file, f"line {broken.error_line}", _("Python cannot read this line"))
    definitions = {definition.name: definition for definition in solution.definitions}
    fields["judges"] = {}
    for name, table in settings.judge.items():
        if not fields["messages"].pop(f"check:{name}", None):
            message = _("no example or generator calls %(name)s", name=name)
            raise LessonError.at(folder / "exercise.toml", f"judge {name}", message)
        judging = JudgedFunction(folder, definitions[name], table, script, settings.tolerance).settings()
        fields["judges"][name] = judging
        fields["messages"] |= check_texts(name, judging, table.conditions)
    if script.definitions and not any(judging.type != "equals" for judging in fields["judges"].values()):
        message = _("is not used: choose a judge for a function in exercise.toml, under [judge.FUNCTION]")
        raise LessonError.at(folder / "judge.py", "", message)


def _generators(
    file: Path, written: ParsedSource, offered: list[str], asked: list[str], solution: ParsedSource
) -> dict[str, str]:
    """Return the names of the input generators in inputs.py, by the function that each one feeds."""
    names = _defined_names(written)
    generators = {function: name for function in offered if (name := f"{function}_inputs") in names}
    for name in {*entry_points(written)} - {*generators.values()}:
        if name.endswith("_inputs"):
            values = {"name": name, "function": name.removesuffix("_inputs")}
            message = _("%(name)s is named after %(function)s, which is not one of the functions", **values)
            raise LessonError.at(file, "", message)
    if "inputs" in names:
        candidates = [name for name in asked or entry_points(solution) if name not in generators]
        if len(candidates) != 1:
            name = f"{next(iter(candidates or offered), 'f')}_inputs"
            message = _(
                "it is not clear which function inputs feeds; name a generator after each, as in %(name)s", name=name
            )
            raise LessonError.at(file, "", message)
        generators[candidates[0]] = "inputs"
    return generators


def entry_points(source: ParsedSource) -> list[str]:
    """Return the public functions and classes that no other definition uses."""
    used = {name for definition in source.definitions for name in names_in(definition) if name != definition.name}
    names = (definition.name for definition in source.definitions)
    return [name for name in names if name not in used and not name.startswith("_")]


def _fields_from_tests(folder: Path, settings: PlainExerciseFile, source: str) -> dict[str, Any]:
    """Return the fields of an exercise that is graded by the tests in `source`."""
    toml = folder / "exercise.toml"
    if settings.examples or settings.judge or (folder / "inputs.py").exists():
        raise LessonError.at(toml, "tests", _("an exercise has either tests, or examples and a generator"))
    if not settings.functions:
        raise LessonError.at(toml, "functions", _("list the names that the tests ask for"))
    ids = [cell.id for cell in read_cells(source) if cell.id]
    for name in [*ids, *settings.tests]:
        if ids.count(name) != 1 or name not in settings.tests:
            message = _("%(id)s needs one line “# %%%% test %(id)s” here, and [tests.%(id)s] in exercise.toml", id=name)
            raise LessonError.at(folder / "tests.py", "", message)
    return {
        "judged_by": "tests",
        "functions": tuple(dict.fromkeys(settings.functions)),
        "points": {name: settings.tests[name].points for name in ids},
        "messages": {f"check:{name}": test.title for name, test in settings.tests.items()} | _TEST_MESSAGES,
    }
