"""Two tables that no single C and γ suits. They are drawn from a course's secret seed, so no label can be looked up."""

import numpy as np

ROWS = 1500
WRONG_LABELS = 0.03


def inputs(rng):
    yield as_measured(*chequerboard(rng), rng)
    yield as_measured(*faint_contrast(rng), rng)


def chequerboard(rng):
    """Sixteen clusters of alternating classes in a plane, seen through six columns. It needs a large γ."""
    cells = rng.integers(4, size=(ROWS, 2))
    points = cells + rng.normal(0, 0.12, (ROWS, 2))
    angles = rng.uniform(0, np.pi) + np.arange(6) * np.pi / 6
    X = points @ np.array([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.02, (ROWS, 6))
    return X, cells.sum(axis=1) % 2


def faint_contrast(rng):
    """Classes that differ only along a direction of little variance. It needs a small γ and a large C."""
    y = rng.integers(2, size=ROWS)
    signal = 0.15 * (2 * y - 1 + rng.normal(0, 0.2, ROWS))
    factors = np.column_stack([signal, rng.normal(0, 1, (ROWS, 14)), rng.normal(0, 0.05, (ROWS, 5))])
    rotation, _ = np.linalg.qr(rng.normal(size=(20, 20)))
    return factors @ rotation, y


def as_measured(X, y, rng):
    """Give each column its own unit and origin, and spoil a few labels."""
    columns = X.shape[1]
    units = 10.0 ** rng.permutation(np.linspace(-3, 2, columns))
    units[0] = 1000
    is_wrong = rng.permutation(ROWS) < WRONG_LABELS * ROWS
    return (X + rng.uniform(-5, 5, columns)).round(3) * units, np.where(is_wrong, 1.0 - y, y)
