"""Work out from the syntax which lines decide on a jump or a test, and which variables of a loop only count."""

import ast
from collections.abc import Iterator
from itertools import takewhile

from grading.sandbox.inside.ast_helpers import name_of
from grading.sandbox.inside.data_flow import RETURNED, DataFlow, Slot, Write
from grading.sandbox.inside.editing import NumberedNode

MAX_LINES = 12
JUMPS = (ast.Break, ast.Continue, ast.Return)


def rule_lines(flow: DataFlow, loop: NumberedNode, jumps: list[NumberedNode]) -> list[int]:
    """Return the lines that decide on jumps in a loop, nearest first. The loop itself stands for its own test."""
    inside = set(ast.walk(loop.node))
    deciding = [guard for jump in jumps for guard in guards_of(flow, jump, loop) or [jump]]
    lines = [statement.line for statement in deciding]
    slots = [slot for statement in deciding for slot in sorted(_tested(flow, statement))]
    for slot in slots:  # which grows, as one flag or count is set by testing another
        writes = [write for write in flow.writes[slot] if write.statement.node in inside]
        further: set[Slot] = set()
        if slot.name == RETURNED:
            guards = [guard for write in flow.writes[slot] for guard in guards_of(flow, write.statement, loop)[-1:]]
            tested = [read for guard in guards for read in sorted(_tested(flow, guard))]
            lines += [guard.line for guard in guards] + [line for read in tested for line in flow.constant_lines(read)]
        elif not writes:
            lines += flow.constant_lines(slot)
        elif all(_sets_flag_or_count(write, slot) for write in writes):
            for write in writes:
                guards = guards_of(flow, write.statement, loop)
                lines += [statement.line for statement in (write.statement, *guards)]
                read = _read_by(flow, write).union(*(_tested(flow, guard) for guard in guards[:1]))
                further |= {other for other in read if other.name == RETURNED or _is_flag_or_count(flow, other)}
        elif not any(write.is_computed for write in writes):
            lines += [write.statement.line for write in writes]
            read = set().union(*(_read_by(flow, write) for write in writes))
            further = {other for other in read if other.name == RETURNED or _is_alias(flow, other)}
        slots += sorted(further - set(slots))
    return list(dict.fromkeys(lines))[:MAX_LINES]


def exits_of(flow: DataFlow, loop: NumberedNode) -> list[NumberedNode]:
    """Return the statements that can end a loop, itself included."""
    inner = [node for node in ast.walk(loop.node) if isinstance(node, ast.For | ast.While) and node is not loop.node]
    in_inner = {node for other in inner for node in ast.walk(other)}
    return [loop] + [
        flow.nodes[node.number]  # type: ignore[union-attr]
        for node in ast.walk(loop.node)
        if isinstance(node, ast.Return) or (isinstance(node, ast.Break) and node not in in_inner)
    ]


def condition_lines(flow: DataFlow, test: NumberedNode) -> list[int]:
    """Return the line of an `if`, and those that assign the local numbers that it reads."""
    writes = [flow.writes[slot] for slot in sorted(_tested(flow, test))]
    plain = [some for some in writes if all(isinstance(write.statement.node, ast.Assign) for write in some)]
    lines = [write.statement.line for some in plain if not any(w.is_computed for w in some) for write in some]
    return list(dict.fromkeys([test.line, *lines]))[:MAX_LINES]


def holds_back(test: ast.If, outcome: bool) -> bool:
    """Whether this outcome of an `if` skips work: it jumps at once, or passes over more than plain assignments."""
    assigns = [node for node in test.body if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)]
    if isinstance(test.body[-1], JUMPS) and len(test.body) <= 2 and not assigns:
        return outcome
    return not outcome and not test.orelse and len(assigns) < len(test.body)


def counters_of(flow: DataFlow, loop: NumberedNode) -> set[Slot]:
    """Return the variables that the loop only counts or appends to, and only prints or compares with a limit."""
    inside = set(ast.walk(loop.node))
    counters: set[Slot] = set()
    for slot, writes in flow.writes.items():
        statements = [write.statement.node for write in writes if write.statement.node in inside]
        if statements and all(node is loop.node or _only_counts(node) for node in statements):
            counters.add(slot)
    reads = [read for read in flow.nodes if read.node in inside and isinstance(getattr(read.node, "ctx", 0), ast.Load)]
    return counters - {flow.slot_of(read.node, read.function) for read in reads if not _is_idle(flow, read)}


