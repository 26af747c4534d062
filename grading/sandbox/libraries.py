"""What a submission may import."""

import sys

LIBRARIES = ("numpy", "scipy", "cvxopt")


def is_offered(module: str) -> bool:
    package = module.partition(".")[0]
    return package in LIBRARIES or package in sys.stdlib_module_names
