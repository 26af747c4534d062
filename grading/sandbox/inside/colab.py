"""Accept code that runs on Colab, and explain errors that come from a library's version."""

import itertools
import math
import os
import re
import sys
import traceback
import typing
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from grading.sandbox.inside.pools import run_pools_in_turn
from grading.sandbox.inside.stubs import Inert
from grading.sandbox.libraries import package_of

# From github.com/googlecolab/backend-info. pyproject.toml asks for the same, on the Pythons where they have wheels.
COLAB_VERSIONS = {"numpy": "2.1", "pandas": "2.2", "scipy": "1.16", "sklearn": "1.6"}
# How NumPy words what it has stopped accepting since then.
_NO_LONGER_ACCEPTED = (
    "only 0-dimensional arrays",
    "truth value of an empty array",
    "np.sum(generator)",
    "not numpy.bool",
    "'numpy.bool' object cannot be interpreted",
)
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


def differing_library(error: BaseException) -> tuple[str, str] | None:
    """If the error may come from a library whose version is not Colab's, return Colab's version and ours."""
    if isinstance(error, AttributeError):
        owner = error.obj if isinstance(error.obj, type | ModuleType) else type(error.obj)
        modules = [owner.__name__ if isinstance(owner, ModuleType) else owner.__module__]
        if error.obj is None:  # raised by hand, as in a module's `__getattr__`
            modules += [frame.f_globals.get("__name__", "") for frame, _line in traceback.walk_tb(error.__traceback__)]
    elif isinstance(error, ImportError):
        modules = [error.name or ""]
    elif not isinstance(error, TypeError | ValueError):
        return None
    elif any(words in f"{error} {error.__cause__}" for words in _NO_LONGER_ACCEPTED):
        modules = ["numpy"]
    else:
        modules = list(COLAB_VERSIONS) if _is_library_keyword(error) else []
    for package in map(package_of, modules):
        installed = getattr(sys.modules.get(package), "__version__", "")
        if package in COLAB_VERSIONS and installed and not installed.startswith(f"{COLAB_VERSIONS[package]}."):
            return f"{package} {COLAB_VERSIONS[package]}", f"{package} {installed}"
    return None


def _is_library_keyword(error: BaseException) -> bool:
    """Return whether a function that the caller's module does not define refused a keyword argument."""
    refused = re.match(r"(\w+)[\w.]*\(\) got an unexpected keyword", str(error))
    callers = [frame for frame, _line in traceback.walk_tb(error.__traceback__)]
    if not (refused and callers):
        return False
    names = callers[-1].f_globals
    return getattr(names.get(refused[1]), "__module__", None) != names.get("__name__")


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


def add_compatibility(*, stubs_plots: bool) -> None:
    """Add what Colab's Python 3.13 has and 3.11 lacks, make pools run in turn, and stub libraries' plots."""
    run_pools_in_turn()
    vars(itertools).setdefault("batched", _batched)
    vars(math).setdefault("sumprod", lambda p, q: sum(a * b for a, b in zip(p, q, strict=True)))
    vars(math).setdefault("fma", lambda x, y, z: x * y + z)
    vars(typing).setdefault("override", lambda method: method)
    if pandas := sys.modules.get("pandas"):
        for table in (pandas.DataFrame, pandas.Series):
            table.style = Inert()
            if stubs_plots:
                table.plot = table.hist = table.boxplot = Inert()
    if parallel := sys.modules.get("sklearn.utils.parallel"):
        # Nearest neighbours and k-means ask for it. It is made once, from /proc, which a confined process cannot read.
        parallel._get_threadpool_controller()
    if stubs_plots and (metrics := sys.modules.get("sklearn.metrics")):
        vars(metrics).update({name: Inert() for name in metrics.__all__ if name.endswith("Display")})
