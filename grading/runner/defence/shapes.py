"""Questions that give the arguments' shapes, and ask for the shape of an expression."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement, groupby
from typing import NamedTuple

from grading.reports import message
from grading.reports.report import Message
from grading.runner.defence.candidates import (
    CandidateQuestion,
    Search,
    interleave_by_answer,
    make_candidate,
    pick_options,
)
from grading.runner.defence.context import Argument, Baseline, CallChain, DefenceContext
from grading.runner.defence.outline import WatchedExpression

Shape = tuple[int, ...]


class _Rule(NamedTuple):
    """An axis's length, as a constant plus some of the arguments' lengths."""

    constant: int
    indices: tuple[int, ...]  # into the list that `_lengths` returns

    def length(self, lengths: list[int]) -> int:
        return self.constant + sum(lengths[index] for index in self.indices)


def search(context: DefenceContext) -> Search:
    found = []
    for runs in context.first.runs.values():
        arguments = [argument for argument in context.arguments(runs[0]) if _has_lengths(runs, argument)]
        shown = max(runs, key=partial(_clarity, arguments))
        for expression in context.outline.spots:
            interest = _interest(expression, shown)
            if interest and (rules := _rules(expression, runs, arguments)) is not None:
                found.append((min(len(rules), 2), interest, (expression, shown, arguments, rules)))
    for expression, run, arguments, rules in interleave_by_answer(context, found):
        yield _question(context, expression, run, arguments, rules)


def _has_lengths(runs: list[CallChain], argument: Argument) -> bool:
    """Whether the argument is always an integer, or always an array with the same number of axes."""
    values = [run.argument_value(argument) for run in runs]
    is_array = all(getattr(value, "ndim", 0) == getattr(values[0], "ndim", 0) > 0 for value in values)
    return is_array or all(type(value) is int for value in values)


def _lengths(run: CallChain, arguments: list[Argument]) -> list[int]:
    values = [run.argument_value(argument) for argument in arguments]
    return [length for value in values for length in ([value] if type(value) is int else getattr(value, "shape", ()))]


def _clarity(arguments: list[Argument], run: CallChain) -> tuple[int, bool, int]:
    """Rate a run for quoting: its lengths should differ, not be each other's double, and be small."""
    lengths = set(_lengths(run, arguments)) - {0, 1}
    return len(lengths), not lengths & {2 * length for length in lengths}, -sum(lengths)


def _interest(expression: WatchedExpression, run: CallChain) -> float:
    """Rate the question: 0 unless a product, an index or broadcasting makes a new shape here."""
    seen = run.seen.get(expression.node)
    if not (expression.description and seen and seen.shape is not None):
        return 0
    inner = set(_shapes_of(expression.parts, run))
    if not (inner - {seen.shape}) or not expression.steps or not (seen.shape or expression.is_product):
        return 0
    if set(_shapes_of(expression.operands, run)) == {seen.shape}:  # a subexpression made the shape
        return 0.1 if expression.variable else 0
    return 2 + min(expression.steps, 3) / 3 + (seen.shape not in inner) + expression.is_product / 2


def _shapes_of(nodes: tuple[int, ...], run: CallChain) -> list[Shape]:
    """Return the shapes of the nodes that were arrays in this run."""
    shapes = (run.seen[node].shape for node in nodes if node in run.seen)
    return [shape for shape in shapes if shape]


def _rules(expression: WatchedExpression, runs: list[CallChain], arguments: list[Argument]) -> list[_Rule] | None:
    """Return a rule for each axis, or None if the shape does not follow from the arguments' lengths."""
    seen = [run.seen[expression.node].shape for run in runs if expression.node in run.seen]
    shapes = [shape for shape in seen if shape is not None]
    if len(shapes) < max(len(runs), 2) or len(set(map(len, shapes))) > 1 or not arguments:
        return None
    lengths_by_run = [_lengths(run, arguments) for run in runs]
    varying = [index for index, column in enumerate(zip(*lengths_by_run, strict=True)) if len(set(column)) > 1]
    sums = [indices for count in (1, 2) for indices in combinations_with_replacement(varying, count)]
    possible = [_Rule(1, ()), *(_Rule(constant, indices) for constant in (0, 1) for indices in sums)]
    rules = []
    for axis in zip(*shapes, strict=True):
        fitting = next((rule for rule in possible if tuple(map(rule.length, lengths_by_run)) == axis), None)
        if fitting is None:
            return None
        rules.append(fitting)
    if rules and not any(rule.indices for rule in rules):  # a single entry every time may be luck
        return None
    return rules


def _question(
    context: DefenceContext,
    expression: WatchedExpression,
    run: CallChain,
    arguments: list[Argument],
    rules: list[_Rule],
) -> CandidateQuestion:
    def holds(baseline: Baseline) -> bool | None:
        def follows_the_rules(other: CallChain) -> bool:
            lengths = _lengths(other, arguments)
            return other.seen[expression.node].shape == tuple(rule.length(lengths) for rule in rules)

        others = [other for other in baseline.runs_like(run) if expression.node in other.seen]
        is_comparable = others and all(_has_lengths([run, *others], argument) for argument in arguments)
        return all(map(follows_the_rules, others)) if is_comparable else None

    shape = run.seen[expression.node].shape or ()
    inner = _shapes_of(expression.parts, run)
    invented = _other_shapes(context, shape, set(_lengths(run, arguments)))
    wrong = [*(inner + invented)[:1], *invented, *inner[1:]]
    texts = {watched.node: watched.text for watched in context.outline.spots}
    operand_shapes = {
        texts[node]: run.seen[node].shape for node in expression.operands if node in texts and node in run.seen
    }
    operands = [
        message("defence-operand-shape", code=code, shape=operand_shape)
        for code, operand_shape in operand_shapes.items()
        if code and operand_shape
    ]
    key = _option(shape)
    return make_candidate(
        "shape",
        [expression],
        [*_describe_calls(run, arguments), expression.description, message("defence-which-shape")],
        pick_options(context, key, list(map(_option, wrong))),
        key,
        [message("defence-shape-seen" if shape else "defence-number-seen", shape=shape), *operands[:3]],
        holds,
    )


def _other_shapes(context: DefenceContext, shape: Shape, given: set[int]) -> list[Shape]:
    """Return wrong shapes that use the key's lengths too, so that no length points to the key."""
    lengths = sorted((given | set(shape)) - {0, 1})
    others: list[Shape] = [(), *((length,) for length in lengths), *((a, b) for a in lengths for b in lengths)]
    others += [(length, 1) for length in lengths] + [(*shape[1:], *shape[:1]), shape[:-1]]
    if len(shape) > 2:
        others += [shape[::-1], (shape[1], shape[0], *shape[2:])]
    key_lengths = set(shape) - {1}
    return sorted(others, key=lambda other: context.random.random() - 0.5 * bool(key_lengths & set(other)))


def _option(shape: Shape) -> Message:
    return message("defence-code", code=shape) if shape else message("defence-a-number")


def _describe_calls(run: CallChain, arguments: list[Argument]) -> Iterator[Message]:
    for function, group in groupby(arguments, lambda argument: argument.function):
        values = {argument.name: run.argument_value(argument) for argument in group}
        facts = [
            f"`{name} == {value}`" if type(value) is int else f"`{name}.shape == {value.shape}`"
            for name, value in values.items()
        ]
        yield message("defence-called-with", function=function, facts=", ".join(facts))
