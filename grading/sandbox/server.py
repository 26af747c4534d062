"""The fork server: a clean interpreter with the libraries loaded, which forks a child for each submission.

It answers each CONTROL message with another, on its standard input, and ends when that socket closes. A page of memory
that a child touches is copied for it, so whatever is the same for all children is done here, once.
"""

import contextlib
import gc
import importlib
import os
import signal
import socket
import sys
import warnings
from pathlib import Path
from typing import NoReturn

from grading.sandbox import CONTROL, scratch
from grading.sandbox.confinement import (
    CHANNEL,
    Confinement,
    address_space,
    die_with_parent,
    has_landlock,
    limit_resources,
)
from grading.sandbox.inside import child, colab
from grading.sandbox.inside.rehearsal import rehearse
from grading.sandbox.libraries import is_covered, is_offered

# Some of these link system libraries, which a confined process cannot open.
_STANDARD_MODULES = ("bz2", "copy", "dataclasses", "decimal", "hashlib", "heapq", "lzma", "pickle", "tempfile", "zlib")
_WITHOUT_FILES_STANDARD_MODULES = ("bisect", "cmath", "fractions", "logging", "statistics", "timeit")
# What most users of a whole package go on to import.
_USUAL_MODULES = (
    *("numpy.linalg", "numpy.random", "numpy.typing", "cvxopt.solvers", "cvxopt.coneprog", "cvxopt.misc"),
    *("scipy.optimize", "scipy.linalg", "scipy.special", "scipy.spatial.distance"),
)
_WITHOUT_FILES_MODULES = ("numpy.ma", "numpy.polynomial", "scipy.stats", "cvxopt.cvxprog")


def serve(mode: str, folder: str, libraries: list[str], import_path: list[str]) -> None:
    """`mode` is "confined", "no-files" (as on a kernel without Landlock) or "unconfined"."""
    control = socket.socket(fileno=0)
    os.dup2(2, CHANNEL)  # reserves the number, so that nothing a child needs is given it
    landlock = mode == "confined" and has_landlock()
    _prepare(libraries, import_path, without_files=mode != "unconfined" and not landlock)
    rehearse()
    confinement = None if mode == "unconfined" else Confinement(libraries, Path(folder), landlock=landlock)
    os.chdir(folder)
    os.dup2(2, 1)  # a pipe, as a child's output will be
    child.prepare()
    size, parent, scratch_folder = address_space(), os.getpid(), Path(folder)
    gc.freeze()  # a child's collector would otherwise touch, and so copy, every page
    gc.set_threshold(5000)  # a syntax tree is many objects, and none of them garbage
    gc.enable()
    _reply(control, landlock)

    pid = 0
    while True:
        request, descriptors, _, _ = socket.recv_fds(control, CONTROL.size, 2)
        if pid:  # whatever comes while a child lives, the grader's death included, means "stop it"
            os.kill(pid, signal.SIGKILL)
            _, status, usage = os.wait4(pid, 0)
            pid = 0
            scratch.empty(scratch_folder)
            _reply(control, os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime)
            continue
        if not request:
            scratch.remove(scratch_folder)
            return
        memory_bytes, cpu_seconds = CONTROL.unpack(request)
        if (pid := os.fork()) == 0:
            _become_child(parent, descriptors, int(cpu_seconds), size + memory_bytes, confinement)
        for descriptor in descriptors:
            os.close(descriptor)
        _reply(control, pid)


def _reply(control: socket.socket, number: int, seconds: float = 0) -> None:
    with contextlib.suppress(BrokenPipeError):
        control.sendall(CONTROL.pack(number, seconds))


def _prepare(libraries: list[str], import_path: list[str], *, without_files: bool) -> None:
    """Import with the grader's path, then leave only the standard library on ours."""
    likely = (*_USUAL_MODULES, *(_WITHOUT_FILES_MODULES if without_files else ()))
    modules = [*_STANDARD_MODULES, *libraries, *(each for each in likely if is_covered(each, ["numpy", *libraries]))]
    # scikit-learn would load pandas if it could.
    unlisted = [name for name in ("pandas",) if not is_offered(name, libraries)]
    sys.modules.update(dict.fromkeys(unlisted))  # type: ignore[arg-type]
    for module in (*modules, *(_WITHOUT_FILES_STANDARD_MODULES if without_files else ())):
        importlib.import_module(module)
    for name in unlisted:
        del sys.modules[name]
    sys.path[:] = [entry for entry in sys.path if entry not in import_path]

    if optimize := sys.modules.get("scipy.optimize"):
        with warnings.catch_warnings(action="ignore"):
            # HiGHS keeps the thread count of its first run, and a child can start no threads.
            optimize.linprog([1.0], bounds=[(0, 1)], options={"threads": 1})
        sys.modules["scipy.linalg"].solve([[2.0, 1.0], [0.5, 3.0]], [1.0, 1.0])  # OpenBLAS maps its buffer on first use
    colab.imitate()


def _become_child(
    parent: int, descriptors: list[int], cpu_seconds: int, address_bytes: int, confinement: Confinement | None
) -> NoReturn:
    try:
        channel, output = descriptors
        os.setpgid(0, 0)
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
