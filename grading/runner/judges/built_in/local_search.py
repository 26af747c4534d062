"""Look for a lower cost near a result, to test that a model solution minimises it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from grading.runner.judges.nested import Layout, Results, Vector, is_numeric, leaves, replace_leaves

STEP = 1e-6
MAX_FLOATS = 300  # for descent, which takes two costs for each at every step
MAX_STEPS = 30
MAX_MOVED = 30  # entries of one array
FLOAT_MOVES = (0.01, 0.1, 0.3, 1)  # as shares of the entry, or of 1
INTEGER_MOVES = (1, 2)

Costs = Callable[[Sequence[Results]], Vector]


def lowest_cost_near(results: Results, costs: Costs) -> float:
    """Return the lowest finite cost that is found by moving single entries, and by descent."""
    found = costs([results, *_neighbours(results), *_descend(results, costs)])
    return float(found[np.isfinite(found)].min())


def _neighbours(results: Results) -> Iterator[Results]:
    for path, leaf in leaves(results).items():
        if not is_numeric(leaf, "if"):
            continue
        array = np.asarray(leaf)
        for entry in range(0, array.size, array.size // MAX_MOVED + 1):
            moves = np.multiply(FLOAT_MOVES, max(abs(array.flat[entry]), 1)) if is_numeric(leaf, "f") else INTEGER_MOVES
            for move in np.outer(moves, (-1, 1)).flat:
                moved = array.copy()
                moved.flat[entry] += move
                yield replace_leaves(results, {path: moved if moved.ndim else moved.item()})


def _descend(results: Results, costs: Costs) -> Iterator[Results]:
    from scipy.optimize import minimize  # slow to import, and needed only for publishing

    layout = Layout(results)
    if not 0 < layout.size <= MAX_FLOATS:
        return

    def cost_and_gradient(point: Vector) -> tuple[float, Vector]:
        shifts = np.diag(STEP * np.maximum(np.abs(point), 1))
        values = costs([layout.results(moved) for moved in (point, *(point + shifts), *(point - shifts))])
        ahead, behind = values[1:].reshape(2, -1)
        slopes = np.nan_to_num((ahead - behind) / (2 * shifts.diagonal()), posinf=0, neginf=0)
        return float(values[0]) if np.isfinite(values[0]) else np.inf, slopes

    options = {"maxiter": MAX_STEPS, "maxfun": 2 * MAX_STEPS}
    with np.errstate(all="ignore"):
        found = minimize(cost_and_gradient, layout.vector(results), jac=True, method="L-BFGS-B", options=options)
    yield layout.results(found.x)
