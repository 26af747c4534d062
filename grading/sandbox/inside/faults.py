"""Describe an exception for the grader as a fault: a message id, its values, and the student's lines."""

import errno
import re
import traceback
from collections.abc import Iterable, Sequence
from types import FrameType
from typing import Any

from grading.sandbox.inside import FILENAME
from grading.sandbox.inside.colab import differing_library, removed_numpy_name
from grading.sandbox.inside.imports import ForbiddenCall
from grading.sandbox.libraries import is_allowed_module

MAX_LINES = 12  # of a traceback
Fault = dict[str, Any]


class OutOfTime(BaseException):
    """A call has used the CPU time that its request allowed."""


def fault(message_id: str, lines: Iterable[int] = (), **values: str | int) -> Fault:
    return {"id": message_id, "values": values, "lines": list(lines)}


def error_summary(error: BaseException) -> str:
    """Return the last line of the exception's traceback."""
    text = traceback.format_exception_only(error)[-1].strip()[:1000].removeprefix("submission.")
    return re.sub(r" \(/[^()]*\)$", "", text)  # an ImportError ends with a path on this machine


def stack_lines(frame: FrameType | None) -> list[int]:
    """Return the student's lines on the call stack, innermost last."""
    return _student_lines(reversed(list(traceback.walk_stack(frame))))


def _student_lines(frames: Iterable[tuple[FrameType, int]]) -> list[int]:
    lines = [line for frame, line in frames if frame.f_code.co_filename == FILENAME and line]
    innermost_first = list(dict.fromkeys(reversed(lines)))
    return innermost_first[:MAX_LINES][::-1]


def classify_error(error: BaseException, libraries: Sequence[str], *, has_star_import: bool) -> Fault:
    lines = _student_lines(traceback.walk_tb(error.__traceback__))
    traceback.clear_frames(error.__traceback__)  # they may hold all the memory there is
    if removed := removed_numpy_name(error, has_star_import=has_star_import):
        old, new = removed
        return fault("removed-name", lines, old=old, new=new)
    match error:
        case OutOfTime():
            return fault("trial-stopped", lines)
        case MemoryError():
            return fault("out-of-memory", lines)
        case ForbiddenCall(args=(str(call),)):
            return fault("forbidden-call", lines, call=call)
        case ImportError(name=str(module)) if not is_allowed_module(module, libraries):
            return fault("import-refused", lines, module=module, libraries=", ".join(libraries) or "–")
        case ImportError(name=None, __context__=ImportError(name=str(module))):  # a library's optional dependency
            return fault("import-refused", lines, module=module, libraries=", ".join(libraries) or "–")
        case NotImplementedError():
            return fault("not-implemented", lines)
        case PermissionError() | FileNotFoundError() | EOFError() | OSError(errno=errno.EFBIG):
            return fault("not-allowed", lines, error=error_summary(error))
        case RuntimeError(args=("can't start new thread",)):
            return fault("no-threads", lines)
        case TypeError() if not lines:
            return fault("wrong-signature", error=error_summary(error))
        case TypeError() | ValueError() if "'Inert'" in error_summary(error):
            return fault("stub-used", lines)
    if versions := differing_library(error):
        return fault("other-version", lines, old=versions[0], new=versions[1], error=error_summary(error))
    return fault("exception", lines, error=error_summary(error))
