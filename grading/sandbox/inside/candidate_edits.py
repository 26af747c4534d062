"""List the edits that might repair a failing submission, each with a cost that is lower for a commoner mistake.

An earlier run has recorded which expressions run and the shapes of their values, which rules out most useless edits.
"""

import ast
import builtins
import copy
import difflib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from grading.sandbox.inside.ast_helpers import is_read
from grading.sandbox.inside.editing import NumberedNode, number_of
from grading.sandbox.inside.recorders import ArrayType, ShapeRecorder
from grading.sandbox.inside.syntax_edits import Edits, expression_edits, source_with, statement_edits
from grading.sandbox.wire import MAX_HEADER_BYTES

MAX_EDITS = 20_000
MAX_NODES = 6000
# Templates to wrap an expression in, with their costs.
NUMBER_FORMS = {
    "-{}": 2.0,
    "2 * {}": 2.4,
    "{} / 2": 2.4,
    "{} ** 2": 2.8,
    "__np__.sqrt({})": 2.8,
    "abs({})": 2.8,
    "__np__.maximum({}, 0)": 3.0,
    "1 - {}": 3.4,
    "1 / {}": 3.8,
    "{} + 1": 3.8,
    "{} - 1": 3.8,
    "{} + 2": 4.8,
    "__np__.maximum({}, 1e-12)": 3.8,
    "__np__.minimum({}, 0)": 4.5,
    "__np__.exp({})": 4.5,
    "__np__.log({})": 4.8,
    "({} + 1) / 2": 4.2,
    "1.0 * ({} > 0)": 4.2,
    "__np__.sign({})": 4.8,
}
SCALINGS = ("-{}", "2 * {}", "{} / 2")
INDEX_FORMS = {"{} + 1": 2.4, "{} - 1": 2.4, "2 * {}": 3.2, "{} // 2": 3.8, "-{}": 3.8, "{} + 2": 3.8, "{} ** 0.5": 4.2}
ARRAY_FORMS = {"{}.sum()": 3.6, "{}.mean()": 4.0, "{}[:, None]": 3.6, "{}.ravel()": 4.0, "{}[::-1]": 4.8, "{}[0]": 4.6}
MATRIX_FORMS = {"{}.T": 2.4, "{}.sum(axis=1)": 4.0, "({0} + {0}.T) / 2": 4.8}
# Templates that combine an expression with another term.
BOUNDS = ("< {} * (1 - 1e-6)", "< {}", "> {}", "< {} * 0.999")
CAPS = ("__np__.minimum({}, {})", "__np__.maximum({}, {})", "__np__.clip({}, 0, {})")
BY_ROWS = ("{0} * __np__.outer({1}, {1})", "{} * {}[:, None]", "{} * {}")


class _Term(NamedTuple):
    """A variable or short expression that an edit can put in."""

    extra_cost: float
    source: str
    type: ArrayType


def candidate_edits(nodes: list[NumberedNode], recorded: ShapeRecorder, lines: list[int] | None) -> list[list[Any]]:
    """Return the edits as [cost, line, node number, source], cheapest first, and no more than fit in a message.

    With `lines`, only those lines are edited.
    """
    found: list[tuple[float, int, int, str]] = []
    wanted = [target for target in nodes if lines is None or target.line in lines]
    targets = [target for target in wanted if _has_run(target, recorded)][:MAX_NODES]
    functions = {target.function for target in targets}
    terms = {function: _FunctionTerms(function, nodes, recorded) for function in functions}
    for target in targets:
        edits: Iterable[tuple[float, str, int]]
        if isinstance(target.node, ast.stmt):
            edits = statement_edits(target)
        else:
            of_expression = _expression_edits(target, recorded.types.get(target.number), terms[target.function])
            edits = ((cost, source, target.line) for cost, source in of_expression)
        seen = {ast.unparse(target.node)}
        statement = _statement_that_repeats(target, nodes)
        for cost, source, line in sorted(edits):
            if source in seen:
                continue
            seen.add(source)
            found.append((cost, line, target.number, source))
            if cost <= 3 and statement:  # the mistake is often made in every copy
                found.append((cost + 0.6, line, statement.number, _replace_all(statement.node, target.node, source)))

    fitting = []
    size = 0
    for cost, line, number, source in sorted(found)[:MAX_EDITS]:
        size += len(source) + 30
        if size >= MAX_HEADER_BYTES * 0.8:
            break
        fitting.append([cost, line, number, source])
    return fitting