def can_count_out(flow: DataFlow, loop: NumberedNode) -> bool:
    """Whether a counter or the clock may end a loop whose other variables repeat."""
    tests = [node.test for node in ast.walk(loop.node) if isinstance(node, ast.If | ast.While | ast.Assert)]
    tested = {slot for test in tests for slot in flow.reads(test, loop.function)}
    has_clock = any(name_of(node) in ("time", "perf_counter", "monotonic") for node in ast.walk(loop.node))
    return isinstance(loop.node, ast.For) or has_clock or bool(tested & counters_of(flow, loop))


def has_limit(flow: DataFlow, loop: NumberedNode) -> bool:
    """Whether the loop is a `for`, or a condition for its end reads a variable that it only counts up."""
    inside = set(ast.walk(loop.node))
    conditions = [loop, *(guard for jump in exits_of(flow, loop) for guard in guards_of(flow, jump, loop))]
    writes = (flow.writes[slot] for condition in conditions for slot in _tested(flow, condition))
    changes = ([write.statement.node for write in some if write.statement.node in inside] for some in writes)
    return isinstance(loop.node, ast.For) or any(nodes and all(map(_only_counts, nodes)) for nodes in changes)


def _ancestors(flow: DataFlow, numbered: NumberedNode) -> Iterator[NumberedNode]:
    """Yield the expressions and statements around a node, innermost first, up to a keyword or a handler."""
    while hasattr(numbered.parent, "number"):
        numbered = flow.nodes[numbered.parent.number]
        yield numbered


def guards_of(flow: DataFlow, statement: NumberedNode, loop: NumberedNode) -> list[NumberedNode]:
    """Return each `if` around a statement, innermost first, but none that is around the loop."""
    around = takewhile(lambda outer: outer is not loop, [statement, *_ancestors(flow, statement)])
    return [outer for outer in around if isinstance(outer.node, ast.If)]


def _read_by(flow: DataFlow, write: Write) -> set[Slot]:
    return flow.reads(write.value, write.statement.function)


def _tested(flow: DataFlow, statement: NumberedNode) -> set[Slot]:
    test = getattr(statement.node, "test", None) or getattr(statement.node, "iter", None)
    return flow.reads(test, statement.function) if test else set()


def _is_flag_or_count(flow: DataFlow, slot: Slot) -> bool:
    return all(not write.is_argument and _sets_flag_or_count(write, slot) for write in flow.writes[slot])


def _sets_flag_or_count(write: Write, slot: Slot) -> bool:
    value = write.chosen
    choices = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
    is_sum = isinstance(write.statement.node, ast.AugAssign) and isinstance(write.statement.node.target, ast.Name)
    is_tally = is_sum and isinstance(value, ast.Call)  # changed += step(i)
    return is_tally or all(isinstance(c, ast.Constant) or name_of(getattr(c, "left", 0)) == slot.name for c in choices)


def _is_alias(flow: DataFlow, slot: Slot) -> bool:
    """Whether the variable is only ever another name for a variable, as after `old = alpha`."""
    writes = flow.writes[slot]
    return all(isinstance(write.statement.node, ast.Assign) and name_of(write.chosen) for write in writes)


def _is_idle(flow: DataFlow, read: NumberedNode) -> bool:
    for outer in _ancestors(flow, read):
        if isinstance(outer.node, ast.stmt):
            is_print = name_of(getattr(getattr(outer.node, "value", None), "func", None)) == "print"
            return is_print or _only_counts(outer.node) or isinstance(read.parent, ast.Compare)
    return False


def _only_counts(statement: ast.AST) -> bool:
    match statement:
        case ast.AugAssign(_, ast.Add(), ast.Constant()) | ast.Expr(ast.Call(ast.Attribute(attr="append"))):
            return True
        case ast.Assign([target], ast.BinOp(left, ast.Add(), ast.Constant())):
            return name_of(target) == name_of(left) != ""
    return False
