"""Complete the [judge.FUNCTION] tables of an exercise from its solution.py and judge.py, which are only parsed."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from grading.lessons.content import Judging
from grading.lessons.exercise_tables import JudgeTable
from grading.lessons.metrics import METRICS
from grading.lessons.predictions import prediction_settings
from grading.source.parsing import Definition, ParsedSource
from grading.text import Bilingual, LessonError, Text
from grading.text.translation import _, as_text

DEFAULT_TOLERANCES = {"minimises": 0.01, "gradient": 1e-4}
FORMULAS = {"minimises": "cost", "gradient": "loss"}  # the function of judge.py that each type needs
_FIELDS = {
    "equals": {"tolerance"},
    "minimises": {"tolerance", "same_shape"},
    "gradient": {"tolerance", "of"},
    "satisfies": {"conditions", "same_shape"},
    "predicts": {"metric", "baseline", "goal", "table", "target", "positive", "training_share", "tolerance"},
}

# These texts are part of an exercise's snapshot, so they are not in the catalogue: rewording one changes its digest.
_TEXTS = {
    "equals": {"pt-BR": "{function} dá os resultados esperados", "en": "{function} gives the expected results"},
    "minimises": {"pt-BR": "{function} chega ao mínimo", "en": "{function} reaches the minimum"},
    "gradient": {"pt-BR": "{name} é o gradiente em relação a {of}", "en": "{name} is the gradient for {of}"},
    "loss": {"pt-BR": "{name} é o valor da perda", "en": "{name} is the value of the loss"},
    "predicts": {"pt-BR": "{function} atinge a meta de {metric}", "en": "{function} reaches the goal for {metric}"},
    "unmet": {
        "pt-BR": "O resultado de {function} não cumpre a condição “{title}”.",
        "en": "The result of {function} does not meet the condition “{title}”.",
    },
}


class JudgedFunction:
    """One function of the solution, with its table. Its methods raise LessonError."""

    def __init__(
        self, folder: Path, definition: Definition, table: JudgeTable, script: ParsedSource, tolerance: float
    ) -> None:
        self._folder = folder
        self._definition = definition
        self._name = definition.name
        self._table = table
        self._script = {function.name: function for function in script.definitions}
        self._arguments = parameters_of(definition)
        self._tolerance = DEFAULT_TOLERANCES.get(table.type, tolerance) if table.tolerance is None else table.tolerance

    def settings(self) -> Judging:
        table = self._table
        for field in sorted(table.model_fields_set - {"type", "returns", "only_examples"} - _FIELDS[table.type]):
            raise self._error(field, _("does not apply to the judge %(type)s", type=table.type))
        if table.type == "predicts":
            return self._predicting()
        if len(set(table.returns)) < len(table.returns):
            raise self._error("returns", _("has a name twice"))
        returns = table.returns or returned_names(self._definition)
        of: tuple[str, ...] = ()
        formula = self._formula()
        if table.type == "gradient":
            returns, of = self._gradients(returns)
            self._require_known([formula], ())
        elif table.type != "equals":
            returns = self._results_for([formula] if formula else self._conditions(), returns)
        return Judging(
            type=table.type,
            tolerance=self._tolerance,
            returns=returns,
            formula=formula,
            of=of,
            conditions=tuple(table.conditions),
            same_shape=table.type != "satisfies" if table.same_shape is None else table.same_shape,
            only_examples=table.only_examples,
        )

    def _predicting(self) -> Judging:
        """Return the settings of a function that returns a model and, if the solution does, an estimate."""
        if isinstance(self._definition, ast.ClassDef):
            raise self._error("type", _("needs a function of X and y that returns a trained model, and not a class"))
        prediction = prediction_settings(self._folder, self._table, self._error)
        is_pair = isinstance(_last_returned(self._definition), ast.Tuple) or len(self._table.returns) > 1
        has_estimate = is_pair or prediction.estimate_within is not None
        returns = ("model", "estimate") if has_estimate else ("model",)
        return Judging(type="predicts", returns=returns, prediction=prediction)

    def _formula(self) -> str:
        plain = FORMULAS.get(self._table.type, "")
        own = f"{self._name}_{plain}"
        return plain and self._defined(own if own in self._script else plain)

    def _conditions(self) -> list[str]:
        if not self._table.conditions:
            raise self._error("conditions", _("give each condition's name and title"))
        return [self._defined(name) for name in self._table.conditions]

    def _defined(self, name: str) -> str:
        if name not in self._script:
            reason = _("must define %(name)s, by which %(function)s is judged", name=name, function=self._name)
            raise LessonError.at(self._folder / "judge.py", "", reason)
        return name

    def _results_for(self, functions: list[str], returned: tuple[str, ...]) -> tuple[str, ...]:
        """Return the results' names: the solution's, unless these functions of judge.py call them otherwise."""
        taken = tuple(dict.fromkeys(name for function in functions for name in self._not_arguments(function)))
        for name in sorted({*self._table.returns} & {*self._arguments}):
            raise self._error("returns", _("%(name)s is the name of an argument", name=name))
        if not taken:
            reason = _("%(name)s takes no result of %(function)s", name=functions[0], function=self._name)
            raise LessonError.at(self._folder / "judge.py", "", reason)
        is_usable = not {*returned} & {*self._arguments} and (len(returned) > 1 or len(taken) == 1)
        if self._table.returns or (is_usable and {*returned} & {*taken}):
            self._require_known(functions, returned)
            return returned
        return taken

    def _not_arguments(self, function: str) -> list[str]:
        definition = self._script[function]
        return [name for name in parameters_of(definition, only_required=True) if name not in self._arguments]

    def _require_known(self, functions: list[str], results: Sequence[str]) -> None:
        if isinstance(self._definition, ast.ClassDef):
            return  # its examples may give one argument twice, as X and X2
        for function in functions:
            for name in (name for name in self._not_arguments(function) if name not in results):
                values = {"function": function, "name": name, "known": ", ".join([*self._arguments, *results])}
                reason = _("%(function)s takes %(name)s, which is none of: %(known)s", **values)
                raise LessonError.at(self._folder / "judge.py", f"line {self._script[function].lineno}", reason)

    def _gradients(self, returns: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the results' names, and the argument that each is the gradient for."""
        of = self._table.of or tuple(differentiated(name, self._arguments) for name in returns)
        if not self._table.of and (not any(of) or of.count("") > 1):
            count = len(returns) or len(getattr(_last_returned(self._definition), "elts", "1"))
            of = tuple(self._arguments[-count:])
        if not self._table.returns and len(returns) != len(of):
            returns = tuple(f"d{name}" if name else "loss" for name in of)
        if not any(of) or len(of) != len(returns) or not {*of} <= {"", *self._arguments}:
            reason = _("must list, for each result, one of the arguments: %(names)s", names=", ".join(self._arguments))
            raise self._error("of", reason)
        return returns, of

    def _error(self, field: str, reason: Bilingual) -> LessonError:
        return LessonError.at(self._folder / "exercise.toml", f"judge {self._name} {field}", reason)


