"""Stubs for the packages that a notebook uses only to display results or to run faster."""

import dis
import inspect
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from grading.sandbox.libraries import DISPLAY_PACKAGES

_UNPACK = dis.opmap["UNPACK_SEQUENCE"]


class Inert:
    """A null object: any attribute, call, index or arithmetic returns the object itself. As a number it is 1."""

    def __init__(self, **members: Any) -> None:
        vars(self).update(members)

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return list(vars(self))
        if name.startswith("__"):
            raise AttributeError(name)
        is_axis_limits = name.endswith(("xlim", "ylim", "zlim"))
        return (lambda *_arguments, **_keywords: (0.0, 1.0)) if is_axis_limits else self

    def _return_self(self, *_arguments: Any, **_keywords: Any) -> Self:
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = __neg__ = __abs__ = __round__ = _return_self
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = __matmul__ = _return_self
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = __rmatmul__ = _return_self
    __lt__ = __le__ = __gt__ = __ge__ = _return_self

    def __float__(self) -> float:
        return 1.0

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.ones((), dtype)

    def __int__(self) -> int:
        return 1

    def __format__(self, _specification: str) -> str:
        return ""

    def __exit__(self, *_error: object) -> None:
        return None

    def __iter__(self) -> Iterator[Self]:
        """Return as many items as the caller unpacks, as in `figure, (left, right) = …`."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self] * count if operation == _UNPACK else [])


class ProgressBar(Inert):
    def __init__(self, iterable: Iterable[Any] = (), *_arguments: Any, **_keywords: Any) -> None:
        super().__init__(iterable=iterable, n=0)

    def __iter__(self) -> Iterator[Any]:
        yield from self.iterable

    def __len__(self) -> int:
        return len(self.iterable)

    def __bool__(self) -> bool:
        return True

    def update(self, n: int = 1) -> None:
        self.n: int = self.n + n

    @staticmethod
    def write(text: str, **_options: Any) -> None:
        print(text)


class Parallel(Inert):
    """Stands in for joblib's. `delayed` makes each call at once, so this only collects the results."""

    def __init__(self, *_arguments: Any, **_options: Any) -> None:
        super().__init__()

    def __call__(self, results: Iterable[Any]) -> list[Any]:  # type: ignore[override]
        return list(results)


def _decorator(wrap: Callable[[Any], Any]) -> Callable[..., Any]:
    """Return a decorator that applies `wrap`, whether it is used bare or called with options first."""

    def decorator(first: Any = None, *_more: Any, **_options: Any) -> Any:
        return wrap(first) if inspect.isfunction(first) or inspect.isclass(first) else wrap

    return decorator


def _progress_range(*bounds: int, **_options: Any) -> ProgressBar:
    return ProgressBar(range(*bounds))


_NO_OP_DECORATOR = _decorator(lambda function: function)
# By package. A stub also serves for every module under its package.
STUBS = {
    **dict.fromkeys(DISPLAY_PACKAGES, Inert()),
    "tqdm": Inert(
        **dict.fromkeys(("tqdm", "tqdm_notebook"), ProgressBar),
        **dict.fromkeys(("trange", "tnrange"), _progress_range),
        **dict.fromkeys(("thread_map", "process_map", "tmap"), lambda *given, **_options: list(map(*given))),
        tenumerate=lambda values, start=0, **_options: enumerate(values, start),
        tzip=lambda *values, **_options: zip(*values, strict=False),
    ),
    "joblib": Inert(
        Parallel=Parallel,
        Memory=lambda *_arguments, **_options: Inert(cache=_NO_OP_DECORATOR),
        delayed=lambda function: function,
        cpu_count=lambda: 1,
        dump=lambda value, path, **_options: Path(path).write_bytes(pickle.dumps(value)),
        load=lambda path: pickle.loads(Path(path).read_bytes()),
    ),
    "numba": Inert(
        **dict.fromkeys(("jit", "njit", "jitclass", "register_jitable"), _NO_OP_DECORATOR),
        vectorize=_decorator(np.vectorize),
        prange=range,
        List=list,
        typed=Inert(List=list, Dict=dict),
    ),
}
NOTEBOOK_BUILT_INS = {"display": lambda *values, **_options: print(*values, sep="\n"), "get_ipython": Inert}
