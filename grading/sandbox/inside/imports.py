"""Refuse the imports and calls that an exercise does not allow.

Landlock is what keeps other libraries unreadable. This module gives the student a clear error.
"""

import builtins
import ctypes
import dis
import pkgutil
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from grading.sandbox.inside import FILENAME
from grading.sandbox.inside.stubs import STUBS
from grading.sandbox.libraries import is_allowed_module, package_of

_IMPORT_NAME = dis.opmap["IMPORT_NAME"]
_IMMUTABLE_TYPE = 1 << 8


class ForbiddenCall(BaseException):
    """The submission called a forbidden function. A BaseException, so that `except Exception` misses it."""


class ImportGuard:
    """The submission's `__import__`. `student_module(name)` returns one of the submission's own modules, or None."""

    def __init__(self, libraries: Sequence[str], student_module: Callable[[str], Any]) -> None:
        self._libraries = libraries
        self._student_module = student_module
        self.stubbed: set[str] = set()  # the packages for which a stub was imported

    def is_available(self, module: str) -> bool:
        return is_allowed_module(module, self._libraries) or package_of(module) in STUBS

    def __call__(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        caller = sys._getframe(1)
        # C code, such as NumPy's, imports through its caller's `__import__` too, but not by an import statement.
        if caller.f_code.co_filename != FILENAME or caller.f_code.co_code[caller.f_lasti] != _IMPORT_NAME:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = self._student_module(name if fromlist else package_of(name))
        if module is not None:
            return module
        if package_of(name) in STUBS and not is_allowed_module(name, self._libraries):
            self.stubbed.add(package_of(name))
            return STUBS[package_of(name)]
        self._require(name)
        for member in fromlist or ():
            if isinstance(vars(sys.modules.get(name, builtins)).get(member), ModuleType):
                self._require(f"{name}.{member}")
        return builtins.__import__(name, globals, locals, fromlist, 0)

    def _require(self, module: str) -> None:
        if not is_allowed_module(module, self._libraries):
            raise ImportError(f"No module named {module!r}", name=module)

    def find_spec(self, module: str, *_where: object) -> None:
        """Refuse a listed package's unlisted module that is loaded lazily, as by `sklearn.svm`. A `meta_path` hook."""
        if "._" not in module and "." in module and is_allowed_module(package_of(module), self._libraries):
            self._require(module)


def forbid(call: str, called: list[str]) -> None:
    """Patch a function, such as `sorted` or `numpy.sort`, to raise ForbiddenCall if the submission calls it.

    Each such call is also added to `called`. Libraries can still use the function.
    """
    path, _dot, name = call.rpartition(".")
    if package_of(path) not in (*sys.modules, *sys.stdlib_module_names, *vars(builtins), ""):
        return  # the submission does not use that library
    owner = getattr(builtins, path, None) or pkgutil.resolve_name(path or "builtins")
    original = getattr(owner, name)

    def guarded(*arguments: Any, **keywords: Any) -> Any:
        if sys._getframe(1).f_code.co_filename == FILENAME:
            called.append(call)
            raise ForbiddenCall(call)
        return original(*arguments, **keywords)

    _set_attribute(owner, name, guarded)


def _set_attribute(owner: Any, name: str, value: Any) -> None:
    """Set an attribute, even on a type written in C, by clearing the type's immutable flag for a moment."""
    if not (isinstance(owner, type) and owner.__flags__ & _IMMUTABLE_TYPE):
        setattr(owner, name, value)
        return
    words = (ctypes.c_ulong * 32).from_address(id(owner))
    flags_index = list(words).index(owner.__flags__)
    words[flags_index] ^= _IMMUTABLE_TYPE
    try:
        setattr(owner, name, value)
    finally:
        words[flags_index] |= _IMMUTABLE_TYPE
