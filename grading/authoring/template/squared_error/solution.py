import numpy as np
from numpy.typing import NDArray


def mean_squared_error(y: NDArray[np.float64], f: NDArray[np.float64]) -> float:
    return float(np.mean((y - f) ** 2))
