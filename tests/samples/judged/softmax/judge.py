def adds_up(P):
    return np.isclose(P.sum(axis=1), 1)


def keeps_order(scores, P):
    return np.argsort(scores) == np.argsort(P)
