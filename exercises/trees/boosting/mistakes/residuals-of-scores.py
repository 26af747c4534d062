def residuals(y, F):
    return y - F
