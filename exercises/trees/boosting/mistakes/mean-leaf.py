def leaf_value(y, F):
    return residuals(y, F).mean()