def _statement_that_repeats(target: NumberedNode, nodes: list[NumberedNode]) -> NumberedNode | None:
    """Return the simple statement in which the target is the first of several equal expressions, or None."""
    if isinstance(target.node, ast.stmt | ast.Slice | ast.Tuple | ast.Starred):
        return None
    statement = next(earlier for earlier in reversed(nodes[: target.number]) if isinstance(earlier.node, ast.stmt))
    if hasattr(statement.node, "body"):
        return None
    equal = [number_of(node) for node in ast.walk(statement.node) if _is_equal(node, target.node)]
    return statement if len(equal) > 1 and min(equal) == target.number else None


def _is_equal(node: Any, other: Any) -> bool:
    return type(node) is type(other) and number_of(node) >= 0 and ast.dump(node) == ast.dump(other)


def _replace_all(statement: Any, old: Any, source: str) -> str:
    class Replacer(ast.NodeTransformer):
        def visit(self, node: Any) -> Any:
            return ast.Name(f"({source})") if _is_equal(node, old) else self.generic_visit(node)

    return ast.unparse(Replacer().visit(copy.deepcopy(statement)))


def _has_run(target: NumberedNode, recorded: ShapeRecorder) -> bool:
    has_no_value = isinstance(target.node, ast.Break | ast.Continue | ast.Pass | ast.Slice)
    return any(number_of(node) in recorded.types for node in ast.walk(target.parent if has_no_value else target.node))


class _FunctionTerms:
    """The variables and short expressions of one function, or of the top level if `function` is None."""

    def __init__(self, function: Any, nodes: list[NumberedNode], recorded: ShapeRecorder) -> None:
        self._scopes = recorded.scopes
        self._parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)} if function else set()
        body = [numbered.node for numbered in nodes if numbered.function is function]
        self._read = {node.id for node in body if isinstance(node, ast.Name) and is_read(node)}
        self._expressions: dict[str, tuple[_Term, set[str]]] = {}  # by source, with the variables that each needs
        for node in body:
            array_type = recorded.types.get(number_of(node))
            leaves = [part for part in ast.walk(node) if isinstance(part, ast.Name | ast.Constant)]
            if array_type and len(leaves) <= 4 and not isinstance(node, ast.Name | ast.Constant | ast.UnaryOp):
                source = ast.unparse(node)
                needed = {leaf.id for leaf in leaves if isinstance(leaf, ast.Name) and not hasattr(builtins, leaf.id)}
                self._expressions.setdefault(source, (_Term(0.3 * len(leaves), f"({source})", array_type), needed))

    def in_scope_at(self, line: int) -> Iterator[_Term]:
        scope = self._scopes.get(line, {})
        for name, array_type in scope.items():
            if array_type and name != "_":
                yield _Term(self._variable_cost(name), name, array_type)
        for source, (term, needed) in self._expressions.items():
            if needed <= scope.keys() and source not in scope:
                yield term

    def _variable_cost(self, name: str) -> float:
        if name not in self._read and "." not in name:
            return -1.5  # a variable that is never read is the likeliest to have been left out
        return -0.4 if name in self._parameters else 0.0


def _expression_edits(target: NumberedNode, array_type: ArrayType | None, function_terms: _FunctionTerms) -> Edits:
    node = target.node
    if not is_read(node) or isinstance(target.parent, ast.Expr):
        return
    yield from expression_edits(node)
    if target.field == "func" or isinstance(node, ast.Starred):
        return
    terms = list(function_terms.in_scope_at(target.line))
    if isinstance(node, ast.Call) and len(node.args) < 3:
        for term in terms:
            yield 4.5 + term.extra_cost, source_with(node, args=[*node.args, ast.Name(term.source)])
    if array_type is None:
        return
    yield from _replacements(node, array_type, terms)
    yield from _wrappings(target, array_type)
    if array_type.kind == "b":
        insertions = _added_conditions(node, array_type, terms)
    else:
        insertions = _added_operands(target, array_type, terms)
    if not (isinstance(node, ast.Constant) and isinstance(target.parent, ast.BinOp)):
        yield from insertions


