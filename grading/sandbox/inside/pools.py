"""Replace thread and process pools with ones that do their work in turn, since a confined process has one thread."""

import concurrent.futures
import itertools
import multiprocessing.pool
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

Function = Callable[..., Any]


class _Result(concurrent.futures.Future[Any]):
    """A future that also has the methods of multiprocessing's AsyncResult."""

    get = concurrent.futures.Future.result
    ready = concurrent.futures.Future.done

    def wait(self, timeout: float | None = None) -> None:
        """Return at once: the work is done."""

    def successful(self) -> bool:
        return self.exception() is None


def _run_now(work: Function, callback: Function | None = None, error_callback: Function | None = None) -> _Result:
    result = _Result()
    try:
        result.set_result(work())
    except Exception as error:
        result.set_exception(error)
    if notify := callback if result.successful() else error_callback:
        notify(result.exception() or result.get())
    return result


class SerialExecutor(concurrent.futures.Executor):
    def __init__(self, *_options: Any, initializer: Function | None = None, initargs: Any = (), **_more: Any) -> None:
        if initializer:
            initializer(*initargs)

    def submit(self, function: Function, /, *arguments: Any, **keywords: Any) -> _Result:
        return _run_now(lambda: function(*arguments, **keywords))


class SerialPool:
    """Stands in for `multiprocessing.Pool`. The parameters have its names, since callers may use them."""

    def __init__(
        self, processes: Any = None, initializer: Function | None = None, initargs: Any = (), *_rest: Any, **_more: Any
    ) -> None:
        if initializer:
            initializer(*initargs)

    def __enter__(self) -> Self:
        return self

    def close(self, *_error: object) -> None:
        """Do nothing: there are no workers."""

    __exit__ = join = terminate = close

    def imap(self, func: Function, iterable: Iterable[Any], chunksize: Any = None) -> Iterator[Any]:
        return iter(self.map(func, iterable))

    imap_unordered = imap

    def map(self, func: Function, iterable: Iterable[Any], chunksize: Any = None) -> list[Any]:
        return list(map(func, iterable))

    def starmap(self, func: Function, iterable: Iterable[Any], chunksize: Any = None) -> list[Any]:
        return list(itertools.starmap(func, iterable))

    def apply(self, func: Function, args: Any = (), kwds: Mapping[str, Any] | None = None) -> Any:
        return func(*args, **(kwds or {}))

    def apply_async(self, func: Function, args: Any = (), kwds: Any = None, *rest: Any, **callbacks: Any) -> _Result:
        return _run_now(lambda: self.apply(func, args, kwds), *rest, **callbacks)

    def map_async(self, func: Function, iterable: Any, chunksize: Any = None, **callbacks: Any) -> _Result:
        return _run_now(lambda: self.map(func, iterable), **callbacks)

    def starmap_async(self, func: Function, iterable: Any, chunksize: Any = None, **callbacks: Any) -> _Result:
        return _run_now(lambda: self.starmap(func, iterable), **callbacks)


def run_pools_in_turn() -> None:
    """Patch the standard library's pools, and joblib if scikit-learn has loaded it."""
    vars(concurrent.futures).update(ThreadPoolExecutor=SerialExecutor, ProcessPoolExecutor=SerialExecutor)
    vars(multiprocessing.pool).update(Pool=SerialPool, ThreadPool=SerialPool)
    if joblib := sys.modules.get("joblib.parallel"):
        joblib.BACKENDS.update(dict.fromkeys(joblib.BACKENDS, joblib.SequentialBackend))
