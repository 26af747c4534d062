"""Parse untrusted source in a process of its own, for callers outside the sandbox.

Hostile input can make Python's parser crash, or take unbounded time and memory. Here it only ends that process. Nothing
of the source is run, so the pickle that comes back is ours.
"""

import ast
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grading.source.names import Names
from grading.source.parsing import ParsedSource, parse

CPU_SECONDS = 2
MEMORY_BYTES = 256 << 20
_PROGRAM = "import sys; sys.path.append(sys.argv[1]); from grading.source.isolated import _serve; _serve()"
_lock = threading.Lock()


class TooComplex(Exception):
    """The source could not be parsed within the limits."""


@dataclass
class ScannedSource:
    """Parsed source. Its trees may be too deep for a recursive function, so what needs one is computed beforehand."""

    parsed: ParsedSource
    names: dict[ast.stmt, Names]  # of each top-level statement, in order
    dumps: dict[ast.stmt, str]  # equal for statements that differ only in layout and comments


def parse_isolated(*sources: str) -> list[ScannedSource]:
    """Parse the sources, or raise TooComplex."""
    with _lock:
        if _parser(os.getpid()).poll() is not None:
            _parser.cache_clear()
        process = _parser(os.getpid())
        assert process.stdin and process.stdout
        try:
            pickle.dump(sources, process.stdin)
            process.stdin.flush()
            scanned: list[ScannedSource] = pickle.load(process.stdout)
        except BaseException as error:
            process.kill()  # it may be part of the way through a reply
            process.communicate()
            if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                raise TooComplex from error
            raise
    return scanned


@cache
def _parser(_owner_pid: int) -> subprocess.Popen[bytes]:
    """Start this process's parser, which ends when its input closes."""
    command = [sys.executable, "-I", "-S", "-c", _PROGRAM, str(Path(__file__).parents[2])]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _serve() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.setrecursionlimit(5000)  # pickle takes several frames for each level of a tree
    while True:  # until the end of the input raises EOFError
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # its signal ends the process, even inside the C parser
        pickle.dump([_scan(source) for source in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
        sys.stdout.flush()


def _scan(source: str) -> ScannedSource:
    parsed = parse(source)
    names = {statement: Names() for statement in parsed.statements}
    for statement, found in names.items():
        with suppress(SyntaxError):  # such as `return` outside a function: the sandbox reports it
            found.scan(statement, compile(ast.Module([statement], []), "", "exec", dont_inherit=True))
    return ScannedSource(parsed, names, {statement: ast.dump(statement) for statement in names})
