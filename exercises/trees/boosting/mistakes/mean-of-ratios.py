def leaf_value(y, F):
    p = 1 / (1 + np.exp(-F))
    return np.mean((y - p) / (p * (1 - p)))
