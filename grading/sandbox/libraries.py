"""Decide which modules a submission may import. A library is a package or module, with everything under it."""

import re
import sys
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version

DEFAULT_LIBRARIES = ("numpy", "cvxopt", "scipy")
SCIENTIFIC_PACKAGES = (*DEFAULT_LIBRARIES, "pandas", "sklearn")  # all that an untrusted author may list
PLOTTING = "matplotlib"  # real in a Run, and a stub in grading
# These can be imported, but as stubs: see inside/stubs.py.
DISPLAY_PACKAGES = ("matplotlib", "mpl_toolkits", "seaborn", "plotly", "IPython", "ipywidgets", "google")
STUBBED_PACKAGES = (*DISPLAY_PACKAGES, "tqdm", "joblib", "numba")


@cache
def installed_versions() -> str:
    """Return the versions of Python and of the scientific libraries, for an exercise's statement."""
    libraries = [f"{name} {version(name)}" for name in ("NumPy", "SciPy", "pandas", "scikit-learn", "cvxopt")]
    return ", ".join(["Python {}.{}".format(*sys.version_info), *libraries])


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_part_of(module: str, libraries: Sequence[str]) -> bool:
    return any(f"{module}.".startswith(f"{library}.") for library in libraries)


def is_allowed_module(module: str, libraries: Sequence[str] = DEFAULT_LIBRARIES) -> bool:
    """Return whether the module is in the standard library, is part of a library, or is a parent package of one."""
    is_parent = any(library.startswith(f"{module}.") for library in libraries)
    return package_of(module) in sys.stdlib_module_names or is_parent or is_part_of(module, libraries)


def libraries_to_preload(libraries: Sequence[str], source: str) -> tuple[str, ...]:
    """Return the libraries up to the last one whose package `source` mentions.

    Each distinct result needs a fork server, so taking a prefix of the list keeps the servers few.
    """
    packages = list(dict.fromkeys(map(package_of, libraries)))
    mentioned = [index for index, package in enumerate(packages) if re.search(rf"\b{package}\b", source)]
    loaded = packages[: max(mentioned, default=0) + 1]
    return tuple(library for library in libraries if package_of(library) in loaded)
