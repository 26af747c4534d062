"""Select the top-level statements that given functions depend on.

The sandbox runs only these, so a student's demos and plots never run. `lessons.inlining` cuts model solutions with it.
"""

import __future__

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import CodeType

from grading.sandbox.inside import FILENAME
from grading.sandbox.libraries import is_allowed_module
from grading.source.names import DEFINITIONS, IMPORTS, SETTER_NAME, Names, first_line, root_name

_BLOCKS = (ast.If, ast.For, ast.While, ast.Try, ast.With, ast.Match)


class TopLevelStatement(Names):
    """A top-level statement, with its compiled code."""

    def __init__(self, node: ast.stmt, code: CodeType) -> None:
        super().__init__()
        self.node = node
        self.code = code

    @property
    def lines(self) -> tuple[int, int]:
        """Its first and last lines, with any decorators."""
        return first_line(self.node), self.node.end_lineno or self.node.lineno

    @property
    def imported_module(self) -> str | None:
        if isinstance(self.node, ast.ImportFrom):
            return "." * self.node.level + (self.node.module or "")
        return self.node.names[0].name if isinstance(self.node, ast.Import) else None

    @property
    def is_star_import(self) -> bool:
        return isinstance(self.node, ast.ImportFrom) and self.node.names[0].name == "*"

    @property
    def imports_for_demos(self) -> bool:
        """Whether it imports a library outside the default set. Top-level code that uses one is probably a demo."""
        return not is_allowed_module(self.imported_module or "sys")

    @property
    def replaces(self) -> bool:
        """Whether earlier bindings of its names are sure to be lost. `import a.b` adds to `a`."""
        return not isinstance(self.node, (*_BLOCKS, *IMPORTS))


def compile_statement(node: ast.stmt) -> TopLevelStatement:
    # Annotations are never evaluated: they often name libraries that are not offered.
    code = compile(ast.Module([node], []), FILENAME, "exec", __future__.annotations.compiler_flag, dont_inherit=True)
    return TopLevelStatement(node, code)


def scan(steps: list[TopLevelStatement]) -> None:
    """Fill in the names that each step binds and reads."""
    for step in steps:
        step.scan(step.node, step.code)


def select(steps: list[TopLevelStatement], functions: Iterable[str]) -> list[TopLevelStatement]:
    """Return, in order, those of the scanned steps that the functions need."""
    required = set(functions)
    flow = _data_flow(steps, required)

    chosen: set[int] = set()
    wanted = [(name, len(steps)) for name in required]  # each name, with the index of the step that needs it
    seen = set(wanted)

    def choose(index: int) -> None:
        if index not in chosen:
            chosen.add(index)
            needs = {(name, index) for name in flow.reads[index]}
            needs |= {(name, len(steps)) for name in steps[index].reads_later}
            wanted.extend(needs - seen)
            seen.update(needs)

    for index in flow.settings:
        choose(index)
    while wanted:
        name, before = wanted.pop()
        earlier = [index for index in flow.writers[name] if index < before]
        # A demo is run only where nothing else gives the name a value, or where it defines a required function.
        candidates = [index for index in earlier if index not in flow.demos or name in required & steps[index].binds]
        if not candidates and not hasattr(builtins, name):
            candidates = [index for index in earlier if name in steps[index].binds]
        # A demo may reuse a function's name for a value, as in `margin = 2 / norm`, so the function is kept too.
        definitions = [index for index in candidates if getattr(steps[index].node, "name", "") == name]
        for index in reversed(candidates):
            choose(index)
            if name in steps[index].binds and steps[index].replaces and index <= max(definitions, default=index):
                break
        if name in ("globals", "eval"):  # any definition may be reached by its name
            for index, step in enumerate(steps):
                if isinstance(step.node, (*DEFINITIONS, *IMPORTS)):
                    choose(index)
    return [steps[index] for index in sorted(chosen)]


@dataclass
class _DataFlow:
    """How names pass between steps, which are given by index."""

    writers: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # the steps that bind or change it
    reads: list[set[str]] = field(default_factory=list)  # by step, including through the functions that it calls
    demos: set[int] = field(default_factory=set)
    settings: list[int] = field(default_factory=list)  # these always run


def _data_flow(steps: list[TopLevelStatement], required: set[str]) -> _DataFlow:
    flow = _DataFlow()
    latest: dict[str, TopLevelStatement] = {}  # the step that last bound each name
    demo_names = {"input", "open", "get_ipython", "display"}
    for index, step in enumerate(steps):
        names, called = _reachable(step.reads, latest)
        flow.reads.append(names)
        modules = {name for name in names if name in latest and latest[name].imported_module}
        changed = _may_change(step) & step.reads
        for definition in called:
            changed |= definition.binds_later | (_may_change(definition) & definition.reads_later)
        if step.is_star_import:  # it may bind any name
            flow.settings.append(index)
        elif step.imports_for_demos:
            demo_names |= step.binds
        elif names & (required | demo_names) and not isinstance(step.node, DEFINITIONS):
            flow.demos.add(index)
            demo_names |= {name for name in step.binds if not flow.writers[name]}
        else:
            demo_names -= step.binds
            if _is_setting(step, modules):
                flow.settings.append(index)
        for name in step.binds | (changed - modules):
            flow.writers[name].append(index)
        if index not in flow.demos:
            latest.update(dict.fromkeys(step.binds, step))
    return flow


def _reachable(names: set[str], latest: dict[str, TopLevelStatement]) -> tuple[set[str], set[TopLevelStatement]]:
    """Return the names that using these may read, and the definitions that it may enter."""
    reached = set(names)
    entered = set()
    waiting = list(names)
    while waiting:
        step = latest.get(waiting.pop())
        if step is not None and step not in entered:
            entered.add(step)
            waiting += step.reads_later - reached
            reached |= step.reads_later
    return reached, entered


def _is_setting(step: TopLevelStatement, modules: set[str]) -> bool:
    if isinstance(step.node, ast.Expr | ast.If) and {"makedirs", "mkdir"} & {*step.code.co_names}:
        return True
    match step.node:
        case ast.Expr(ast.Call(ast.Attribute(attr=name) | ast.Name(id=name) as function)):
            return root_name(function) in modules and bool(SETTER_NAME.fullmatch(name))
        case ast.Assign(targets):
            return any(root_name(target) in modules for target in targets if not isinstance(target, ast.Name))
    return False


def _may_change(step: TopLevelStatement) -> set[str]:
    """Return the names whose objects may be changed in place: `a.b = …`, `a[0] = …`, `a.append(…)`, `fill(a)`."""
    return step.alters.union(*({call.root} if call.method else call.arguments for call in step.calls))
