"""Find the names that a notebook's cell defines and needs."""

import ast
from dataclasses import dataclass, field

from grading.source.isolated import ScannedSource
from grading.source.names import IMPORTS
from grading.source.parsing import names_in, walk_outside_definitions


@dataclass
class CellNames:
    binds: dict[str, None] = field(default_factory=dict)  # an ordered set
    changes: set[str] = field(default_factory=set)  # those that it may change in place
    needs: set[str] = field(default_factory=set)  # those that it reads before binding them
    imports: dict[str, None] = field(default_factory=dict)  # the statements, in order
    modules: dict[str, str] = field(default_factory=dict)  # by the name that is bound
    ends_in_arithmetic: bool = False


def names_of(cell: ScannedSource) -> CellNames:
    found = CellNames()
    for statement, names in cell.names.items():
        found.needs |= (names.reads | (names.reads_later - names.binds)) - found.binds.keys()
        found.changes |= (names.alters | {call.root for call in names.calls if call.method}) & names.reads
        in_order = [name for name in names_in(statement, ast.Store) if name in names.binds]
        found.binds |= dict.fromkeys([*in_order, *sorted(names.binds)])
        value = statement.value if isinstance(statement, ast.Expr) else None
        is_number = isinstance(value, ast.Constant) and isinstance(value.value, int | float)
        found.ends_in_arithmetic = is_number or isinstance(value, ast.BinOp | ast.Name | ast.Attribute)
        for node in walk_outside_definitions(statement):
            if isinstance(node, IMPORTS):
                found.imports[cell.parsed.text_of(node)] = None
                for alias in node.names:
                    found.modules[alias.asname or alias.name.partition(".")[0]] = (
                        getattr(node, "module", "") or alias.name
                    )
    return found
