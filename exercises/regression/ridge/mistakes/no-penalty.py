def weights(X, y, lam):
    return np.linalg.lstsq(X, y)[0]
