"""The fork server: a clean interpreter with the libraries loaded, which forks a child for each submission.

It reads CONTROL messages from the socket on its standard input, answers each, and ends when that socket closes.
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

import numpy as np

from grading.sandbox import CONTROL, scratch
from grading.sandbox.confinement import (
    CHANNEL,
    Confinement,
    address_space_bytes,
    die_with_parent,
    has_landlock,
    limit_resources,
)
from grading.sandbox.inside import child, colab, plots
from grading.sandbox.libraries import PLOTTING, is_allowed_module, is_part_of

# Some of these link system libraries, which a confined process cannot open.
_STANDARD_MODULES = ("bz2", "copy", "dataclasses", "decimal", "hashlib", "heapq", "lzma", "pickle", "tempfile", "zlib")
_WITHOUT_FILES_STANDARD_MODULES = ("bisect", "cmath", "fractions", "logging", "statistics", "timeit")
# What most users of a whole package go on to import. `np.unique` and `np.median` import numpy.ma.
_USUAL_MODULES = (
    *("numpy.linalg", "numpy.ma", "numpy.random", "numpy.typing", "cvxopt.solvers", "cvxopt.coneprog", "cvxopt.misc"),
    *("scipy.optimize", "scipy.linalg", "scipy.special", "scipy.spatial.distance"),
    *("sklearn.ensemble", "sklearn.compose", "sklearn.impute", "sklearn.neighbors", "sklearn.pipeline", "sklearn.svm"),
)
_WITHOUT_FILES_MODULES = ("numpy.polynomial", "scipy.stats", "cvxopt.cvxprog")


def serve(mode: str, folder: str, libraries: list[str], import_path: list[str]) -> None:
    """Answer the grader until it disconnects. `mode` is "confined", "no-files" (no Landlock) or "unconfined"."""
    control = socket.socket(fileno=0)
    os.dup2(2, CHANNEL)  # reserves the number, so that nothing a child needs is given it
    scratch_folder = Path(folder)
    landlock = mode == "confined" and has_landlock()
    _preload(libraries, import_path, without_files=mode != "unconfined" and not landlock)
    sys.dont_write_bytecode = True  # what was preloaded is cached for the next server; a child caches nothing
    confinement = None if mode == "unconfined" else Confinement(libraries, scratch_folder, landlock=landlock)
    os.chdir(scratch_folder)
    os.dup2(2, 1)  # a pipe, as a child's output will be
    child.install_handlers()
    base_bytes = address_space_bytes()
    server_pid = os.getpid()
    gc.freeze()  # a child's collector would otherwise touch, and so copy, every page
    gc.enable()
    _reply(control, landlock)

    while True:
        request, descriptors, _flags, _address = socket.recv_fds(control, CONTROL.size, 2)
        if not request:
            scratch.remove(scratch_folder)
            return
        memory_bytes, cpu_seconds = CONTROL.unpack(request)
        pid = os.fork()
        if pid == 0:
            _become_child(server_pid, descriptors, int(cpu_seconds), base_bytes + memory_bytes, confinement)
        for descriptor in descriptors:
            os.close(descriptor)
        _reply(control, pid)

        control.recv(CONTROL.size)  # any message, or the grader's death, means "stop the child"
        os.kill(pid, signal.SIGKILL)
        _pid, status, usage = os.wait4(pid, 0)
        scratch.empty(scratch_folder)
        _reply(control, os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime)


def _reply(control: socket.socket, number: int, seconds: float = 0) -> None:
    with contextlib.suppress(BrokenPipeError):
        control.sendall(CONTROL.pack(number, seconds))


def _preload(libraries: list[str], import_path: list[str], *, without_files: bool) -> None:
    """Import the libraries from `import_path`, then leave only the standard library on `sys.path`."""
    standard = _STANDARD_MODULES + (_WITHOUT_FILES_STANDARD_MODULES if without_files else ())
    likely = _USUAL_MODULES + (_WITHOUT_FILES_MODULES if without_files else ())
    submodules = [module for module in likely if is_part_of(module, ["numpy", *libraries])]
    hide_pandas = not is_allowed_module("pandas", libraries)  # scikit-learn would load it if it could
    if hide_pandas:
        sys.modules["pandas"] = None  # type: ignore[assignment]
    if PLOTTING in libraries:
        plots.preload_matplotlib()
    for module in (*standard, *libraries, *submodules):
        importlib.import_module(module)
    if hide_pandas:
        del sys.modules["pandas"]
    sys.path[:] = [entry for entry in sys.path if entry not in import_path]

    # Each copy of OpenBLAS maps a large buffer on first use, which must not count towards a child's memory.
    np.linalg.solve(np.eye(2) @ np.eye(2), np.ones(2))
    if optimize := sys.modules.get("scipy.optimize"):
        with warnings.catch_warnings(action="ignore"):
            # HiGHS keeps the thread count of its first run, and a child can start no threads.
            optimize.linprog([1.0], bounds=[(0, 1)], options={"threads": 1})
        sys.modules["scipy.linalg"].solve([[2.0, 1.0], [0.5, 3.0]], [1.0, 1.0])
    colab.add_compatibility(stubs_plots=PLOTTING not in libraries)


def _become_child(
    parent: int, descriptors: list[int], cpu_seconds: int, address_bytes: int, confinement: Confinement | None
) -> NoReturn:
    """Close the server's descriptors, confine this newly forked process, and serve the grader's calls."""
    try:
        channel, output = descriptors
        os.setpgid(0, 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # in place of the control socket
        os.dup2(channel, CHANNEL)
        keep_open = confinement.descriptors() if confinement else []
        first = CHANNEL + 1
        for kept in (*keep_open, 1024):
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
