"""Draw instances from the breast cancer data."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, wraps
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reference_impl import linear_kernel, load_data, polynomial_kernel, rbf_kernel
from reference_impl.arrays import Matrix, Vector

T = TypeVar("T")

MAX_DRAWS = 300
KEPT_DRAWS = 16  # of each exercise


@cache
def data() -> tuple[Matrix, Vector]:
    X, y = load_data()
    # With three decimals' worth of bits, an instance takes far less room in a report, and x·z is exact.
    return np.round(X * 1024) / 1024, y


@cache
def _rows_of_class(label: int) -> NDArray[Any]:
    return np.flatnonzero(data()[1] == label)


def draw_rows(
    rng: Generator, columns: int, *, rows: tuple[int, int] = (60, 80), minority: float = 0, duplicates: int = 0
) -> tuple[Matrix, Vector]:
    """Return a random subset in random order. `minority` is the smaller class's share; by default, as in the data."""
    X, y = data()
    n = int(rng.integers(*rows, endpoint=True)) - duplicates
    rare = (-1, 1)[rng.integers(2)] if minority else -1
    n_rare = round(n * (minority or rng.uniform(0.33, 0.45)))
    chosen = np.concatenate(
        [rng.permutation(_rows_of_class(rare))[:n_rare], rng.permutation(_rows_of_class(-rare))[: n - n_rare]]
    )
    chosen = rng.permutation(np.concatenate([chosen, rng.permutation(chosen)[:duplicates]]))
    return X[chosen, :columns], y[chosen]


def draw_between(rng: Generator, low: float, high: float) -> float:
    """Return a number of two significant digits, uniform on a logarithmic scale."""
    return float(f"{math.exp(rng.uniform(math.log(low), math.log(high))):.2g}")


def redraw(draw: Callable[[], T], until: Callable[[T], bool]) -> T:
    """Draw until the instance exposes a mistake. Any instance is fair, so if luck runs out the last one will do."""
    for _ in range(MAX_DRAWS):
        if until(instance := draw()):
            break
    return instance


def drawn_once(draw: Callable[[Generator], T]) -> Callable[[Generator], T]:
    """Keep the latest draws, with their optima, since a course's submissions all meet the same few."""

    @lru_cache(KEPT_DRAWS)
    def from_seed(seed: int) -> T:
        return draw(np.random.default_rng(seed))

    @wraps(draw)
    def cached(rng: Generator) -> T:
        return from_seed(int(rng.integers(2**62)))

    return cached


@dataclass(frozen=True)
class Kernel:
    name: str = "linear"
    gamma: float = 0

    def __call__(self, X: Matrix, Z: Matrix) -> Matrix:
        if self.name == "rbf":
            return rbf_kernel(X, Z, self.gamma)
        if self.name == "quadratic":
            return polynomial_kernel(X, Z, degree=2, gamma=1 / X.shape[1], r=1)
        return linear_kernel(X, Z)

    def gram(self, X: Matrix) -> Matrix:
        K = self(X, X)
        return (K + K.T) / 2  # symmetric to the last bit

    def formula(self, columns: int) -> str:
        return {"rbf": "RBF", "quadratic": f"(x·z/{columns} + 1)²"}.get(self.name, "linear")

    def values(self) -> dict[str, Any]:
        return {"kernel_name": self.name, "gamma": self.gamma}


def draw_rbf(rng: Generator, columns: int) -> Kernel:
    return Kernel("rbf", draw_between(rng, 0.4 / columns, 0.95 / columns))
