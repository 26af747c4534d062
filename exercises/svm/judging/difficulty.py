"""Measure how hard an instance is. One draw grades a whole course, so all draws must be about equally hard."""

import numpy as np

from .dual import OBJECTIVE_TOLERANCE, Dual


def takes_steps(dual: Dual, least: int, most: int) -> bool:
    """Whether SMO, choosing its pairs well, needs from `least` to `most` steps to come within the tolerance."""
    return least <= steps_needed(dual, most + 1) <= most


def steps_needed(dual: Dual, limit: int) -> int:
    """Count the steps from α = 0 to the tolerance, up to `limit`. Each pairs the worst row with its best partner."""
    remaining = (1 - OBJECTIVE_TOLERANCE) * dual.solution.objective
    room_up = np.where(dual.signs > 0, dual.C, 0.0)
    room_down = np.where(dual.signs > 0, 0.0, dual.C)
    gradient = dual.p.copy()
    diagonal = dual.K.diagonal()
    for count in range(1, limit):
        i = np.where(room_up > 0, gradient, -np.inf).argmax()
        slopes = np.where(room_down > 0, gradient[i] - gradient, 0.0)
        curvatures = np.maximum(diagonal[i] + diagonal - 2 * dual.K[i], 1e-12)
        j = (slopes / np.sqrt(curvatures)).argmax()
        step = min(slopes[j] / curvatures[j], room_up[i], room_down[j])
        room_up[[i, j]] += -step, step
        room_down[[i, j]] += step, -step
        gradient -= step * (dual.K[i] - dual.K[j])
        remaining -= step * slopes[j] - step**2 * curvatures[j] / 2
        if remaining <= 0:
            return count
    return limit


def has_free_vector(dual: Dual) -> bool:
    """Whether some multiplier is so far from both bounds that any solver finds it free."""
    share = dual.solution.alpha / dual.C
    return bool(((share > 0.02) & (share < 0.98)).any())
