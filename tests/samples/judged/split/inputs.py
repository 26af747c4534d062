def inputs(rng):
    for n in (6, 8, 8, 12, 20, 30, 30, 40):
        X = 1.0 * rng.integers(8, size=(n, 3))
        yield X, 1.0 * (X[:, rng.integers(3)] + rng.normal(0, 2, n) > 3.5)