def check_texts(function: str, settings: Judging, conditions: Mapping[str, Text]) -> dict[str, Text]:
    """Return the titles of a function's checks, and what is said of an unmet condition, by message id."""

    def text(kind: str, **values: str) -> Text:
        return {language: wording.format(function=function, **values) for language, wording in _TEXTS[kind].items()}

    texts = {}
    if settings.type == "gradient":
        for name, of in zip(settings.returns, settings.of, strict=True):
            texts[f"check:{function}-{name}"] = text("gradient" if of else "loss", name=name, of=of)
    elif settings.type == "satisfies":
        for name, title in conditions.items():
            texts[f"check:{function}-{name}"] = title
            texts[f"unmet:{function}-{name}"] = {tag: text("unmet", title=title[tag])[tag] for tag in title}
    elif settings.prediction:
        names = as_text(METRICS[settings.prediction.metric].name)
        texts[f"check:{function}"] = {tag: text("predicts", metric=name)[tag] for tag, name in names.items()}
    else:
        texts[f"check:{function}"] = text(settings.type)
    return texts


def differentiated(gradient: str, names: Sequence[str]) -> str:
    """Return the one of `names` that a gradient is named after, as dW1, grad_W1 and W1_grad are after W1, or ""."""
    pattern = r"((d\w*_)?d|g|grad|gradient|nabla|delta)?_?{}(_grad|_gradient)?"
    matching = (name for name in names if re.fullmatch(pattern.format(re.escape(name)), gradient))
    return max(matching, key=len, default="")


def returned_names(definition: Definition) -> tuple[str, ...]:
    """Return the names in a function's last `return`, as in `return w, float(b)`. If a part has none, return none."""
    returned = _last_returned(definition)
    names = tuple(map(_name_of, returned.elts if isinstance(returned, ast.Tuple) else [returned]))
    return names if all(names) and len(set(names)) == len(names) else ()


def result_names(definition: Definition) -> tuple[str, ...]:
    """Return a name for each result that no argument has: the solution's own, where it gives such."""
    names = returned_names(definition)
    if names and not {*names} & {*parameters_of(definition)}:
        return names
    returned = _last_returned(definition)
    count = len(returned.elts) if isinstance(returned, ast.Tuple) else 1
    return tuple(f"result_{number}" for number in range(1, count + 1)) if count > 1 else ("result",)


def _name_of(node: ast.expr | None) -> str:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("float" | "int"), [ast.Name(name)]):
            return name
    return ""


def _last_returned(definition: Definition) -> ast.expr | None:
    found = [node for node in _own_statements(definition) if isinstance(node, ast.Return)]
    return max(found, key=lambda node: node.lineno).value if found else None


def _own_statements(definition: Definition) -> Iterator[ast.AST]:
    """Yield the statements of a function, but not those of the functions and classes in it."""
    waiting: list[ast.AST] = list(definition.body)
    while waiting:
        node = waiting.pop()
        if not isinstance(node, Definition | ast.expr):
            yield node
            waiting += ast.iter_child_nodes(node)


def parameters_of(definition: Definition, *, only_required: bool = False) -> list[str]:
    """Return the parameters of a function, or of all the methods of a class."""
    if isinstance(definition, ast.ClassDef):
        methods = (node for node in definition.body if isinstance(node, ast.FunctionDef))
        return [name for method in methods for name in parameters_of(method)[1:]]
    signature = definition.args
    positional = [*signature.posonlyargs, *signature.args]
    kept = (
        positional[: len(positional) - len(signature.defaults)] if only_required else positional + signature.kwonlyargs
    )
    return [parameter.arg for parameter in kept]
