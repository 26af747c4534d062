"""Choose the message for an error that the sandbox reported."""

from importlib.util import find_spec

from grading.reports import message
from grading.reports.report import Message
from grading.runner.execution.replies import ReportedError
from grading.sandbox.libraries import package_of

# Importing one of these is refused, and not taken for a file that the student forgot, whether or not it is installed.
WELL_KNOWN_LIBRARIES = ("cvxpy", "jax", "keras", "libsvm", "osqp", "qpsolvers", "quadprog", "tensorflow", "torch")


def error_message(error: ReportedError, **more: str) -> Message:
    """Return the error's message. A refused import that names no library is reported as a missing file."""
    values = error.as_message().values | more
    is_missing = error.id == "import-refused" and not _is_library(str(values.get("module", "")))
    return message("module-missing" if is_missing else error.id, **values)


def _is_library(module: str) -> bool:
    package = package_of(module)
    if package in (*WELL_KNOWN_LIBRARIES, "reference_impl", "exercises", "grading"):
        return True
    spec = find_spec(package) if package.isidentifier() else None
    return spec is not None and "site-packages" in str(spec.origin)
