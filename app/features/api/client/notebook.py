"""Select a notebook's current code from its kernel's history."""

from __future__ import annotations

import ast
import builtins
import inspect
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from grading.source import DEFINITIONS, IMPORTS

from .effects import changed_by
from .history import CellStatement, starred_names, statements_in
from .messages import MargemError, _


def page_on_screen(timeout_seconds: int) -> dict[str, Any]:
    """Return the notebook's JSON, or nothing. Only Colab lets its kernel see the page."""
    try:
        messages = sys.modules["google.colab._message"]
        return dict(messages.blocking_request("get_ipynb", timeout_sec=timeout_seconds)["ipynb"])
    except Exception:  # it is no part of Colab's documented interface
        return {}


class Notebook:
    """Selects, from a kernel's history, the statements behind the current required functions and all that they use.

    Nothing else is graded, and the order in which cells ran shows only where it matters. So the same code
    gives the same text, and costs one attempt, after any plots, reruns and restarts.
    """

    def __init__(self, shell: Any, functions: Sequence[str], is_attempt: bool = True) -> None:
        self.names = shell.user_ns
        self.functions = functions
        self._shell = shell
        self._is_attempt = is_attempt
        self.history: list[CellStatement] = []
        self.chosen: set[int] = set()  # indices in the history
        self.missing: list[str] = []  # names that are needed, and that no statement binds
        self._wanted: set[tuple[str, int]] = set()
        cells = zip(shell.history_manager.input_hist_raw, shell.history_manager.input_hist_parsed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they were shown when the cell ran
            for number, (typed, python) in enumerate(cells):
                self.history += statements_in(shell, number, typed, python)
            self._resolve_effects()
            self._choose_all()

    def _resolve_effects(self) -> None:
        """Work out what each star import binds and what each call may change.

        A call that uses a required function is only a trial of it, and is taken to change nothing.
        """
        required = {name for name in self.functions if callable(self.names.get(name))}
        data = {name for name, value in self.names.items() if not (callable(value) or inspect.ismodule(value))}
        latest: dict[str, CellStatement] = {}
        for statement in self.history:
            if isinstance(statement.node, ast.ImportFrom) and statement.node.names[0].name == "*":
                statement.binds = starred_names(statement.node.module or "")
            if not isinstance(statement.node, DEFINITIONS):
                statement.changes = statement.alters & statement.reads
                if not statement.reads & required:
                    for call in statement.calls:
                        statement.changes |= changed_by(call, self.names, latest) & data
                    for name in statement.reads & latest.keys():
                        statement.changes |= latest[name].binds_later
            latest.update(dict.fromkeys(statement.binds, statement))

    def _choose_all(self) -> None:
        now = len(self.history)
        for name in self.functions:
            self._want(name, now)
        if {*self.missing} & {*self.functions}:  # the report may find it under another name, or in a class
            for name in {
                name
                for statement in self.history
                if isinstance(statement.node, DEFINITIONS)
                for name in statement.binds
            }:
                self._want(name, now)
        used = {name for name, _moment in self._wanted if inspect.ismodule(self.names.get(name))}
        settings = {statement.text: index for index, statement in enumerate(self.history) if statement.setting}
        for text, index in settings.items():
            if self.history[index].setting in used or "setrecursionlimit" in text:
                self._choose(index, now)
        settable = {name for index in self.chosen for name in self.history[index].binds_later}
        self.missing = [name for name in self.missing if name in self.functions or name not in settable]

    def _want(self, name: str, moment: int) -> None:
        """Choose the statements that gave `name` the value that it had before the statement at index `moment`."""
        if (name, moment) in self._wanted:
            return
        self._wanted.add((name, moment))
        is_now = moment == len(self.history)
        is_module = inspect.ismodule(self.names.get(name))
        is_bound = False
        for index in reversed(range(moment)):
            statement = self.history[index]
            if name in statement.binds and (is_now or statement.node):
                if isinstance(statement.node, ast.Delete):
                    break
                is_certain = statement.replaces or not statement.node
                if is_now and is_certain and not is_bound and not self._is_in_effect(name, index):
                    message = _(
                        "Nothing was sent: cell [%(cell)s] has your latest “%(name)s”, but it did not run that far. "
                        "Mend the cell and run it, or run again the one that you want.",
                        cell=statement.cell,
                        name=name,
                    )
                    raise MargemError(message)
                is_bound = True
                self._choose(index, moment)
                if is_certain:
                    break
            elif name in statement.changes and not is_module:
                self._choose(index, moment)
        is_predefined = hasattr(builtins, name) or name == "get_ipython" or name.startswith("__")
        if is_now and not is_bound and (name in self.functions or not is_predefined):
            self.missing.append(name)

    def _is_in_effect(self, name: str, index: int) -> bool:
        """Return whether the statement at `index` really ran, and gave `name` its current value."""
        statement = self.history[index]
        if isinstance(statement.node, IMPORTS):  # the grader may have a library that this computer lacks
            return True
        if name not in self.names:  # a pre-check costs nothing, and there is no older version to mistake it for
            return statement.node is not None and not self._is_attempt
        return statement.produced(name, self.names[name], self.history[:index])

    def _choose(self, index: int, moment: int) -> None:
        """Choose the statement at `index`, and those that it depends on."""
        statement = self.history[index]
        if statement.node is None:
            return
        self.chosen.add(index)
        for name in sorted(statement.reads):
            self._want(name, index)
        moments = {moment, len(self.history), moment if isinstance(statement.node, DEFINITIONS) else index}
        for name in sorted(statement.reads_later):
            for when in sorted(moments):
                self._want(name, when)

    def _without_reruns(self) -> list[CellStatement]:
        """Return the chosen statements, less those that only repeat an earlier one."""
        kept: list[CellStatement] = []
        for index in sorted(self.chosen):
            statement = self.history[index]
            is_import = isinstance(statement.node, IMPORTS)
            writers = [old for old in kept if statement.binds & (old.binds if is_import else self._writes(old))]
            is_constant = isinstance(statement.node, (*DEFINITIONS, *IMPORTS)) or not statement.reads
            in_effect = writers if is_import and not statement.replaces else writers[-1:]
            if not (is_constant and any(old.text == statement.text for old in in_effect)):
                kept.append(statement)
        return kept

    def in_order(self) -> list[CellStatement]:
        """Sort the chosen statements by their dependencies, and otherwise in an order that the history cannot sway."""
        statements = self._without_reruns()
        reads = {statement: self._reads(statement, statements) for statement in statements}
        writes = {statement: self._writes(statement) for statement in statements}
        predecessors = {
            new: {
                old
                for old in statements[:index]
                if writes[old] & (reads[new] | writes[new]) or reads[old] & writes[new]
            }
            for index, new in enumerate(statements)
        }
        ordered: dict[CellStatement, None] = {}
        while ready := [new for new in statements if new not in ordered and predecessors[new] <= ordered.keys()]:
            ordered[min(ready, key=self._sort_key)] = None
        return list(ordered)

    def _writes(self, statement: CellStatement) -> set[str]:
        return statement.binds | statement.changes | {statement.setting} - {""}

    def _reads(self, start: CellStatement, among: Sequence[CellStatement]) -> set[str]:
        """Return the names that running `start` may read, including through the functions that it calls."""
        names = set(start.reads)
        if not isinstance(start.node, DEFINITIONS):
            names |= start.reads_later
        while True:
            binders = [statement for statement in among if statement.binds & names]
            more = {name for statement in binders for name in statement.reads | statement.reads_later} - names
            if not more:
                return names
            names |= more

    def _sort_key(self, statement: CellStatement) -> tuple[object, ...]:
        required = [place for place, name in enumerate(self.functions) if name in statement.binds]
        return (
            not isinstance(statement.node, IMPORTS),
            isinstance(statement.node, DEFINITIONS),
            required,
            statement.text,
        )

    def source(self) -> tuple[str, str]:
        """Return the code, and "line-cell-line" for each statement: where it starts there, and in the notebook."""
        latest = {statement.text: statement for statement in self.history}
        code = ""
        cells = []
        was_block = False
        for statement in self.in_order():
            is_block = hasattr(statement.node, "body")
            if code and (is_block or was_block):
                code += "\n\n"
            line = code.count("\n") + 1
            origin = latest[statement.text]
            cells.append(f"{line}-{origin.cell}-{origin.line}")
            code += statement.text + "\n"
            was_block = is_block
        return code, ",".join(cells)

    def changed_on_screen(self) -> str | None:
        """Return the name of a definition that was edited after it ran."""
        try:
            cells = ["".join(cell["source"]) for cell in page_on_screen(5)["cells"] if cell["cell_type"] == "code"]
            found = [statements_in(self._shell, 0, cell, self._shell.transform_cell(cell)) for cell in cells]
        except Exception:
            return None
        on_screen = [statement.node for cell in found for statement in cell if isinstance(statement.node, DEFINITIONS)]
        sent = [statement.node for statement in self.in_order()]
        latest = {node.name: node for node in sent if isinstance(node, DEFINITIONS)}
        for name, ran in latest.items():
            written = [ast.dump(node) for node in on_screen if node.name == name]
            if written and ast.dump(ran) not in written:
                return name
        return None
