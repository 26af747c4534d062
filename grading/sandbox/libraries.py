"""What a submission may import. A library is a package, or a module of one, with all that is under it."""

import re
import sys
from collections.abc import Sequence

DEFAULT_LIBRARIES = ("numpy", "cvxopt", "scipy")
SCIENTIFIC_PACKAGES = (*DEFAULT_LIBRARIES, "pandas", "sklearn")  # all that an untrusted author may list
# These can be imported, and do nothing or nothing faster: see inside/stand_ins.py.
ONLY_SHOW = ("matplotlib", "mpl_toolkits", "seaborn", "plotly", "IPython", "ipywidgets", "google")
STOOD_IN_PACKAGES = (*ONLY_SHOW, "tqdm", "joblib", "numba")


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_covered(module: str, libraries: Sequence[str]) -> bool:
    return any(f"{module}.".startswith(f"{library}.") for library in libraries)


def is_offered(module: str, libraries: Sequence[str] = DEFAULT_LIBRARIES) -> bool:
    """The packages above a listed module can be imported too, for what they hold themselves."""
    is_above = any(library.startswith(f"{module}.") for library in libraries)
    return package_of(module) in sys.stdlib_module_names or is_above or is_covered(module, libraries)


def to_load(libraries: Sequence[str], text: str) -> tuple[str, ...]:
    """The list up to the last package that the text may use, so that few sets serve a whole class."""
    packages = list(dict.fromkeys(map(package_of, libraries)))
    used = (index for index, package in enumerate(packages) if package in text and re.search(rf"\b{package}\b", text))
    loaded = packages[: max(used, default=0) + 1]
    return tuple(library for library in libraries if package_of(library) in loaded)
