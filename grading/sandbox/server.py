"""The fork server: a clean interpreter with the libraries loaded, which forks a child for each submission.

It answers one JSON line with one JSON line, on its standard input, and ends when that socket closes.
"""

import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import sys
import warnings
from typing import Any, NoReturn

from grading.sandbox import child
from grading.sandbox.confinement import (
    CHANNEL,
    Confinement,
    address_space,
    die_with_parent,
    has_landlock,
    limit_resources,
)
from grading.sandbox.libraries import LIBRARIES

# Some of these link system libraries, which a confined process cannot open.
_COMMON_MODULES = (
    *("bisect", "copy", "dataclasses", "decimal", "fractions", "hashlib", "heapq", "logging", "statistics", "zlib"),
    *("numpy.linalg", "numpy.random", "numpy.typing", "cvxopt.solvers", "cvxopt.coneprog", "cvxopt.misc"),
)
_SCIPY_MODULES = ("bz2", "lzma", "scipy.optimize", "scipy.linalg", "scipy.special", "scipy.spatial.distance")
_WITHOUT_FILES_MODULES = ("cmath", "timeit", "numpy.ma", "numpy.polynomial", "scipy.stats", "cvxopt.cvxprog")


def serve(mode: str, import_path: list[str]) -> None:
    """`mode` is "confined", "no-files" (as on a kernel without Landlock) or "unconfined"."""
    control = socket.socket(fileno=0)
    os.dup2(2, CHANNEL)  # reserves the number, so that nothing a child needs is given it
    landlock = mode == "confined" and has_landlock()
    _load(import_path, *LIBRARIES, *_COMMON_MODULES)
    if mode != "unconfined" and not landlock:
        _load(import_path, *_WITHOUT_FILES_MODULES, *_SCIPY_MODULES)
    confinement = None if mode == "unconfined" else Confinement(landlock=landlock)
    child.rehearse()
    gc.freeze()  # a child's collector would otherwise touch, and so copy, every page
    _reply(control, landlock=landlock)

    has_scipy, pid = False, 0
    while True:
        line, descriptors, _, _ = socket.recv_fds(control, 4096, 2)
        if pid:  # whatever comes while a child lives, the grader's death included, means "stop it"
            os.kill(pid, signal.SIGKILL)
            _, status, usage = os.wait4(pid, 0)
            pid = 0
            _reply(control, exit_code=os.waitstatus_to_exitcode(status), cpu_seconds=usage.ru_utime + usage.ru_stime)
            continue
        if not line:
            return
        request = json.loads(line)
        if request["scipy"] and not has_scipy:  # it doubles the cost of starting, and most solvers do without
            _load_scipy(import_path)
            has_scipy = True
        if descriptors:
            parent, address_bytes = os.getpid(), address_space() + request["memory_bytes"]
            if (pid := os.fork()) == 0:
                _become_child(parent, descriptors, request["cpu_seconds"], address_bytes, confinement)
        for descriptor in descriptors:
            os.close(descriptor)
        _reply(control, pid=pid)


def _reply(control: socket.socket, **values: Any) -> None:
    with contextlib.suppress(BrokenPipeError):
        control.sendall(json.dumps(values).encode() + b"\n")


def _load(import_path: list[str], *modules: str) -> None:
    """Import with the grader's path, then leave only the standard library on ours."""
    standard = [entry for entry in sys.path if entry not in import_path]
    sys.path[:] = [*standard, *import_path]
    for module in modules:
        importlib.import_module(module)
    sys.path[:] = standard


def _load_scipy(import_path: list[str]) -> None:
    _load(import_path, *_SCIPY_MODULES)
    with warnings.catch_warnings(action="ignore"):
        # HiGHS keeps the thread count of its first run, and a child can start no threads.
        sys.modules["scipy.optimize"].linprog([1.0], bounds=[(0, 1)], options={"threads": 1})
    sys.modules["scipy.linalg"].solve([[2.0, 1.0], [0.5, 3.0]], [1.0, 1.0])  # OpenBLAS maps its buffer on first use
    gc.freeze()


def _become_child(
    parent: int, descriptors: list[int], cpu_seconds: int, address_bytes: int, confinement: Confinement | None
) -> NoReturn:
    try:
        channel, output = descriptors
        os.setsid()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # in place of the control socket
        os.dup2(channel, CHANNEL)
        first = CHANNEL + 1
        for kept in (*(confinement.descriptors() if confinement else ()), 1024):
            os.closerange(first, kept)
            first = kept + 1
        limit_resources(cpu_seconds, address_bytes)
        die_with_parent(parent)
        if confinement:
            confinement.apply()
        child.serve_calls()
    except BaseException as error:
        os.write(2, f"{type(error).__name__}: {error}".encode())
    finally:
        os._exit(1)
