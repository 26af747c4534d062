"""Accept code that runs on Colab, and explain names that NumPy has removed."""

import itertools
import math
import os
import re
import sys
import typing
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from grading.sandbox.inside.stubs import Inert

# Names that Colab's NumPy lacks too, with what to write instead.
REPLACEMENTS = {
    "mat": "np.asmatrix",
    "asfarray": "np.asarray(…, dtype=float)",
    "asscalar": ".item()",
    "math": "math",
    "float": "float",
    "int": "int",
    "object": "object",
    "str": "str",
    "complex": "complex",
    "bool8": "np.bool_",
    "float_": "np.float64",
    "longfloat": "np.longdouble",
    "int0": "np.intp",
    "NINF": "-np.inf",
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), "np.inf"),
    **dict.fromkeys(("NaN", "NAN"), "np.nan"),
    "product": "np.prod",
    "cumproduct": "np.cumprod",
    "alltrue": "np.all",
    "sometrue": "np.any",
    "round_": "np.round",
    "msort": "np.sort(…, axis=0)",
    "alen": "len",
    "rank": "np.ndim",
}
_METHODS = {"ptp": "np.ptp(array)", "itemset": "array[index] = value"}
_MISSING = re.compile(r"`np\.(\w+)` was removed|'numpy' has no attribute '(\w+)'|import name '(\w+)' from 'numpy'")
_MISSING_METHOD = re.compile(r"`(\w+)` was removed from the ndarray|'numpy.ndarray' object has no attribute '(\w+)'")


def removed_numpy_name(error: BaseException, *, has_star_import: bool) -> tuple[str, str] | None:
    """Return the removed NumPy name that caused the error and its replacement, or None."""
    if isinstance(error, NameError) and has_star_import and error.name in REPLACEMENTS:
        return error.name, REPLACEMENTS[error.name]
    if not isinstance(error, AttributeError | ImportError):
        return None
    for pattern, table, owner in ((_MISSING, REPLACEMENTS, "np"), (_MISSING_METHOD, _METHODS, "array")):
        found = pattern.search(str(error))
        if found and (name := found[found.lastindex or 0]) in table:
            return f"{owner}.{name}", table[name]
    return None


def _batched(values: Iterable[Any], size: int) -> Iterator[tuple[Any, ...]]:
    remaining = iter(values)
    return iter(lambda: tuple(itertools.islice(remaining, size)), ())


def _except_in_scratch(delete: Callable[..., None]) -> Callable[..., None]:
    def delete_unless_scratch(path: Any, *, dir_fd: int | None = None) -> None:
        if dir_fd is None and not Path(os.fsdecode(path)).absolute().is_relative_to(Path.cwd()):
            delete(path)

    return delete_unless_scratch


def ignore_scratch_deletions() -> None:
    """Make deleting a scratch file do nothing, where the kernel would refuse it. The fork server must not call this."""
    for name in ("remove", "unlink", "rmdir"):
        setattr(os, name, _except_in_scratch(getattr(os, name)))


def add_compatibility() -> None:
    """Add what Colab's Python 3.13 has and 3.11 lacks, and stub pandas' plots."""
    vars(itertools).setdefault("batched", _batched)
    vars(math).setdefault("sumprod", lambda p, q: sum(a * b for a, b in zip(p, q, strict=True)))
    vars(math).setdefault("fma", lambda x, y, z: x * y + z)
    vars(typing).setdefault("override", lambda method: method)
    if pandas := sys.modules.get("pandas"):
        for table in (pandas.DataFrame, pandas.Series):
            table.plot = table.hist = table.boxplot = table.style = Inert()
