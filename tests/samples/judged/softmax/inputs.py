def inputs(rng):
    for n in (30, 5, 2):
        yield rng.normal(size=(n, 3))
