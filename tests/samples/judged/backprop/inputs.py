def inputs(rng):
    for n, d, h in ((50, 7, 5), (80, 6, 6), (60, 4, 9)):
        X, y = rng.normal(size=(n, d)), 1.0 * rng.integers(2, size=n)
        yield X, y, rng.normal(size=(d, h)), rng.normal(size=h), rng.normal(size=h), rng.normal()
