def residuals(y, F):
    return y - y.mean()
