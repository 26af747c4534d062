"""Write the Python that repeats a check's calls, for a student to paste."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np

from grading.runner.judges.checks import Case, public_values
from grading.runner.judges.outcomes import CaseOutcome
from grading.sandbox.wire import is_table

MAX_CALLS = 6
MAX_CALLS_CHARACTERS = 1500
MAX_PLANNED_CALL_CHARACTERS = 20_000


def literal(value: Any) -> str:
    """Return Python source that builds this value."""
    if is_table(value):
        index = "" if list(value.index) == list(range(len(value))) else f", index={value.index.tolist()!r}"
        if value.ndim == 1:
            return f"pd.Series({literal(value.tolist())}{index})"
        return f"pd.DataFrame({literal(value.to_dict('list'))}{index})"
    if isinstance(value, np.ndarray):
        if not value.size:
            return f"np.empty({value.shape})"
        if value.ndim == 2:
            return "np.array([\n" + "".join(f"    {literal(row)},\n" for row in value.tolist()) + "])"
        return f"np.array({literal(value.tolist())})"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if type(value) is tuple:
        return f"({literal(value[0])},)" if len(value) == 1 else f"({', '.join(map(literal, value))})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, float):
        return repr(float(value)) if np.isfinite(value) else f'float("{value}")'
    return repr(value.item() if isinstance(value, np.generic) else value)


def calls_snippet(outcome: CaseOutcome, loaded: Collection[str] = ()) -> str:
    """Return the calls, with the case's values by name, or "" if too long. The `loaded` names are already defined."""
    if hasattr(outcome.case, "_snippet"):
        return str(outcome.case._snippet)
    if hasattr(outcome.case, "_plan"):
        code = _planned_call(outcome.case, loaded)
        return _pandas_import(code) + code if len(code) <= MAX_PLANNED_CALL_CHARACTERS else ""
    names = {id(value): name for name, value in public_values(outcome.case).items()}

    def as_source(value: Any) -> str:
        if id(value) in names:
            return names[id(value)]
        return value.__name__ if callable(value) else literal(value)

    lines = [getattr(outcome.case, "_code", "")]
    for call in outcome.calls[-MAX_CALLS:]:
        line = f"model.{call.member}" if call.owner else call.function
        if call.arguments is not None:
            keywords = [f"{name}={as_source(value)}" for name, value in call.keywords.items()]
            line += f"({', '.join([*map(as_source, call.arguments), *keywords])})"
        if call.stays_in_sandbox:
            line = f"model = {line}"
        elif not call.facts.is_itself:
            line = f"print({line})"
        lines.append(line)
    code = "\n".join(lines).strip()
    return code if len(code) <= MAX_CALLS_CHARACTERS else ""


def standalone_snippet(outcome: CaseOutcome) -> str:
    """Return a cell that runs by itself: the imports, the case's values, and the calls."""
    if hasattr(outcome.case, "_plan"):
        code = _planned_call(outcome.case, ())
    else:
        calls = calls_snippet(outcome)
        used = {name: value for name, value in public_values(outcome.case).items() if re.search(rf"\b{name}\b", calls)}
        code = _assignments(used) + calls
    return f"import numpy as np\n{_pandas_import(code)}\n{code}"


def _planned_call(case: Case, loaded: Collection[str]) -> str:
    """Return the call of a case that comes from an author's example or generator."""
    values = {} if case._plan.stands_alone else public_values(case)
    call = f"{case._call}\n" if "#" in case._call else case._call  # a comment would hide the closing bracket
    return _assignments({name: value for name, value in values.items() if name not in loaded}) + f"print({call})"


def _pandas_import(code: str) -> str:
    return "import pandas as pd\n" if "pd." in code else ""


def _assignments(values: dict[str, Any]) -> str:
    return "".join(f"{name} = {literal(value)}\n" for name, value in values.items())
