import numpy as np


def draw(rng, rows, columns, units, ones):
    """Return data and a network. No number is near 0, which would hide a factor that is left out."""

    def numbers(*shape):
        return (rng.choice([-1, 1], shape) * rng.uniform(0.2, 1.2, shape)).round(1)

    y = rng.permutation(1.0 * (np.arange(rows) < ones))
    return numbers(rows, columns), y, numbers(columns, units), numbers(units), numbers(units), float(numbers())


def inputs(rng):
    yield draw(rng, 3, 1, 2, ones=1)
    yield draw(rng, 4, 2, 3, ones=3)
    yield draw(rng, 1, 2, 2, ones=1)
    yield draw(rng, 5, 3, 1, ones=2)
    yield draw(rng, 4, 4, 4, ones=1)  # a wrong axis or a transpose raises no error
    yield draw(rng, 60, 6, 4, ones=8)

    X, *others = draw(rng, 40, 3, 6, ones=25)
    yield 3 * X + 1, *others  # many units are saturated