def _replacements(node: Any, array_type: ArrayType, terms: list[_Term]) -> Edits:
    """Yield edits that put a term in the expression's place. A similar spelling or type is cheaper."""
    text = ast.unparse(node)
    is_variable = isinstance(node, ast.Name)
    base_cost = {ast.Name: 2.2, ast.Attribute: 2.2, ast.Subscript: 3.0, ast.Constant: 3.2}.get(type(node), 3.8)
    for term in terms:
        if term.type == array_type:
            type_cost = 0.0
        elif term.type.shape == array_type.shape or (is_variable and len(term.type.shape) == len(array_type.shape)):
            type_cost = 1.2
        elif is_variable:
            type_cost = 2.5
        else:
            continue
        likeness = difflib.SequenceMatcher(None, text, term.source.strip("()")).ratio()
        yield base_cost + term.extra_cost - likeness + type_cost, term.source


def _wrappings(target: NumberedNode, array_type: ArrayType) -> Edits:
    """Yield edits that apply a function or a constant to the expression."""
    shape, kind = array_type
    text = f"({ast.unparse(target.node)})"
    if kind == "b" and shape:
        yield from ((2.5, f"~{text}"), (3.5, f"{text}.any()"), (3.5, f"{text}.all()"))
    elif kind == "b":
        yield 2.5, f"not {text}"
    if kind == "b" or isinstance(target.node, ast.Constant):
        return
    forms = dict(INDEX_FORMS if kind == "i" and not shape else NUMBER_FORMS)
    if isinstance(_parent_operator(target), ast.Mult | ast.Div | ast.USub | ast.MatMult):
        forms = {form: cost for form, cost in forms.items() if form not in SCALINGS}  # tried on the whole product
    if shape:
        forms |= ARRAY_FORMS
    if len(shape) == 2:
        forms |= MATRIX_FORMS
    is_reference = isinstance(target.node, ast.Name | ast.Attribute | ast.Subscript)
    if shape and is_reference and isinstance(target.parent, ast.Assign | ast.Tuple):
        forms["{}.copy()"] = 1.5
    yield from ((cost, form.format(text)) for form, cost in forms.items())


def _parent_operator(target: NumberedNode) -> ast.AST | None:
    return target.parent.op if isinstance(target.parent, ast.BinOp | ast.UnaryOp) else None


def _added_conditions(node: Any, array_type: ArrayType, terms: list[_Term]) -> Edits:
    """Yield edits that add a missing condition or bound to a Boolean expression."""
    text = f"({ast.unparse(node)})"
    compared = {ast.unparse(part.left) for part in ast.walk(node) if isinstance(part, ast.Compare)}
    for extra, term, term_type in terms:
        if term_type.kind == "b" and term_type.shape in ((), array_type.shape):
            yield from ((3.5 + extra, f"{text} {operator} {term}") for operator in "&|")
        elif term_type.kind == "f" and not term_type.shape:
            for subject in compared:
                yield from ((3.3 + extra, f"{text} & (({subject}) {test.format(term)})") for test in BOUNDS)


def _added_operands(target: NumberedNode, array_type: ArrayType, terms: list[_Term]) -> Edits:
    """Yield edits that add a missing index, factor, summand or bound to a numeric expression."""
    shape, kind = array_type
    text = f"({ast.unparse(target.node)})"
    parent_operator = _parent_operator(target)
    in_sum = isinstance(parent_operator, ast.Add | ast.Sub)
    in_product = isinstance(parent_operator, ast.Mult | ast.Div | ast.USub)
    nesting_cost = 1.5 if parent_operator else 0
    for extra, term, term_type in terms:
        if shape and term_type.kind != "f" and term_type.shape in ((), shape[:1]):
            yield 3.8 + extra, f"{text}[{term}]"
        if kind == "i" and not shape:
            if term_type == array_type:
                yield from ((4.5 + extra, f"{text} {operator} {term}") for operator in "+-*")
            continue
        if len(shape) == 2 and len(term_type.shape) == 1 and term_type.shape[0] in shape:
            yield from ((3.8 + extra, form.format(text, term)) for form in BY_ROWS)
        if term_type.shape not in ((), shape):
            continue
        is_tried_on_parent = in_product and (not term_type.shape or isinstance(parent_operator, ast.Mult))
        if not is_tried_on_parent:
            yield 3.6 + extra + (0.8 if term_type.kind == "i" else 0), f"{text} * {term}"
            yield 4.2 + extra, f"{text} / {term}"
        if term_type.kind == "f" and not in_sum:
            yield from ((3.8 + extra + nesting_cost, f"{text} {operator} {term}") for operator in "+-")
            yield 4.6 + extra + nesting_cost, f"{term} - {text}"
        if term_type.kind == "f" and not parent_operator:
            yield from ((4.6 + extra, form.format(text, term)) for form in CAPS)
